"""Converting the result arrays of a sweep to tables."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tempolearn.modeling.sweep import Arrays


def stack_results(results: Iterable[Arrays], name: str) -> np.ndarray:
    """Return the array `name` of every result, with networks on the first axis."""
    return np.stack([result[name] for result in results])


def build_long_table(values: np.ndarray, columns: Sequence[str], **axes: Any) -> pd.DataFrame:
    """Return a row per network and level of `axes`. `values` is (networks, *axes, columns)."""
    return build_grid_table(values, columns, {"model": range(1, len(values) + 1)} | axes)


def build_grid_table(
    values: np.ndarray, columns: Sequence[str], levels: Mapping[str, Any]
) -> pd.DataFrame:
    """Return a row per combination of `levels`. `values` is (*levels, columns)."""
    index = pd.MultiIndex.from_product(list(levels.values()), names=list(levels))
    return pd.DataFrame(values.reshape(len(index), -1), index, list(columns)).reset_index()
