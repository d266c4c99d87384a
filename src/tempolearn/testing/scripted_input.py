"""The protocol of a scripted participant, and the actions that it can return."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from tempolearn.experiment.devices import EditEvent, Event, KeyEvent, MouseEvent, TextEvent
from tempolearn.experiment.drawables import Scene

TYPING_INTERVAL_S = 0.05


class Action(Protocol):
    """Input that a scripted participant gives `delay_s` seconds after a scene's onset."""

    @property
    def delay_s(self) -> float:
        """The time from the scene's onset to the action, in seconds."""

    def create_events(self, time: float) -> list[Event]:
        """Return the input events of this action.

        Parameters
        ----------
        time
            The start of the action on the screen's clock, in seconds.
        """


class ScriptedParticipant(Protocol):
    """A participant who sees only the scenes, as a person does."""

    def react(self, scene: Scene) -> Iterable[Action]:
        """Return the actions in response to `scene`. Called once for each new scene.

        Parameters
        ----------
        scene
            The items that have just appeared on the screen.
        """


@dataclass(frozen=True)
class PressKey:
    """A key press.

    Attributes
    ----------
    delay_s
        Seconds from the scene's onset.
    name
        The name of the key, such as `f` or `space`.
    """

    delay_s: float
    name: str

    def create_events(self, time: float) -> list[Event]:
        """Return the key event; see `Action.create_events`."""
        return [KeyEvent(time, self.name)]


@dataclass(frozen=True)
class TypeText:
    r"""Typing, at one character every `TYPING_INTERVAL_S`.

    Attributes
    ----------
    delay_s
        Seconds from the scene's onset to the first character.
    text
        The characters. `\b` is Backspace, and `\r` is Enter.
    """

    delay_s: float
    text: str

    def create_events(self, time: float) -> list[Event]:
        """Return an event per character; see `Action.create_events`."""
        events: list[Event] = []
        for index, character in enumerate(self.text):
            key_time = time + index * TYPING_INTERVAL_S
            if character == "\b":
                events.append(EditEvent(key_time, "backspace"))
            else:
                events.append(TextEvent(key_time, character))
        return events


@dataclass(frozen=True)
class Click:
    """A mouse click.

    Attributes
    ----------
    delay_s
        Seconds from the scene's onset.
    x, y
        The position in layout pixels.
    """

    delay_s: float
    x: float
    y: float

    def create_events(self, time: float) -> list[Event]:
        """Return a press and a release; see `Action.create_events`."""
        return Drag(self.delay_s, self.x, self.y, self.x, self.y).create_events(time)


@dataclass(frozen=True)
class Drag:
    """A press of the mouse button, and its release at another position.

    Attributes
    ----------
    delay_s
        Seconds from the scene's onset.
    x, y
        The position of the press, in layout pixels.
    end_x, end_y
        The position of the release.
    """

    delay_s: float
    x: float
    y: float
    end_x: float
    end_y: float

    def create_events(self, time: float) -> list[Event]:
        """Return the press and the release; see `Action.create_events`."""
        return [
            MouseEvent(time, "press", self.x, self.y, True),
            MouseEvent(time, "release", self.end_x, self.end_y),
        ]


@dataclass(frozen=True)
class SendEvent:
    """Any input event.

    Attributes
    ----------
    delay_s
        Seconds from the scene's onset.
    event
        The event. Its own time is ignored.
    """

    delay_s: float
    event: Event

    def create_events(self, time: float) -> list[Event]:
        """Return `event`; see `Action.create_events`."""
        return [self.event._replace(time=time)]
