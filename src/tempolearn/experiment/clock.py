"""The clock that tasks schedule on. It never steps, and it excludes pauses."""

import sys
import time
from collections.abc import Callable
from math import inf

# Slewing by NTP changes the offset by at most 0.5 ms per second, which is not a step.
MIN_STEP_S = 0.01
MAX_SLEW_RATE = 0.001
MAX_READ_INTERVAL_S = 0.002


def get_reference_time() -> float:
    """Return the seconds of a system clock that cannot be set and that counts system sleep."""
    if sys.platform == "linux":
        return time.clock_gettime(time.CLOCK_BOOTTIME)
    if sys.platform == "darwin":
        return time.clock_gettime(time.CLOCK_MONOTONIC)
    return time.perf_counter()


class TaskClock:
    """Converts between display time, elapsed time and task time.

    Display time stamps flips and input. It is not continuous: on Linux it is the wall clock, and on
    macOS it stops during system sleep. Elapsed time is display time without those steps. Task time
    is elapsed time without pauses, so a deadline set before a pause is still valid after it.

    Parameters
    ----------
    get_display_time
        Returns the display time in seconds.
    get_reference_time
        Returns the seconds of a continuous clock. With None, steps are not detected.
    """

    def __init__(
        self,
        get_display_time: Callable[[], float],
        get_reference_time: Callable[[], float] | None = None,
    ) -> None:
        self._get_display_time, self._get_reference_time = get_display_time, get_reference_time
        # The first sample follows an infinite interval, so it is never a step.
        self._last_reference_time, self._last_offset = -inf, 0.0
        self._step_total = 0.0
        self.unreported_steps: list[float] = []
        self._pauses: list[tuple[float, float]] = []
        self._pause_total = 0.0

    def get_time(self) -> float:
        """Return the current task time."""
        if self._get_reference_time is None:
            return self.from_display_time(self._get_display_time())
        while True:
            before = self._get_reference_time()
            display_time = self._get_display_time()
            # A process preempted between the two reads would measure a step that did not occur.
            if self._get_reference_time() - before <= MAX_READ_INTERVAL_S:
                break
        offset = display_time - before
        step = offset - self._last_offset
        if abs(step) > MIN_STEP_S + MAX_SLEW_RATE * (before - self._last_reference_time):
            self._step_total += step
            self.unreported_steps.append(step)
        self._last_reference_time, self._last_offset = before, offset
        return display_time - self._step_total - self._pause_total

    def pop_steps(self) -> list[float]:
        """Return the signed seconds of each step of the display time since the last call."""
        steps, self.unreported_steps = self.unreported_steps, []
        return steps

    def exclude_pause(self, start: float) -> None:
        """Set the task time back to `start`, and record the difference as a pause."""
        duration = self.get_time() - start
        self._pauses.append((start, duration))
        self._pause_total += duration

    def from_display_time(self, display_time: float) -> float:
        """Return the task time of a `display_time` later than the last step and pause."""
        return display_time - self._step_total - self._pause_total

    def to_elapsed_time(self, task_time: float) -> float:
        """Return `task_time` plus the duration of the pauses that began before it."""
        return task_time + sum(duration for start, duration in self._pauses if start < task_time)

    def to_display_time(self, task_time: float) -> float:
        """Return `task_time` on the display's clock as that clock is set now."""
        return self.to_elapsed_time(task_time) + self._step_total
