"""The rating sheet as a workbook for Excel and LibreOffice."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

MAX_COLUMN_WIDTH = 55


def write_rating_workbook(
    rows: pd.DataFrame, path: Path, rating_column: str, instructions: Sequence[str]
) -> None:
    """Write text cells, which are never formulas, with a yes/no list in `rating_column`."""
    import xlsxwriter

    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file, xlsxwriter.Workbook(file) as book:
        cell = {"num_format": "@", "text_wrap": True, "valign": "top", "bottom": 4}
        text = book.add_format(cell | {"quote_prefix": True})
        input_format = book.add_format(cell | {"bg_color": "#FFF6DD"})
        header = book.add_format({"bold": True, "bottom": 1})
        sheet = book.add_worksheet("Answers")
        for column, (name, values) in enumerate(rows.items()):
            longest = max(values.str.len().max(), len(str(name)), 20 * (name == "comment"))
            sheet.set_column(column, column, min(longest + 5, MAX_COLUMN_WIDTH))
            sheet.write_string(0, column, name, header)
            for row, value in enumerate(values, start=1):
                sheet.write_string(
                    row, column, value, input_format if name == rating_column else text
                )
        column = rows.columns.get_loc(rating_column)
        choices = {"validate": "list", "source": ["yes", "no"]}
        sheet.data_validation(1, column, len(rows), column, choices)
        sheet.freeze_panes(1, 1)
        instructions_sheet = book.add_worksheet("How to rate")
        instructions_sheet.set_column(0, 0, 100)
        for row, line in enumerate(instructions):
            instructions_sheet.write_string(row, 0, line, text)
