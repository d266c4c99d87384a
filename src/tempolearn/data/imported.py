"""The files that distinguish imported data, which has no schedules and no session records."""

import uuid
from dataclasses import dataclass, field, replace

from pydantic import TypeAdapter

from tempolearn.data.files import ParticipantFiles
from tempolearn.data.record import SessionRecord
from tempolearn.data.record_types import IdChange
from tempolearn.errors import UserError
from tempolearn.schema import Table
from tempolearn.text_files import replace_text

IMPORT_FILE = "import.json"
CHECKSUMS_NAME = "checksums.json"


@dataclass
class ImportRecord:
    """The content of `sub-007_checksums.json`, which covers all of the participant's sessions."""

    session_id: str
    """Identifies the participant through a merge and a rename."""
    checksums: dict[str, str]
    """Of the tables, by key of `ParticipantFiles.list_paths()`."""
    id_changes: list[IdChange] = field(default_factory=list)

    @classmethod
    def create(cls, participant_id: str, checksums: dict[str, str]) -> "ImportRecord":
        """Return a record whose `session_id` is the same whenever the same data is imported."""
        return cls(uuid.uuid5(uuid.NAMESPACE_OID, f"{participant_id} {checksums}").hex, checksums)

    @classmethod
    def load(cls, files: ParticipantFiles) -> "ImportRecord":
        """Return the record in `files`. Raise `UserError` if it is missing or malformed."""
        path = files.get_path(CHECKSUMS_NAME)
        try:
            return _RECORD_ADAPTER.validate_json(path.read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            raise UserError(
                f"{path} cannot be read: expected a JSON object with session_id and checksums. "
                "Restore it from a copy."
            ) from error

    def save(self, files: ParticipantFiles, *, durable: bool = True) -> None:
        text = _RECORD_ADAPTER.dump_json(self, indent=1).decode()
        replace_text(files.get_path(CHECKSUMS_NAME), text + "\n", durable=durable)


_RECORD_ADAPTER = TypeAdapter(ImportRecord)


def make_columns_nullable(table: Table) -> Table:
    """Return `table` with `n/a` allowed outside its key, since a source may lack any column."""
    columns = tuple(
        column
        if column.name in table.key or column.default is not None or column.nullable
        else replace(column, nullable=True, integer_if_complete=True)
        for column in table.columns
    )
    return replace(table, columns=columns)


def load_first_record(files: ParticipantFiles) -> SessionRecord | ImportRecord:
    """Return the record that has a participant's `session_id` and `id_changes`."""
    is_imported = (files.root / IMPORT_FILE).is_file()
    return ImportRecord.load(files) if is_imported else SessionRecord.load(files)
