"""Which trials are fitted, and the covariates that every learner must improve on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tempolearn.learners.settings import FitSettings
from tempolearn.learners.stream import Stream, check_matrix_size

TRIAL_STATUSES = ("fitted", "spoiled", "miss", "anticipation", "outlier", "error")
PRACTICE_TIME_CONSTANTS = (16, 64, 256)  # trials


@dataclass(frozen=True, eq=False)
class Design:
    """The baseline's columns, with a row per trial. Column 0 is the intercept.

    The last `level_count` columns are indicators of stimuli, responses and cues.
    """

    matrix: NDArray[np.float32]
    level_count: int


def classify_trials(stream: Stream, settings: FitSettings) -> NDArray[np.int8]:
    """Return each trial's index in `TRIAL_STATUSES`: the first reason to exclude it, or 0."""
    outcome, is_time = stream.outcome, settings.outcome_type == "response_time"
    reasons = [
        stream.is_spoiled,
        np.isnan(outcome),
        is_time & ((outcome < settings.min_response_time_s) | (outcome <= 0)),
        stream.is_outlier | (is_time & (outcome > (settings.max_response_time_s or np.inf))),
        stream.is_error & (not settings.include_errors),
    ]
    return np.select(reasons, list(range(1, len(TRIAL_STATUSES)))).astype(np.int8)


def build_design(stream: Stream, settings: FitSettings) -> Design:
    """Return the baseline's columns. Each varies over a range of about 1, to share one prior."""
    count = stream.trial_count
    index = np.arange(count)
    position = index - np.maximum.accumulate(np.where(stream.is_block_start, index, 0))
    lag = _compute_lags(stream.stimulus)
    is_miss = np.isnan(stream.outcome)

    def shift(flags: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return np.roll(flags, 1) & ~stream.is_block_start

    repetitions = [(lag == 1) & ~stream.is_block_start]
    if stream.response is not None:
        is_same = stream.response == np.roll(stream.response, 1)
        repetitions.append(is_same & shift(stream.response >= 0))
    terms: dict[str, list[np.ndarray]] = {
        "practice": [
            index / count,
            np.log1p(index) / np.log1p(count),
            *(np.exp(-np.minimum(index / constant, 20)) for constant in PRACTICE_TIME_CONSTANTS),
        ],
        "block_position": [
            position / (position.max() + 1),
            np.log1p(position) / np.log(position.max() + 2),
            position == 0,
            position == 1,
            stream.is_reset & ~stream.is_block_start,
        ],
        "recency": [np.log(np.maximum(lag, 1)) / 3, lag == 0, lag == 2, lag == 3, lag == 4],
        "repetition": repetitions,
        "previous_error": [shift(stream.is_error & ~is_miss), shift(is_miss)],
    }
    columns: list[np.ndarray] = [np.ones(count)]
    for name, term_columns in terms.items():
        if name not in settings.omitted_terms:
            columns += term_columns
    if settings.include_errors:
        columns.append(stream.is_error)
    columns += [_standardize(values) for values in stream.covariates.values()]

    factors = {"stimulus": stream.stimulus, "response": stream.response, "cue": stream.cue}
    levels = [
        np.unique(codes, return_inverse=True)[1]
        for name, codes in factors.items()
        if codes is not None and name not in settings.omitted_terms
    ]
    offsets = np.cumsum([len(columns), *(codes.max() + 1 for codes in levels)])
    check_matrix_size(count, offsets[-1], "baseline columns")
    matrix = np.zeros((count, offsets[-1]), np.float32)
    matrix[:, : len(columns)] = np.column_stack(columns)
    for offset, codes in zip(offsets, levels, strict=False):
        matrix[index, offset + codes] = 1
    return Design(matrix, int(offsets[-1]) - len(columns))


def _compute_lags(stimulus: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return the number of trials since the same stimulus, or 0 at its first presentation."""
    order = np.argsort(stimulus, kind="stable")
    lag = np.zeros_like(stimulus)
    lag[order[1:]] = np.where(np.diff(stimulus[order]) == 0, np.diff(order), 0)
    return lag


def _standardize(values: NDArray[np.float64]) -> NDArray[np.float64]:
    present = values[~np.isnan(values)]
    if not present.size or present.min() == present.max():
        return np.zeros_like(values)
    return np.nan_to_num((values - present.mean()) / (2 * present.std()))
