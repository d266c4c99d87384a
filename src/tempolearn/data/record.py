"""The record of a session: what it ran with, where, and what it wrote."""

import json
import re
import uuid
from collections.abc import Container, Mapping
from dataclasses import dataclass, field, fields
from functools import lru_cache
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError
from pydantic_core import from_json

from tempolearn import __version__
from tempolearn.data.files import ParticipantFiles
from tempolearn.data.record_types import IdChange, Materials, ScannerRun, Sitting
from tempolearn.data.session_plan import list_sessions
from tempolearn.design.factory import parse_settings
from tempolearn.design.practice import select_attempts
from tempolearn.design.schedule import Factors, Schedule
from tempolearn.design.study_settings import ADJUSTABLE_SECTIONS, FORMAT_VERSION, StudySettings
from tempolearn.design.toml_files import find_differences
from tempolearn.errors import UserError
from tempolearn.paradigm import get_paradigm
from tempolearn.schema import Table
from tempolearn.text_files import replace_text


def find_changed_materials(left: Mapping[str, Any], right: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values of `left` that differ in `right`, ignoring keys that either one lacks."""
    return {
        name: pair[0] for name, pair in find_differences(left, right).items() if None not in pair
    }


def count_planned_rows(schedule: Schedule) -> dict[str, int]:
    """Return the number of scheduled trials of each task. Of a practice, one attempt counts."""
    return {
        name: len(select_attempts(table, 1)["trial"])
        for name, table in schedule.tables.items()
        if "trial" in table
    }


def read_schedule(files: ParticipantFiles, column_names: Container[str] | None = None) -> Schedule:
    """Return the schedule in `files`. Raise `UserError` if it is missing or malformed."""
    try:
        return Schedule.from_json(files.schedule.read_text(encoding="utf-8-sig"), column_names)
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise UserError(
            f"{files.schedule} cannot be read: {error}. Restore it from a copy."
        ) from error


@dataclass
class SessionRecord:
    """The content of `sub-007_session.json`."""

    __pydantic_config__: ClassVar = ConfigDict(strict=True)

    source: str
    slot: int
    factors: Factors
    settings: dict[str, Any]
    planned_rows: dict[str, int]
    session_id: str = field(default_factory=lambda: uuid.uuid4().hex)
    """The same in all of a participant's sessions, and through a resume, a merge and a rename."""
    tempolearn_version: str = __version__
    materials: Materials = field(default_factory=lambda: Materials())
    """The instruction texts, and the checksums of the images and sounds."""
    sittings: list[Sitting] = field(default_factory=list)
    """For the start and each resume: the time, the device metadata and the library versions."""
    checksums: dict[str, str] = field(default_factory=dict)
    """Of the raw files, once the session is complete."""
    id_changes: list[IdChange] = field(default_factory=list)
    """Only the first session's record has them."""
    simulation: dict[str, Any] = field(default_factory=dict)
    """How simulated data was made."""
    paradigm: str = ""
    tasks: list[str] = field(default_factory=list)
    """The session's tasks, in order. A format 1 session has all the tasks of its paradigm."""
    session: int | None = None
    """The number of the `ses-` directory, or None in a study with one session."""
    delay_hours: float | None = None
    """From the end of the previous session to the enrolment in this one."""
    ended_unix_time: float | None = None
    """When the session was completed. Format 1 and simulated sessions have none."""
    unknown_keys: dict[str, Any] = field(default_factory=dict)
    """Stored keys that this release does not recognise. `save` writes them back."""

    @classmethod
    def create(
        cls, source: str, settings: StudySettings, schedule: Schedule, session: int = 1
    ) -> "SessionRecord":
        """Return the record of a new session, with `session` counted from 1."""
        sessions = list_sessions(settings)
        return cls(
            source,
            schedule.slot,
            schedule.factors,
            settings.model_dump(mode="json") | {"format_version": FORMAT_VERSION},
            count_planned_rows(schedule),
            paradigm=settings.paradigm,
            tasks=list(sessions[session - 1].tasks),
            session=session if len(sessions) > 1 else None,
        )

    @classmethod
    def load(cls, files: ParticipantFiles) -> "SessionRecord":
        """Return the record in `files`. Raise `UserError` if it is missing or malformed."""
        try:
            return _parse_record(files.record.read_text(encoding="utf-8-sig"))
        except (OSError, ValueError, UserError) as error:
            cause = error.strerror if isinstance(error, OSError) else str(error)
            if isinstance(error, ValidationError):
                first = error.errors()[0]
                cause = ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
            raise UserError(
                f"{files.record} cannot be read: {str(cause).rstrip('.')}. Restore it from a copy."
            ) from error

    @property
    def session_count(self) -> int:
        """The number of sessions that were planned for the participant."""
        return len(self.parse_fixed_settings()["sessions"]) or 1

    @property
    def is_last_session(self) -> bool:
        return self.session is None or self.session == self.session_count

    @property
    def is_paused(self) -> bool:
        """Whether the session is between two tasks, because its last sitting ran only one."""
        return not self.checksums and any(each.get("is_paused") for each in self.sittings[-1:])

    @property
    def scanner_runs(self) -> list[ScannerRun]:
        """The scanner runs of all sittings, including those that were repeated."""
        return [run for sitting in self.sittings for run in sitting.get("scanner_runs", ())]

    def add_scanner_run(self, task: str, onset: float, replaces: int | None = None) -> int:
        """Add a run to the current sitting, and return its number. Save before writing its rows.

        `ScannerRun` describes the arguments.
        """
        if task not in self.tasks:
            raise ValueError(f"task must be one of {self.tasks}; got {task!r}.")
        runs = self.scanner_runs
        latest_number = max((run["number"] for run in runs if run["task"] == task), default=None)
        if replaces not in (None, latest_number):
            raise ValueError(
                f"replaces must be the latest run of {task}, {latest_number}; got {replaces}."
            )
        run = ScannerRun(number=len(runs) + 1, task=task, onset=onset, replaces=replaces)
        self.sittings[-1].setdefault("scanner_runs", []).append(run)
        return run["number"]

    def parse_fixed_settings(self) -> dict[str, Any]:
        """Return the settings that shaped the session, with defaults for any added since."""
        return _dump_fixed_settings(self.parse_settings())

    def parse_settings(self) -> StudySettings:
        """Return the fixed settings of the session, with defaults for the adjustable ones."""
        values = {k: v for k, v in self.settings.items() if k not in ADJUSTABLE_SECTIONS}
        if isinstance(sample := self.settings.get("sample"), dict):
            values["sample"] = {"groups": sample.get("groups", [])}
        return _parse_settings(json.dumps(values))

    def get_minimum_row_count(self, table: Table) -> int:
        """Return how many rows of `table` the session is known to have saved."""
        counts = (sitting.get("saved_rows", {}).get(table.name, 0) for sitting in self.sittings)
        saved_count = max(counts, default=0)
        is_counted = bool(self.sittings) and "saved_rows" in self.sittings[-1]
        # Format 1 and simulated sessions have no `saved_rows`.
        if table.file_name in self.checksums and not is_counted:
            return self.planned_rows.get(table.name, 1)
        return saved_count

    def to_json(self) -> str:
        """Return the stored text, which is that of `json.dumps` with an indent of 1."""
        values = {
            name: value for name in _STORED_KEYS if (value := getattr(self, name)) is not None
        }
        members = (
            _indent_member(json.dumps({name: value}))
            for name, value in (values | self.unknown_keys).items()
        )
        return "{\n" + ",\n".join(members) + "\n}\n"

    def save(self, files: ParticipantFiles, *, durable: bool = True) -> None:
        """Write the record to `files.record`, atomically."""
        replace_text(files.record, self.to_json(), durable=durable)


# `json` indents in pure Python, and the records of a study have their largest values in common.
@lru_cache(maxsize=64)
def _indent_member(compact_object: str) -> str:
    return json.dumps(json.loads(compact_object), indent=1, ensure_ascii=False)[2:-2]


class _SettingsFields(BaseModel, strict=True):
    design: dict[str, Any]
    timing: dict[str, Any]


class _FactorFields(BaseModel, strict=True):
    condition: str


class _RecordFields(BaseModel, strict=True):
    """Constraints beyond the field types, and the keys that must not take a default."""

    source: str = Field(pattern="^(human|synthetic|model)$")
    slot: int = Field(ge=1)
    session_id: str = Field(min_length=1)
    factors: _FactorFields
    settings: _SettingsFields


_RECORD_ADAPTER = TypeAdapter(SessionRecord)
_STORED_KEYS = [item.name for item in fields(SessionRecord) if item.name != "unknown_keys"]


def _parse_record(text: str) -> SessionRecord:
    paradigm, record = _validate_record(text), _build_record(text)
    record.paradigm = paradigm
    record.tasks = record.tasks or [task.name for task in get_paradigm(paradigm).tasks]
    return record


def _build_record(text: str) -> SessionRecord:
    # The validated copies lack the unknown keys, so the record is built from the parsed JSON.
    values = from_json(text)
    known_values = {name: values.pop(name) for name in _STORED_KEYS if name in values}
    return SessionRecord(**known_values, unknown_keys=values)


# A command reads each record several times.
@lru_cache(maxsize=1024)
def _validate_record(text: str) -> str:
    """Return the paradigm of the record in `text`. Raise `ValueError` if the record is invalid."""
    _RECORD_ADAPTER.validate_json(text)
    _RecordFields.model_validate_json(text)
    record = _build_record(text)
    paradigm = record.parse_fixed_settings()["paradigm"]
    if record.paradigm not in ("", paradigm):
        raise ValueError(f"paradigm is {record.paradigm}, but settings.paradigm is {paradigm}")
    if record.session is not None and not 1 <= record.session <= record.session_count:
        raise ValueError(f"session is {record.session}, but {record.session_count} are planned")
    for name in record.checksums:
        if re.search(r"^/|(^|/)\.\./", name):
            raise ValueError(f"checksums has {name!r}, which is outside the directory")
    return paradigm


# All sessions of a study have the same settings. Callers must not modify the result.
@lru_cache(maxsize=16)
def _parse_settings(text: str) -> StudySettings:
    return parse_settings(json.loads(text), "settings")


_dump_fixed_settings = lru_cache(maxsize=16)(lambda settings: settings.dump_fixed())
