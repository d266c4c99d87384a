"""A script that does the task, for `SimulatedScreen` and `check_paradigm`."""

from serial_reaction_time.tasks import AREAS, TARGET
from tempolearn.experiment import Page, Scene
from tempolearn.testing import Action, PressKey, TypeText, find_drawables, get_scene_text

KEYS = dict(zip((area.x for area in AREAS), "dfjk", strict=True))
ANSWER = "The dot often came back to the left"


class Participant:
    """Presses each target's key, dismisses each page, and types one answer."""

    def __init__(self) -> None:
        self.has_answered = False

    def react(self, scene: Scene) -> list[Action]:
        if find_drawables(scene, Page):
            return [PressKey(0.1, "space")]
        if "regularity" in get_scene_text(scene) and not self.has_answered:
            self.has_answered = True
            return [TypeText(0.2, ANSWER + "\r")]
        return [PressKey(0.3, KEYS[item.x]) for item in scene if item.drawable == TARGET]
