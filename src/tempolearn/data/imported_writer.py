"""Writing data that was collected with other software as a study directory."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from tempolearn import __version__
from tempolearn.arguments import check_argument_types
from tempolearn.data.files import (
    ParticipantFiles,
    compute_checksum,
    format_general_name,
    normalize_participant_id,
)
from tempolearn.data.format_version import PILOT_DIRECTORY
from tempolearn.data.imported import IMPORT_FILE, ImportRecord, make_columns_nullable
from tempolearn.data.participants_file import read_participants, write_participants
from tempolearn.data.session_plan import get_study_paradigm
from tempolearn.data.sidecars import write_json
from tempolearn.data.simulated import split_by_session
from tempolearn.data.study import Study, write_study_files
from tempolearn.data.tabular.formatter import format_table
from tempolearn.data.tabular.sheets import LIMIT_MB
from tempolearn.data.trial_files import list_trial_files, read_trial_files
from tempolearn.design.study_settings import StudySettings
from tempolearn.directories import create_directory_atomically
from tempolearn.errors import UserError
from tempolearn.text_files import replace_text

DEFAULT_CELLS = {"source": "human", "condition": "all", "status": "complete"}


@dataclass(frozen=True)
class ImportedParticipant:
    """One participant's data, in the paradigm's column names.

    Attributes
    ----------
    participant_id
        With or without `sub-`.
    tables
        By table name. Any table, and any column outside a table's key, may be omitted. `trial` is
        the row number by default. A table whose task is in several sessions needs `session`.
    cells
        Values for `participants.csv`, such as `condition` and `age`.
    """

    participant_id: str
    tables: Mapping[str, pd.DataFrame]
    cells: Mapping[str, Any] = field(default_factory=dict)


@check_argument_types
def write_imported_study(
    out: Path | str, settings: StudySettings, participants: Iterable[ImportedParticipant]
) -> Study:
    """Write a new study directory atomically, without schedules or session records.

    Parameters
    ----------
    out
        A directory that is new or empty.
    settings
        The paradigm, the sessions, and the settings of the inclusion rules and the analysis.
    participants
        Written one at a time.

    Returns
    -------
    Study

    Raises
    ------
    UserError
        If `out` is in use, an ID occurs twice, or a table does not fit its declaration.
    """
    return write_imported_files(Path(out), settings, participants, check_cells=True)


def write_imported_files(
    out: Path,
    settings: StudySettings,
    participants: Iterable[ImportedParticipant],
    *,
    check_cells: bool,
    pilot: bool = False,
) -> Study:
    """As `write_imported_study`. With `check_cells`, each table is read back to validate it.

    With `pilot`, the participants are stored as the study's pilot sessions.
    """
    with create_directory_atomically(out) as staging:
        write_study_files(staging, settings)
        root = staging / PILOT_DIRECTORY if pilot else staging
        for directory in {staging, root}:
            write_json(directory / IMPORT_FILE, {"tempolearn_version": __version__})
        rows: dict[str, dict[str, Any]] = {}
        for participant in participants:
            participant_id = normalize_participant_id(participant.participant_id)
            if participant_id.lower() in rows:
                raise UserError(f"participants has {participant_id} twice.")
            files = ParticipantFiles(root, participant_id)
            _write_tables(files, settings, participant.tables, check_cells)
            cells = {**DEFAULT_CELLS, **participant.cells, "participant_id": participant_id}
            rows[participant_id.lower()] = cells
        write_participants(root, settings.paradigm, pd.DataFrame(rows.values()))
        read_participants(root, settings.paradigm)  # Rejects invalid cells before the rename.
    return Study.open(out.resolve(), pilot)


def _write_tables(
    files: ParticipantFiles,
    settings: StudySettings,
    tables: Mapping[str, pd.DataFrame],
    check_cells: bool,
) -> None:
    sessions, checksums = split_by_session(settings, tables), {}
    for number, frames in enumerate(sessions, 1):
        session_files = replace(files, session=number if len(sessions) > 1 else None)
        for name, frame in frames.items():
            table = make_columns_nullable(get_study_paradigm(settings).tables[name])
            if "trial" in table.key and "trial" not in frame:
                frame = frame.assign(trial=range(1, len(frame) + 1))
            (file,) = list_trial_files(session_files, None, table)
            try:
                replace_text(file.path, format_table(frame, table), durable=False)
            except ValueError as error:
                raise UserError(f"{files.participant_id}, table {name}: {error}") from error
            if (size_mb := file.path.stat().st_size / 1e6) > LIMIT_MB:
                raise UserError(
                    f"The {name} table of {files.participant_id} holds {size_mb:.0f} MB, and the "
                    f"limit is {LIMIT_MB} MB per participant and session."
                )
            if check_cells:
                read_trial_files([file], table)
            general_name = format_general_name(file.name, session_files.session)
            checksums[general_name] = compute_checksum(file.path)
    ImportRecord.create(files.participant_id, checksums).save(files, durable=False)
