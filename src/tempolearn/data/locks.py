"""Interprocess locks on a study directory. The system releases them when a process exits."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from tempolearn.errors import UserError

LOCK_DIRECTORY = ".locks"
DIRECTORY_TIMEOUT_S = 60
# `is_running` holds a session's lock briefly, so a starting session must wait at least that long.
SESSION_TIMEOUT_S = 0.3


@contextmanager
def acquire_directory_lock(root: Path) -> Iterator[None]:
    busy_message = f"Another tempolearn is changing {root}. Try again when it ends."
    with _acquire_lock(
        root / LOCK_DIRECTORY / "participants.lock", DIRECTORY_TIMEOUT_S, busy_message
    ):
        yield


@contextmanager
def acquire_session_lock(root: Path, participant_id: str) -> Iterator[None]:
    """Hold the lock that marks a participant's session as running."""
    busy_message = f"{participant_id} is running in another window. Try again when it ends."
    with _acquire_lock(
        _get_session_lock_path(root, participant_id), SESSION_TIMEOUT_S, busy_message
    ):
        yield


def is_running(root: Path, participant_id: str) -> bool:
    if not (path := _get_session_lock_path(root, participant_id)).exists():
        return False
    try:
        with filelock.FileLock(path).acquire(timeout=0):
            return False
    except filelock.Timeout:
        return True
    except OSError:  # A read-only copy, in which nothing can run.
        return False


def require_not_running(root: Path, participant_id: str) -> None:
    if is_running(root, participant_id):
        raise UserError(f"{participant_id} is running. Try again when the session ends.")


def _get_session_lock_path(root: Path, participant_id: str) -> Path:
    return root / LOCK_DIRECTORY / f"{participant_id.lower()}.lock"


def _acquire_lock(path: Path, timeout_s: float, busy_message: str) -> filelock.AcquireReturnProxy:
    try:
        return filelock.FileLock(path).acquire(timeout=timeout_s)
    except filelock.Timeout as error:
        raise UserError(busy_message) from error
