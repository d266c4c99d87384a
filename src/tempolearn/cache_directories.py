"""Cache directories for dependencies when the home directory is read-only, as on a cluster node."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path


def redirect_caches_from_read_only_home() -> None:
    """Point the dependencies' caches to a temporary directory if the home cannot be written.

    ArviZ and PyTensor fail on import without a writable cache, and Matplotlib warns. Variables
    that name a writable directory are kept, so child processes share their parent's directory.
    """
    if _is_writable(os.path.expanduser("~")):  # noqa: PTH111  Path.home() raises without a home.
        return
    if not _is_writable(os.environ.get("XDG_CACHE_HOME", "")):
        os.environ["XDG_CACHE_HOME"] = tempfile.mkdtemp(prefix="tempolearn-cache-")
        atexit.register(shutil.rmtree, os.environ["XDG_CACHE_HOME"], ignore_errors=True)
    cache_directory = Path(os.environ["XDG_CACHE_HOME"])
    if not _is_writable(os.environ.get("MPLCONFIGDIR", "")):
        os.environ["MPLCONFIGDIR"] = str(cache_directory / "matplotlib")
    if "compiledir" not in (flags := os.environ.get("PYTENSOR_FLAGS", "")):
        os.environ["PYTENSOR_FLAGS"] = f"base_compiledir={cache_directory / 'pytensor'},{flags}"


def _is_writable(directory: str) -> bool:
    """Return whether `directory` is an absolute path that can be written to or created."""
    path = Path(directory)
    return path.is_absolute() and os.access(
        next((parent for parent in (path, *path.parents) if os.access(parent, os.F_OK)), path),
        os.W_OK,
    )
