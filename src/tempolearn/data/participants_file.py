"""Reading and updating `participants.csv`, which users also edit."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from tempolearn.cell_text import OTHER_MISSING
from tempolearn.data.files import list_directory_ids, normalize_participant_id
from tempolearn.data.tables import get_participants_table
from tempolearn.data.tabular.formatter import format_table_cells
from tempolearn.data.tabular.reader import parse_table, read_table_sheet
from tempolearn.data.tabular.sheet_editor import SheetEditor
from tempolearn.data.tabular.sheets import Sheet
from tempolearn.data.tabular.writer import format_header_line
from tempolearn.design.study_settings import GROUP_COLUMN
from tempolearn.errors import UserError
from tempolearn.schema import Column, Table
from tempolearn.text_files import read_bytes, replace_bytes

PARTICIPANTS_FILE = "participants.csv"
MAX_ROWS = 20_000
LIMIT_MB = 20


def read_participants(
    root: Path, paradigm: str, *, allow_undecodable: bool = False
) -> pd.DataFrame:
    """Return a row per participant. Columns that the lab added come last, as text.

    A file in a legacy encoding raises `EncodingError`. With `allow_undecodable`, which is for
    callers that use no free text, its non-ASCII cells are read as missing instead.
    """
    sheet, frame = parse_participants(
        root / PARTICIPANTS_FILE, paradigm, _read_content(root, paradigm)
    )
    if not allow_undecodable:
        sheet.check_encoding()
    directories = {name.lower(): name for name in list_directory_ids(root)}
    typed_ids = frame["participant_id"].tolist()
    ids = [directories.get(name.lower(), name) for name in typed_ids]
    if ids == typed_ids:
        return frame.copy(deep=False)
    return frame.assign(participant_id=pd.array(ids, dtype="str"))


def _read_content(root: Path, paradigm: str) -> bytes:
    if (path := root / PARTICIPANTS_FILE).exists():
        return read_bytes(path, LIMIT_MB)
    # `write_participants` appends the column of the group with its first value.
    table = get_participants_table(paradigm)
    columns = tuple(column for column in table.columns if column.name != GROUP_COLUMN)
    return format_header_line(replace(table, columns=columns)).encode()


# One command reads the participants table many times.
@lru_cache(maxsize=4)
def parse_participants(path: Path, paradigm: str, content: bytes) -> tuple[Sheet, pd.DataFrame]:
    """Return the cells and the typed rows of `content`. Callers must not modify either."""
    table = get_participants_table(paradigm)
    sheet = read_table_sheet(path, table, content=content, allow_undecodable=True)
    if len(sheet.rows) > MAX_ROWS:
        raise UserError(f"{path} has {len(sheet.rows):,} rows, and the limit is {MAX_ROWS:,}.")
    sheet.check_encoding([column.name for column in table.columns if not column.optional])
    frame = parse_table([sheet], build_participants_table(paradigm, sheet.cells.column_names))
    ids: dict[str, str] = {}
    for row, typed_id in zip(sheet.rows, frame["participant_id"], strict=True):
        try:
            participant_id = normalize_participant_id(typed_id)
        except UserError as error:
            raise UserError(f"{path}, row {row}: {error}") from error
        if participant_id.lower() in ids:
            raise UserError(f"{path}, row {row}: {participant_id} is there twice.")
        ids[participant_id.lower()] = participant_id
    frame["participant_id"] = pd.array(list(ids.values()), dtype="str")
    frame["condition"] = frame["condition"].str.lower()
    if GROUP_COLUMN in sheet.cells.column_names:
        frame[GROUP_COLUMN] = frame[GROUP_COLUMN].str.lower()
    else:
        del frame[GROUP_COLUMN]
    for name in sheet.cells.column_names:
        if name not in {column.name for column in table.columns}:
            # In the lab's own column, NA may be a value, such as initials or a country code.
            cells = sheet.cells[name].to_pandas().str.strip()
            frame[name] = frame[name].mask(cells.isin(OTHER_MISSING), cells)
    return sheet, frame


def check_exclude_column(sheet: Sheet) -> None:
    """Raise `UserError` if the `exclude` column was deleted or renamed."""
    names = sheet.cells.column_names
    if "exclude" in names:
        return
    if similar := [name for name in names if "exclu" in name.lower() and name != "exclude_reason"]:
        raise UserError(
            f"{sheet.path} has a column '{similar[0]}'. Name it 'exclude' for it to count."
        )
    raise UserError(
        f"{sheet.path} has no 'exclude' column, so any exclusion in it is lost. Restore the "
        "column from a backup, or add it again with 1 for each participant to exclude."
    )


class _AddedColumn(Column):
    """A column that the lab added. Its numbers, dates and NAs get no apostrophe."""

    def format_value(self, value: Any) -> str:
        cell = super().format_value(value)
        is_literal = re.fullmatch(r"(?i)'(-?\d[\d.,:/ %-]*|true|false)", cell)
        return value if is_literal or value in OTHER_MISSING else cell


def build_participants_table(paradigm: str, names: Iterable[str]) -> Table:
    """Return the declared columns, followed by those of `names` that the lab added."""
    declared = get_participants_table(paradigm).columns
    added = [
        _AddedColumn(name, "text", "Added by the lab.", nullable=True)
        for name in names
        if name not in {column.name for column in declared}
    ]
    return Table("participants", "", (*declared, *added))


def write_participants(
    root: Path,
    paradigm: str,
    frame: pd.DataFrame,
    *,
    original_root: Path | None = None,
    renamed_ids: Mapping[str, str] | None = None,
) -> None:
    """Update `participants.csv` in `root` to the rows of `frame`, writing only changed cells.

    Everything else keeps its bytes, including undecodable cells. A deleted column is restored
    only to store a value; `exclude` never is, since that would hide the loss of its exclusions.

    Parameters
    ----------
    original_root
        The directory of the file to start from, if that is not `root`.
    renamed_ids
        The new ID of each participant who has another ID in the original file.
    """
    path = (original_root or root) / PARTICIPANTS_FILE
    content = _read_content(path.parent, paradigm)
    sheet, original = parse_participants(path, paradigm, content)
    table = build_participants_table(paradigm, frame.columns)
    declared = get_participants_table(paradigm).columns
    editor = SheetEditor(
        path, content, [c.name for c in declared if not c.optional], [c.name for c in declared]
    )
    new_ids = {old.lower(): new.lower() for old, new in (renamed_ids or {}).items()}
    original_rows = {
        new_ids.get(key, key): (row, cells)
        for row, (key, cells) in zip(sheet.rows, _format_rows(original, table).items(), strict=True)
    }
    new_rows = _format_rows(frame, table)
    for column in table.columns:
        has_value = any(
            cells[column.name] != column.format_cell(None) for cells in new_rows.values()
        )
        if column.name not in editor.column_names and (
            has_value or isinstance(column, _AddedColumn)
        ):
            if column.name == "exclude":
                check_exclude_column(sheet)
            editor.append_column(column.name)
    decimal_comma_names = _find_decimal_comma_columns(sheet, table)
    for key, cells in new_rows.items():
        row, original_cells = original_rows.pop(key, (None, {}))
        changed_cells = {
            name: cell.replace(".", ",") if name in decimal_comma_names else cell
            for name, cell in cells.items()
            if name in editor.column_names and cell != original_cells.get(name)
        }
        if row is None:
            editor.append_row(changed_cells)
        elif changed_cells:
            editor.set_cells(row, changed_cells)
    for row, _ in original_rows.values():
        editor.delete_row(row)
    replace_bytes(root / PARTICIPANTS_FILE, editor.to_bytes())


def _format_rows(frame: pd.DataFrame, table: Table) -> dict[str, dict[str, str]]:
    """Return each row's cells by column name, keyed by the lower-case participant ID."""
    names = [column.name for column in table.columns]
    rows = zip(*format_table_cells(frame.filter(names), table), strict=True)
    return {row[0].lower(): dict(zip(names, row, strict=True)) for row in rows}


def _find_decimal_comma_columns(sheet: Sheet, table: Table) -> set[str]:
    """Return the number columns that use decimal commas, which new cells must use too."""
    return {
        column.name
        for column in table.columns
        if column.kind == "number"
        and column.name in sheet.cells.column_names
        and any("," in cell for cell in sheet.cells[column.name].to_pylist())
    }
