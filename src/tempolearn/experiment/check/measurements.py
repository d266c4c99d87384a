"""The automatic checks: the refresh, the disk and the tracker's link."""

import shutil
import tempfile
import time
from pathlib import Path
from typing import Any, Literal, NamedTuple

from tempolearn.design.station import ScreenSettings
from tempolearn.errors import UserError
from tempolearn.experiment.adapters.eyelink import connect_tracker
from tempolearn.experiment.refresh import RefreshMeasurement
from tempolearn.text_files import sync_file

MIN_FREE_MB = 500
TEST_ROWS, MAX_ROW_WRITE_S = 20, 0.5


class Finding(NamedTuple):
    check: str
    result: Literal["passed", "failed", "skipped"]
    detail: str


def check_refresh(refresh: RefreshMeasurement, screen: ScreenSettings) -> Finding:
    summary = (
        f"{refresh.hz:.2f} Hz, with a jitter (SD) of {refresh.jitter_ms:.2f} ms and a longest "
        f"frame of {refresh.intervals.max() * 1000:.1f} ms."
    )
    if screen.virtual:
        return Finding("refresh", "skipped", f"The display is declared virtual. {summary}")
    if fault := refresh.describe_fault(screen.refresh_hz):
        return Finding("refresh", "failed", f"{fault} Measured: {summary}")
    return Finding("refresh", "passed", summary)


def check_disk(directory: Path) -> Finding:
    """Write as a session does, syncing each row to the disk."""
    try:
        free_mb = shutil.disk_usage(directory).free / 1e6
        with tempfile.TemporaryFile(dir=directory, buffering=0) as file:
            start = time.perf_counter()
            for _ in range(TEST_ROWS):
                file.write(b"0" * 100)
                sync_file(file)
            row_write_s = (time.perf_counter() - start) / TEST_ROWS
    except OSError as error:
        return Finding("disk", "failed", f"{directory} cannot be written: {error.strerror}.")
    summary = (
        f"{directory} has {free_mb / 1000:.1f} GB free; a row takes {row_write_s * 1000:.1f} ms."
    )
    if free_mb < MIN_FREE_MB:
        return Finding("disk", "failed", f"{summary} Free at least {MIN_FREE_MB} MB.")
    if row_write_s > MAX_ROW_WRITE_S:
        return Finding("disk", "failed", f"{summary} Keep the study on this computer's own disk.")
    return Finding("disk", "passed", summary)


def check_tracker(address: str, window: Any) -> Finding:
    """Calibrate, record briefly and download the file, as a session does."""
    if not address:
        return Finding("tracker", "skipped", "The station has no tracker.")
    with tempfile.TemporaryDirectory() as temporary_directory:
        recording = Path(temporary_directory) / "check.edf"
        try:
            tracker = connect_tracker(address, window, recording)
        except UserError as error:
            return Finding("tracker", "failed", str(error))
        try:
            tracker.calibrate()
            tracker.start_recording("station check")
        finally:
            metadata = tracker.finish()
        if metadata["problems"]:
            return Finding("tracker", "failed", " ".join(metadata["problems"]))
        if metadata["dummy"]:
            return Finding("tracker", "skipped", "pylink works in dummy mode; no tracker was used.")
        size = recording.stat().st_size
    return Finding(
        "tracker", "passed", f"{metadata['version']} sent a recording of {size:,} bytes."
    )
