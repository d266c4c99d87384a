"""Building blocks for per-participant scores."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tempolearn.errors import UserError

PER_PARTICIPANT = ("participant_id",)


def to_float_array(column: pd.Series) -> np.ndarray:
    """Return `column` as floats, with NaN where it is missing."""
    return column.to_numpy(dtype=float, na_value=np.nan)


def match_value(column: pd.Series, value: object) -> np.ndarray:
    """Return a mask of the cells that equal `value`. A missing cell never matches."""
    return (column == value).to_numpy(dtype=bool, na_value=False)


def select_unspoiled(trials: pd.DataFrame) -> np.ndarray:
    """Return a mask of the trials that no interruption spoiled.

    Parameters
    ----------
    trials
        Rows of a trial table. Without a `spoiled` column, every row counts.

    Returns
    -------
    numpy.ndarray
        A boolean per row.
    """
    if "spoiled" not in trials:
        return np.ones(len(trials), dtype=bool)
    return ~match_value(trials["spoiled"], 1)


def compute_subset_means(
    trials: pd.DataFrame,
    values: ArrayLike,
    subsets: Mapping[str, ArrayLike],
    by: Sequence[str] = PER_PARTICIPANT,
) -> pd.DataFrame:
    """Return the mean of `values` in each subset of the unspoiled trials.

    Parameters
    ----------
    trials
        Rows of a trial table.
    values
        A number per row. Missing values are skipped.
    subsets
        By name, a boolean mask over the rows.
    by
        The columns of `trials` to group by.

    Returns
    -------
    pandas.DataFrame
        A row per group and a column per subset; NaN where a group has no trial in a subset.

    Raises
    ------
    UserError
        If `trials` lacks a column of `by`, or `values` or a mask has another length.
    """
    require_columns(trials, by, "trials")
    for name, array in {
        "values": values,
        **{f"subsets[{k!r}]": v for k, v in subsets.items()},
    }.items():
        if np.shape(array) != (len(trials),):
            raise UserError(f"{name} must have shape {(len(trials),)}; got {np.shape(array)}.")
    unspoiled = np.where(select_unspoiled(trials), values, np.nan)
    columns = {name: np.where(mask, unspoiled, np.nan) for name, mask in subsets.items()}
    keys = [trials[name] for name in by]
    return pd.DataFrame(columns, index=trials.index).groupby(keys, observed=True).mean()


def require_columns(table: pd.DataFrame, names: Sequence[str], parameter_name: str) -> None:
    """Raise `UserError` unless `table` has all the columns in `names`."""
    if missing := [name for name in names if name not in table]:
        raise UserError(f"{parameter_name} lacks the columns {missing}; it has {list(table)}.")
