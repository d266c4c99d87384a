"""Reading selected columns of a CSV file or worksheet, a chunk of rows at a time."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import webencodings

from tempolearn.data.importing.source_files import SourceFile, compile_pattern
from tempolearn.data.tabular.sheets import (
    LINE_END,
    MAX_TITLE_ROWS,
    SEPARATORS,
    Header,
    Sheet,
    format_csv_lines,
    normalize_column_name,
    normalize_row_lengths,
    parse_csv,
    split_line,
)
from tempolearn.data.tabular.workbooks import WORKBOOK_SUFFIXES, read_worksheets
from tempolearn.errors import UserError, format_suggestion
from tempolearn.text_files import EncodingError

LIMIT_MB = 2000
MAX_COLUMNS = 5000
CHUNK_SIZE = 2_000_000
MAX_CHUNK_SIZE = 10 * CHUNK_SIZE
REPLACEMENT_CHARACTER = "\ufffd"
# Fixed-width exports pad with NUL, and text from a web page may have invisible characters.
PADDING = " \t\r\n\0\xa0\u2009\u200b\u202f\u3000\ufeff"

_normalize_name = lru_cache(maxsize=MAX_COLUMNS)(normalize_column_name)


@dataclass(frozen=True)
class SourceSheet:
    """A CSV file or one worksheet, whose rows can be read once."""

    file: SourceFile
    """For a worksheet, `name` and `placeholders` include those of the worksheet."""
    header: Header
    chunks: Iterator[str]
    """The text after the header, in whole rows."""

    def find_column(self, name: str) -> int | None:
        """Return the index of the column `name`, in any letter case if none matches exactly."""
        names = self.header.names
        indices = [k for k, other in enumerate(names) if other == name] or [
            k for k, other in enumerate(names) if _normalize_name(other) == _normalize_name(name)
        ]
        if len(indices) > 1:
            raise UserError(f"{self.file.name} has two columns named '{name}'. Rename one.")
        return indices[0] if indices else None

    def describe_missing_column(self, name: str) -> str:
        """Return a message that suggests the header closest to `name`."""
        message = f"{self.file.name} has no column '{name}'."
        if any(REPLACEMENT_CHARACTER in other for other in self.header.names):
            message += f"\n{EncodingError(self.file.path)}\n"
        return f"{message} {format_suggestion(name, filter(None, self.header.names))}"

    def read_chunks(self, indices: Mapping[str, int], strict: bool = True) -> Iterator[Sheet]:
        """Yield the trimmed cells of the columns at `indices`, under the keys of `indices`.

        With `strict`, an undecodable byte in one of those columns raises `EncodingError`.
        """
        names = [str(index) for index in range(len(self.header.names))]
        header, label = replace(self.header, names=names), Path(self.file.name)
        for text in self.chunks:
            cells = _parse_chunk(label, text, header, [names[k] for k in set(indices.values())])
            columns = {
                name: pc.utf8_trim(cells[names[index]], PADDING).combine_chunks()
                for name, index in indices.items()
            }
            rows = np.arange(len(cells)) + header.row + 1
            for name, column in columns.items() if strict and REPLACEMENT_CHARACTER in text else ():
                if len(
                    found := pc.indices_nonzero(pc.match_substring(column, REPLACEMENT_CHARACTER))
                ):
                    raise EncodingError(label, f"row {rows[found[0].as_py()]}, column {name}")
            yield Sheet(label, pa.table(columns), rows)
            header = replace(header, row=header.row + len(cells))


def open_sheets(
    file: SourceFile, expected_names: Collection[str] = (), worksheet_pattern: str = "*"
) -> Iterator[SourceSheet]:
    """Yield the file, or each of its worksheets that matches `worksheet_pattern`.

    The header is the row with the most of `expected_names`, or else the first full row of text.
    """
    if file.path.suffix.lower() not in WORKBOOK_SUFFIXES:
        yield _open_sheet(file, _read_chunks(file.path), expected_names)
        return
    worksheets, pattern = read_worksheets(file.path), compile_pattern(worksheet_pattern)
    if not (matches := list(filter(None, map(pattern.fullmatch, worksheets)))):
        suggestion = format_suggestion(worksheet_pattern, worksheets)
        raise UserError(f"{file.name} has no worksheet '{worksheet_pattern}'. {suggestion}")
    for match in matches:
        name = f"{file.name} [{match[0]}]" if len(worksheets) > 1 else file.name
        part = replace(file, name=name, placeholders={**file.placeholders, **match.groupdict()})
        yield _open_sheet(part, iter([format_csv_lines(worksheets[match[0]])]), expected_names)


def _open_sheet(file: SourceFile, chunks: Iterator[str], names: Collection[str]) -> SourceSheet:
    text = next(chunks)
    header = _find_header(text, set(map(_normalize_name, names)))
    if len(header.names) > MAX_COLUMNS:
        raise UserError(f"{file.name} is over the limit of {MAX_COLUMNS:,} columns.")
    return SourceSheet(file, header, filter(None, chain([text[header.end :]], chunks)))


def _find_header(text: str, expected_names: set[str]) -> Header:
    lines = islice(re.finditer(rf"[^\r\n]*(?:{LINE_END}|\Z)", text), MAX_TITLE_ROWS + 1)
    candidates, match_counts = [], []
    for row, line in enumerate(lines, start=1):
        for separator in sorted(SEPARATORS, key=line[0].count, reverse=True):
            names = [name.strip().strip('"') for name in split_line(line[0], separator)]
            candidates.append(Header(separator, names, row, *line.span()))
            match_counts.append(len(expected_names.intersection(map(_normalize_name, names))))
            if expected_names and match_counts[-1] == len(expected_names):
                return candidates[-1]
    if max(match_counts):
        return candidates[int(np.argmax(match_counts))]
    # A title row has few cells, and a data row has numbers.
    counts = [sum(bool(re.search(r"[^\W\d]", n)) for n in header.names) for header in candidates]
    return next(
        h for h, count in zip(candidates, counts, strict=True) if count >= 0.7 * max(counts)
    )


def _read_chunks(path: Path) -> Iterator[str]:
    """Yield the text of `path` in whole rows, with U+FFFD for each undecodable byte."""
    if not path.is_file():
        raise UserError(f"{path} is a broken link. Download its content first.")
    if (size := path.stat().st_size) > LIMIT_MB * 1e6:
        raise UserError(f"{path} holds {size / 1e6:,.0f} MB, and the limit is {LIMIT_MB:,} MB.")
    with path.open("rb") as file:
        blocks, pending = iter(partial(file.read, CHUNK_SIZE), b""), ""
        for text in webencodings.iter_decode(blocks, "utf-8", errors="replace")[0]:
            if not pending and "\0" in text[:8].strip("\0"):
                if text.startswith("PK"):
                    raise UserError(f"{path} is a workbook. Name it with the suffix .xlsx.")
                raise EncodingError(path)
            end = pending.rfind("\n") + 1 or pending.rfind("\r", 0, -1) + 1
            is_full = len(pending) > MAX_CHUNK_SIZE
            if end and (is_full or pending.count('"', 0, end) % 2 == 0):
                yield pending[:end]
                pending = pending[end:]
            elif is_full:
                raise UserError(f"{path} has a line of over {MAX_CHUNK_SIZE:,} characters.")
            pending += text
        yield pending


def _parse_chunk(label: Path, text: str, header: Header, selected_names: list[str]) -> pa.Table:
    has_quotes = '"' in text
    # Arrow is much faster, but it needs rows of equal length and ignores an unclosed quote.
    if not has_quotes or not (text.count('"') % 2 or ' "' in text):
        with suppress(pa.ArrowInvalid):
            cells = parse_csv(text, header.names, header.separator, selected_names)
            if not has_quotes or len(cells) == text.count("\n") + (text[-1] != "\n"):
                return cells
    rows = normalize_row_lengths(label, text, header, allow_short_rows=True)
    last_line = text[max(text.rfind("\n"), text.rfind("\r")) + 1 :]
    is_short = len(split_line(last_line, header.separator)) <= max(map(int, selected_names))
    if is_short and last_line.strip() and '"' not in last_line:
        raise UserError(
            f"{label}, row {header.row + len(rows)}: the file ends in the middle of this row. "
            "Remove the row in a copy of the file."
        )
    return pa.table({name: [row[int(name)] for row in rows] for name in selected_names})
