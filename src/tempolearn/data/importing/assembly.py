"""Joining one participant's rows of a table, and numbering their trials, blocks and runs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tempolearn.data.importing.conversion import Arrays
from tempolearn.data.importing.plan import SOURCE_RUN, TablePlan
from tempolearn.data.importing.source_files import get_natural_key
from tempolearn.errors import UserError
from tempolearn.schema import RUN

FILE_INDEX = "file index"
# An onset beyond three years is a Unix time, which would disclose the date of the session.
MAX_ONSET_S = 1e8


def assemble_table(plan: TablePlan, parts: Sequence[tuple[str, Arrays]], owner: str) -> Arrays:
    """Return the columns of one session's table, from its rows by file name.

    Raise `UserError`, naming `owner`, if two rows have the same key.
    """
    file_names = list(dict.fromkeys(name for name, _ in parts))
    lengths = [len(next(iter(arrays.values()))) for _, arrays in parts]
    columns = {
        name: np.concatenate(
            [a.get(name, np.full(n, None)) for (_, a), n in zip(parts, lengths, strict=True)]
        )
        for name in dict.fromkeys(name for _, arrays in parts for name in arrays)
    }
    columns[FILE_INDEX] = np.repeat([file_names.index(name) for name, _ in parts], lengths)
    for name in (SOURCE_RUN, plan.segment_name):
        if name in columns:
            columns[name] = _fill_forward(columns[name])
    if "trial" in columns and plan.table.key[:1] == ("trial",):
        columns = _order_trials(plan, columns)
    is_start = _find_changes(columns.pop(FILE_INDEX))
    runs = _number_segments(columns.pop(SOURCE_RUN, None), is_start)
    if RUN in plan.table.columns:
        columns[RUN.name] = runs
    if name := plan.segment_name:
        labels = columns.pop(name, None)
        if runs[-1] > runs[0] or (labels is not None and pd.notna(labels).any()):
            columns[name] = _number_segments(labels, _find_changes(runs))
    if "onset" in columns and (is_date := columns["onset"] > MAX_ONSET_S).any():
        origin = columns["onset"][is_date].min()
        for column in plan.table.columns:
            if column.name in columns and (column.name == "onset" or column.is_session_time):
                columns[column.name] = columns[column.name] - origin
    keys = pd.DataFrame({name: columns[name] for name in plan.table.key if name in columns})
    if "trial" in plan.table.key and "trial" not in columns:
        counts = keys.groupby(list(keys)).cumcount() if len(keys) else np.arange(len(runs))
        columns["trial"] = np.asarray(counts) + 1
    elif len(keys) and (is_duplicate := keys.duplicated()).any():
        values = keys[is_duplicate].head(1).convert_dtypes().to_dict("records")[0]
        key = ", ".join(f"{name} {value}" for name, value in values.items())
        advice = (
            " If trials restart, map their block, or remove trial to use the order of the rows."
        )
        raise UserError(
            f"{', '.join(file_names)}: {owner} has {key} twice.{advice * ('trial' in values)}"
        )
    for name in {"trial", plan.segment_name or "trial"} & columns.keys():
        if (largest := columns[name].max()) > (limit := plan.table[name].bounds[1]):
            raise UserError(
                f"{', '.join(file_names)}: {owner} reaches {name} {largest:g} in "
                f"{plan.table.name}, and the limit is {limit:g}. Are some rows not trials?"
            )
    return columns


def _order_trials(plan: TablePlan, columns: Arrays) -> Arrays:
    """Sort by `trial`, and renumber it if it starts at 0 or restarts in each file, run or block."""
    trials = columns["trial"]
    if "draw" in columns and pd.notna(columns["draw"]).any():  # Its trials repeat by design.
        return columns
    if len(np.unique(trials)) == len(trials):
        order, numbers = np.argsort(trials), np.sort(trials) + (trials.min() == 0)
    else:
        names = [name for name in (SOURCE_RUN, plan.segment_name) if name in columns]
        keys = np.array([columns[FILE_INDEX], *(_rank_labels(columns[n]) for n in names), trials])
        order, numbers = np.lexsort(keys[::-1]), np.arange(1, len(trials) + 1)
        if not np.diff(keys[:, order]).any(axis=0).all():
            # A block label may recur, as in A, B, A. The order of the rows must then be right.
            if not (np.diff(keys[:-1]).any(axis=0) | (np.diff(trials) > 0)).all():
                return columns
            order = numbers - 1
    return {name: values[order] for name, values in columns.items()} | {"trial": numbers}


def _rank_labels(labels: NDArray[Any]) -> NDArray[np.intp]:
    """Return codes that order numbers by value, and other labels by their first row."""
    codes, distinct = pd.factorize(labels, use_na_sentinel=False)
    if not all(str(label).isdecimal() for label in distinct):
        return codes
    order = sorted(range(len(distinct)), key=lambda index: get_natural_key(distinct[index]))
    return np.argsort(order)[codes]


def _fill_forward(labels: NDArray[Any]) -> NDArray[Any]:
    """Give each empty cell the label above it, as a merged cell of a spreadsheet shows it."""
    return labels[np.maximum.accumulate(np.where(pd.notna(labels), np.arange(len(labels)), 0))]


def _find_changes(values: NDArray[Any]) -> NDArray[np.bool_]:
    return np.concatenate([[True], values[1:] != values[:-1]])


def _number_segments(labels: NDArray[Any] | None, is_start: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Number the segments that begin at `is_start` or at a change of `labels`.

    Labels that are already increasing numbers from 1 upwards are kept.
    """
    if labels is None:
        return is_start.cumsum()
    is_start = is_start | _find_changes(labels)
    numbers, first_labels = is_start.cumsum(), labels[is_start]
    if all(str(label).isdecimal() and len(label) < 10 for label in first_labels):
        own_numbers = first_labels.astype(np.int64)
        if (np.diff(own_numbers, prepend=0) > 0).all():
            return own_numbers[numbers - 1]
    return numbers
