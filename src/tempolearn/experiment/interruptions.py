"""Interruptions of a running session: their causes, their screens and their record."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import inf
from typing import Literal

from tempolearn.data.record_types import Sitting
from tempolearn.data.trial_timing import TIMING_TOLERANCE_S
from tempolearn.experiment.clock import TaskClock
from tempolearn.experiment.devices import Devices
from tempolearn.experiment.drawables import Scene, SceneItem
from tempolearn.experiment.screens import Page

Cause = Literal["stall", "clock_step", "focus_lost", "sound_lost", "triggers_lost"]

MIN_STALL_S = TIMING_TOLERANCE_S
"""A longer interval between two frames is an interruption. A shorter one is dropped frames."""
MIN_PAUSING_STALL_S = 2.0
"""A longer stall also pauses a paced task, whose participant may have looked away."""
RECONNECT_INTERVAL_S = 1.0
CAUSE_LABELS = {
    "stall": "the computer stalled",
    "clock_step": "the clock jumped",
    "focus_lost": "another window became active",
    "sound_lost": "the sound stopped",
    "triggers_lost": "the trigger port failed",
}


@dataclass(frozen=True)
class Interruption:
    """An event that invalidates the timing of a trial."""

    cause: Cause
    onset: float
    """In elapsed time."""
    duration: float
    """In seconds. For `clock_step`, the signed size of the step."""
    detail: str = ""


@dataclass(frozen=True)
class Fault:
    """A condition under which no task can run."""

    cause: Literal["focus_lost", "sound_lost", "triggers_lost"]
    detail: str = ""


class InterruptionMonitor:
    """Determines whether the frame loop must pause, and reports each interruption.

    Parameters
    ----------
    devices
        Its inputs are checked for focus, and its speaker and trigger port for a failure.
    clock
        Times the attempts to reconnect a device.
    texts
        The study's instruction texts, which include those of the pause screens.
    log
        Called with a line of text when a pause begins.
    record
        Called with each interruption when it has ended.
    """

    def __init__(
        self,
        devices: Devices,
        clock: TaskClock,
        texts: Mapping[str, str],
        log: Callable[[str], None],
        record: Callable[[Interruption], None],
    ) -> None:
        self.log, self.record = log, record
        self.requires_sound = True
        self.scenes: dict[str, Scene] = {
            name: (SceneItem(Page(texts[name])),)
            for name in ("focus_lost", "sound_lost", "triggers_lost", "get_ready")
        }
        self._devices, self._clock = devices, clock
        self._next_reconnect = -inf

    def get_fault(self) -> Fault | None:
        """Return the reason why the session cannot continue now, or None."""
        if not self._devices.inputs.has_focus():
            return Fault("focus_lost")
        if self.requires_sound and (failure := self._devices.speaker.get_failure()):
            return Fault("sound_lost", failure)
        if (port := self._devices.trigger_port) and (failure := port.get_failure()):
            return Fault("triggers_lost", failure)
        return None

    def attempt_recovery(self, fault: Fault) -> None:
        """Reconnect a failed device, at most once in `RECONNECT_INTERVAL_S`."""
        devices = self._devices
        device = {"sound_lost": devices.speaker, "triggers_lost": devices.trigger_port}.get(
            fault.cause
        )
        if device and self._get_elapsed_time() >= self._next_reconnect:
            device.reconnect()
            self._next_reconnect = self._get_elapsed_time() + RECONNECT_INTERVAL_S

    def _get_elapsed_time(self) -> float:
        return self._clock.to_elapsed_time(self._clock.get_time())


def summarize_interruptions(sitting: Sitting) -> list[str]:
    """Return a warning that counts the recorded interruptions of `sitting` by cause, if any."""
    counts = Counter(entry["cause"] for entry in sitting.get("interruptions", ()))
    causes = ", ".join(f"{CAUSE_LABELS[cause]} ({count})" for cause, count in counts.items())
    return [f"Interruptions: {causes}. Any trials that they disturbed are flagged."] * bool(counts)
