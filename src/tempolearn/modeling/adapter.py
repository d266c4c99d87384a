"""The interface through which `model_study` trains a network on one participant's trials."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from torch import nn

from tempolearn.design.schedule import Columns, Schedule
from tempolearn.modeling.networks import NetworkFactory

Tables = dict[str, Columns]
RngFactory = Callable[[str], np.random.Generator]
"""Returns the participant's generator for a named purpose, such as `weights`."""

HIDDEN_STATE = "hidden_state"


@dataclass(frozen=True)
class NetworkAdapter:
    """A paradigm's part of the `model` command.

    Attributes
    ----------
    table_names
        The tables that are read. A participant needs two rows in the first to get a network.
    get_layer_sizes
        Given the study's settings, returns the input and output sizes at which a user's module is
        built to compute its checksum.
    select_trials
        Given one participant's schedule and stored tables, returns the arrays for `train_network`.
        The tables hold all sessions, and their column `stage` counts the tasks in the order in
        which they are run, over all sessions. The schedule of imported data has no tables.
    train_network
        Given the `[network]` settings, those arrays, an `RngFactory` and the user's module factory
        or None, returns the trained module and its tables. It may run in another process. The
        arrays that it returns must not have dtype `object`.

        A trial table with a column `row`, of positions in the stored table, gets the columns that
        describe those trials. The first table may have a column `hidden_state` of shape (rows,
        units), with NaN in rows that have no state. A table that the paradigm does not declare is
        written to `derivatives/model/NAME.csv` or, if it has an array of several dimensions, to
        `derivatives/model/NAME/ID.npz`.
    condition_columns
        The columns of the first table that define the conditions of a dissimilarity matrix by
        default. If it is empty, the stimulus column of `Paradigm.stream_columns` does.
    period_column
        The column of the first table whose values each get their own dissimilarity matrix.
    """

    table_names: tuple[str, ...]
    get_layer_sizes: Callable[[Any], tuple[int, int]]
    select_trials: Callable[[Schedule, Mapping[str, pd.DataFrame]], Tables]
    train_network: Callable[
        [Any, Tables, RngFactory, NetworkFactory | None], tuple[nn.Module, Tables]
    ]
    condition_columns: tuple[str, ...] = ()
    period_column: str | None = None


def select_rows(
    stored: pd.DataFrame, order: Sequence[str], required: Sequence[str]
) -> pd.DataFrame:
    """Return the rows of `stored` that have the `required` values, by stage and then by `order`.

    The new column `row` is each one's position in `stored`.
    """
    rows = stored.assign(row=np.arange(len(stored))).dropna(subset=list(required))
    return rows.sort_values(["stage", *order], kind="stable")
