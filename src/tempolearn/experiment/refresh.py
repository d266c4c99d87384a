"""Measuring whether a display can keep the timing."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

MIN_HZ, MAX_HZ = 49, 520
MAX_IRREGULAR_PROPORTION = 0.05
RATE_TOLERANCE = 0.02


@dataclass(frozen=True)
class RefreshMeasurement:
    intervals: NDArray[np.float64]
    """Seconds between flips that were requested back to back."""
    synchronised: bool
    """Flips wait for the screen's refresh."""

    @property
    def period(self) -> float:
        return float(np.median(self.intervals))

    @property
    def hz(self) -> float:
        return 1 / self.period

    @property
    def jitter_ms(self) -> float:
        return float(np.std(self.intervals) * 1000)

    def describe_fault(self, expected_hz: float | None = None) -> str | None:
        """Return why a real session cannot run on this display and the remedy, or None."""
        irregular = np.mean(np.abs(self.intervals / self.period - 1) > 0.25)
        if not self.synchronised:
            return (
                f"The display does not wait for the screen's refresh (it flips at {self.hz:.0f} "
                "Hz). Turn vertical sync on and variable refresh off in the graphics settings, "
                "and do not mirror screens or use a remote desktop."
            )
        if self.hz < MIN_HZ:
            return f"The screen refreshes at {self.hz:.0f} Hz. Set it to 60 Hz or more."
        if expected_hz and abs(self.hz / expected_hz - 1) > RATE_TOLERANCE:
            return (
                f"The screen refreshes at {self.hz:.1f} Hz, and the station file says "
                f"{expected_hz:g}. Set the screen back, or correct refresh_hz."
            )
        if irregular > MAX_IRREGULAR_PROPORTION:
            return (
                f"{irregular:.0%} of frames came early or late. Close other programs, turn power "
                "saving off and use the full screen."
            )
        return None


def measure_refresh(
    flip: Callable[[], float], frame_count: int = 60, sleep: Callable[[float], None] = time.sleep
) -> RefreshMeasurement:
    """Time `frame_count` flips. `flip` draws, swaps the buffers and returns the time."""
    warm_up_count = 10
    intervals = np.diff([flip() for _ in range(warm_up_count + frame_count + 1)])[warm_up_count:]
    period = float(np.median(intervals))
    if period < 1 / MAX_HZ:
        return RefreshMeasurement(intervals, synchronised=False)
    # A slow card without vertical sync can flip at a plausible rate. Only with sync does a short
    # pause between flips leave the rate as it was.
    delayed_flip_times = []
    for _ in range(12):
        sleep(0.4 * period)
        delayed_flip_times.append(flip())
    return RefreshMeasurement(
        intervals, synchronised=bool(abs(np.median(np.diff(delayed_flip_times)) / period - 1) < 0.1)
    )
