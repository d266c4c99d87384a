"""Escaping text so that a spreadsheet neither evaluates nor converts it."""

import re
from urllib.parse import quote, unquote

MISSING = "n/a"
# The missing-value markers of R, pandas and spreadsheets.
OTHER_MISSING = ("NA", "N/A", "#N/A", "NaN")
# Marks percent-encoded text, as in RFC 8187.
ESCAPE_PREFIX = "UTF-8''"
# Text that a spreadsheet would evaluate as a formula, or convert to a number, date or boolean.
NON_TEXT_PATTERN = re.compile(
    r"\s*[=+\-@'＝＋－＠]|[\t\r\n]|(true|false|[\d.,:/%$€ ]*\d[.%]?|[\d.]+e[-+]?\d+|\d+(-\d+)+)\Z",
    re.IGNORECASE,
)
NUMBER_LIST_PATTERN = re.compile(r"\d+( \d+){3,}\Z")


def escape_cell_text(text: str) -> str:
    """Return `text`, with a leading apostrophe if a spreadsheet would not keep it as text."""
    return f"'{text}" if _needs_escaping(text) and not NUMBER_LIST_PATTERN.match(text) else text


def unescape_cell_text(cell: str) -> str:
    """Invert `escape_cell_text` and `escape_non_ascii`."""
    if cell.startswith(ESCAPE_PREFIX):
        cell = unquote(cell.removeprefix(ESCAPE_PREFIX))
    return cell[1:] if cell.startswith("'") and _needs_escaping(cell[1:]) else cell


def escape_non_ascii(cell: str) -> str:
    """Percent-encode a non-ASCII `cell`, so that it is valid in a file of unknown encoding."""
    return cell if cell.isascii() else ESCAPE_PREFIX + quote(cell, safe=" ")


def _needs_escaping(text: str) -> bool:
    return (
        text in OTHER_MISSING
        or text.startswith(ESCAPE_PREFIX)
        or bool(NON_TEXT_PATTERN.match(text))
    )
