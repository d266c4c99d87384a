"""Hidden states and dissimilarity matrices (RDMs), as HDF5 files that rsatoolbox loads."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist

from tempolearn.cell_text import MISSING
from tempolearn.errors import UserError

MAX_CONDITION_COUNT = 1000
MEASURE = "correlation"


@dataclass(frozen=True)
class StateGrouping:
    """How trials are grouped: into an RDM's conditions, and into periods with an RDM each."""

    condition_columns: tuple[str, ...]
    period_column: str | None = None

    def check_size(self, participant_id: str, trials: pd.DataFrame) -> None:
        """Raise `UserError` if `trials` have too few or too many conditions for an RDM."""
        if not (columns := list(self.condition_columns)):
            return
        count = len(trials[columns].dropna().drop_duplicates())
        if count > MAX_CONDITION_COUNT or not count:
            raise UserError(
                f"--condition: {', '.join(columns)} must give 1 to {MAX_CONDITION_COUNT:,} "
                f"conditions; {participant_id} has {count:,}. Choose other columns."
            )


def write_hidden_states(
    dataset_path: Path,
    rdm_path: Path,
    participant_id: str,
    states: np.ndarray,
    trials: pd.DataFrame,
    grouping: StateGrouping,
) -> None:
    """Write the rows of `states` that are not NaN as an rsatoolbox `Dataset`, and their `RDMs`."""
    has_state = ~np.isnan(states).any(axis=1)
    states, trials = states[has_state], trials[has_state].reset_index(drop=True)
    conditions = trials[list(grouping.condition_columns)]
    condition_index, patterns = _index_groups(conditions)
    labels = np.array([" ".join(map(str, row)) for row in patterns.itertuples(index=False)])
    periods = trials.filter(["session", grouping.period_column]).dropna(axis=1)
    period_index, period_values = _index_groups(periods.assign(participant_id=participant_id))
    descriptors = {"participant_id": participant_id, "source": "model"}
    dataset = {
        "type": "Dataset",
        "measurements": states,
        "descriptors": descriptors,
        "obs_descriptors": _convert_columns(trials)
        | {"condition": np.append(labels, MISSING)[condition_index]},
        "channel_descriptors": {"unit": np.arange(states.shape[1])},
    }
    dissimilarities = [
        compute_dissimilarities(states[rows], condition_index[rows], len(patterns))
        for rows in period_index == np.arange(len(period_values))[:, None]
    ]
    rdms = {
        "dissimilarities": np.array(dissimilarities),
        "dissimilarity_measure": MEASURE,
        "descriptors": descriptors,
        "rdm_descriptors": _convert_columns(period_values),
        "pattern_descriptors": _convert_columns(patterns) | {"condition": labels},
    }
    for path, content in ((dataset_path, dataset), (rdm_path, rdms)):
        with h5py.File(path, "w") as file:
            _write_group(file, content)


def compute_dissimilarities(
    states: np.ndarray, condition_index: np.ndarray, condition_count: int
) -> np.ndarray:
    """Return 1 - r between the conditions' mean states, as the upper triangle of the RDM.

    It is NaN for a condition without a trial. A `condition_index` of -1 belongs to no condition.
    """
    means = pd.DataFrame(states, dtype=float).groupby(condition_index).mean()
    return pdist(means.reindex(range(condition_count)).to_numpy(), MEASURE)


def _index_groups(columns: pd.DataFrame) -> tuple[np.ndarray, pd.DataFrame]:
    """Return each row's index among the sorted distinct rows (-1 with n/a), and those rows."""
    groups = columns.convert_dtypes().groupby(list(columns))
    distinct = groups.size().index.to_frame(index=False)
    return groups.ngroup().fillna(-1).to_numpy(int), distinct


def _convert_columns(table: pd.DataFrame) -> dict[str, np.ndarray]:
    return {
        str(name): cells.to_numpy()
        if pd.api.types.is_numeric_dtype(cells)
        else cells.astype(object).fillna(MISSING).to_numpy(str)
        for name, cells in table.items()
    }


def _write_group(group: h5py.Group, content: Mapping[str, Any]) -> None:
    """Write a nested dictionary. rsatoolbox decodes non-ASCII text only from attributes."""
    for name, value in content.items():
        if isinstance(value, Mapping):
            # track_order lifts the limit of 64 kB on an attribute.
            _write_group(group.create_group(name, track_order=True), value)
        elif isinstance(value, str):
            group.attrs[name] = value
        elif value.dtype.kind == "U":
            group.attrs.create(name, value.astype(object), dtype=h5py.string_dtype())
        else:
            group[name] = value
