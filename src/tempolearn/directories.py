"""Output directories that are created or replaced completely or not at all.

Output is written in a hidden sibling, `.NAME.partial`, and then renamed. `tempfile` is not used:
on Windows it sets an owner-only ACL, which the rename would keep.
"""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from tempolearn.errors import UserError
from tempolearn.text_files import rename_atomically


def require_new_directory(path: Path) -> None:
    """Raise `UserError` if `path` is a file or a non-empty directory."""
    if path.exists() and (path.is_file() or any(path.iterdir())):
        raise UserError(f"{path} already exists, and is never overwritten. Choose a new directory.")


@contextmanager
def create_directory_atomically(path: Path) -> Iterator[Path]:
    """Yield an empty directory whose contents appear at `path` when the block succeeds."""
    require_new_directory(path)
    path = path.resolve()
    with _open_staging_directory(path) as staging_directory:
        yield staging_directory
        require_new_directory(path)
        if path.exists():  # Keep it: it may be a mount point or the working directory.
            for entry in list(staging_directory.iterdir()):
                shutil.move(entry, path)  # It may be on another volume.
        else:
            rename_atomically(staging_directory, path)


@contextmanager
def replace_directory_atomically(path: Path, is_output: Callable[[str], bool]) -> Iterator[Path]:
    """Yield an empty directory that replaces `path` when the block succeeds.

    After an exception or a kill, `path` never mixes old and new files. A kill between the two
    final renames leaves no `path`; the next call restores the old directory first.

    Parameters
    ----------
    path
        The output directory. It need not exist.
    is_output
        Takes the relative POSIX path of a file in the old directory, and returns whether an
        earlier run wrote it. Every other file is the user's, and is copied to the new directory.

    Raises
    ------
    UserError
        If `path` is a file, contains the working directory, is being written by another process,
        or cannot be renamed because a file in it is open (Windows).
    """
    path = path.resolve()
    if path.is_file():
        raise UserError(f"{path} is a file, but the output needs a directory of that name.")
    if Path.cwd().resolve().is_relative_to(path):
        raise UserError(
            f"{path} cannot be replaced while it contains the working directory. "
            "Run the command from another directory."
        )
    with _open_staging_directory(path) as staging_directory:
        yield staging_directory
        if path.exists():
            _copy_user_files(path, staging_directory, is_output)
        try:
            if path.exists():
                rename_atomically(path, staging_directory.with_name("old"))
            rename_atomically(staging_directory, path)
        except UserError as error:
            raise UserError(
                f"{path} cannot be replaced. If one of its files is open in another program, "
                "close it and try again."
            ) from error


@contextmanager
def _open_staging_directory(path: Path) -> Iterator[Path]:
    work_directory = path.with_name(f".{path.name}.partial")
    work_directory.mkdir(parents=True, exist_ok=True)
    lock_path = work_directory / "lock"
    try:
        lock = filelock.FileLock(lock_path).acquire(timeout=0)
    except filelock.Timeout as error:
        raise UserError(f"Another process is writing {path}. Try again when it ends.") from error
    try:
        with lock:
            _clear_work_directory(work_directory, path)
            try:
                (work_directory / "new").mkdir()
                yield work_directory / "new"
            finally:
                _clear_work_directory(work_directory, path)
    finally:
        with suppress(OSError):  # Another process has begun to use it.
            lock_path.unlink(missing_ok=True)
            work_directory.rmdir()


def _clear_work_directory(work_directory: Path, path: Path) -> None:
    """Roll back an unfinished replacement, and delete whatever a run left in `work_directory`."""
    old, new = work_directory / "old", work_directory / "new"
    # After the rename, `new` no longer exists and `old` may be partly deleted.
    if old.exists() and new.exists() and not path.exists():
        rename_atomically(old, path)
    for directory in (old, new):
        shutil.rmtree(directory, ignore_errors=True)


def _copy_user_files(source: Path, target: Path, is_output: Callable[[str], bool]) -> None:
    def list_ignored(directory: str, names: list[str]) -> list[str]:
        parent = Path(directory).relative_to(source)
        return [
            name
            for name in names
            if ((source / parent / name).is_symlink() or (source / parent / name).is_file())
            and (is_output((parent / name).as_posix()) or (target / parent / name).exists())
        ]

    shutil.copytree(source, target, symlinks=True, ignore=list_ignored, dirs_exist_ok=True)
