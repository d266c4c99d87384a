"""What signals a context: a border, a background scene, a tone or a position."""

from dataclasses import dataclass
from pathlib import Path

from tempolearn.experiment.drawables import (
    GREY,
    BackgroundImage,
    Box,
    Scene,
    SceneItem,
    create_disc,
)
from tempolearn.paradigms.context.design.cue_settings import convert_colour
from tempolearn.paradigms.context.design.schedule import get_cue_numbers
from tempolearn.paradigms.context.tasks.displays import (
    FIXATION,
    ContextSession,
    get_condition_settings,
)

# Keeps the fixation dot as visible on a scene as on the grey screen.
FIXATION_SURROUND = create_disc(34, GREY)


@dataclass(frozen=True)
class Cue:
    """One context's signal. The default signals nothing.

    Attributes
    ----------
    x
        The centre of the display.
    background
        What is drawn behind everything, between objects too.
    border
        What is drawn around each object.
    tone
        The sound that starts with each object.
    """

    x: float = 0
    background: Scene = ()
    border: Box | None = None
    tone: Path | None = None

    @property
    def fixation_dot(self) -> Scene:
        surround = (SceneItem(FIXATION_SURROUND),) if self.background else ()
        return tuple(item._replace(x=self.x) for item in (*surround, *FIXATION))

    @property
    def fixation_scene(self) -> Scene:
        return (*self.background, *self.fixation_dot)

    def create_border(self, x: float, y: float = 0) -> Scene:
        """Return the border, if there is one, around an object at (x, y)."""
        return (SceneItem(self.border, x, y),) if self.border else ()

    def play_tone(self, session: ContextSession) -> None:
        """Start the tone, if there is one."""
        if self.tone:
            session.devices.speaker.play(self.tone)


def create_cue(session: ContextSession, context: str | None) -> Cue:
    """Return the participant's cue for `context`, which is None in the practice task."""
    settings = get_condition_settings(session)
    cue = settings.cue
    if context is None or cue.type == "none":
        return Cue()
    number = get_cue_numbers(session.schedule)[context]
    if cue.type == "background":
        image = BackgroundImage(session.stimuli[f"background-{number}"])
        return Cue(background=(SceneItem(image),))
    if cue.type == "tone":
        return Cue(tone=session.stimuli[f"tone-{number}"])
    if cue.type == "position":
        return Cue(x=cue.position_offset * (2 * (number - 1) / (settings.design.contexts - 1) - 1))
    colour = "#" + bytes(convert_colour(cue.border_colours[number - 1])).hex()
    side = settings.stimuli.object_size + 2 * cue.border_width
    return Cue(border=Box(side, side, outline=colour, line=cue.border_width))
