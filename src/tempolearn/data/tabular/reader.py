"""Parsing the cells of one or more files into a typed, validated table."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tempolearn.cell_text import MISSING, OTHER_MISSING, unescape_cell_text
from tempolearn.data.tabular.sheets import Sheet, read_sheet
from tempolearn.errors import UserError
from tempolearn.schema import Column, Table

MISSING_MARKERS = pa.array([MISSING, "", "na", "n.a.", "#n/a", "nan", "null", "none", "-"])
MISSING_CELL = pa.scalar(MISSING)
MISSING_TEXT_MARKERS = pa.array([MISSING, "", *OTHER_MISSING])
TRUE_VALUES = ("yes", "y", "true", "t", "x", "ja", "wahr", "oui", "vrai", "sí", "si", "verdadero")
FALSE_VALUES = ("no", "n", "false", "f", "nein", "falsch", "non", "faux", "falso")
NUMBER_PATTERN = r"^[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,3})?$"
MAX_CACHED_VALUE_COUNT = 64
THOUSANDS_PATTERN = r"^([1-9]\d{0,2})[., '](\d{3})$"

# Given a mask of the distinct values and a reason, raises `UserError` for the first masked cell.
RejectValues = Callable[[NDArray[np.bool_], str], None]


def read_table_sheet(path: Path, table: Table, **options: Any) -> Sheet:
    """Return the cells of `path`, which must have the required columns of `table`."""
    required = [column.name for column in table.columns if not column.optional]
    return read_sheet(path, required, [column.name for column in table.columns], **options)


def parse_table(sheets: Sequence[Sheet], table: Table) -> pd.DataFrame:
    """Return the concatenated rows of `sheets`. Raise `UserError` for the first invalid cell."""
    file_indices = np.repeat(np.arange(len(sheets)), [len(sheet.rows) for sheet in sheets])

    def raise_row_error(index: int, problem: str) -> NoReturn:
        row = np.concatenate([sheet.rows for sheet in sheets])[index]
        raise UserError(f"{sheets[file_indices[index]].path}, row {row}: {problem}")

    names = [set(sheet.cells.column_names) for sheet in sheets]
    columns = {}
    for column in table.columns:
        if not (column.is_always_present or any(column.name in each for each in names)):
            continue
        chunks = [
            chunk
            for sheet, sheet_names in zip(sheets, names, strict=True)
            for chunk in (
                sheet.cells[column.name].chunks
                if column.name in sheet_names
                else [pa.repeat(MISSING_CELL, len(sheet.rows))]
            )
        ]
        cells = pa.chunked_array(chunks, pa.string()).combine_chunks()
        columns[column.name] = parse_column(cells, column, file_indices, raise_row_error)
    frame = pd.DataFrame(columns, copy=False)
    for column in table.columns:
        if column.presence_flag and column.presence_flag in frame:
            _restore_typed_missing(frame, column.name, column.presence_flag)
    key = [name for name in table.key if name in frame]
    if key and (is_duplicate := _find_duplicate_keys(frame, key, file_indices)).any():
        values = ", ".join(f"{name} {frame[name].iloc[is_duplicate.argmax()]}" for name in key)
        raise_row_error(int(is_duplicate.argmax()), f"{values} is there twice.")
    return frame


def _find_duplicate_keys(
    frame: pd.DataFrame, key: Sequence[str], file_indices: NDArray[np.int64]
) -> NDArray[np.bool_]:
    """Return which rows have the key of an earlier row of their file."""
    codes = file_indices
    for name in key:
        value_codes, values = pd.factorize(frame[name].array, use_na_sentinel=False)
        codes = pd.factorize(codes * len(values) + value_codes)[0]
    # Codes are numbered in order of first appearance.
    return np.diff(np.maximum.accumulate(codes), prepend=-1) == 0


def restore_row_order(frame: pd.DataFrame, table: Table, file_indices: Any = 0) -> pd.DataFrame:
    """Return `frame` with each file's rows in written order, which a spreadsheet may change."""
    names = table.key or ("sitting", "onset")
    keys = [
        frame[name].map({level: k for k, level in enumerate(table[name].levels)})
        if table[name].levels
        else frame[name]
        for name in names[::-1]
        if name in frame
    ]
    order = np.lexsort([*keys, np.broadcast_to(file_indices, len(frame))])
    in_order = (order == np.arange(len(order))).all()
    return frame if in_order else frame.take(order).reset_index(drop=True)


def parse_column(
    cells: pa.Array,
    column: Column,
    file_indices: NDArray[np.int64],
    raise_row_error: Callable[[int, str], NoReturn],
) -> Any:
    """Return the values of `cells`, and call `raise_row_error` for the first invalid one."""
    # Each distinct value is converted once, however many rows have it.
    encoded = cells.dictionary_encode()
    values, codes = encoded.dictionary, encoded.indices.to_numpy()

    def reject_values(is_invalid: NDArray[np.bool_], reason: str) -> None:
        if is_invalid.any():
            index = int(is_invalid[codes].argmax())
            cell = cells[index].as_py()[:40]
            raise_row_error(index, f"{column.name} is {repr(cell) if cell else 'empty'}, {reason}.")

    is_text = column.kind in ("text", "level")
    if not is_text and b"," in (values.buffers()[2] or pa.py_buffer(b"")).to_pybytes():
        commas, points = (_to_mask(pc.match_substring(values, mark)) for mark in ",.")
        mixed = commas[codes] & np.isin(file_indices, file_indices[points[codes]])
        reject_values(
            np.isin(np.arange(len(commas)), codes[mixed]), "but the column has decimal points too"
        )
    converted = None
    if len(values) <= MAX_CACHED_VALUE_COUNT:
        with suppress(_InvalidValueError):
            converted = _convert_cached_values(_ColumnKey(column), tuple(values.to_pylist()))
    if converted is None:
        converted = _convert_values(values, column, reject_values)
    return converted.take(codes)


class _InvalidValueError(Exception):
    """A value is invalid, and the uncached conversion must name its row."""


@dataclass(unsafe_hash=True)
class _ColumnKey:
    """A column that is hashable, and equal to any column whose cells are converted alike."""

    column: Column = field(compare=False)
    rules: tuple[object, ...] = field(init=False)

    def __post_init__(self) -> None:
        column = self.column
        self.rules = (
            *(column.kind, tuple(column.levels), tuple(column.bounds)),
            *(column.nullable, column.default, column.integer_if_complete),
        )


# A conversion takes about twenty Arrow calls, and most columns have a few recurring values.
@lru_cache(maxsize=2048)
def _convert_cached_values(key: _ColumnKey, values: tuple[str, ...]) -> Any:
    def reject_values(is_invalid: NDArray[np.bool_], reason: str) -> None:
        if is_invalid.any():
            raise _InvalidValueError(reason)

    return _convert_values(pa.array(values, pa.string()), key.column, reject_values)


def _convert_values(values: pa.Array, column: Column, reject_values: RejectValues) -> Any:
    """Return the distinct `values` of `column` as a NumPy array, or as pandas strings."""
    values = pc.utf8_trim_whitespace(values)
    lowered = _normalize_case(values)
    markers = MISSING_TEXT_MARKERS if column.kind == "text" else MISSING_MARKERS
    missing = _to_mask(pc.is_in(values if column.kind == "text" else lowered, markers))
    if column.kind == "level":  # A declared level, such as `none`, is never a missing value.
        missing = missing & ~_to_mask(
            pc.is_in(lowered, _normalize_case(pa.array(list(column.levels))))
        )
    if not column.nullable and column.default is None:
        reject_values(missing, "but it needs a value")
    if column.kind in ("text", "level"):
        strings = _parse_strings(values, lowered, missing, column, reject_values)
        return pd.array(pa.array(strings, pa.large_string()), dtype="str")
    numbers = _parse_numeric_values(lowered, missing, column, reject_values)
    is_complete = not column.nullable or (column.integer_if_complete and not missing.any())
    is_integer = column.kind != "number" and is_complete
    return numbers.astype(np.int64 if is_integer else np.float64)


def _normalize_case(values: pa.Array) -> pa.Array:
    return pc.utf8_lower(pc.utf8_normalize(values, "NFKC"))


def _to_mask(array: pa.Array) -> NDArray[np.bool_]:
    return array.to_numpy(zero_copy_only=False)


def _parse_strings(
    values: pa.Array,
    lowered: pa.Array,
    missing: NDArray[np.bool_],
    column: Column,
    reject_values: RejectValues,
) -> list[str | None]:
    if column.kind == "text":
        strings = [unescape_cell_text(cell) for cell in values.to_pylist()]
    else:
        keys = _normalize_case(pa.array(list(column.levels))).to_pylist()
        levels = dict(zip(keys, column.levels, strict=True))
        # An exact match comes first, since two levels may differ only in case.
        strings = [
            cell if cell in column.levels else levels.get(key, "")
            for cell, key in zip(values.to_pylist(), lowered.to_pylist(), strict=True)
        ]
        unknown = np.array([not string for string in strings], dtype=bool)
        reject_values(unknown & ~missing, f"which is none of {', '.join(column.levels)}")
    return [
        None if is_absent else string for string, is_absent in zip(strings, missing, strict=True)
    ]


def parse_numbers(cells: pa.Array | NDArray[np.object_]) -> NDArray[np.float64]:
    """Return the value of each cell, with a decimal point or comma; NaN if it is not a number."""
    text = pc.replace_substring(pc.utf8_trim_whitespace(pa.array(cells, pa.string())), "−", "-")
    is_number = pc.match_substring_regex(text, NUMBER_PATTERN)
    return pc.cast(
        pc.if_else(is_number, pc.replace_substring(text, ",", "."), "nan"), pa.float64()
    ).to_numpy()


def _parse_numeric_values(
    values: pa.Array, missing: NDArray[np.bool_], column: Column, reject_values: RejectValues
) -> NDArray[np.float64]:
    if column.kind == "flag":
        values = pc.if_else(pc.is_in(values, pa.array(TRUE_VALUES)), "1", values)
        values = pc.if_else(pc.is_in(values, pa.array(FALSE_VALUES)), "0", values)
    if column.kind == "integer" and column.bounds[1] >= 1000:
        is_ambiguous = pc.match_substring_regex(values, r"^[1-9]\d{0,2}[.,]000$")
        reject_values(
            _to_mask(is_ambiguous), "which may be thousands or decimals. Write it in digits alone"
        )
        values = pc.replace_substring_regex(values, THOUSANDS_PATTERN, r"\1\2")
    reasons = {"flag": "neither yes (1) nor no (0)", "integer": "not a whole number"}
    reason = f"which is {reasons.get(column.kind, 'not a number')}"
    numbers = parse_numbers(values)
    reject_values(~np.isfinite(numbers) & ~missing, reason)
    if column.kind != "number":
        reject_values((numbers % 1 > 0) | (np.abs(numbers) > 2**53), reason)
    low, high = (0, 1) if column.kind == "flag" else column.bounds
    range_reason = reason if column.kind == "flag" else f"which is outside {low:g} to {high:g}"
    reject_values((numbers < low) | (numbers > high), range_reason)
    return numbers if column.default is None else np.where(missing, column.default, numbers)


def _restore_typed_missing(frame: pd.DataFrame, text_name: str, flag_name: str) -> None:
    """Read a missing cell of `text_name` as the typed text `n/a` where `flag_name` is 1."""
    frame[flag_name] = frame[flag_name].fillna(frame[text_name].notna().astype(float)).astype(int)
    frame.loc[frame[text_name].isna() & (frame[flag_name] == 1), text_name] = MISSING
