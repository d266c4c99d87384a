"""Finding the recordings of a session."""

import re
from pathlib import Path
from typing import NamedTuple

from tempolearn.data.files import ParticipantFiles
from tempolearn.data.record import SessionRecord
from tempolearn.data.record_types import Sitting
from tempolearn.gaze.reading import can_read_edf

NAME_PATTERN = re.compile(r"run-(\d+)_eyetrack(?:_part-(\d+))?\.(edf|asc)(?:\.gz)?", re.IGNORECASE)


class RecordingFile(NamedTuple):
    """A sitting's recording. `part` counts from 1, and increases with each reconnection."""

    sitting: int
    part: int
    path: Path

    def get_sitting(self, record: SessionRecord) -> Sitting:
        """Return the metadata of this file's sitting, which is empty if `record` lacks it."""
        return dict(enumerate(record.sittings, 1)).get(self.sitting, Sitting())


def list_recording_files(files: ParticipantFiles) -> list[RecordingFile]:
    """Return one session's recordings in order.

    An ASC file with an EDF's name replaces it if the EDF or the `gaze` extra is missing.
    """
    found: dict[tuple[int, int], Path] = {}
    for path in sorted(files.get_eye_data_path(1).parent.glob(f"{files.prefix}*")):
        if match := NAME_PATTERN.fullmatch(path.name.removeprefix(files.prefix)):
            key = int(match[1]), int(match[2] or 1)
            if key not in found or (match[3].lower() == "edf") == can_read_edf():
                found[key] = path
    return [RecordingFile(*key, found[key]) for key in sorted(found)]
