"""Removing rows from a CSV file or a workbook, and keeping every other row."""

import io
from collections.abc import Collection
from pathlib import Path
from typing import Any

from tempolearn.data.tabular.sheet_editor import SheetEditor
from tempolearn.data.tabular.sheets import (
    LIMIT_MB,
    MissingHeaderError,
    Sheet,
    format_csv_lines,
    read_sheet,
)
from tempolearn.data.tabular.workbooks import WORKBOOK_SUFFIXES
from tempolearn.errors import UserError
from tempolearn.text_files import read_bytes

COLUMN_WIDTH = 30


def remove_rows(path: Path, column: str, values: Collection[str]) -> bytes | None:
    """Return the content of `path` without the rows whose `column` has one of `values`.

    The comparison ignores case and a `sub-` prefix. A CSV file keeps the bytes of its other rows.
    A workbook of any format is returned as .xlsx, with its values but not its formatting.

    Returns
    -------
    bytes or None
        None if no row matches.

    Raises
    ------
    UserError
        If the file cannot be parsed.
    """
    content = read_bytes(path, LIMIT_MB)
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return _remove_workbook_rows(path, column, values)
    if not (row_numbers := _find_rows(path, content, column, values)):
        return None
    editor = SheetEditor(path, content, [column], [column])
    for row_number in row_numbers:
        editor.delete_row(row_number)
    return editor.to_bytes()


def _find_rows(path: Path, content: bytes, column: str, values: Collection[str]) -> set[int]:
    try:
        sheet: Sheet = read_sheet(path, [column], content=content, allow_undecodable=True)
    except MissingHeaderError:
        return set()
    keys = {_normalize_key(value) for value in values}
    cells = sheet.to_frame()[column]
    return {number for number, cell in cells.items() if _normalize_key(cell) in keys}


def _normalize_key(text: str) -> str:
    return text.lower().removeprefix("sub-")


def _remove_workbook_rows(path: Path, column: str, values: Collection[str]) -> bytes | None:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            worksheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
                for name in book.sheet_names
            }
    except CalamineError as error:
        raise UserError(f"{path} cannot be read as a workbook ({error}).") from error
    remaining = {}
    for name, rows in worksheets.items():
        content = format_csv_lines([list(map(str, row)) for row in rows]).encode()
        row_numbers = _find_rows(path, content, column, values)
        remaining[name] = [row for k, row in enumerate(rows, start=1) if k not in row_numbers]
    return None if remaining == worksheets else _write_workbook(remaining)


def _write_workbook(worksheets: dict[str, list[list[Any]]]) -> bytes:
    import xlsxwriter

    buffer = io.BytesIO()
    options = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
    with xlsxwriter.Workbook(buffer, options) as book:
        text_format = book.add_format({"text_wrap": True, "valign": "top", "quote_prefix": True})
        for name, rows in worksheets.items():
            worksheet = book.add_worksheet(name[:31])
            worksheet.set_column(0, max(map(len, rows), default=1) - 1, COLUMN_WIDTH)
            for row_index, row in enumerate(rows):
                for column_index, value in enumerate(row):
                    if isinstance(value, int | float):
                        worksheet.write(row_index, column_index, value)
                    else:
                        worksheet.write_string(row_index, column_index, str(value), text_format)
    return buffer.getvalue()
