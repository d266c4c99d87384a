"""Streams from the rows of a paradigm's stream table."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tempolearn.errors import UserError
from tempolearn.learners.stream import Stream, create_stream
from tempolearn.paradigm import Paradigm, StreamColumns
from tempolearn.schema import Table

BREAK_COLUMNS = ("session", "sitting", "scanner_run")
GAP_COLUMN = "unknown_stimulus_count"
OUTLIER_COLUMN = "is_trimmed"


def get_stream_columns(paradigm: Paradigm[Any]) -> StreamColumns:
    """Return the paradigm's `stream_columns`. Raise `UserError` if it has none."""
    if paradigm.stream_columns is None:
        raise UserError(
            f"Learners need stream_columns, and the paradigm '{paradigm.name}' defines none."
        )
    return paradigm.stream_columns


def list_trial_keys(trials: pd.DataFrame, table: Table) -> list[str]:
    """Return the columns that identify a row among one participant's `trials` of `table`."""
    return [*trials.columns.intersection(["session"]), *table.key]


def drop_unknown_stimuli(trials: pd.DataFrame, columns: StreamColumns) -> pd.DataFrame:
    """Return the rows that have a stimulus. `build_stream` restarts the sequence at each gap."""
    is_unknown = trials[columns.stimulus].isna()
    if not is_unknown.any():
        return trials
    return trials.assign(**{GAP_COLUMN: is_unknown.cumsum()})[~is_unknown]


def build_stream(
    trials: pd.DataFrame,
    columns: StreamColumns,
    further_stimuli: Iterable[Any] = (),
    covariates: Mapping[str, ArrayLike] | None = None,
) -> Stream:
    """Return one participant's `trials`, of all sessions, as one stream.

    A new segment, session, sitting or scanner run starts a block, and each later session has its
    own mean. `further_stimuli` can occur although `trials` may lack them.
    """

    def get_column(name: str | None) -> pd.Series | None:
        return trials.get(name) if name else None

    is_start = np.zeros(len(trials), bool)
    for name in (columns.segment, *BREAK_COLUMNS):
        if (labels := get_column(name)) is not None:
            is_start[1:] |= np.diff(pd.factorize(labels)[0]) != 0
    covariates = dict(covariates or {})
    if "session" in trials:
        later_sessions = trials["session"].unique()[1:]
        covariates |= {f"session_{n}": trials["session"].to_numpy() == n for n in later_sessions}
    cues = get_column(columns.cue)
    return create_stream(
        trials[columns.stimulus],
        get_column(columns.response_time),
        correct=get_column(columns.correct),
        response=get_column(columns.response),
        block=is_start.cumsum(),
        sequence=trials.get(GAP_COLUMN),
        spoiled=trials.get("spoiled"),
        outlier=trials.get(OUTLIER_COLUMN),
        cue=None if cues is None else convert_to_cues(cues),
        covariates=covariates,
        stimulus_labels=sorted({*trials[columns.stimulus].unique().tolist(), *further_stimuli}),
    )


def convert_to_cues(values: pd.Series) -> pd.Series:
    """Return `values` as cue labels. A missing value is a cue of its own."""
    return values.astype(object).where(values.notna(), "")
