"""Reading a table from a CSV file or from an Excel or LibreOffice workbook."""

from pathlib import Path

from tempolearn.data.tabular.reader import read_table_sheet
from tempolearn.data.tabular.sheets import Sheet, format_csv_lines
from tempolearn.errors import UserError
from tempolearn.schema import Table

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
SHEET_SUFFIXES = (*WORKBOOK_SUFFIXES, ".csv", ".tsv")
# Spreadsheets also save tables in these formats.
SAVED_TABLE_SUFFIXES = (*SHEET_SUFFIXES, ".txt", ".numbers")
LIMIT_MB, LIMIT_CELLS = 20, 2_000_000


def read_any_sheet(path: Path, table: Table) -> Sheet:
    """Return the cells of a CSV file, or of the first worksheet that has the table's columns."""
    if path.suffix.lower() not in WORKBOOK_SUFFIXES:
        return read_table_sheet(path, table)
    errors = []
    # Converted to CSV, a worksheet is parsed and validated like any other file.
    for cells in read_worksheets(path).values():
        try:
            return read_table_sheet(path, table, content=format_csv_lines(cells).encode())
        except UserError as error:
            errors.append(error)
    raise errors[0]


def read_worksheets(path: Path) -> dict[str, list[list[str]]]:
    """Return the rows of each worksheet as text, by the worksheet's name."""
    from python_calamine import CalamineError, CalamineWorkbook

    if not path.is_file():
        raise UserError(f"{path} does not exist.")
    if path.stat().st_size > LIMIT_MB * 1e6:
        raise UserError(f"{path} is over the limit of {LIMIT_MB} MB for a sheet.")
    try:
        with CalamineWorkbook.from_path(path) as book:
            sheets = [
                book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
            ]
    except CalamineError as error:
        raise UserError(f"{path} cannot be read as a workbook ({error}). Save it again.") from error
    if any((end := sheet.end or (0, 0))[0] * end[1] > LIMIT_CELLS for sheet in sheets):
        raise UserError(
            f"{path} has a worksheet of over {LIMIT_CELLS:,} cells. Clear the unused cells."
        )
    return {
        sheet.name: [[str(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
        for sheet in sheets
    }
