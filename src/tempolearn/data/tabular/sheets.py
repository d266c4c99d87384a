"""Reading CSV files in any spreadsheet's dialect, and writing ones that are safe to open."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from tempolearn.cell_text import MISSING, escape_cell_text, unescape_cell_text
from tempolearn.errors import UserError
from tempolearn.text_files import (
    BOM,
    ESCAPED_BYTE,
    EncodingError,
    decode_text,
    has_undecodable_bytes,
    read_bytes,
    replace_text,
)

LIMIT_MB = 50
MAX_COLUMNS = 500
MAX_CELLS = 25_000_000
MAX_TITLE_ROWS = 30
SEPARATORS = ",;\t|"
LINE_END = r"\r\n?|\n"
QUOTED_CELL = r' *+"(?:[^"]++|"")*+"'


def format_csv_lines(rows: Iterable[Sequence[str]], separator: str = ",") -> str:
    lines: list[str] = []
    # The writer quotes only the line-end characters that it uses itself, so it is given both.
    csv.writer(SimpleNamespace(write=lines.append), delimiter=separator).writerows(rows)
    return "".join([line[:-2] + "\n" for line in lines])


def write_sheet(frame: pd.DataFrame, path: Path, *, bom: bool = False) -> None:
    """Write `frame` at full precision, with `n/a` for missing values and with text escaped.

    Excel decodes UTF-8 only after a BOM, so non-ASCII text gets one. Set `bom` for a sheet that
    users type into, so that Excel also saves it as UTF-8.
    """
    escaped = frame.copy()
    for name, values in frame.items():
        if pd.api.types.is_bool_dtype(values):
            escaped[name] = values.astype("Int64")
        elif not pd.api.types.is_numeric_dtype(values):
            escaped[name] = values.map(lambda v: escape_cell_text(v) if isinstance(v, str) else v)
    header = [escape_cell_text(str(name)) for name in frame.columns]
    text = escaped.to_csv(index=False, header=header, na_rep=MISSING, lineterminator="\n")
    replace_text(path, BOM * (bom or not text.isascii()) + text, durable=False)


@dataclass(frozen=True)
class Header:
    """The header row of a CSV text."""

    separator: str
    names: list[str]
    row: int
    """The row number, from 1."""
    start: int
    end: int
    """The offset of the first data row in the text."""


@dataclass(frozen=True)
class Sheet:
    """A file's cells, all as text, with each row's number as a spreadsheet shows it."""

    path: Path
    cells: pa.Table
    rows: NDArray[np.int64]
    undecodable_cells: tuple[tuple[int, str], ...] = ()
    """The row number and column name of each non-ASCII cell of a file in a legacy encoding."""

    def to_frame(self) -> pd.DataFrame:
        """Return the stripped and unescaped cells, indexed by row number."""
        cells = self.cells.to_pandas().set_axis(self.rows)
        return cells.map(lambda cell: unescape_cell_text(cell.strip()))

    def check_encoding(self, column_names: Collection[str] | None = None) -> None:
        """Raise `EncodingError` for an undecodable cell in `column_names` (default: any column)."""
        for row, name in self.undecodable_cells:
            if column_names is None or name in column_names:
                raise EncodingError(self.path, f"row {row}, column {name}")


class MissingHeaderError(UserError):
    """No row of a sheet has the required column names."""


def read_sheet(
    path: Path,
    required: Collection[str],
    known: Collection[str] = (),
    *,
    allow_short_rows: bool = True,
    is_growing: bool = False,
    content: bytes | None = None,
    allow_undecodable: bool = False,
) -> Sheet:
    """Read a CSV whatever its separator, title rows, empty rows and column order.

    Columns in `required` and `known` are found in any letter case. With `allow_short_rows`, a row
    may omit its last cells. If the file `is_growing`, a last line without a line ending was
    truncated by a crash, and is dropped. `content` is the file's bytes, if they have been read.

    In a file with a legacy encoding, non-ASCII cells are read as empty. Such a cell in a
    `required` or `known` column raises `EncodingError`, unless `allow_undecodable` is set.
    """
    content = read_bytes(path, LIMIT_MB) if content is None else content
    text, _ = decode_text(content, path)
    if is_growing:
        text = text[: max(text.rfind("\n"), text.rfind("\r")) + 1] or format_csv_lines(
            [list(required)]
        )
    header = find_header(path, text, required, known)
    names, body = header.names, text[header.end :]
    if len(names) * max(body.count("\n"), body.count("\r")) > MAX_CELLS:
        raise UserError(f"{path} is over the limit of {MAX_CELLS:,} cells, counting empty rows.")
    undecodable_cells: list[tuple[int, str]] = []
    if has_undecodable_bytes(text):
        cells, undecodable_cells = _parse_ascii_cells(path, text, header, allow_short_rows)
    else:
        cells = _parse_cells(path, body, header, allow_short_rows)
    is_non_empty = _find_non_empty_rows(cells)
    cells = cells.select([name for name in names if not _is_unused(name, cells)])
    sheet = Sheet(
        path,
        cells if is_non_empty.all() else cells.filter(is_non_empty),
        np.flatnonzero(is_non_empty) + header.row + 1,
        tuple(undecodable_cells),
    )
    if not allow_undecodable:
        sheet.check_encoding({*required, *known})
    return sheet


def read_matrix(path: Path, max_rows: int) -> pd.DataFrame:
    """Return the non-empty rows of a CSV that need not have a header, indexed by row number.

    The separator, which may be a space, is that of the last row. The matrix is for numbers, so an
    undecodable byte, which can only be in a label, is read as U+FFFD.
    """
    text = ESCAPED_BYTE.sub("\ufffd", decode_text(read_bytes(path, LIMIT_MB), path)[0])
    lines = [line.rstrip().lstrip(" ") for line in re.split(LINE_END, text)]
    non_empty_lines = {k: line for k, line in enumerate(lines, 1) if line.strip(SEPARATORS + '" ')}
    if len(non_empty_lines) > max_rows:
        raise UserError(f"{path} has {len(non_empty_lines):,} rows, and the limit is {max_rows}.")
    last_line = next(reversed(non_empty_lines.values()), "")
    separator = next((candidate for candidate in "\t;|," if candidate in last_line), " ")
    rows = [_split_rows(path, line, separator, row - 1)[0] for row, line in non_empty_lines.items()]
    width = max(map(len, rows), default=0)
    cells = [row + [""] * (width - len(row)) for row in rows]
    return pd.DataFrame(cells, index=list(non_empty_lines), dtype=object)


def _parse_cells(path: Path, body: str, header: Header, allow_short_rows: bool) -> pa.Table:
    if '"' not in body:  # Arrow does not report an unclosed quotation mark.
        with suppress(pa.ArrowInvalid):
            return parse_csv(body, header.names, header.separator)
    return parse_csv(
        format_csv_lines(normalize_row_lengths(path, body, header, allow_short_rows)),
        header.names,
        ",",
    )


def _parse_ascii_cells(
    path: Path, text: str, header: Header, allow_short_rows: bool
) -> tuple[pa.Table, list[tuple[int, str]]]:
    """Return the cells with the non-ASCII ones emptied, and the row and column name of those."""
    try:
        rows = normalize_row_lengths(path, text[header.end :], header, allow_short_rows)
    except UserError as error:
        # The trail byte of a multi-byte character may have been parsed as a separator.
        raise UserError(f"{error}\n{EncodingError(path)}") from error
    header_cells = split_line(text[header.start : header.end], header.separator)
    undecodable_cells = [
        (row, name)
        for row, cells in enumerate([header_cells, *rows], start=header.row)
        for name, cell in zip(header.names, cells, strict=True)
        if not cell.isascii()
    ]
    ascii_rows = ([cell if cell.isascii() else "" for cell in cells] for cells in rows)
    return parse_csv(format_csv_lines(ascii_rows), header.names, ","), undecodable_cells


def normalize_column_name(name: str) -> str:
    return re.sub(r"[\s\-]+", "_", name.strip().strip('"\ufeff').lower())


def split_line(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:100_000].strip("\r\n")], delimiter=separator), [])


def find_header(
    path: Path, text: str, required: Collection[str], known: Collection[str] = ()
) -> Header:
    """Return the first row of `text` that has the `required` column names."""
    best_match: set[str] = set()
    lines = islice(re.finditer(rf"[^\r\n]*(?:{LINE_END}|\Z)", text), MAX_TITLE_ROWS + 1)
    for row, line in enumerate(lines, start=1):
        for separator in SEPARATORS:
            cells = split_line(line[0], separator)
            found = {normalize_column_name(name) for name in cells} & set(required)
            if len(found) == len(required):
                if has_undecodable_bytes(text):
                    cells = [cell if cell.isascii() else "" for cell in cells]
                names = _resolve_column_names(path, cells, {*required, *known})
                return Header(separator, names, row, *line.span())
            best_match = max(best_match, found, key=len)
    if text.startswith("PK"):
        raise UserError(f"{path} is a workbook, not a CSV file. Save it as CSV.")
    missing = ", ".join(name for name in required if name not in best_match)
    problem = f"{path} has no header row with these columns: {missing}."
    raise MissingHeaderError(problem + f"\n{EncodingError(path)}" * has_undecodable_bytes(text))


def _resolve_column_names(path: Path, header: list[str], known: set[str]) -> list[str]:
    if len(header) > MAX_COLUMNS:
        raise UserError(f"{path} has {len(header)} columns, and the limit is {MAX_COLUMNS}.")
    names = [
        normalize_column_name(name)
        if normalize_column_name(name) in known
        else unescape_cell_text(name.strip()) or f"unnamed_{k}"
        for k, name in enumerate(header, start=1)
    ]
    if duplicates := {name for name in names if names.count(name) > 1}:
        raise UserError(f"{path} has two columns named '{duplicates.pop()}'. Remove or rename one.")
    return names


def parse_csv(
    body: str, names: list[str], separator: str, selected_names: Sequence[str] = ()
) -> pa.Table:
    """Return the cells of `body` as text: those of `selected_names`, or by default all."""
    content = (body or "\n").encode()
    return pyarrow.csv.read_csv(
        pa.BufferReader(content),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content) + 8),
        pyarrow.csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), include_columns=selected_names
        ),
    )


def _split_rows(path: Path, body: str, separator: str, header_row: int) -> list[list[str]]:
    rows: list[list[str]] = []
    if separator != " ":
        body = re.sub(rf"((?:\A|(?<=[{separator}\r\n])){QUOTED_CELL}) *", r"\1", body)
    lines = io.StringIO(body, newline="")
    try:
        rows.extend(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error as error:
        cause = "a quotation mark is never closed" if "end of data" in str(error) else error
        raise UserError(f"{path}, row {header_row + len(rows) + 1}: {cause}.") from error
    return rows


def normalize_row_lengths(
    path: Path, body: str, header: Header, allow_short_rows: bool
) -> list[list[str]]:
    """Return the rows padded or trimmed to the header's length. Raise if that loses data."""
    rows, width = _split_rows(path, body, header.separator, header.row), len(header.names)
    for row, cells in enumerate(rows, start=header.row + 1):
        too_short = len(cells) < width and not allow_short_rows and "".join(cells).strip()
        if too_short or "".join(cells[width:]).strip():
            raise UserError(
                f"{path}, row {row}: it has {len(cells)} cells, and the header has {width}."
            )
    return [(cells + [""] * width)[:width] for cells in rows]


def _has_text(cells: pa.ChunkedArray) -> NDArray[np.bool_]:
    return pc.binary_length(pc.utf8_trim_whitespace(cells)).to_numpy() > 0


def _find_non_empty_rows(cells: pa.Table) -> NDArray[np.bool_]:
    is_non_empty = np.zeros(len(cells), dtype=bool)
    for column in cells.columns:
        is_non_empty |= _has_text(column)
        if is_non_empty.all():
            break
    return is_non_empty


def _is_unused(name: str, cells: pa.Table) -> bool:
    return name.startswith("unnamed_") and not _has_text(cells[name]).any()
