"""Converting the text of a source column to the values of a declared column."""

import operator
import re
import unicodedata
from collections.abc import Collection, Mapping
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tempolearn.cell_text import MISSING, OTHER_MISSING, unescape_cell_text
from tempolearn.data.tabular.reader import parse_column, parse_numbers
from tempolearn.data.tabular.sheets import Sheet
from tempolearn.errors import UserError
from tempolearn.schema import Column

COMPARISONS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
COMPARISON = re.compile(r"(<=|>=|<|>)\s*([-+]?[\d.]+)")
EMPTY_MARKERS = ("", MISSING, "[]")
MISSING_LABELS = (*EMPTY_MARKERS, *OTHER_MISSING, "nan", "NULL")
ACCURACY_WORDS = {"correct": "1", "incorrect": "0", "wrong": "0", "error": "0"}
# PsychoPy writes every key and its time as a Python list, unless it stores only one.
FIRST_LIST_ITEM = r"^\[\s*'?([^,'\]]*).*\]$"
INTEGER_WITH_DECIMALS = re.compile(r"(-?[0-9]+)[.,]0{1,2}")


def normalize_label(cell: str) -> str:
    """Return `cell` in one spelling: a spreadsheet or pandas may write the integer 3 as 3.0."""
    match = INTEGER_WITH_DECIMALS.fullmatch(cell)
    return match[1] if match else unicodedata.normalize("NFC", unescape_cell_text(cell))


def match_cells(cells: pa.Array, values: Collection[str]) -> NDArray[np.bool_]:
    """Return a mask of the cells that equal one of `values`, or satisfy one such as `<0`.

    Text is compared in any letter case, and numbers by value.
    """
    keys = pa.array([value.lower() for value in values], pa.string())
    lowered = pc.utf8_lower(pc.utf8_normalize(cells, "NFC"))
    mask = pc.is_in(lowered, keys).to_numpy(zero_copy_only=False)
    comparisons = [match for value in values if (match := COMPARISON.fullmatch(value))]
    expected_numbers = parse_numbers(keys)
    if comparisons or not np.isnan(expected_numbers).all():
        numbers = parse_numbers(cells)
        mask = mask | np.isin(numbers, expected_numbers)
        for match in comparisons:
            mask |= COMPARISONS[match[1]](numbers, parse_numbers(pa.array([match[2]]))[0])
    return mask


def recode_cells(
    cells: pa.Array, missing_values: Collection[str], replacements: Mapping[str, str]
) -> pa.Array:
    """Return `cells` with `missing_values` emptied, and `replacements` applied simultaneously."""
    recoded = cells
    for old, new in replacements.items():
        # The apostrophe keeps a replacement such as NA from being read as missing.
        recoded = pc.if_else(match_cells(cells, [old]), "'" * (new in OTHER_MISSING) + new, recoded)
    if missing_values:
        recoded = pc.if_else(match_cells(cells, missing_values), "", recoded)
    return recoded


def take_first_items(cells: pa.Array) -> pa.Array:
    """Return `cells` with each list, such as `[0.5, 0.9]`, replaced by its first item."""
    if not pc.any(pc.starts_with(cells, "[")).as_py():
        return cells
    return pc.replace_substring_regex(cells, FIRST_LIST_ITEM, r"\1")


def parse_labels(cells: pa.Array, missing_labels: Collection[str] = MISSING_LABELS) -> NDArray[Any]:
    """Return an object array of normalized strings, with None for each of `missing_labels`."""
    encoded = cells.dictionary_encode()
    labels = [
        None if cell in missing_labels else normalize_label(cell)
        for cell in encoded.dictionary.to_pylist()
    ]
    return np.array(labels, dtype=object)[encoded.indices.to_numpy()]


def parse_values(sheet: Sheet, cells: pa.Array, column: Column, remedy: str) -> NDArray[Any]:
    """Return `cells` as floats or strings. Raise `UserError`, with `remedy`, for an invalid one."""

    def raise_row_error(index: int, problem: str) -> NoReturn:
        raise UserError(f"{sheet.path}, row {sheet.rows[index]}: {problem} {remedy}")

    if column.kind == "level":
        cells = pa.array(parse_labels(cells, ()), pa.string())
    elif column.kind == "flag":
        words = pc.index_in(pc.utf8_lower(cells), pa.array(list(ACCURACY_WORDS)))
        cells = pc.coalesce(pa.array(list(ACCURACY_WORDS.values())).take(words), cells)
    values = parse_column(cells, column, np.zeros(len(cells), np.int64), raise_row_error)
    if column.kind in ("text", "level"):
        return values.to_numpy(dtype=object, na_value=None)
    return values


def check_thousands_separators(sheet: Sheet, cells: pa.Array, name: str) -> None:
    """Raise `UserError` if milliseconds such as `1,234` are among whole numbers."""
    is_ambiguous = pc.match_substring_regex(cells, r"^[1-9]\d?[.,]\d{3}$")
    if not pc.any(is_ambiguous).as_py():
        return
    has_mark = pc.match_substring_regex(cells, r"\d[.,]\d*[1-9]|\d[.,]000$")
    is_integer = pc.match_substring_regex(cells, r"^[1-9]\d\d$")
    if pc.any(is_integer).as_py() and has_mark.equals(is_ambiguous):
        index = pc.index(is_ambiguous, True).as_py()
        raise UserError(
            f"{sheet.path}, row {sheet.rows[index]}: {name} is '{cells[index]}', which may be "
            "thousands or decimals. Save the file without thousands separators."
        )
