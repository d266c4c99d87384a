"""`row_history.json`: the versions of each cell of `participants.csv`, for ordering hand edits.

A spreadsheet does not record when a cell was edited. So whenever tempolearn rewrites the file, it
records which value each cell has. Values are stored as digests, never as text.
"""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from tempolearn.data.files import ParticipantFiles
from tempolearn.data.imported import IMPORT_FILE
from tempolearn.data.merge.log import read_merge_log
from tempolearn.data.participants_file import PARTICIPANTS_FILE, read_participants
from tempolearn.data.study import Study
from tempolearn.data.transactions import lock_study
from tempolearn.data.withdrawals import read_session_ids
from tempolearn.errors import UserError
from tempolearn.text_files import replace_text

ROW_HISTORY_FILE = "row_history.json"
EMPTY_DIGEST = ""
# The key of the version that applies to every column without a version of its own.
OTHER_COLUMNS = ""

# The non-empty cells of a row, by column.
Row = dict[str, Any]


@dataclass(frozen=True)
class CellVersion:
    """The current value of a cell, and its ancestry. Times are file modification times."""

    digest: str = EMPTY_DIGEST
    counts: dict[str, int] = field(default_factory=lambda: {EMPTY_DIGEST: 1})
    """How often the cell has taken each value. A value that is restored counts as a new version."""
    edit_time: float = 0
    """Of the `participants.csv` in which this version was first seen. The edit is no later."""
    copy_time: float = 0
    """Of the session's schedule in that directory. Only copying without times changes it."""
    is_local: bool = True
    """False if this version came from a merge."""
    origin: str = ""
    """The directory from which this version, or its latest merged ancestor, came."""
    origin_time: float = 0
    """When `origin` last had that version."""

    def includes_version(self, other: "CellVersion") -> bool:
        """Return whether `other` is this version or one of its ancestors."""
        return self.counts.get(other.digest, 0) >= other.counts[other.digest]


RowVersions = dict[str, CellVersion]
_ADAPTER = TypeAdapter(dict[str, RowVersions])


@dataclass(frozen=True)
class ParticipantsState:
    """The rows of one directory, and their history."""

    root: Path
    rows: dict[str, Row]
    """By `participant_id`, including withdrawn participants."""
    stored_versions: dict[str, RowVersions]
    """By `session_id`."""
    participants_time: float
    history_time: float

    @classmethod
    def read(cls, study: Study) -> "ParticipantsState":
        root = study.root
        times = [
            _get_modification_time(root / name) for name in (PARTICIPANTS_FILE, ROW_HISTORY_FILE)
        ]
        stored_versions = _convert_format_1_history(root) | read_row_history(root)
        return cls(root, _read_rows(study), stored_versions, *times)

    @cached_property
    def versions(self) -> dict[str, RowVersions]:
        """`stored_versions`, with the edits that have been made since they were stored."""
        return self.stored_versions | {
            session_id: self.observe_row(participant_id, session_id)
            for participant_id, session_id in read_session_ids(self.root).items()
            if session_id and participant_id in self.rows
        }

    def observe_row(self, participant_id: str, session_id: str) -> RowVersions:
        """Return the session's versions, with a new local one for each cell that has changed."""
        digests = _compute_cell_digests(session_id, self.rows[participant_id])
        copy_time = get_copy_time(ParticipantFiles(self.root, participant_id))
        versions = {OTHER_COLUMNS: CellVersion()} | self.stored_versions.get(session_id, {})
        for column in [*versions, *digests]:
            previous, digest = get_version(versions, column), digests.get(column, EMPTY_DIGEST)
            if digest != previous.digest:
                versions[column] = replace(
                    previous,
                    digest=digest,
                    counts=previous.counts | {digest: previous.counts.get(digest, 0) + 1},
                    edit_time=self.participants_time,
                    copy_time=copy_time,
                    is_local=True,
                )
        return versions

    @cached_property
    def origin(self) -> str:
        return str(self.root.resolve())

    @property
    def time(self) -> float:
        return max(self.participants_time, self.history_time)


def get_version(versions: RowVersions, column: str) -> CellVersion:
    return versions.get(column, versions[OTHER_COLUMNS])


def get_copy_time(files: ParticipantFiles) -> float:
    """Return the modification time of a file that is written once, at enrolment or import."""
    if not (files.root / IMPORT_FILE).exists():
        return _get_modification_time(files.schedule)
    return _get_modification_time(files.root / IMPORT_FILE)


def read_row_history(root: Path) -> dict[str, RowVersions]:
    """Return the stored versions by `session_id`. Raise `UserError` if the file is malformed."""
    path = root / ROW_HISTORY_FILE
    try:
        return _ADAPTER.validate_json(path.read_bytes()) if path.exists() else {}
    except ValidationError as error:
        raise UserError(
            f"{path} cannot be read: {error.errors()[0]['msg']}. Restore it from a backup, or "
            "delete it and check what the next merge lists as edited."
        ) from error


def write_row_history(root: Path, versions: Mapping[str, RowVersions]) -> None:
    text = _ADAPTER.dump_json(dict(versions), exclude_defaults=True).decode()
    replace_text(root / ROW_HISTORY_FILE, text + "\n")


@contextmanager
def lock_and_record_edits(study: Study) -> Iterator[None]:
    """Lock `study.root`, and record the cells before and after the block rewrites the rows."""
    with lock_study(study.root):
        _record_edits(study)
        yield
        _record_edits(study)


def _record_edits(study: Study) -> None:
    # A damaged or read-only history must not stop a session. `merge` reports it.
    with suppress(UserError, OSError):
        state = ParticipantsState.read(study)
        if state.versions != state.stored_versions:
            write_row_history(study.root, state.versions)


def _read_rows(study: Study) -> dict[str, Row]:
    participants = read_participants(study.root, study.paradigm).set_index("participant_id")
    return {
        str(participant_id): {
            column: value
            for column, value in row.items()
            if not pd.isna(value) and not (column in ("exclude", "virtual_display") and value == 0)
        }
        for participant_id, row in participants.to_dict("index").items()
    }


def _compute_cell_digests(session_id: str, row: Row) -> dict[str, str]:
    digests = {}
    for column, value in row.items():
        text = value if isinstance(value, str) else repr(float(value))
        digests[column] = hashlib.sha256(f"{session_id}\n{text}".encode()).hexdigest()[:16]
    return digests


def _convert_format_1_history(root: Path) -> dict[str, RowVersions]:
    """Convert the rows that format 1 stored in `merges.json`. The last is the latest merged."""
    log = read_merge_log(root)
    if not log.rows:
        return {}
    participant_ids = {value: name for name, value in read_session_ids(root).items()}
    last_merges, converted = log.find_last_merges(root), {}
    for session_id, rows in log.rows.items():
        origin, time = last_merges.get(participant_ids.get(session_id, ""), ("", 0))
        base = CellVersion(is_local=False, origin=origin, origin_time=time)
        digests = [_compute_cell_digests(session_id, row) for row in rows]
        converted[session_id] = {OTHER_COLUMNS: base} | {
            column: replace(
                base,
                digest=digests[-1].get(column, EMPTY_DIGEST),
                counts=base.counts | {row[column]: 1 for row in digests if column in row},
                edit_time=time,
            )
            for column in dict.fromkeys(column for row in digests for column in row)
        }
    return converted


def _get_modification_time(path: Path) -> float:
    return path.stat().st_mtime if path.exists() else 0
