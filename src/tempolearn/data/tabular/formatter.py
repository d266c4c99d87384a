"""Formatting the columns of a table as text, without a Python call per cell."""

from collections.abc import Callable, Iterable
from itertools import accumulate, pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tempolearn.cell_text import escape_cell_text
from tempolearn.data.tabular.sheets import format_csv_lines
from tempolearn.schema import Column, Table

# Below this, the product of a number and a power of ten has a rounding error under 2**-13.
MAX_SCALED_VALUE = 2**40
MAX_UNAMBIGUOUS_REMAINDER = 0.499
# With fewer distinct values, Python is faster than the Arrow calls.
MIN_VECTORIZED_COUNT = 200


def _quote_csv_cell(text: str) -> str:
    return format_csv_lines([[text, ""]]).removesuffix(",\n")


def format_table(frame: pd.DataFrame, table: Table) -> str:
    """Return `frame` as CSV text. Declared columns that it lacks are `n/a`."""
    return format_table_files(frame, table, [len(frame)])[0].decode()


def format_table_files(
    frame: pd.DataFrame,
    table: Table,
    row_counts: Iterable[int],
    separator: str = ",",
    escape: Callable[[str], str] = _quote_csv_cell,
) -> list[bytes]:
    """Return the UTF-8 content of several files, each with the header.

    Parameters
    ----------
    frame
        The rows of all files, in order. Declared columns that it lacks are `n/a`.
    row_counts
        The number of rows in each file.
    escape
        Applied to the column names, to levels and to text.
    """
    columns = _list_written_columns(frame, table)
    header = separator.join(escape(escape_cell_text(column.name)) for column in columns) + "\n"
    cells = [
        _format_column(frame, column, escape, "\n" if column is columns[-1] else "")
        for column in columns
    ]
    lines = pc.binary_join_element_wise(*cells, pa.scalar(separator, pa.large_string()))
    _, offset_buffer, text_buffer = lines.buffers()
    offsets, text = np.frombuffer(offset_buffer, np.int64), memoryview(text_buffer)
    return [
        header.encode() + text[offsets[start] : offsets[stop]]
        for start, stop in pairwise(accumulate(row_counts, initial=0))
    ]


def format_table_cells(frame: pd.DataFrame, table: Table) -> list[list[str]]:
    """Return the unquoted cells of each column."""
    values = dict(zip(frame.columns.tolist(), frame.to_numpy(object).T.tolist(), strict=True))
    return [
        list(map(column.format_cell, values.get(column.name, [None] * len(frame))))
        for column in _list_written_columns(frame, table)
    ]


def _list_written_columns(frame: pd.DataFrame, table: Table) -> list[Column]:
    names = set(frame.columns.tolist())
    if unknown := names - {column.name for column in table.columns}:
        raise ValueError(f"The {table.name} table declares no column {sorted(unknown)}.")
    return [column for column in table.columns if column.name in names or column.is_always_present]


def _format_column(
    frame: pd.DataFrame, column: Column, escape: Callable[[str], str], suffix: str
) -> pa.Array:
    """Return the cells of `column`, followed by `suffix`. Each distinct value is formatted once."""
    missing = column.format_cell(None) + suffix
    if column.name not in frame:
        return pa.repeat(pa.scalar(missing, pa.large_string()), len(frame))
    series = frame[column.name]
    codes, values = pd.factorize(series.to_numpy() if series.dtype.kind == "f" else series.array)
    is_time = column.kind == "number" and column.units == "s" and column.decimals > 0
    if is_time and values.dtype.kind == "f" and len(values) >= MIN_VECTORIZED_COUNT and not suffix:
        cells = _format_times(np.asarray(values, np.float64), column)
    else:
        texts = column.format_values(values.tolist())
        texts = map(escape, texts) if column.kind in ("text", "level") else texts
        cells = pa.array([text + suffix for text in texts], pa.large_string())
    # `factorize` gives a missing value the code -1.
    return pa.concat_arrays([pa.array([missing], pa.large_string()), cells]).take(codes + 1)


def _format_times(values: NDArray[np.float64], column: Column) -> pa.Array:
    """Return `column.format_values(values)`, which itself formats negative and doubtful values."""
    decimals = column.decimals
    scaled = values.clip(-1, MAX_SCALED_VALUE) * 10.0**decimals
    rounded = np.rint(scaled)
    is_exact = (values >= 0) & (scaled < MAX_SCALED_VALUE)
    is_exact &= np.abs(scaled - rounded) < MAX_UNAMBIGUOUS_REMAINDER
    digits = pa.array(np.where(is_exact, rounded, 0).astype(np.int64)).cast(pa.large_string())
    padded = pc.ascii_lpad(digits, decimals + 1, "0")
    cells = pc.binary_replace_slice(padded, -decimals, -decimals, ".")
    if is_exact.all():
        return cells
    others = pa.array(column.format_values(values[~is_exact].tolist()), pa.large_string())
    return pc.replace_with_mask(cells, pa.array(~is_exact), others)
