"""The types of the objects in `session.json`.

They are dictionaries at run time, so unrecognised keys are preserved by a load and save.
"""

from typing import Any, NotRequired

from typing_extensions import TypedDict  # Pydantic needs this one before Python 3.12.


class Materials(TypedDict, total=False):
    """What the participant read, saw and heard."""

    instructions: dict[str, str]
    """The texts, by name."""
    stimuli: dict[str, str]
    """The SHA-256 of each image and sound, by name."""
    font: dict[str, str]
    """The `checksum` of the study's own font."""


class DeviceMetadata(TypedDict, total=False):
    """The station and the software of a sitting. Each device supplies its own keys."""

    station: dict[str, Any]
    """The station file."""
    system: str
    versions: dict[str, str]
    refresh_hz: float | None
    measured_flip_hz: float
    refresh_jitter_ms: float
    vertical_sync: bool
    virtual_display: bool
    size: list[int]
    windowed: bool
    scale: float
    layout_pixels_per_degree: float
    input_backend: str | None
    stamped_mice: int
    sound_device: str | None
    sound_host_api: str
    sound_latency: float
    trigger_codes: dict[str, int]


class TrackerMetadata(TypedDict, total=False):
    """The eye tracker's results for a sitting. The adapter adds its own keys."""

    problems: list[str]


class InterruptionRecord(TypedDict, total=False):
    """A disturbance that a session detected. Times are in seconds on the session's clock."""

    cause: str
    task: str
    trial: int
    onset: float
    duration: float
    detail: str | None


class PulseSummary(TypedDict):
    """The pulses that arrived during a scanner run, including those of the dummy volumes."""

    count: int
    unexpected_count: int
    """The pulses that do not fit the repetition time."""
    missing_volumes: list[int]
    """1 is the first retained volume."""
    drift_s: float
    """The time from the first pulse to the last, minus that which the repetition time predicts."""


class ScannerRun(TypedDict):
    """One run of the scanner. Its rows are in files of their own, named with `run-<number>`."""

    number: int
    """Counted from 1 through the session, including repeated runs."""
    task: str
    onset: float
    """The run's clock origin, in seconds on the session's clock."""
    replaces: int | None
    """The number of the aborted run that this one repeats."""
    is_finished: NotRequired[bool]
    """Every trial of the run's block has a row."""
    is_emulated: NotRequired[bool]
    duration: NotRequired[float]
    """From the origin to the end of the rest period. A killed run has none, and no `pulses`."""
    pulses: NotRequired[PulseSummary]


class Sitting(DeviceMetadata, total=False):
    """The start of a session, or one resume."""

    started: str
    """The local time, in ISO 8601."""
    unix_time: float
    onset: float
    """The start, in seconds on the session's clock."""
    tracker: TrackerMetadata
    interruptions: list[InterruptionRecord]
    scanner_runs: list[ScannerRun]
    is_paused: bool
    """The sitting ended as planned, after a single task, and the session has tasks left."""
    saved_rows: dict[str, int]
    """Each table's row count at the end of the sitting, including the rows of replaced runs."""
    spoiled_rows: dict[str, list[dict[str, Any]]]
    """By table, the keys of spoiled rows in a format 1 file that has no `spoiled` column."""


class IdChange(TypedDict):
    """One correction of the participant's ID."""

    old: str
    new: str
    time: str
