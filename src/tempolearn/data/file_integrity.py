"""Distinguishing a file that was saved again from one whose values were changed."""

import hashlib
from dataclasses import replace
from pathlib import Path

from tempolearn.data.files import compute_checksum
from tempolearn.data.tabular.formatter import format_table
from tempolearn.data.tabular.reader import parse_table, read_table_sheet, restore_row_order
from tempolearn.errors import UserError
from tempolearn.schema import Table
from tempolearn.text_files import BOM

SAVED_AGAIN = "saved again"


def format_canonical_table(path: Path, table: Table, *, is_growing: bool = False) -> str:
    """Return a trial file's values in the format and order that a session writes."""
    sheet = read_table_sheet(path, table, allow_short_rows=False, is_growing=is_growing)
    present = [column.name for column in table.columns if column.name in sheet.cells.column_names]
    frame = restore_row_order(parse_table([sheet], table), table)[present]
    return format_table(frame, replace(table, columns=tuple(table[name] for name in present)))


def check_file_integrity(path: Path, expected: str, table: Table | None) -> str | None:
    """Return `missing`, `altered` or `saved again`, or None if the checksum is `expected`."""
    if not path.exists():
        return "missing"
    try:
        if compute_checksum(path) == expected:
            return None
        content = (
            format_canonical_table(path, table).encode() if table else read_with_lf_endings(path)
        )
    except (UserError, OSError):
        return "altered"
    content = content.removeprefix(BOM.encode())
    digests = [hashlib.sha256(prefix + content).hexdigest() for prefix in (b"", BOM.encode())]
    return SAVED_AGAIN if expected in digests else "altered"


def read_with_lf_endings(path: Path) -> bytes:
    """Return a file's bytes, with CRLF converted to LF in a text file, as Git may change them."""
    content = path.read_bytes()
    return content.replace(b"\r\n", b"\n") if path.suffix in (".json", ".txt") else content
