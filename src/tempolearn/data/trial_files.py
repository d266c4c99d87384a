"""Reading the files of a trial table: one per participant and session, or one per scanner run."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tempolearn.data.file_integrity import SAVED_AGAIN, check_file_integrity
from tempolearn.data.files import ParticipantFiles, get_table_file_name
from tempolearn.data.record import SessionRecord
from tempolearn.data.record_types import ScannerRun
from tempolearn.data.session_plan import get_study_paradigm
from tempolearn.data.spoiled_trials import mark_spoiled_trials
from tempolearn.data.tabular.reader import parse_table, read_table_sheet, restore_row_order
from tempolearn.schema import Table

if TYPE_CHECKING:
    from tempolearn.data.study import Study


@dataclass(frozen=True)
class TrialFile:
    """A file that a session may have written."""

    participant_id: str
    path: Path
    name: str
    """The key in the record's `checksums`."""
    scanner_run: ScannerRun | None = None
    is_replaced: bool = False
    """A later scanner run repeats this file's run."""


def list_trial_files(
    files: ParticipantFiles, record: SessionRecord | None, table: Table
) -> list[TrialFile]:
    """Return the possible files of `table` in one session, in the order written."""
    trial_files = [TrialFile(files.participant_id, files.get_table_path(table), table.file_name)]
    if not record or not (runs := record.scanner_runs):
        return trial_files
    tasks = get_study_paradigm(record.parse_settings()).tasks
    task_names = [task.name for task in tasks if table.name in (each.name for each in task.tables)]
    replaced_numbers = {run["replaces"] for run in runs}
    for run in runs:
        if run["task"] in task_names:
            name = get_table_file_name(table, run["number"])
            is_replaced = run["number"] in replaced_numbers
            trial_files.append(
                TrialFile(files.participant_id, files.get_path(name), name, run, is_replaced)
            )
    return trial_files


def read_trial_files(
    trial_files: Sequence[TrialFile], table: Table, growing_ids: Collection[str] = ()
) -> pd.DataFrame:
    """Return the rows of `trial_files` with `participant_id`, and the scanner columns if needed.

    A last line without a line ending is ignored in the files of `growing_ids`.
    """
    sheets = [
        read_table_sheet(
            file.path, table, allow_short_rows=False, is_growing=file.participant_id in growing_ids
        )
        for file in trial_files
    ]
    trials = parse_table(sheets, table)
    file_indices = np.repeat(np.arange(len(sheets)), [len(sheet.rows) for sheet in sheets])
    ids = pd.array([file.participant_id for file in trial_files], dtype="str")
    trials.insert(0, "participant_id", ids.take(file_indices))
    if any(runs := [file.scanner_run for file in trial_files]):
        numbers = np.array([run["number"] if run else np.nan for run in runs])
        trials["scanner_run"] = numbers[file_indices]
        if "onset" in trials:
            origins = np.array([run["onset"] if run else np.nan for run in runs])
            trials["scanner_onset"] = trials["onset"] - origins[file_indices]
    return restore_row_order(trials, table, file_indices)


@dataclass(frozen=True)
class BatchReader:
    """Reads one session's tables for several participants.

    Attributes
    ----------
    incomplete_ids
        The participants whose status is `incomplete`.
    """

    study: "Study"
    participant_ids: Sequence[str]
    session: int
    incomplete_ids: Collection[str]

    def read_table(self, name: str, include_replaced_runs: bool = False) -> pd.DataFrame:
        """Return the table `name` with its derived `spoiled` flags. Warn of lost rows."""
        trials = self._read_stored_table(name, include_replaced_runs)
        if self.study.is_imported:  # The timing rules need the settings that the data ran with.
            return trials
        self._warn_of_lost_rows(self.study.tables[name], trials)
        return mark_spoiled_trials(
            self.study.definition, name, trials, self._records, self._read_stored_table
        )

    def count_rows(self, name: str) -> int:
        """Return the number of stored rows in the table `name`, including replaced runs."""
        table = self.study.tables[name]
        ids = self.participant_ids
        if not any(file.path.exists() for i in ids for file in self._list_files(i, table)):
            return 0
        return len(self._read_stored_table(name, include_replaced_runs=True))

    @cached_property
    def _records(self) -> Mapping[str, SessionRecord]:
        return self.study.read_records(self.participant_ids, self.session)

    def _list_files(self, participant_id: str, table: Table) -> list[TrialFile]:
        files = self.study.get_files(participant_id).locate_session(self.session)
        return list_trial_files(files, self._records.get(participant_id), table)

    def _read_stored_table(self, name: str, include_replaced_runs: bool = False) -> pd.DataFrame:
        table = self.study.tables[name]
        trial_files = [
            file
            for participant_id in self.participant_ids
            for file in self._list_files(participant_id, table)
            if (include_replaced_runs or not file.is_replaced) and file.path.exists()
        ]
        finished_ids = {
            participant_id
            for participant_id, record in self._records.items()
            if record.checksums and not record.is_last_session
        }
        return read_trial_files(trial_files, table, set(self.incomplete_ids) - finished_ids)

    def _warn_of_lost_rows(self, table: Table, trials: pd.DataFrame) -> None:
        row_counts = trials["participant_id"].value_counts()
        for participant_id, record in self._records.items():
            if row_counts.get(participant_id, 0) >= record.get_minimum_row_count(table):
                continue
            for file in self._list_files(participant_id, table):
                if not file.is_replaced and (expected := record.checksums.get(file.name)):
                    problem = check_file_integrity(file.path, expected, table)
                    if problem not in (None, SAVED_AGAIN):
                        warnings.warn(f"{file.path} is {problem}, and rows are lost.", stacklevel=4)
