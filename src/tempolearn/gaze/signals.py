"""One eye's position, pupil and saccades in one block, prepared for the measures."""

from dataclasses import dataclass
from math import nan
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tempolearn.gaze.recording import FloatArray, RecordingBlock

# The eyelid distorts the pupil around a loss. Longer gaps than the second are not interpolated.
BLINK_MARGIN_S, MAX_INTERPOLATION_S = 0.1, 0.7
# A pupil cannot change by this proportion in this time, so such a change is a partial blink.
MAX_PUPIL_CHANGE, PUPIL_CHANGE_INTERVAL_S = 0.1, 0.02
# Less than any sampling interval, so that rounding cannot move a sample across a window's edge.
TIME_TOLERANCE_S = 1e-5

ComplexArray = NDArray[np.complex128]


@dataclass(frozen=True)
class EyeSignals:
    """Positions are x + iy in screen pixels, and NaN where the eye was lost.

    Attributes
    ----------
    pupil
        The diameter divided by its median in the block, with blinks interpolated.
    saccades
        The rows of `Recording.events` that are this eye's saccades and contain no blink.
    precision_px
        The median over fixations of the root mean square distance between successive samples.
    """

    eye: str
    rate_hz: float
    time: FloatArray
    position: ComplexArray
    pupil: FloatArray
    saccades: pd.DataFrame
    precision_px: float

    @classmethod
    def from_block(cls, block: RecordingBlock, events: pd.DataFrame) -> Self:
        """Take the eye with less data loss. `block` must have samples."""
        index = int(np.isnan(block.values[..., 0]).sum(axis=0).argmin())
        eye, time = block.eyes[index], block.time
        x, y, pupil = block.values[:, index].T
        events = events[(events["eye"] == eye) & events["start"].between(time[0], time[-1])]
        fixations, saccades, blinks = (
            events[events["type"] == name] for name in ("fixation", "saccade", "blink")
        )
        # The tracker encloses each blink in a saccade.
        has_blink = np.searchsorted(blinks["start"], saccades["start"]) < np.searchsorted(
            blinks["start"], saccades["end"], "right"
        )
        position = x + 1j * y
        diameter = np.sqrt(pupil) if block.pupil_measure == "area" else pupil
        precision_px = _compute_precision(time, position, fixations)
        pupil = _clean_pupil(time, diameter, block.rate_hz)
        return cls(eye, block.rate_hz, time, position, pupil, saccades[~has_blink], precision_px)

    def find_window(self, start: float, end: float) -> slice:
        """Return the samples from the time `start` up to but excluding `end`."""
        return slice(*self.time.searchsorted((start - TIME_TOLERANCE_S, end - TIME_TOLERANCE_S)))

    def select_valid(
        self, values: np.ndarray, start: float, end: float
    ) -> tuple[np.ndarray, float]:
        """Return the `values` in a window that are not NaN, and the proportion that is lost.

        Samples that the file lacks count as lost.
        """
        window = values[self.find_window(start, end)]
        valid = window[~np.isnan(window)]
        expected_count = max(len(window), int((end - start) * self.rate_hz), 1)
        return valid, 1 - len(valid) / expected_count

    def resample(self, values: np.ndarray, times: FloatArray) -> np.ndarray:
        """Return the `values` at `times`, with NaN outside the recording and in its gaps."""
        indices = self.time.searchsorted(times - TIME_TOLERANCE_S).clip(max=len(self.time) - 1)
        return np.where(
            np.abs(self.time[indices] - times) <= 1 / self.rate_hz, values[indices], nan
        )


def _compute_precision(time: FloatArray, position: ComplexArray, fixations: pd.DataFrame) -> float:
    squares = np.abs(np.diff(position)) ** 2
    totals, counts = (np.append(0, np.nancumsum(v)) for v in (squares, ~np.isnan(squares)))
    starts, ends = (
        time.searchsorted(fixations[name] - TIME_TOLERANCE_S).clip(max=len(time) - 1)
        for name in ("start", "end")
    )
    step_counts = counts[ends] - counts[starts]
    mean_squares = (totals[ends] - totals[starts])[step_counts > 0] / step_counts[step_counts > 0]
    return float(np.sqrt(np.median(mean_squares))) if len(mean_squares) else nan


def _clean_pupil(time: FloatArray, diameter: FloatArray, rate_hz: float) -> FloatArray:
    is_lost, lag = np.isnan(diameter), max(round(PUPIL_CHANGE_INTERVAL_S * rate_hz), 1)
    is_lost[lag:] |= np.abs(diameter[lag:] / diameter[:-lag] - 1) > MAX_PUPIL_CHANGE
    lost_times = np.concatenate([[-np.inf], time[is_lost], [np.inf]])
    following = lost_times.searchsorted(time)
    distance_s = np.minimum(lost_times[following] - time, time - lost_times[following - 1])
    is_clean = distance_s > BLINK_MARGIN_S
    if not is_clean.any():
        return np.full(len(time), nan)
    clean_times, clean_values = time[is_clean], diameter[is_clean]
    edges = np.concatenate([[-np.inf], clean_times, [np.inf]])
    following = edges.searchsorted(time[~is_clean])
    cleaned = diameter.copy()
    cleaned[~is_clean] = np.where(
        edges[following] - edges[following - 1] <= MAX_INTERPOLATION_S,
        np.interp(time[~is_clean], clean_times, clean_values),
        nan,
    )
    return cleaned / np.median(clean_values)
