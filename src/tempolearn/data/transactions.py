"""Changing `participants.csv` and participant directories in one atomic transaction.

New files are staged in `.pending`. Replacing `participants.csv` commits the transaction: after a
crash, the next command rolls back an uncommitted transaction and completes a committed one.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from tempolearn.data.files import DATA_DIRECTORIES, ParticipantFiles, compute_checksum
from tempolearn.data.format_version import mark_current_format
from tempolearn.data.locks import acquire_directory_lock, require_not_running
from tempolearn.data.participants_file import PARTICIPANTS_FILE
from tempolearn.errors import UserError
from tempolearn.text_files import rename_atomically, replace_text, report_denied_write, sync_file

PENDING_DIRECTORY = ".pending"


@contextmanager
def lock_study(root: Path) -> Iterator[None]:
    """Prevent other processes from changing the participants in `root`."""
    with acquire_directory_lock(root):
        _recover_transaction(root)
        yield


def recover_transaction(root: Path) -> None:
    """Complete a committed transaction that a crash interrupted."""
    if _is_committed(root):
        with lock_study(root):
            pass


def compute_participants_checksum(root: Path) -> str:
    """Return the checksum with which `open_transaction` detects a concurrent edit."""
    return compute_checksum(root / PARTICIPANTS_FILE) if (root / PARTICIPANTS_FILE).exists() else ""


@contextmanager
def open_transaction(
    root: Path, expected_checksum: str, replaced_paths: Collection[str]
) -> Iterator[Path]:
    """Yield a staging directory for the new `participants.csv` and the other changed files.

    When the block ends, `replaced_paths` are deleted and the staged files move into `root`.
    `replaced_paths` are relative to `root`, and the block may add to them. `UserError` is raised
    if `participants.csv` no longer has `expected_checksum`.
    """
    with lock_study(root):
        pending = root / PENDING_DIRECTORY
        for name in replaced_paths:
            require_not_running(root, name)
        try:
            (pending / "staging").mkdir(parents=True)
            yield pending / "staging"
            if compute_participants_checksum(root) != expected_checksum:
                raise UserError(f"{root / PARTICIPANTS_FILE} has just been changed. Try again.")
            mark_current_format(root)
            replace_text(pending / "replaced.json", json.dumps(list(replaced_paths)))
            rename_atomically(pending / "staging", pending / "new")
            rename_atomically(pending / "new" / PARTICIPANTS_FILE, root / PARTICIPANTS_FILE)
        finally:
            _recover_transaction(root)


def copy_verified_file(source: Path, target: Path, expected: str) -> None:
    """Copy a file durably, with its modification time, if its checksum is still `expected`."""
    content = source.read_bytes()
    if hashlib.sha256(content).hexdigest() != expected:
        raise UserError(f"{source} changed while it was being copied. Try again.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("xb") as file:
        file.write(content)
        sync_file(file)
    stat = source.stat()
    os.utime(target, ns=(stat.st_atime_ns, stat.st_mtime_ns))


def copy_unlisted_entries(source: ParticipantFiles, target: ParticipantFiles) -> None:
    """Copy what `source.list_paths()` omits: hidden files, empty directories and symbolic links.

    Raises
    ------
    UserError
        If the session's own files are behind a symbolic link, where they cannot be replaced
        atomically.
    """
    directories = [files.directory for files in (source, *source.list_sessions())]
    for path in (parent / name for parent in directories for name in ("", *DATA_DIRECTORIES)):
        if path.is_symlink():
            raise UserError(
                f"{path} is a symbolic link, so the session's files cannot be replaced safely. "
                "Nothing was changed. Replace the link by the directory that it points to."
            )
    staged_paths = {path: target.resolve_path(name) for name, path in source.list_paths().items()}
    for parent, subdirectories, names in os.walk(source.directory):
        for path in (Path(parent, name) for name in (*subdirectories, *names)):
            copy = staged_paths.get(path, target.directory / path.relative_to(source.directory))
            if path.is_symlink():
                if path in staged_paths and compute_checksum(path) == compute_checksum(copy):
                    copy.unlink()
                if not copy.exists():
                    copy.symlink_to(path.readlink(), target_is_directory=path.is_dir())
                elif copy.is_dir():
                    raise UserError(
                        f"{path} is a symbolic link here and a directory in the source. "
                        "Nothing was changed. Rename one of them."
                    )
            elif path.is_dir():
                copy.mkdir(exist_ok=True)
            elif path not in staged_paths:
                copy_verified_file(path, copy, compute_checksum(path))


def _is_committed(root: Path) -> bool:
    new = root / PENDING_DIRECTORY / "new"
    return new.exists() and not (new / PARTICIPANTS_FILE).exists()


def _recover_transaction(root: Path) -> None:
    """Complete or roll back a transaction. Each step is idempotent."""
    pending = root / PENDING_DIRECTORY
    if _is_committed(root):
        if (list_path := pending / "replaced.json").exists():
            (pending / "old").mkdir(exist_ok=True)
            for index, name in enumerate(json.loads(list_path.read_bytes())):
                if os.path.lexists(root / name):
                    rename_atomically(root / name, pending / "old" / str(index))
            list_path.unlink()
        _move_entries(pending / "new", root)
        # Deleted before `new`, so that the recovery from a crash here completes an erasure.
        if (pending / "old").exists():
            with report_denied_write():
                shutil.rmtree(pending / "old")
    elif (pending / "new").exists():
        rename_atomically(pending / "new", pending / "staging")
    if pending.exists():
        shutil.rmtree(pending)


def _move_entries(source: Path, target: Path) -> None:
    """Move the entries of `source` into `target`, joining directories that exist in both."""
    for entry in sorted(source.iterdir()):
        if entry.is_dir() and (target / entry.name).is_dir():
            _move_entries(entry, target / entry.name)
        else:
            rename_atomically(entry, target / entry.name)
