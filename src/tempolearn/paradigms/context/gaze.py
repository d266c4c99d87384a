"""The locations that gaze can anticipate in the stream of objects."""

from collections import defaultdict

import pandas as pd

from tempolearn.design.schedule import Schedule
from tempolearn.gaze.targets import GazeTarget
from tempolearn.paradigms.context.design.schedule import LOCATIONS, get_slot_settings
from tempolearn.paradigms.context.design.settings import ContextSettings

# The task names a trial's interest areas clockwise from its object.
AREA_NAMES = ("object", "scramble_1", "scramble_2", "scramble_3")


def list_gaze_targets(
    settings: ContextSettings, schedule: Schedule, trials: pd.DataFrame
) -> list[GazeTarget]:
    """Contrast each dependent pair's second object with that pair's in the other contexts."""
    stream = schedule.tables["learning"]
    location_indices = map(LOCATIONS.tolist().index, stream["location"])
    location_by_object = dict(zip(stream["object"].tolist(), location_indices, strict=True))
    second_objects: dict[int, dict[str, int]] = defaultdict(dict)
    for pair in schedule.list_rows("pairs"):
        second_objects[pair["first"]][pair["context"]] = pair["second"]
    design = get_slot_settings(settings, schedule.factors).design
    targets = []
    for trial in trials.itertuples():
        alternatives: tuple[str, ...] = ()
        is_regular = "regular" not in stream or stream["regular"][trial.trial - 1]
        if design.locations == "fixed" and trial.position == 2 and is_regular:
            cue = int(stream["object"][trial.trial - 2])
            steps = [
                (location_by_object[other] - location_by_object[trial.object]) % len(LOCATIONS)
                for context, other in second_objects[cue].items()
                if context != trial.context
            ]
            # Contexts that share the location are kept, so that gaze that ignores the context and
            # follows the more frequent location has no advantage.
            alternatives = tuple(AREA_NAMES[step] for step in steps) if any(steps) else ()
        contrast = "context" if alternatives else ""
        targets.append(GazeTarget(AREA_NAMES[0], alternatives, contrast, trial.position == 2))
    return targets
