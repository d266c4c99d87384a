"""The locations that gaze can anticipate."""

import pandas as pd

from serial_reaction_time.settings import Settings
from tempolearn.design import Schedule
from tempolearn.gaze import GazeTarget


def list_gaze_targets(
    settings: Settings, schedule: Schedule, trials: pd.DataFrame
) -> list[GazeTarget]:
    """Contrast each pattern location with the others. Neither may be among the last two shown."""
    locations, targets = trials["location"].tolist(), []
    for index, (location, trial_type) in enumerate(trials[["location", "trial_type"]].to_numpy()):
        recent = locations[max(index - 2, 0) : index]
        others = tuple(f"location_{n}" for n in range(1, 5) if n not in (location, *recent))
        if trial_type == "pattern" and location not in recent:
            targets.append(GazeTarget(f"location_{location}", others, "pattern"))
        else:
            targets.append(GazeTarget(f"location_{location}"))
    return targets
