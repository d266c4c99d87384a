"""Writing a cohort of synthetic participants or networks as a study directory."""

import hashlib
import shutil
import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from tempolearn.arguments import check_argument_types
from tempolearn.data.files import (
    RECORD_NAME,
    SCHEDULE_NAME,
    ParticipantFiles,
    normalize_participant_id,
)
from tempolearn.data.participants_file import write_participants
from tempolearn.data.record import SessionRecord
from tempolearn.data.session_plan import get_study_paradigm, list_sessions, list_table_names
from tempolearn.data.study import Study, write_study_files
from tempolearn.data.tabular.formatter import format_table_files
from tempolearn.design.schedule import Columns, Schedule
from tempolearn.design.session_schedules import derive_session_schedule
from tempolearn.design.study_settings import StudySettings
from tempolearn.directories import create_directory_atomically
from tempolearn.errors import UserError, format_suggestion


@dataclass(frozen=True)
class SimulatedSubject:
    """The data of one synthetic participant or network, for `write_simulated_study`.

    Attributes
    ----------
    participant_id
        The subject's ID.
    schedule
        The schedule of the first session. Those of later sessions are derived from it.
    tables
        The trials, by table name. Declared columns that are omitted become `n/a`. A table whose
        task is in several sessions needs a `session` column, counted from 1.
    simulation
        The parameters of the simulation, as plain values for the session record.
    details
        Cells for `participants.csv`, such as `age`.
    """

    participant_id: str
    schedule: Schedule
    tables: Mapping[str, pd.DataFrame | Columns]
    simulation: Mapping[str, Any] = field(default_factory=dict)
    details: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class SubjectBatch:
    """Subjects whose tables are formatted together, which is much faster than one at a time."""

    subjects: Sequence[SimulatedSubject]
    """Their own `tables` are not read."""
    tables: Mapping[str, pd.DataFrame | Columns]
    """The rows of all subjects. Several subjects need a `participant_id` column."""


@check_argument_types
def write_simulated_study(
    out: Path | str,
    settings: StudySettings,
    source: Literal["synthetic", "model"],
    subjects: Iterable[SimulatedSubject],
    stimuli: Path | None = None,
) -> Study:
    """Write a new study directory atomically, one subject at a time.

    Parameters
    ----------
    out
        A directory that is new or empty.
    settings
        The settings that the schedules were made from.
    source
        Who answered.
    subjects
        The subjects. Tables of tasks that are in no session are not written.
    stimuli
        A lab's own stimulus directory, which is copied so that the study can be exported.

    Returns
    -------
    Study

    Raises
    ------
    UserError
        If `out` is in use, or a table's rows cannot be assigned to sessions.
    """
    batches = (SubjectBatch([subject], subject.tables) for subject in subjects)
    return write_subject_batches(Path(out), settings, source, batches, stimuli)


def write_subject_batches(
    output_directory: Path,
    settings: StudySettings,
    source: str,
    batches: Iterable[SubjectBatch],
    stimuli: Path | None,
) -> Study:
    """Write a new study directory, as `write_simulated_study` does, one batch at a time."""
    with create_directory_atomically(output_directory) as staging:
        if stimuli and stimuli.is_dir():
            (staging / "stimuli").mkdir()
            for file in filter(Path.is_file, stimuli.iterdir()):
                shutil.copyfile(file, staging / "stimuli" / file.name)
            settings = settings.changed(stimuli={"folder": "stimuli"})
        write_study_files(staging, settings)
        rows = [
            _write_subject(staging, settings, source, subject, sessions)
            for batch in batches
            for subject, sessions in zip(
                batch.subjects, _format_batch(settings, batch), strict=True
            )
        ]
        write_participants(staging, settings.paradigm, pd.DataFrame(rows))
    return Study.open(output_directory.resolve())


def split_by_session(
    settings: StudySettings, tables: Mapping[str, pd.DataFrame | Columns]
) -> list[dict[str, pd.DataFrame]]:
    """Return the rows of `tables` for each planned session, without a `session` column."""
    paradigm = get_study_paradigm(settings)
    planned_names = [list_table_names(paradigm, s.tasks) for s in list_sessions(settings)]
    sessions: list[dict[str, pd.DataFrame]] = [{} for _ in planned_names]
    for name, columns in tables.items():
        if name not in paradigm.tables:
            raise UserError(
                f"There is no '{name}' table. {format_suggestion(name, paradigm.tables)}"
            )
        frame = pd.DataFrame(columns)
        numbers = [number for number, names in enumerate(planned_names, 1) if name in names]
        if "session" in frame:
            if unexpected := set(frame["session"].tolist()) - set(numbers):
                raise UserError(
                    f"The {name} table has session {unexpected.pop()!r}, but its task is in "
                    f"sessions {numbers}."
                )
            for number, rows in frame.groupby("session"):
                sessions[int(number) - 1][name] = rows.drop(columns="session")
        elif len(numbers) > 1:
            raise UserError(
                f"The {name} table needs a session column, since its task is in sessions {numbers}."
            )
        elif numbers:
            sessions[numbers[0] - 1][name] = frame
    return sessions


def _format_batch(settings: StudySettings, batch: SubjectBatch) -> list[list[dict[str, bytes]]]:
    """Return the content of each table's file, by subject, session and `Table.file_name`."""
    declared_tables = get_study_paradigm(settings).tables
    ids = pd.Index([subject.participant_id for subject in batch.subjects])
    sessions = split_by_session(settings, batch.tables)
    contents: list[list[dict[str, bytes]]] = [[{} for _ in sessions] for _ in ids]
    for session_index, frames in enumerate(sessions):
        for name, frame in frames.items():
            table, row_counts = declared_tables[name], [len(frame)]
            if len(ids) > 1:
                codes, distinct_ids = pd.factorize(frame["participant_id"])
                indices = ids.get_indexer(distinct_ids)[codes]
                row_counts = np.bincount(indices, minlength=len(ids)).tolist()
                if (np.diff(indices) < 0).any():
                    frame = frame.take(np.argsort(indices, kind="stable"))
            # A column that only the schedule has is not stored again.
            unstored = {"participant_id", *batch.subjects[0].schedule.tables.get(name, ())}
            unstored -= {column.name for column in table.columns}
            frame = frame.drop(columns=list(unstored), errors="ignore")
            for index, content in enumerate(format_table_files(frame, table, row_counts)):
                if row_counts[index] or "session" not in batch.tables[name]:
                    contents[index][session_index][table.file_name] = content
    return contents


def _write_subject(
    root: Path,
    settings: StudySettings,
    source: str,
    subject: SimulatedSubject,
    sessions: Sequence[Mapping[str, bytes]],
) -> dict[str, Any]:
    """Write the files of `subject` in the staging directory `root`, and return its row."""
    participant_id, session_id = normalize_participant_id(subject.participant_id), ""
    for number, tables in enumerate(sessions, 1):
        schedule = subject.schedule
        if schedule.tables:  # That of a subject who follows imported data has none.
            schedule = derive_session_schedule(settings, schedule, number, audit=False)
        record = SessionRecord.create(source, settings, schedule, number)
        record.simulation = dict(subject.simulation)
        files = ParticipantFiles(root, participant_id, record.session)
        contents = {SCHEDULE_NAME: schedule.to_json().encode(), **dict(sorted(tables.items()))}
        record.checksums = {n: hashlib.sha256(c).hexdigest() for n, c in contents.items()}
        # Not random, so that the same seed gives the same files.
        session_id = session_id or uuid.uuid5(uuid.NAMESPACE_OID, str(record.checksums)).hex
        record.session_id = session_id
        paths = {
            files.get_path(name): content
            for name, content in (contents | {RECORD_NAME: record.to_json().encode()}).items()
        }
        for directory in sorted({path.parent for path in paths}):
            directory.mkdir(parents=True, exist_ok=True)
        for path, content in paths.items():
            path.write_bytes(content)
    row = {"participant_id": participant_id, "source": source, "status": "complete"}
    return row | {"slot": schedule.slot} | schedule.factors | dict(subject.details)
