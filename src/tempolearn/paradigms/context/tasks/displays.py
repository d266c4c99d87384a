"""The drawables and the pacing that the context tasks share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from PIL import Image

from tempolearn.design.schedule import create_rng
from tempolearn.experiment.drawables import (
    BLACK,
    Canvas,
    ImageFile,
    Scene,
    SceneItem,
    create_disc,
)
from tempolearn.experiment.session import Session
from tempolearn.paradigms.context.design.schedule import get_slot_settings
from tempolearn.paradigms.context.design.settings import ContextSettings
from tempolearn.stimuli.marker import add_marker
from tempolearn.stimuli.scramble import scramble_phase

ContextSession = Session[ContextSettings]
Marker = Literal["x", "plus"]

# A dot, because a fixation cross would look like one of the two answers.
FIXATION: Scene = (SceneItem(create_disc(14, BLACK)),)


@dataclass(frozen=True)
class MarkedImage:
    image: ImageFile
    marker: Marker
    contrast: float

    def render(self, canvas: Canvas) -> Image.Image:
        return add_marker(self.image.render(canvas), self.marker, self.contrast)


@dataclass(frozen=True)
class ScrambledImage:
    path: Path
    size: float
    seed: tuple[int, int, str]

    def render(self, canvas: Canvas) -> Image.Image:
        image = ImageFile(self.path, self.size).render(canvas)
        return scramble_phase(image, canvas.to_pixels(self.size), create_rng(*self.seed))


def create_object_image(
    session: ContextSession, number: int, size: float | None = None
) -> ImageFile:
    return ImageFile(
        session.stimuli[f"object-{number}"], size or session.settings.stimuli.object_size
    )


def get_condition_settings(session: ContextSession) -> ContextSettings:
    """Return the settings of the participant's condition."""
    return get_slot_settings(session.settings, session.schedule.factors)


def compute_offset_deadline(
    session: ContextSession, deadline: float, onset: float, stimulus_s: float
) -> float:
    """Return when an object ends. In a scanner run, an object that began late ends on time."""
    return (onset if session.run_origin is None else deadline) + stimulus_s


def compute_next_deadline(
    session: ContextSession, deadline: float, offset: float, stimulus_s: float, fixation_s: float
) -> float:
    """Return the next object's deadline, given this object's `deadline` and actual `offset`.

    Each deadline is computed from the previous one, so rounding to refreshes does not accumulate.
    After a stall it is computed from `offset`, because catching up would shorten the fixation.
    A scanner run does catch up.
    """
    scheduled = deadline + stimulus_s + fixation_s
    is_kept = session.run_origin is not None or scheduled >= offset + fixation_s / 2
    return scheduled if is_kept else offset + fixation_s
