"""What a session needs from its hardware. All times are seconds on the display's clock."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from tempolearn.data.record_types import DeviceMetadata, TrackerMetadata
from tempolearn.design.station import Station
from tempolearn.experiment.drawables import Area, Canvas, Drawable, Scene


class KeyEvent(NamedTuple):
    """A key press. Holding the key generates no further `KeyEvent`.

    Attributes
    ----------
    time
        The system's timestamp of the press, in seconds.
    name
        The name of the key, such as `f` or `space`.
    """

    time: float
    name: str


class TextEvent(NamedTuple):
    """A typed character.

    Attributes
    ----------
    time
        The time of the input, in seconds.
    text
        The character according to the keyboard layout, or `ENTER`.
    is_repeat
        Whether the system generated the event for a key that is held down.
    """

    time: float
    text: str
    is_repeat: bool = False


EditAction = Literal[
    "backspace",
    "delete",
    "left",
    "right",
    "up",
    "down",
    "home",
    "end",
    "previous_word",
    "next_word",
    "text_start",
    "text_end",
]


class EditEvent(NamedTuple):
    """A key that deletes text or moves the caret.

    Attributes
    ----------
    time
        The time of the input, in seconds.
    action
        The deletion or caret movement, such as `backspace` or `left`.
    is_repeat
        Whether the system generated the event for a key that is held down.
    """

    time: float
    action: EditAction
    is_repeat: bool = False


class MouseEvent(NamedTuple):
    """A mouse event.

    Attributes
    ----------
    time
        The time of the input, in seconds.
    action
        `press`, `drag` or `release`.
    x, y
        The pointer's position, in layout pixels.
    stamped
        Whether `time` is the system's timestamp. Otherwise it is accurate to one frame.
    """

    time: float
    action: Literal["press", "drag", "release"]
    x: float
    y: float
    stamped: bool = False


class CloseEvent(NamedTuple):
    """A request to close the window.

    Attributes
    ----------
    time
        The time of the request, in seconds.
    """

    time: float


Event = KeyEvent | TextEvent | EditEvent | MouseEvent | CloseEvent
ENTER = "\r"

TrialRow = Mapping[str, Any]
"""The cells of one trial by column name. Their types are declared by the table's `Column`s."""


class Display(Protocol):
    canvas: Canvas
    period: float
    """Seconds between two refreshes."""

    def now(self) -> float: ...

    def prepare(self, drawables: Iterable[Drawable]) -> None:
        """Render and upload `drawables` now, so that showing them later drops no frame."""

    def flip(self, scene: Scene) -> float:
        """Show a scene at the next refresh, and return that refresh's time."""

    def show_pointer(self, visible: bool) -> None: ...


class Inputs(Protocol):
    def poll(self) -> list[Event]:
        """Return the events since the last call, each once."""

    def has_focus(self) -> bool:
        """Return whether the window had the keyboard focus at the last `poll`."""


class Speaker:
    """Plays the study's sounds, one at a time. This base class is silent."""

    def play(self, path: Path | None = None) -> None:
        """Start a sound, and return immediately.

        Parameters
        ----------
        path
            A sound file of `Session.stimuli`. By default it is the main sound.
        """

    def get_failure(self) -> str | None:
        """Check the output. Called on every frame.

        Returns
        -------
        str or None
            The reason why no sound can be played, or None if the output works.
        """
        return None

    def reconnect(self) -> bool:
        """Reopen the output after a failure. Never raises.

        Returns
        -------
        bool
            Whether the output works.
        """
        return True


class TriggerPort(Protocol):
    """An output for EEG or MEG trigger codes. No method may raise."""

    holds_code: bool
    """A code stays on the output until 0 is sent."""

    def send(self, code: int) -> bool:
        """Write `code`, from 0 to 255, and return whether that succeeded."""

    def get_failure(self) -> str | None:
        """Return the reason why a write has failed, or None. Called on every frame."""

    def reconnect(self) -> bool:
        """Reopen the output after a failure, and return whether it works."""


class Tracker:
    """An eye tracker. This base class does nothing. No method may raise or lose trial rows."""

    def calibrate(self) -> None:
        """Calibrate, before the first recording of a sitting."""

    def check_drift(self) -> None:
        """Check the drift before each later recording, with the option to recalibrate."""

    def start_recording(self, label: str) -> None:
        """Start recording gaze.

        Parameters
        ----------
        label
            The name of the recorded block.
        """
        ...

    def stop_recording(self) -> None:
        """Stop recording gaze."""
        ...

    def start_trial(self, label: str, areas: Sequence[Area]) -> None:
        """Open a trial. Call it directly before the flip of the onset, which `mark` then times.

        Parameters
        ----------
        label
            The trial's identifier in the recording.
        areas
            The trial's interest areas.
        """

    def set_variables(self, variables: TrialRow) -> None:
        """Queue the part of the open trial's row that is known, so `end_trial` sends less.

        Parameters
        ----------
        variables
            The known cells, by column name.
        """

    def send_messages(self) -> None:
        """Send queued messages for a small part of a frame. Called after every flip."""

    def mark(self, event: str, time: float) -> None:
        """Record the time of an event.

        Parameters
        ----------
        event
            The event's name, such as `onset` or `response`.
        time
            A recent time on the display's clock, in seconds.
        """

    def end_trial(self, variables: TrialRow) -> None:
        """Close the open trial, before the next `start_trial`.

        Parameters
        ----------
        variables
            The trial's cells, by column name.
        """

    def finish(self) -> TrackerMetadata:
        """Download the recording and disconnect. Also called after an abort.

        Returns
        -------
        TrackerMetadata
            The recording's metadata, for the session record.
        """
        return {}


@dataclass(frozen=True)
class DeviceRequest:
    """The specification of the devices to open for a sitting.

    Attributes
    ----------
    station
        The station's settings.
    pilot
        Tolerate a display without vertical sync, and a missing sound device.
    windowed
        Open a window instead of using the full screen.
    eye_data_path
        The path of the tracker's recording. It differs for each sitting.
    eyelink
        The tracker's address, `dummy`, or empty for none.
    sound
        The main sound. Without one, no speaker is opened.
    other_sounds
        The other sounds that `Speaker.play` can be given.
    font
        The study's font file, or None for the default font.
    """

    station: Station
    pilot: bool
    windowed: bool
    eye_data_path: Path
    eyelink: str = ""
    sound: Path | None = None
    other_sounds: tuple[Path, ...] = ()
    font: Path | None = None


@dataclass(frozen=True)
class Devices:
    """The open devices of a sitting.

    Attributes
    ----------
    display, inputs
        The window, and the source of keyboard and mouse events.
    speaker, tracker
        The sound output and the eye tracker. The defaults do nothing.
    metadata
        The devices' measured properties, for the session record.
    get_reference_time
        A continuous clock, against which steps of the display's clock are detected.
    trigger_port
        The output for EEG or MEG trigger codes, if there is one.
    """

    display: Display
    inputs: Inputs
    speaker: Speaker = field(default_factory=Speaker)
    tracker: Tracker = field(default_factory=Tracker)
    metadata: DeviceMetadata = field(default_factory=lambda: DeviceMetadata())
    get_reference_time: Callable[[], float] | None = None
    trigger_port: TriggerPort | None = None
