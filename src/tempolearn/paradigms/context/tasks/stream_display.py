"""One trial's screen in the stream: a marked object, and scrambled discs at three locations."""

from dataclasses import dataclass

from tempolearn.experiment.components.trials import ScheduledTrial
from tempolearn.experiment.drawables import Area, ImageFile, Scene, SceneItem
from tempolearn.paradigms.context.design.schedule import LOCATIONS
from tempolearn.paradigms.context.tasks.cues import Cue
from tempolearn.paradigms.context.tasks.displays import (
    ContextSession,
    MarkedImage,
    Marker,
    ScrambledImage,
)

DIRECTIONS = dict(zip(LOCATIONS.tolist(), [(0, 1), (1, 0), (0, -1), (-1, 0)], strict=True))


@dataclass(frozen=True)
class StreamTrial(ScheduledTrial):
    """A learning trial, or a practice trial, which has no `block` and no `context`."""

    trial: int
    object: int
    marker: Marker
    location: str
    scramble_1: int
    scramble_2: int
    scramble_3: int
    block: int | None = None
    context: str | None = None
    cued_context: str | None = None
    fixation: float | None = None


def create_trial_scene(
    session: ContextSession, trial: StreamTrial, cue: Cue, image_prefix: str
) -> Scene:
    """Return the screen of `trial`, whose images are named `{image_prefix}-{number}`."""
    settings = session.settings.stimuli
    object_position, *disc_positions = _list_positions(session, trial, cue)
    image = ImageFile(session.stimuli[f"{image_prefix}-{trial.object}"], settings.object_size)
    marked_image = MarkedImage(image, trial.marker, settings.marker_contrast)
    items = [SceneItem(marked_image, *object_position)]
    disc_objects = (trial.scramble_1, trial.scramble_2, trial.scramble_3)
    for number, position in zip(disc_objects, disc_positions, strict=True):
        seed = (session.settings.seed, session.schedule.slot, f"phase {trial.block} {number}")
        path = session.stimuli[f"{image_prefix}-{number}"]
        items.append(SceneItem(ScrambledImage(path, settings.scramble_size, seed), *position))
    return (*cue.background, *items, *cue.create_border(*object_position), *cue.fixation_dot)


def list_interest_areas(session: ContextSession, trial: StreamTrial, cue: Cue) -> list[Area]:
    settings = session.settings.stimuli
    object_position, *disc_positions = _list_positions(session, trial, cue)
    discs = [
        Area(f"scramble_{number}", *position, settings.scramble_size, settings.scramble_size)
        for number, position in enumerate(disc_positions, start=1)
    ]
    return [Area("object", *object_position, settings.object_size, settings.object_size), *discs]


def _list_positions(
    session: ContextSession, trial: StreamTrial, cue: Cue
) -> list[tuple[float, float]]:
    """Return the object's position, and then the other three clockwise."""
    start, directions = list(DIRECTIONS).index(trial.location), list(DIRECTIONS.values())
    eccentricity = session.settings.stimuli.eccentricity
    return [
        (cue.x + x * eccentricity, y * eccentricity)
        for x, y in directions[start:] + directions[:start]
    ]
