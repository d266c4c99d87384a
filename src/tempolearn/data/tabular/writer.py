"""Writing trial tables a row at a time while a session runs."""

import os
import queue
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

from tempolearn.data.tabular.sheets import format_csv_lines
from tempolearn.errors import UserError
from tempolearn.schema import Table
from tempolearn.text_files import BOM, report_denied_write, sync_file

Row = Mapping[str, Any]


def format_header_line(table: Table) -> str:
    """Return the first line of a file that a session writes.

    A table of typed answers starts with a BOM, without which Excel would not decode it as UTF-8.
    """
    names = [column.name for column in table.columns if not column.networks_only]
    has_typed_text = any(column.privacy_choice == "answers" for column in table.columns)
    return BOM * has_typed_text + format_csv_lines([names])


def truncate_partial_line(path: Path) -> bytes:
    """Remove and return the bytes that a crash left after the last complete line."""
    content = path.read_bytes()
    end = content.rfind(b"\n") + 1
    if end < len(content):
        with report_denied_write(path):
            os.truncate(path, end)
    return content[end:]


class LineWriter:
    """Appends lines to files and syncs them, on a thread so that no frame is delayed."""

    def __init__(self) -> None:
        self._lines: queue.SimpleQueue[tuple[Path, str, str] | None] = queue.SimpleQueue()
        self._files: dict[Path, BinaryIO] = {}
        self._failure: tuple[Path, Exception] | None = None
        self._thread = threading.Thread(target=self._write_lines, daemon=True)
        self._thread.start()

    def add_line(self, path: Path, line: str, header: str = "") -> None:
        """Queue `line`, preceded by `header` if the file is empty."""
        self._lines.put((path, line, header))

    def add_row(self, path: Path, table: Table, row: Row) -> None:
        columns = [column for column in table.columns if not column.networks_only]
        line = format_csv_lines([[column.format_cell(row.get(column.name)) for column in columns]])
        self.add_line(path, line, format_header_line(table))

    def raise_on_failure(self) -> None:
        """Raise `UserError` if a write has failed. It is fast enough to call on every frame."""
        if self._failure:
            path, error = self._failure
            cause = getattr(error, "strerror", None) or error
            raise UserError(
                f"The session stopped because {path} cannot be written: {cause}. Earlier "
                "trials are saved. Free some disk space or close the file, then use --resume."
            )

    def close(self) -> None:
        """Wait until every queued line is synced, and close the files."""
        self._lines.put(None)
        self._thread.join()
        for file in self._files.values():
            file.close()
        self.raise_on_failure()

    def _write_lines(self) -> None:
        # After a failure nothing more is written, so a file never has a gap in it.
        for path, line, header in iter(self._lines.get, None):
            try:
                if path not in self._files:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    self._files[path] = path.open("ab", buffering=0)
                file = self._files[path]
                data = (line if file.tell() else header + line).encode()
                while data:
                    data = data[file.write(data) :]
                sync_file(file)
            except Exception as error:
                self._failure = (path, error)
                return
