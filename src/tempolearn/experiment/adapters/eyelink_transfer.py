"""Moves the recordings that are still on the tracker's host into a participant's directory."""

import shutil
import tempfile
from pathlib import Path

from tempolearn.data.files import find_pending_recordings
from tempolearn.experiment.adapters.eyelink_download import download_recording
from tempolearn.text_files import rename_atomically, sync_file


def fetch_recordings(pylink_file: str, address: str, output_directory: Path) -> list[str]:
    """Download each pending recording of `output_directory`. Return a message for each failure."""
    problems = []
    for target, marker_path in find_pending_recordings(output_directory).items():
        host_file = "its file"
        try:
            host_file = marker_path.read_text(encoding="utf-8").strip()
            _fetch_recording(pylink_file, address, host_file, target)
            marker_path.unlink()
        except Exception as error:
            problems.append(
                f"The transfer failed: {error}. Copy {host_file} from the tracker's host computer "
                f"to {target}."
            )
    return problems


def _fetch_recording(pylink_file: str, address: str, host_file: str, target: Path) -> None:
    # Outside the study, so that no partial file can be mistaken for a recording.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary_directory:
        directory = Path(temporary_directory)
        edf = download_recording(pylink_file, address, host_file, directory)
        for video in set(directory.iterdir()) - {edf}:
            _copy_atomically(video, target.with_name(f"{target.stem}_{video.name}"))
        _copy_atomically(edf, target)


def _copy_atomically(source: Path, target: Path) -> None:
    temporary_path = target.with_name(f".{target.name}.draft")
    try:
        with source.open("rb") as reader, temporary_path.open("wb") as writer:
            shutil.copyfileobj(reader, writer)
            sync_file(writer)
        rename_atomically(temporary_path, target)
    finally:
        temporary_path.unlink(missing_ok=True)
