"""A participant's sessions as one study directory stores them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tempolearn.data.file_integrity import SAVED_AGAIN, check_file_integrity
from tempolearn.data.files import (
    DATA_DIRECTORIES,
    RECORD_NAME,
    SCHEDULE_NAME,
    ParticipantFiles,
    compute_checksum,
    format_general_name,
    parse_general_name,
)
from tempolearn.data.imported import CHECKSUMS_NAME, ImportRecord
from tempolearn.data.record import SessionRecord
from tempolearn.data.study import Study
from tempolearn.data.tables import find_table_by_file_name
from tempolearn.errors import UserError
from tempolearn.progress import track_progress
from tempolearn.schema import Table

Record = SessionRecord | ImportRecord
# The number of a `ses-` directory, or None for the participant's own directory.
SessionKey = int | None


@dataclass(frozen=True)
class StoredFile:
    path: Path
    checksum: str


@dataclass(frozen=True)
class ParticipantCopy:
    """A participant's files in one study directory, or as a merge has joined them so far."""

    participant_id: str
    directory: Path
    tables: tuple[Table, ...]
    records: dict[SessionKey, Record]
    """In the order of the sessions. An imported participant has one record for all of them."""
    files: dict[str, StoredFile]
    """By key of `ParticipantFiles.list_paths()`."""

    @classmethod
    def read(cls, study: Study, participant_id: str) -> "ParticipantCopy":
        """Read and hash a participant's files. Raise `UserError` if a record is unreadable."""
        files = study.get_files(participant_id)
        records = {key: load_record(study, files, key) for key in _list_session_keys(study, files)}
        for key, record in records.items():
            if record.session_id != next(iter(records.values())).session_id:
                raise UserError(
                    f"{replace(files, session=key).directory} belongs to another participant than "
                    "the first session. Move it to that participant's directory."
                )
        tables = tuple(study.tables.values())
        return cls(participant_id, files.directory, tables, records, _hash_files(files))

    @property
    def first_record(self) -> Record:
        """The record with the participant's `session_id` and `id_changes`."""
        return next(iter(self.records.values()))

    @property
    def slot(self) -> int | None:
        record = self.first_record
        return record.slot if isinstance(record, SessionRecord) else None

    @property
    def progress(self) -> list[tuple[bool, int]]:
        """The progress of each session. A copy with more data compares as greater."""
        return [self.get_session_progress(key) for key in self.records]

    def get_session_progress(self, key: SessionKey) -> tuple[bool, int]:
        """Return whether a session is complete, and its number of sittings."""
        record = self.records.get(key)
        if isinstance(record, SessionRecord):
            return bool(record.checksums), len(record.sittings)
        return isinstance(self.first_record, ImportRecord), 0

    def get_record_name(self, key: SessionKey) -> str:
        """Return the key in `files` of a session's record."""
        is_imported = isinstance(self.first_record, ImportRecord)
        return format_general_name(CHECKSUMS_NAME if is_imported else RECORD_NAME, key)

    def find_table(self, general_name: str) -> Table | None:
        """Return the declaration of the table in `files[general_name]`, if it is one."""
        return find_table_by_file_name(self.tables, parse_general_name(general_name)[0])

    def list_expected_checksums(self) -> dict[str, str]:
        """Return the recorded checksums of the complete sessions, by key of `files`."""
        if isinstance(self.first_record, ImportRecord):
            return self.first_record.checksums
        return {
            format_general_name(name, key): checksum
            for key, record in self.records.items()
            for name, checksum in record.checksums.items()
        }


def load_record(study: Study, files: ParticipantFiles, key: SessionKey) -> Record:
    """Return the record of one session. Raise `UserError` if it is unreadable."""
    record_type = ImportRecord if study.is_imported else SessionRecord
    return record_type.load(replace(files, session=key))


def read_copies(
    study: Study, participant_ids: Iterable[str]
) -> tuple[dict[str, ParticipantCopy], dict[str, str]]:
    """Return the readable participants by `session_id`, and the problem of each other one by ID.

    Of two directories with one `session_id`, the first in `participant_ids` is used.
    """
    copies: dict[str, ParticipantCopy] = {}
    problems = {}
    stored_ids = [name for name in participant_ids if (study.root / name).exists()]
    for participant_id in track_progress(stored_ids, "Checking"):
        try:
            copy = ParticipantCopy.read(study, participant_id)
        except UserError as error:
            problems[participant_id] = str(error)
            continue
        if (first := copies.setdefault(copy.first_record.session_id, copy)) is not copy:
            problems[participant_id] = (
                f"{first.directory} and {copy.directory} are the same session. Move one of them "
                "and its row out of the study."
            )
    return copies, problems


def restore_records(
    study: Study, source: ParticipantCopy
) -> tuple[ParticipantCopy, ParticipantCopy] | None:
    """Read the participant of `study` whose records are damaged, with those of `source`.

    Returns
    -------
    tuple of ParticipantCopy, or None
        The copy as it is stored, and with the record files of `source`. None if no record is
        damaged, `source` lacks a damaged one, or the two are not the same participant.
    """
    files = study.get_files(source.participant_id)
    stored_files, records, restored_files = _hash_files(files), {}, {}
    for key in _list_session_keys(study, files):
        with suppress(UserError):
            records[key] = load_record(study, files, key)
        if key not in records:
            if key not in source.records:
                return None
            records[key], name = source.records[key], source.get_record_name(key)
            restored_files[name] = source.files[name]
    # Imported data has no schedule, so there any identical file identifies the participant.
    has_identical_file = any(
        (study.is_imported or name.endswith(SCHEDULE_NAME))
        and name in source.files
        and source.files[name].checksum == file.checksum
        for name, file in stored_files.items()
    )
    session_ids = {record.session_id for record in [*records.values(), source.first_record]}
    if not restored_files or not has_identical_file or len(session_ids) > 1:
        return None
    damaged = replace(source, directory=files.directory, records=records, files=stored_files)
    return damaged, replace(damaged, files=stored_files | restored_files)


def find_unfollowed_links(copy: ParticipantCopy) -> list[Path]:
    """Return the symbolic links to directories whose files are not in `copy.files`."""
    followed = [copy.directory / name for name in DATA_DIRECTORIES]
    links = filter(Path.is_symlink, sorted(copy.directory.rglob("*")))
    return [link for link in links if link.is_dir() and link not in followed]


def find_damaged_files(
    copy: ParticipantCopy, target: ParticipantCopy | None = None, *, is_complete: bool = False
) -> Iterator[str]:
    """Yield a description of each missing session and each file that fails its checksum.

    Damage that `target` has too is omitted, since an earlier merge accepted it. A participant who
    `is_complete` must have every planned session.
    """
    files = ParticipantFiles(copy.directory.parent, copy.participant_id)
    record, last_key = copy.first_record, list(copy.records)[-1]
    if isinstance(record, SessionRecord) and last_key:
        for number in range(1, (record.session_count if is_complete else last_key) + 1):
            is_accepted = (
                target and number not in target.records and target.progress == copy.progress
            )
            if number not in copy.records and not is_accepted:
                yield f"{replace(files, session=number).directory} is missing"
    target_checksums = target.list_expected_checksums() if target else {}
    for name, expected in copy.list_expected_checksums().items():
        checksum = _get_checksum(copy, name)
        if checksum == expected or (
            target and name in target_checksums and _get_checksum(target, name) == checksum
        ):
            continue
        path = copy.files[name].path if name in copy.files else files.resolve_path(name)
        if (problem := check_file_integrity(path, expected, copy.find_table(name))) != SAVED_AGAIN:
            yield f"{path} is {problem or 'missing'}"


def _get_checksum(copy: ParticipantCopy, name: str) -> str | None:
    return copy.files[name].checksum if name in copy.files else None


def _list_session_keys(study: Study, files: ParticipantFiles) -> list[SessionKey]:
    """Return the keys of the stored sessions, and always that of the first session."""
    if study.is_imported:
        return [None]
    sessions = [files.locate_session(1), *files.list_sessions()]
    return list(dict.fromkeys(session.session for session in sessions))


def _hash_files(files: ParticipantFiles) -> dict[str, StoredFile]:
    paths = files.list_paths()
    return {name: StoredFile(path, compute_checksum(path)) for name, path in paths.items()}
