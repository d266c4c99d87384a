"""Download one EDF from the tracker's host, in a child process that can be killed.

`receiveDataFile` can block forever, and it holds the GIL, so neither a thread nor a signal handler
can time it out. This file is also the child's script, so it imports only the standard library.
"""

import faulthandler
import subprocess
import sys
import time
from pathlib import Path

STALL_TIMEOUT_S = 30.0
# The child's own limit, which also ends it if its parent was killed.
TOTAL_TIMEOUT_S = 1800.0
POLL_INTERVAL_S = 0.1
# A relative ASCII name, since the C library may corrupt a path with other characters.
LOCAL_NAME = "recording.edf"


def download_recording(
    pylink_file: str, address: str, host_file: str, output_directory: Path
) -> Path:
    """Download `host_file` into the empty `output_directory`, and return the EDF's path.

    The child imports the package that `pylink_file` belongs to and opens its own link to
    `address`, so the caller must have closed its link. Raise RuntimeError if the download fails,
    is incomplete, or receives no data for `STALL_TIMEOUT_S`.
    """
    import_root = str(Path(pylink_file).resolve().parents[1])
    command = [sys.executable, "-P", str(Path(__file__).resolve()), import_root, address, host_file]
    with subprocess.Popen(
        command, cwd=output_directory, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as process:
        try:
            error_output = _wait_for_exit(process, output_directory)
        finally:
            process.kill()
    if process.returncode:
        lines = error_output.decode("utf-8", "replace").strip().splitlines()
        raise RuntimeError(lines[-1] if lines else f"exit code {process.returncode}")
    return output_directory / LOCAL_NAME


def _wait_for_exit(process: "subprocess.Popen[bytes]", output_directory: Path) -> bytes:
    """Return the child's stderr. The timeout restarts whenever the download grows."""
    byte_count, deadline = 0, time.monotonic() + STALL_TIMEOUT_S
    while True:
        try:
            return process.communicate(timeout=POLL_INTERVAL_S)[1]
        except subprocess.TimeoutExpired:
            if (new_byte_count := _count_bytes(output_directory)) != byte_count:
                byte_count, deadline = new_byte_count, time.monotonic() + STALL_TIMEOUT_S
            elif time.monotonic() > deadline:
                raise RuntimeError(
                    f"no data arrived for {STALL_TIMEOUT_S:g} s, after {byte_count:,} bytes"
                ) from None


def _count_bytes(directory: Path) -> int:
    return sum(path.stat().st_size for path in directory.iterdir())


def _run_child(import_root: str, address: str, host_file: str) -> None:
    # faulthandler's watchdog is a C thread, which needs no GIL.
    faulthandler.dump_traceback_later(TOTAL_TIMEOUT_S, exit=True)
    sys.path.insert(0, import_root)
    import pylink

    link = pylink.EyeLink(address)
    try:
        # After a crash or a lost link, the host can still be recording into the file.
        link.setOfflineMode()
        link.closeDataFile()
        expected_size = link.receiveDataFile(host_file, LOCAL_NAME)
    finally:
        link.close()
    # Some trackers send video files beside the EDF.
    size = _count_bytes(Path.cwd())
    if not (0 < expected_size <= size and Path(LOCAL_NAME).stat().st_size):
        raise RuntimeError(f"received {size:,} bytes, and pylink returned {expected_size:,}")


if __name__ == "__main__":
    try:
        _run_child(*sys.argv[1:])
    except (RuntimeError, OSError) as error:
        sys.exit(str(error))
