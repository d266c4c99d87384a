"""Enrolling a participant in a session, from the assignment of a slot to the verdict."""

import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from tempolearn.data import participants_file
from tempolearn.data.allocation import find_next_slot
from tempolearn.data.enrolment_checks import (
    check_can_run,
    check_display_type,
    find_resumable_row,
    read_all_rows,
)
from tempolearn.data.files import ParticipantFiles
from tempolearn.data.format_version import mark_current_format
from tempolearn.data.groups import parse_group
from tempolearn.data.inclusion import AWAITING_SESSION, verdicts
from tempolearn.data.locks import acquire_session_lock
from tempolearn.data.merge.row_history import lock_and_record_edits
from tempolearn.data.record import SessionRecord, read_schedule
from tempolearn.data.session_directories import create_first_session, create_next_session
from tempolearn.data.session_plan import get_study_paradigm, select_tasks
from tempolearn.data.session_progress import NextSession, describe_late_start, find_next_session
from tempolearn.data.sidecars import write_sidecars
from tempolearn.data.study import Study
from tempolearn.data.transactions import lock_study
from tempolearn.data.trial_files import BatchReader
from tempolearn.data.withdrawals import drop_withdrawn_rows
from tempolearn.design.factory import get_factors, parse_settings
from tempolearn.design.schedule import Schedule
from tempolearn.design.study_settings import GROUP_COLUMN, StudySettings
from tempolearn.errors import UserError
from tempolearn.paradigm import TaskSpec


@dataclass(frozen=True)
class Verdict:
    """The result of a sitting. Between sessions, `usable` covers the sessions so far."""

    participant_id: str
    complete: bool
    usable: bool
    reason: str
    warnings: tuple[str, ...] = ()
    """Tracker failures, interruptions and a late start. They do not affect `usable`."""
    next_session: NextSession | None = None

    def __str__(self) -> str:
        summary = "is usable" if self.usable else f"is not usable: {self.reason}"
        lines = [f"{self.participant_id} {summary}."]
        if self.usable and not self.complete:
            lines = [
                f"{self.participant_id} is usable so far.",
                "Its last tasks were not done; it can be resumed.",
            ]
        if self.usable and (session := self.next_session):
            lines = [
                f"{self.participant_id} is usable so far.",
                f"Session {session.number} is {session.describe_window()}. Start it with --resume.",
            ]
        return "\n".join([*lines, *self.warnings])


@dataclass(frozen=True)
class Enrolment:
    """The session that a participant is doing. `files` has the paths of that session."""

    study: Study
    files: ParticipantFiles
    settings: StudySettings
    schedule: Schedule
    record: SessionRecord

    @property
    def tasks(self) -> list[TaskSpec]:
        """The tasks of this session, in order."""
        return select_tasks(get_study_paradigm(self.settings), self.record.tasks)

    def read_table(self, name: str) -> pd.DataFrame:
        """Return the rows that this session has saved, with `participant_id` and no `session`."""
        return self._create_reader().read_table(name)

    def _create_reader(self) -> BatchReader:
        ids = [self.files.participant_id]
        return BatchReader(self.study, ids, self.files.session or 1, incomplete_ids=ids)

    def count_saved_rows(self) -> None:
        """Store each table's row count in the last sitting, so that a later loss is detectable."""
        for sitting in self.record.sittings[-1:]:
            with suppress(UserError):  # `find_damage` reports a table that cannot be read.
                reader = self._create_reader()
                sitting["saved_rows"] = {
                    name: reader.count_rows(name) for name in self.study.tables
                }

    def conclude(self, complete: bool, is_paused: bool = False) -> Verdict:
        """Return the verdict. If the session is `complete`, store its checksums, once.

        If it `is_paused` between two tasks instead, the participant keeps their slot.
        The status in `participants.csv` becomes `complete` with the participant's last session.
        """
        study, record, participant_id = self.study, self.record, self.files.participant_id
        complete = complete or bool(record.checksums)
        if complete and not record.checksums:
            self.count_saved_rows()
            record.checksums, record.ended_unix_time = self.files.compute_checksums(), time.time()
            record.save(self.files)
        elif is_paused and not complete and record.sittings:
            record.sittings[-1]["is_paused"] = True
            record.save(self.files)
        is_finished = complete and record.is_last_session
        with lock_and_record_edits(study):
            participants = read_all_rows(study)
            is_own = participants["participant_id"] == participant_id
            participants.loc[is_own, "status"] = "complete" if is_finished else "incomplete"
            # A new pilot may have more sessions than the reference record that `study` cached.
            verdict = verdicts(replace(study), participants=participants[is_own]).iloc[0]
            if is_finished:
                participants.loc[is_own, "usable"] = int(verdict["usable"])
                participants_file.write_participants(study.root, study.paradigm, participants)
        is_usable = bool(verdict["usable"]) or verdict["rule"] == AWAITING_SESSION
        warnings = describe_late_start(participant_id, record)
        for sitting in record.sittings[-1:]:
            warnings += sitting["tracker"].get("problems", []) if "tracker" in sitting else []
        return Verdict(
            participant_id,
            complete,
            is_usable,
            "" if is_usable else verdict["reason"],
            tuple(warnings),
            find_next_session(study.get_files(participant_id)),
        )


@contextmanager
def enrol_participant(
    study: Study,
    participant_id: str,
    *,
    resume: bool = False,
    details: Mapping[str, Any] | None = None,
    materials: Mapping[str, Any] | None = None,
) -> Iterator[Enrolment]:
    """Give a new participant a slot and save their schedule, or `resume` a known one.

    A resume reopens an unfinished session or, after a complete one, begins the next session.
    `details` are cells for `participants.csv`, such as the group and age. While the block runs, no
    other process can take the slot or the ID. If it fails before the first sitting is recorded,
    a new participant or session is removed again, so that the ID stays free.
    """
    details, materials = dict(details or {}), dict(materials or {})
    check_can_run(study, materials)
    with ExitStack() as stack:
        with lock_and_record_edits(study):
            row = find_resumable_row(study, participant_id, resume)
            files = study.get_files(participant_id if row is None else row["participant_id"])
            stack.enter_context(acquire_session_lock(study.root, files.participant_id))
            check_display_type(study, details)
            if row is not None:
                details[GROUP_COLUMN] = _get_stored_group(study, row, details.get(GROUP_COLUMN))
            mark_current_format(study.path)
            # Without a directory the session never began, and its slot may have been reassigned.
            slot = (
                None if files.directory.exists() else _add_row(study, files.participant_id, details)
            )
        next_session = None
        try:
            if slot:
                create_first_session(study, files, slot, materials)
            elif next_session := find_next_session(files):
                create_next_session(files, next_session, materials)
            session_files = files.list_sessions()[-1]
            record = SessionRecord.load(session_files)
            adjustable = study.current_settings.model_dump(include={"analysis", "network"})
            settings = parse_settings(record.settings | adjustable, session_files.record)
            enrolment = Enrolment(
                study, session_files, settings, read_schedule(session_files), record
            )
            with _record_saved_rows(enrolment):
                yield enrolment
        except BaseException:
            if row is None and not _has_sitting(files):
                _remove_participant(study, files)
            elif next_session and not _has_sitting(
                new := files.locate_session(next_session.number)
            ):
                shutil.rmtree(new.directory, ignore_errors=True)
            raise


def _get_stored_group(study: Study, row: pd.Series, typed_group: object) -> str | None:
    """Return the group in `row`. Raise `UserError` if `typed_group` is another one."""
    stored = row.get(GROUP_COLUMN) if study.current_settings.sample.groups else None
    stored = stored if isinstance(stored, str) else None
    if typed_group and parse_group(study, typed_group) != stored:
        raise UserError(
            f"{row['participant_id']} has {GROUP_COLUMN} {stored}, not {typed_group}. Leave out "
            f"--group, or correct {participants_file.PARTICIPANTS_FILE}."
        )
    return stored


def _has_sitting(files: ParticipantFiles) -> bool:
    return files.record.exists() and bool(SessionRecord.load(files).sittings)


@contextmanager
def _record_saved_rows(enrolment: Enrolment) -> Iterator[None]:
    """Save the row counts of a sitting that ends without sealing the session."""
    record, sitting_count = enrolment.record, len(enrolment.record.sittings)
    try:
        yield
    finally:
        if len(record.sittings) > sitting_count and not record.checksums:
            with suppress(UserError, OSError):  # A full disk may be why the sitting ended.
                enrolment.count_saved_rows()
                record.save(enrolment.files)


def _add_row(study: Study, participant_id: str, details: dict[str, Any]) -> int:
    participants = read_all_rows(study).query("participant_id != @participant_id")
    details = dict(details)
    group = parse_group(study, details.pop(GROUP_COLUMN, None))
    slot = find_next_slot(
        study, drop_withdrawn_rows(study.root, participants), details.get("station", ""), group
    )
    row = {
        "participant_id": participant_id,
        "source": "human",
        "status": "incomplete",
        "slot": slot,
    }
    row |= get_factors(study.current_settings, slot) | details
    participants_file.write_participants(
        study.root, study.paradigm, pd.concat([participants, pd.DataFrame([row])])
    )
    if not (study.root / "participants.json").exists():
        write_sidecars(study.root, study.current_settings)
    return slot


def _remove_participant(study: Study, files: ParticipantFiles) -> None:
    with lock_study(study.root):
        participants = read_all_rows(study)
        shutil.rmtree(files.directory, ignore_errors=True)
        others = participants[participants["participant_id"] != files.participant_id]
        participants_file.write_participants(study.root, study.paradigm, others)
