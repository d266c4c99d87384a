"""The efficiency of an event-related fMRI design, and the choice of jitter by it."""

from collections.abc import Mapping
from functools import cache, lru_cache
from math import ceil, factorial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tempolearn.design.scanner_settings import ScannerSettings
from tempolearn.errors import UserError

Contrasts = Mapping[str, Mapping[str, float]]
Floats = NDArray[np.float64]

HRF_LENGTH_S, HRF_STEP_S = 32.0, 0.01
HIGH_PASS_PERIOD_S = 128.0
# Scores are rounded, so that the choice does not depend on the platform's linear algebra.
SCORE_DECIMALS = 8


def compute_efficiency(
    onsets: ArrayLike,
    durations: ArrayLike,
    trial_types: ArrayLike,
    contrasts: Contrasts,
    scanner: ScannerSettings,
) -> dict[str, float]:
    """Return 1 / c(X'X)⁻¹c' for each contrast c of one run.

    X has a regressor per trial type, convolved with SPM's canonical HRF, after a high-pass filter
    of 128 s. The noise is white. The run ends `rest_s` after its last event.

    Parameters
    ----------
    onsets, durations
        In seconds, with a value per event. `durations` can be one value for all.
    trial_types
        The condition of each event.
    contrasts
        By name, the weight of each trial type.
    scanner
        The study's `[scanner]` settings, with `repetition_time_s`.

    Returns
    -------
    dict
        By contrast name. A contrast with a trial type that does not occur is omitted.

    Raises
    ------
    UserError
        If `repetition_time_s` is unset, or `onsets` and `trial_types` differ in length.
    """
    labels, indices = np.unique(trial_types, return_inverse=True)
    starts = np.asarray(onsets, float)
    if scanner.repetition_time_s is None:
        raise UserError("scanner.repetition_time_s must be set; got None.")
    if starts.shape != indices.shape or not starts.size:
        raise UserError(
            "onsets and trial_types must have the same length, above 0; got "
            f"{starts.size} and {indices.size}."
        )
    ends = starts + np.asarray(durations, float)
    volume_count = max(ceil((ends.max() + scanner.rest_s) / scanner.repetition_time_s), 1)
    design = _build_design(starts, ends, indices, scanner.repetition_time_s, volume_count)
    drifts = _build_drift_basis(volume_count, scanner.repetition_time_s)
    design -= drifts @ (drifts.T @ design)
    covariance = np.linalg.pinv(design.T @ design, hermitian=True)
    efficiencies = {}
    for name, weights in contrasts.items():
        vector = np.array([weights.get(label, 0) for label in labels.tolist()])
        if set(weights) <= set(labels.tolist()) and (variance := vector @ covariance @ vector) > 0:
            efficiencies[name] = float(1 / variance)
    return efficiencies


def choose_efficient_onsets(
    candidates: ArrayLike,
    durations: ArrayLike,
    trial_types: ArrayLike,
    contrasts: Contrasts,
    scanner: ScannerSettings,
) -> int:
    """Return the index of the candidate with the highest geometric mean of `compute_efficiency`.

    Parameters
    ----------
    candidates
        A row of onsets for each draw of one run's jitter.
    durations, trial_types, contrasts, scanner
        As for `compute_efficiency`.

    Returns
    -------
    int
    """
    scores = [
        np.log(
            [*compute_efficiency(row, durations, trial_types, contrasts, scanner).values()]
        ).sum()
        for row in np.asarray(candidates, float)
    ]
    return int(np.argmax(np.round(scores, SCORE_DECIMALS)))


def _build_design(
    starts: Floats, ends: Floats, indices: NDArray[np.intp], interval_s: float, volume_count: int
) -> Floats:
    """Return volumes × trial types. Each event adds only to the volumes that its response spans."""
    span = ceil((HRF_LENGTH_S + (ends - starts).max()) / interval_s)
    volumes = np.ceil(starts / interval_s).astype(int)[:, None] + np.arange(span)
    step_response, type_count = _compute_step_response(), indices.max() + 1
    rise, fall = (
        step_response.take(
            np.rint((volumes * interval_s - edges[:, None]) / HRF_STEP_S).astype(int), mode="clip"
        )
        for edges in (starts, ends)
    )
    is_acquired = (volumes >= 0) & (volumes < volume_count)
    cells = (volumes * type_count + indices[:, None])[is_acquired]
    sums = np.bincount(cells, (rise - fall)[is_acquired], volume_count * type_count)
    return sums.reshape(volume_count, type_count).astype(float)


@cache
def _compute_step_response() -> Floats:
    """Return the integral of SPM's difference of two gamma densities, scaled to end at 1."""
    times = np.arange(0, HRF_LENGTH_S, HRF_STEP_S)
    integral = np.cumsum(np.exp(-times) * (times**5 / factorial(5) - times**15 / factorial(15) / 6))
    return integral / integral[-1]


@lru_cache(maxsize=8)
def _build_drift_basis(volume_count: int, interval_s: float) -> Floats:
    """Return an orthonormal basis of the constant and the cosines below the high-pass cutoff."""
    orders = np.arange(int(2 * volume_count * interval_s / HIGH_PASS_PERIOD_S) + 1)
    basis = np.cos(np.outer(np.arange(volume_count) + 0.5, orders) * np.pi / volume_count)
    return basis / np.linalg.norm(basis, axis=0)
