"""The station file: the settings of one testing computer."""

import re
from pathlib import Path
from typing import Self

from pydantic import Field, field_validator, model_validator

from tempolearn.design.toml_files import SettingsSection, read_toml, validate_settings
from tempolearn.errors import UserError

STATION_FILE = "station.toml"
RATING_KEYS = ("1", "2", "3", "4")
KEY_NAME = re.compile(r"[a-z0-9]|left|right|up|down")
MAX_ROW_KEYS = 12


class ScreenSettings(SettingsSection):
    """The participant's screen."""

    number: int = Field(1, ge=1, le=16)
    """Which of the computer's screens to use, from 1. A screen that is absent is an error."""
    width_cm: float | None = Field(None, ge=10, le=1000)
    """The width of the picture. With the distance, it turns pixels into degrees in the data."""
    distance_cm: float | None = Field(None, ge=10, le=2000)
    """From the eyes to the screen."""
    refresh_hz: float | None = Field(None, ge=50, le=1000)
    """If set, a real session refuses a screen that runs at another rate."""
    window_height: int = Field(720, ge=270, le=4320)
    """The height in pixels of the window that --windowed opens."""
    photodiode: bool = False
    """Show a patch in the lower left corner: white while a stimulus is on, and black otherwise."""
    virtual: bool = False
    """The display is virtual (Xvfb), for rehearsing whole sessions. Their data says so."""


class KeySettings(SettingsSection):
    """The response keys, named as on a US keyboard."""

    left: str = "f"
    """For the left hand, in a task with two response keys."""
    right: str = "j"
    """For the right hand, in a task with two response keys."""
    row: tuple[str, ...] = Field(("d", "f", "j", "k"), max_length=MAX_ROW_KEYS)
    """For a task with more than two response keys, from left to right. A task that needs fewer
    keys than are listed uses the first ones."""

    @field_validator("left", "right")
    @classmethod
    def _validate_key(cls, name: str) -> str:
        key = name.strip().lower()
        if key in RATING_KEYS or not KEY_NAME.fullmatch(key):
            raise ValueError(
                f"'{name}' cannot be a response key. Use a letter, a digit other than 1 to 4, or "
                "an arrow (left, right, up, down)."
            )
        return key

    @field_validator("row", mode="before")
    @classmethod
    def _convert_digits(cls, names: object) -> object:
        """Accept `[1, 2, 3, 4]`, the keys of a button box, without quotes."""
        if not isinstance(names, list | tuple):
            return names
        return tuple(str(name) if type(name) is int else name for name in names)

    @field_validator("row")
    @classmethod
    def _validate_row(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        keys = tuple(name.strip().lower() for name in names)
        for key in keys:
            if not KEY_NAME.fullmatch(key):
                raise ValueError(
                    f"'{key}' cannot be a response key. Use a letter, a digit or an arrow (left, "
                    "right, up, down)."
                )
            if keys.count(key) > 1:
                raise ValueError(f"'{key}' is listed {keys.count(key)} times.")
        return keys

    @model_validator(mode="after")
    def _require_distinct_keys(self) -> Self:
        if self.left == self.right:
            raise ValueError(f"left and right are both '{self.left}'.")
        return self

    def get_response_keys(self, key_count: int) -> tuple[str, ...]:
        """Return `key_count` keys from left to right. Raise `UserError` if `row` is too short."""
        if key_count <= 2:
            return (self.left, self.right)[:key_count]
        if key_count > len(self.row):
            raise UserError(
                f"This study needs {key_count} response keys, and `row` under [keys] in the "
                f"station file lists {len(self.row)}. List {key_count}, from left to right."
            )
        return self.row[:key_count]


class SoundSettings(SettingsSection):
    """The output, for studies that play a sound."""

    device: str = ""
    """A part of the output device's name. It must match one device. Empty uses the system's
    choice."""
    volume: float = Field(0.8, gt=0, le=1)
    """From just above 0 to 1."""


class TrackerSettings(SettingsSection):
    """An EyeLink, if this station has one."""

    address: str = ""
    """The address of the tracker's host computer, or "dummy". Empty runs without a tracker."""


class TriggerSettings(SettingsSection):
    """The output for EEG or MEG trigger codes. Set one of the three, or none for no triggers."""

    serial_port: str = ""
    """A serial trigger box, such as "COM3" or "/dev/ttyUSB0"."""
    baud_rate: int = Field(115_200, ge=1200, le=4_000_000)
    """The speed of serial_port, from the box's manual."""
    parallel_address: str = ""
    """A parallel port, such as "0x0378" on Windows or "/dev/parport0" on Linux."""
    lsl_name: str = ""
    """The name of a Lab Streaming Layer marker stream to create."""

    @field_validator("serial_port", "lsl_name")
    @classmethod
    def _strip_name(cls, name: str) -> str:
        return name.strip()

    @field_validator("parallel_address", mode="before")
    @classmethod
    def _validate_address(cls, address: object) -> str:
        """Accept `0x0378` without quotes, which TOML reads as an integer."""
        text = hex(address) if type(address) is int else str(address).strip().lower()
        if not re.fullmatch(r"(0x[0-9a-f]{3,4}|/dev/\S+)?", text):
            raise ValueError(f'expected "0x0378" or "/dev/parport0" or the like; got {address!r}.')
        return text

    @model_validator(mode="after")
    def _require_single_output(self) -> Self:
        if len(self.outputs) > 1:
            raise ValueError(f"set only one of {' and '.join(self.outputs)}.")
        return self

    @property
    def outputs(self) -> dict[str, str]:
        """The value of each output setting that is not empty."""
        return {name: value for name, value in self if isinstance(value, str) and value}


class ScannerInputSettings(SettingsSection):
    """The keys that the scanner's interface sends, in a study with [scanner] settings."""

    pulse_key: str = Field("5", pattern=r"^[a-z0-9]+$")
    """The key of each volume's pulse, such as "5" or "t". It is never a response."""
    buttons: tuple[str, ...] = Field(RATING_KEYS, min_length=4, max_length=9)
    """The keys of the button box from left to right, such as ["b", "y", "g", "r"]. Participants
    see them as buttons 1, 2, 3 and so on."""
    left_button: int = Field(1, ge=1)
    """The number of the left button in a task with two responses."""
    right_button: int = Field(2, ge=1)
    """The number of the right button in a task with two responses."""
    emulate_in_pilots: bool = True
    """A pilot makes its own pulses. Set it to false to pilot with the real scanner."""

    @field_validator("pulse_key", "buttons", mode="before")
    @classmethod
    def _normalize_keys(cls, value: object) -> object:
        """Accept digits without quotes, and capital letters."""
        if isinstance(value, list | tuple):
            return tuple(str(name).strip().lower() for name in value)
        return str(value).strip().lower()

    @model_validator(mode="after")
    def _require_distinct_keys(self) -> Self:
        keys = [self.pulse_key, *self.buttons]
        if len(set(keys)) < len(keys) or {"space", "escape"} & set(keys):
            raise ValueError(
                f"pulse_key and buttons must differ from each other, from space and from escape; "
                f"got {keys}."
            )
        if not all(map(KEY_NAME.fullmatch, self.buttons)):
            raise ValueError(f"buttons must be letters, digits or arrows; got {keys[1:]}.")
        numbers = (self.left_button, self.right_button)
        if max(numbers) > len(self.buttons) or self.left_button == self.right_button:
            raise ValueError(
                f"left_button and right_button must be different numbers from 1 to "
                f"{len(self.buttons)}; got {numbers}."
            )
        return self

    def create_button_keys(self) -> KeySettings:
        """Return the response keys as tasks see them, where each button is named by its number."""
        row = tuple(str(number) for number in range(1, len(self.buttons) + 1))
        left, right = str(self.left_button), str(self.right_button)
        return KeySettings.model_construct(left=left, right=right, row=row)


class Station(SettingsSection):
    """One testing computer. Every study run on it shares this file."""

    name: str = Field("main", min_length=1, max_length=40)
    """In a study with several rooms, one of the names under `stations` in study.toml."""
    screen: ScreenSettings = Field(default_factory=ScreenSettings)
    keys: KeySettings = Field(default_factory=KeySettings)
    sound: SoundSettings = Field(default_factory=SoundSettings)
    tracker: TrackerSettings = Field(default_factory=TrackerSettings)
    triggers: TriggerSettings = Field(default_factory=TriggerSettings)
    scanner: ScannerInputSettings = Field(default_factory=ScannerInputSettings)


def get_default_station_path() -> Path:
    """Return a path in the home directory, so that a copy of a study never includes the file."""
    return Path.home() / ".tempolearn" / STATION_FILE


def load_station(path: Path | str | None = None) -> Station:
    """Read the station file at `path`. With None, read this computer's, or use the defaults."""
    file = Path(path) if path else get_default_station_path()
    return validate_settings(Station, read_toml(file) if path or file.exists() else {}, file)
