"""Editing a CSV file in place, so that every unmodified cell keeps its exact bytes."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from tempolearn.cell_text import MISSING, escape_cell_text, escape_non_ascii
from tempolearn.data.tabular.sheets import LINE_END, QUOTED_CELL, find_header, format_csv_lines
from tempolearn.text_files import BOM, decode_text, has_undecodable_bytes


class SheetEditor:
    """The source text of a sheet that `read_sheet` accepts, addressed by its row numbers."""

    def __init__(
        self, path: Path, content: bytes, required: Collection[str], known: Collection[str]
    ) -> None:
        text, self._encoding = decode_text(content, path)
        header = find_header(path, text, required, known)
        self.column_names = header.names
        self._separator, self._header_row = header.separator, header.row
        self._has_legacy_encoding = has_undecodable_bytes(text)
        # A BOM would declare the legacy bytes to be UTF-8, and the spreadsheet would corrupt them.
        needs_bom = not self._has_legacy_encoding or content.startswith(BOM.encode())
        self._preamble = BOM * needs_bom + text[: header.start]
        line_end = re.search(LINE_END, text[header.start : header.end])
        self._line_end = line_end[0] if line_end else "\n"
        separator = re.escape(header.separator)
        cell = rf"(?:{QUOTED_CELL})?[^{separator}\r\n]*+"
        self._cell_pattern = re.compile(rf"({cell}){separator}")
        records = re.findall(
            rf"(?!\Z)({cell}(?:{separator}{cell})*+)({LINE_END}|\Z)", text[header.start :]
        )
        self._records: dict[int, tuple[str, str]] = dict(enumerate(records, start=header.row))
        self._last_row = max(self._records)

    def append_column(self, name: str) -> None:
        """Add a column whose cells are `n/a`."""
        self.column_names.append(name)
        for row, (record, _) in self._records.items():
            if record.strip(self._separator + " "):
                self.set_cells(row, {name: MISSING})
        self.set_cells(self._header_row, {name: escape_cell_text(name)})

    def append_row(self, cells: Mapping[str, str]) -> None:
        """Add a row with `cells` by column name. Its other cells are empty."""
        self._last_row += 1
        self._records[self._last_row] = ("", self._line_end)
        self.set_cells(self._last_row, cells)

    def delete_row(self, row: int) -> None:
        del self._records[row]

    def set_cells(self, row: int, cells: Mapping[str, str]) -> None:
        """Replace the `cells` of `row`, by column name."""
        record, line_end = self._records[row]
        fields = self._cell_pattern.findall(record + self._separator)
        fields += [""] * (len(self.column_names) - len(fields))
        for name, cell in cells.items():
            text = escape_non_ascii(cell) if self._has_legacy_encoding else cell
            fields[self.column_names.index(name)] = format_csv_lines([[text]], self._separator)[:-1]
        self._records[row] = (self._separator.join(fields), line_end)

    def to_bytes(self) -> bytes:
        """Return the file's content, in the encoding that it had."""
        lines = (record + (end or self._line_end) for record, end in self._records.values())
        return (self._preamble + "".join(lines)).encode(self._encoding, "surrogateescape")
