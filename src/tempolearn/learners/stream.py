"""One participant's stimuli and responses, in order of presentation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from tempolearn.arguments import check_argument_types
from tempolearn.errors import UserError
from tempolearn.learners.checks import convert_to_codes, convert_to_floats

MAX_STIMULI = 1_000
MAX_TRIALS = 100_000
MAX_MATRIX_CELLS = 20_000_000  # trials × baseline columns, and trials × parameter sets


@dataclass(frozen=True, eq=False)
class Stream:
    """One participant's trials. `create_stream` builds and checks it; each array is per trial.

    Attributes
    ----------
    stimulus, stimulus_labels
        Indices into `stimulus_labels`, which lists every stimulus that can occur.
    outcome
        The response time in seconds, or another measure that rises with surprisal. NaN is a miss.
    is_error, is_spoiled, is_outlier
        Whether the response is incorrect, the measurement invalid, or the outcome trimmed.
    is_block_start
        Whether a break precedes the trial.
    is_reset
        Whether the sequence restarts, so that the preceding stimuli do not predict this one.
    response, cue, cue_labels
        Integer codes, or None if absent. A missing response is -1.
    covariates
        Further numeric columns of the baseline, by name.
    """

    stimulus: NDArray[np.int64]
    stimulus_labels: tuple[Any, ...]
    outcome: NDArray[np.float64]
    is_error: NDArray[np.bool_]
    is_spoiled: NDArray[np.bool_]
    is_outlier: NDArray[np.bool_]
    is_block_start: NDArray[np.bool_]
    is_reset: NDArray[np.bool_]
    response: NDArray[np.int64] | None
    cue: NDArray[np.int64] | None
    cue_labels: tuple[Any, ...]
    covariates: Mapping[str, NDArray[np.float64]]

    @property
    def trial_count(self) -> int:
        """The number of trials."""
        return len(self.stimulus)

    @property
    def stimulus_count(self) -> int:
        """The number of distinct stimuli."""
        return len(self.stimulus_labels)


@check_argument_types
def create_stream(
    stimulus: ArrayLike,
    outcome: ArrayLike | None = None,
    *,
    correct: ArrayLike | None = None,
    response: ArrayLike | None = None,
    block: ArrayLike | None = None,
    sequence: ArrayLike | None = None,
    spoiled: ArrayLike | None = None,
    outlier: ArrayLike | None = None,
    cue: ArrayLike | None = None,
    covariates: Mapping[str, ArrayLike] | None = None,
    stimulus_labels: Sequence[Any] | None = None,
) -> Stream:
    """Build a `Stream` from one participant's columns, which have a value per trial.

    Parameters
    ----------
    stimulus
        Any labels, none missing.
    outcome
        Response times in seconds, missing for a miss. Omit it for a stream that is only simulated.
    correct, spoiled, outlier
        0 or 1. A missing value counts as correct, not spoiled and not an outlier.
    response
        Any labels, missing for a miss.
    block
        A label that changes after each break.
    sequence
        A label that changes where the sequence restarts within a block.
    cue
        The label of a visible signal, which learners may condition on.
    covariates
        Numeric columns to add to the baseline. A missing value is replaced by the column's mean.
    stimulus_labels
        Every stimulus that can occur. The default is the distinct values of `stimulus`.

    Returns
    -------
    Stream

    Raises
    ------
    UserError
        If lengths differ, a value is invalid, or there are over 1,000 stimuli or 100,000 trials.
    """
    stimuli = _convert_to_series("stimulus", stimulus, None)
    trial_count = len(stimuli)
    if not 1 <= trial_count <= MAX_TRIALS:
        raise UserError(f"A stream must have 1 to {MAX_TRIALS:,} trials; got {trial_count:,}.")

    def list_labels(column: pd.Series) -> tuple[Any, ...]:
        return tuple(pd.factorize(column, sort=True)[1].tolist())

    def read_numbers(name: str, values: ArrayLike | None, default: float) -> NDArray[np.float64]:
        if values is None:
            return np.full(trial_count, default)
        column = _convert_to_series(name, values, trial_count)
        dtype = (
            None
            if pd.api.types.is_numeric_dtype(column) and isinstance(column.dtype, np.dtype)
            else object
        )
        filled = np.where(column.isna(), default, column.to_numpy(dtype=dtype))
        numbers = convert_to_floats(name, filled, (trial_count,))
        if np.isinf(numbers).any():
            raise UserError(f"{name} is infinite at index {np.isinf(numbers).argmax()}.")
        return numbers

    def read_flags(name: str, values: ArrayLike | None, default: int) -> NDArray[np.bool_]:
        return convert_to_codes(name, read_numbers(name, values, default), (None,), 0, 1) == 1

    def read_codes(name: str, values: ArrayLike) -> NDArray[np.int64]:
        return pd.factorize(_convert_to_series(name, values, trial_count))[0].astype(np.int64)

    def find_changes(name: str, values: ArrayLike | None) -> NDArray[np.bool_]:
        codes = np.zeros(trial_count) if values is None else read_codes(name, values)
        return np.diff(codes, prepend=-2) != 0

    labels = list_labels(stimuli) if stimulus_labels is None else tuple(stimulus_labels)
    if not 2 <= len(labels) <= MAX_STIMULI:
        raise UserError(f"A stream must have 2 to {MAX_STIMULI:,} stimuli; got {len(labels):,}.")
    if len(set(labels)) < len(labels):
        raise UserError("stimulus_labels must not contain duplicates.")
    cues = None if cue is None else _convert_to_series("cue", cue, trial_count)
    cue_labels = () if cues is None else list_labels(cues)
    cue_codes = None if cues is None else encode_labels("cue", cues, cue_labels)
    is_block_start = find_changes("block", block)
    return Stream(
        stimulus=encode_labels("stimulus", stimuli, labels),
        stimulus_labels=labels,
        outcome=read_numbers("outcome", outcome, np.nan),
        is_error=~read_flags("correct", correct, 1),
        is_spoiled=read_flags("spoiled", spoiled, 0),
        is_outlier=read_flags("outlier", outlier, 0),
        is_block_start=is_block_start,
        is_reset=is_block_start | find_changes("sequence", sequence),
        response=None if response is None else read_codes("response", response),
        cue=cue_codes if len(cue_labels) > 1 else None,  # a constant cue carries no information
        cue_labels=cue_labels,
        covariates={
            name: read_numbers(f"covariates[{name!r}]", values, np.nan)
            for name, values in (covariates or {}).items()
        },
    )


def truncate_stream(stream: Stream, trial_count: int) -> Stream:
    """Return the first `trial_count` trials of `stream`, with all of its labels."""
    changes: dict[str, Any] = {
        name: values[:trial_count]
        for name, values in vars(stream).items()
        if isinstance(values, np.ndarray)
    }
    covariates = {name: values[:trial_count] for name, values in stream.covariates.items()}
    return replace(stream, covariates=covariates, **changes)


def encode_labels(name: str, values: Any, labels: Sequence[Any]) -> NDArray[np.int64]:
    """Return the index of each of `values` in `labels`. Raise `UserError` if one is absent."""
    index_by_label = {label: index for index, label in enumerate(labels)}
    items = values.tolist() if hasattr(values, "tolist") else list(values)
    codes = np.array([index_by_label.get(item, -1) for item in items], dtype=np.int64)
    if (codes < 0).any():
        index = int(codes.argmin())
        raise UserError(
            f"{name} has a missing or unknown label at index {index}: {items[index]!r}."
        )
    return codes


def check_matrix_size(trial_count: int, column_count: int, column_kind: str) -> None:
    """Raise `UserError` before a matrix of more than `MAX_MATRIX_CELLS` is allocated."""
    if trial_count * column_count > MAX_MATRIX_CELLS:
        raise UserError(
            f"{trial_count:,} trials × {column_count:,} {column_kind} exceeds the limit of "
            f"{MAX_MATRIX_CELLS:,} per participant."
        )


def _convert_to_series(name: str, values: Any, length: int | None) -> pd.Series:
    if np.ndim(values) != 1:
        raise UserError(f"{name} must have one dimension; got {np.ndim(values)}.")
    if length not in (None, len(values)):
        raise UserError(f"{name} must have {length} values, like stimulus; got {len(values)}.")
    return pd.Series(values)
