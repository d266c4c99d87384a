"""Decoding text files that users edit, and replacing files atomically."""

import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import webencodings

from tempolearn.errors import UserError

BOM = "\ufeff"
REPLACE_RETRY_DELAYS_S = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8, 1.4)
ESCAPED_BYTE = re.compile("[\udc80-\udcff]")


class EncodingError(UserError):
    """A file is not Unicode text. `location` is a row, cell or setting that is affected."""

    def __init__(self, path: Path, location: str = "") -> None:
        remedy = (
            'Open it in the spreadsheet that saved it, and use Save As with the format "CSV UTF-8" '
            '(in LibreOffice, the character set "Unicode (UTF-8)").'
            if path.suffix.lower() in (".csv", ".tsv")
            else "Open it in the editor that saved it, and use Save As with the encoding UTF-8."
        )
        super().__init__(
            f"{path}{', ' + location if location else ''}: the file's encoding is not UTF-8, so "
            f"its non-ASCII characters cannot be decoded. {remedy}"
        )


def read_text(path: Path, limit_mb: int) -> str:
    """Return the text of `path`. Raise `EncodingError` if any byte is undecodable."""
    text, _ = decode_text(read_bytes(path, limit_mb), path)
    if has_undecodable_bytes(text):
        raise EncodingError(path)
    return text


def read_bytes(path: Path, limit_mb: int) -> bytes:
    if not path.is_file():
        raise UserError(f"{path} does not exist.")
    if (size := path.stat().st_size) > limit_mb * 1e6:
        raise UserError(f"{path} holds {size / 1e6:.1f} MB, and the limit is {limit_mb} MB.")
    return path.read_bytes()


def decode_text(content: bytes, path: Path) -> tuple[str, str]:
    """Return the text and encoding name of `content`: UTF-8, unless a BOM declares UTF-16.

    Bytes that are invalid in UTF-8 become surrogate escapes, so encoding the text restores them.
    """
    try:
        text, encoding = webencodings.decode(content, "utf-8", errors="surrogateescape")
    except UnicodeDecodeError as error:
        raise EncodingError(path) from error
    # UTF-32, and UTF-16 without a BOM, decode without an error, but into text full of NULs.
    if "\0" in text[:8].strip("\0"):
        raise EncodingError(path)
    return text, encoding.codec_info.name


def has_undecodable_bytes(text: str) -> bool:
    """Return whether `text`, from `decode_text`, contains a surrogate escape."""
    return not text.isascii() and bool(ESCAPED_BYTE.search(text))


def replace_text(path: Path, text: str, *, durable: bool = True) -> None:
    """Write `text` as UTF-8 with `replace_bytes`."""
    replace_bytes(path, text.encode(), durable=durable)


def replace_bytes(path: Path, content: bytes, *, durable: bool = True) -> None:
    """Write `content` atomically: a crash leaves the old file or the new one.

    `durable` extends that guarantee to a power failure, at the cost of waiting for the disk.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{path.name}.{os.getpid()}.draft")
    try:
        with temporary_path.open("wb") as file:
            file.write(content)
            if durable:
                sync_file(file)
        rename_atomically(temporary_path, path)
    except PermissionError as error:
        raise UserError(f"{path} cannot be written: its directory is read-only.") from error
    finally:
        # A virus scanner may still hold the temporary file. That must not mask the first error.
        with suppress(OSError):
            temporary_path.unlink()


def sync_file(file: IO[Any]) -> None:
    """Flush `file` to permanent storage. On macOS, `fsync` stops at the drive's volatile cache."""
    file.flush()
    if sys.platform == "darwin":
        import fcntl

        # Network and FAT volumes do not support F_FULLFSYNC.
        with suppress(OSError):
            fcntl.fcntl(file.fileno(), fcntl.F_FULLFSYNC)
            return
    os.fsync(file.fileno())


def rename_atomically(source: Path, target: Path) -> None:
    """Rename the file or directory `source` to `target` atomically, retrying for about 3 s.

    Windows denies the rename while a spreadsheet, virus scanner or sync client holds either path.
    If every attempt fails, both paths are unchanged and `UserError` is raised.
    """
    for delay_s in REPLACE_RETRY_DELAYS_S:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(delay_s)
    # A hidden directory is staging space, so the user can have opened only the other path.
    with report_denied_write(source if _count_hidden(source) < _count_hidden(target) else target):
        source.replace(target)


@contextmanager
def report_denied_write(path: Path | None = None) -> Iterator[None]:
    """Convert a `PermissionError`, which Windows raises for an open file, to a `UserError`.

    The message names `path`, by default the file that the error names.
    """
    try:
        yield
    except PermissionError as error:
        path = path or Path(error.filename)
        raise UserError(
            f"{path} cannot be written. If {'a file in it' if path.is_dir() else 'it'} is open in "
            "another program, such as Excel, close it and try again."
        ) from error


def _count_hidden(path: Path) -> int:
    return sum(part.startswith(".") for part in path.parts)
