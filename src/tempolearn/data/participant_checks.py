"""Checking one participant's files against their checksums, their schedules and each other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from tempolearn.data.damage import Damage, Effect
from tempolearn.data.file_integrity import SAVED_AGAIN, check_file_integrity
from tempolearn.data.files import SCHEDULE_NAME, ParticipantFiles, parse_general_name
from tempolearn.data.imported import CHECKSUMS_NAME, ImportRecord
from tempolearn.data.participants_file import PARTICIPANTS_FILE
from tempolearn.data.record import (
    SessionRecord,
    count_planned_rows,
    find_changed_materials,
    read_schedule,
)
from tempolearn.data.trial_files import TrialFile, list_trial_files, read_trial_files
from tempolearn.design.practice import ATTEMPT
from tempolearn.design.schedule import Schedule
from tempolearn.design.study_settings import GROUP_COLUMN
from tempolearn.errors import UserError
from tempolearn.schema import Table

if TYPE_CHECKING:
    from tempolearn.data.study import Study


def get_recorded_cells(record: SessionRecord) -> dict[str, object]:
    """Return the cells of `participants.csv` that `record` determines.

    The group is a property of the person, which the lab may correct.
    """
    factors = {name: level for name, level in record.factors.items() if name != GROUP_COLUMN}
    return {"source": record.source, "slot": record.slot, **factors}


@dataclass(frozen=True)
class ParticipantCheck:
    """The checks of the participant in `row` of `participants.csv`."""

    study: "Study"
    files: ParticipantFiles
    row: dict[str, object]

    def find_damage(self, expected_settings: dict[str, object], tables_only: bool) -> list[Damage]:
        if not self.files.directory.exists():
            # An incomplete row without a directory is a session that never began.
            is_lost = self.row["status"] == "complete"
            return [self._create_damage(self.files.directory, "missing", "participant")] * is_lost
        if self.study.is_imported:
            return list(self._check_imported_tables())
        items: list[Damage] = []
        records: list[SessionRecord] = []
        for number in range(1, (self.files.list_sessions()[-1].session or 1) + 1):
            check = replace(self, files=self.files.locate_session(number))
            try:
                record = SessionRecord.load(check.files)
            except UserError as error:
                return [*items, self._create_read_damage(check.files.record, error, "participant")]
            records.append(record)
            if item := check._check_schedule(record) or check._check_origin(record, records[0]):
                return [*items, item]
            items += check._check_files(record, tables_only)
            items += check._check_metadata(record, expected_settings)
        if self.row["status"] == "complete" and not records[-1].is_last_session:
            directory = self.files.locate_session(len(records) + 1).directory
            detail = f"{PARTICIPANTS_FILE} has status complete"
            items.append(self._create_damage(directory, "missing", "participant", detail))
        return [*items, *self._check_row(records[0])]

    def _check_files(self, record: SessionRecord, tables_only: bool) -> Iterator[Damage]:
        other_checksums = dict(record.checksums)
        for table in self.study.tables.values():
            trial_files = list_trial_files(self.files, record, table)
            for file in trial_files:
                other_checksums.pop(file.name, None)
            if item := self._check_table(record, table, trial_files):
                yield item
        for name, expected in () if tables_only else other_checksums.items():
            if problem := check_file_integrity(path := self.files.get_path(name), expected, None):
                yield self._create_damage(path, problem, "none")

    def _check_imported_tables(self) -> Iterator[Damage]:
        """Check the checksums. With no planned row counts, any changed table is omitted."""
        try:
            checksums = ImportRecord.load(self.files).checksums
        except UserError as error:
            yield self._create_read_damage(
                self.files.get_path(CHECKSUMS_NAME), error, "participant"
            )
            return
        tables = {table.file_name: table for table in self.study.tables.values()}
        for general_name, expected in checksums.items():
            name, session = parse_general_name(general_name)
            if not (table := tables.get(name)):
                continue
            path = replace(self.files, session=session).get_path(name)
            if problem := check_file_integrity(path, expected, table):
                is_required = table.name in self.study.definition.inclusion_table_names
                effect: Effect = "participant" if is_required else "task"
                effect = "none" if problem == SAVED_AGAIN else effect
                yield self._create_damage(path, problem, effect, "", table)

    def _check_schedule(self, record: SessionRecord) -> Damage | None:
        """Check the schedule against its checksum, and the record against the schedule."""
        path, expected = self.files.schedule, record.checksums.get(SCHEDULE_NAME)
        try:
            # The checksum covers the other columns.
            schedule = read_schedule(self.files, ("trial", ATTEMPT.name) if expected else None)
        except UserError as error:
            return self._create_read_damage(path, error, "participant")
        if expected and check_file_integrity(path, expected, None) not in (None, SAVED_AGAIN):
            return self._create_damage(path, "altered", "participant")
        for name, recorded, scheduled in (
            ("slot", record.slot, schedule.slot),
            ("factors", record.factors, schedule.factors),
            ("planned_rows", record.planned_rows, count_planned_rows(schedule)),
        ):
            if recorded != scheduled:
                detail = f"it disagrees with {path.name} on {name}"
                return self._create_damage(self.files.record, "altered", "participant", detail)
        return None

    def _check_origin(self, record: SessionRecord, first: SessionRecord) -> Damage | None:
        if record.session != self.files.session:
            detail = f"its session is {record.session}, and it is in {self.files.directory.name}"
            return self._create_damage(self.files.record, "altered", "participant", detail)
        if (record.session_id, record.slot) != (first.session_id, first.slot):
            detail = "its session_id or slot differs from the first session's"
            return self._create_damage(self.files.record, "altered", "participant", detail)
        for name, recorded, expected in (
            ("paradigm", record.paradigm, self.study.paradigm),
            ("source", record.source, self.study.source),
        ):
            if recorded != expected:
                detail = f"its {name} is {recorded}, and the study's is {expected}"
                return self._create_damage(self.files.record, "altered", "participant", detail)
        return None

    def _check_metadata(
        self, record: SessionRecord, expected_settings: dict[str, object]
    ) -> Iterator[Damage]:
        details = []
        if names := find_changed_materials(expected_settings, record.settings):
            details.append(f"its settings differ from the study's in {', '.join(names)}")
        if self.row["status"] == "complete" and not record.checksums:
            details.append(f"it has no checksums, but {PARTICIPANTS_FILE} has status complete")
        for detail in details:
            yield self._create_damage(self.files.record, "altered", "none", detail)

    def _check_row(self, record: SessionRecord) -> Iterator[Damage]:
        for name, recorded in get_recorded_cells(record).items():
            if pd.notna(cell := self.row.get(name)) and cell != recorded:
                shown = f"{cell:g}" if isinstance(cell, float) else cell
                detail = (
                    f"{self.files.participant_id} has {name} {shown}, but the session ran with "
                    f"{recorded}, which is used"
                )
                yield Damage(
                    self.files.participant_id, PARTICIPANTS_FILE, "altered", "none", detail
                )

    def _check_table(
        self, record: SessionRecord, table: Table, trial_files: Sequence[TrialFile]
    ) -> Damage | None:
        paradigm, checksums = self.study.definition, record.checksums
        is_complete = bool(checksums) and (
            self.row["status"] == "complete" or not record.is_last_session
        )
        # The verdict needs the inclusion tables, and an unfinished session's main row counts.
        required_names = [*paradigm.inclusion_table_names]
        if not is_complete:
            required_names += [task.name for task in paradigm.tasks if task.role == "main"]
        effect: Effect = "participant" if table.name in required_names else "task"
        minimum_row_count = record.get_minimum_row_count(table)
        stored_files = [file for file in trial_files if file.path.exists()]
        for file in trial_files:
            is_expected = file.name in checksums or (minimum_row_count and not stored_files)
            if is_expected and file not in stored_files:
                return self._create_damage(file.path, "missing", effect, "", table)
        problems = {
            file.path: check_file_integrity(file.path, checksums.get(file.name, ""), table)
            if checksums
            else "altered"
            for file in stored_files
        }
        if not (altered_paths := [path for path in problems if problems[path] == "altered"]):
            path = next(filter(problems.get, problems), None)
            return self._create_damage(path, SAVED_AGAIN, "none", "", table) if path else None
        path, trials_by_file = altered_paths[-1], []
        for file in stored_files:
            try:
                trials_by_file.append((file, _read_trials(file, table, is_growing=not is_complete)))
            except (UserError, OSError) as error:
                # A sealed file that cannot be parsed has failed its checksum too.
                problem = "altered" if file.name in checksums else "unreadable"
                return self._create_read_damage(file.path, error, effect, table, problem)
        if (row_count := sum(len(trials) for _, trials in trials_by_file)) < minimum_row_count:
            detail = f"{row_count:,} rows remain of at least {minimum_row_count:,}"
            return self._create_damage(path, "altered", effect, detail, table)
        parts = [trials for file, trials in trials_by_file if not file.is_replaced]
        if parts and not _follows_schedule(pd.concat(parts), table, read_schedule(self.files)):
            detail = "its rows are not the scheduled trials"
            return self._create_damage(path, "altered", effect, detail, table)
        if not checksums:
            return None
        if table.name in paradigm.inclusion_table_names and self.row["usable"] == 0:
            detail = "the session was not usable when it ended"
            return self._create_damage(path, "altered", "participant", detail, table)
        return self._create_damage(path, "altered", "none", "", table)

    def _create_read_damage(
        self,
        path: Path,
        error: Exception,
        effect: Effect,
        table: Table | None = None,
        problem: str = "unreadable",
    ) -> Damage:
        if not path.is_file():
            return self._create_damage(path, "missing", effect, "", table)
        # Reports are forwarded, and an absolute path may contain a user's name.
        detail = str(error).replace(str(path), "").removeprefix(" cannot be read")
        detail = " ".join(detail.removesuffix("Restore it from a copy.").split()).strip(" ,:.")
        return self._create_damage(path, problem, effect, detail, table)

    def _create_damage(
        self, path: Path, problem: str, effect: Effect, detail: str = "", table: Table | None = None
    ) -> Damage:
        file, table_name = (
            path.relative_to(self.study.root).as_posix(),
            table.name if table else None,
        )
        return Damage(self.files.participant_id, file, problem, effect, detail, table_name)


def _read_trials(file: TrialFile, table: Table, is_growing: bool) -> pd.DataFrame:
    """Return a file's rows in written order, with one row for all of a network's draws."""
    trials = read_trial_files([file], table, [file.participant_id] if is_growing else [])
    if "draw" in trials:
        return trials.drop_duplicates([name for name in table.key if name != "draw"])
    return trials


def _follows_schedule(trials: pd.DataFrame, table: Table, schedule: Schedule) -> bool:
    """Return whether the keys of `trials` are those of the first scheduled trials."""
    scheduled = schedule.tables.get(table.name, {})
    return all(
        trials[name].tolist() == scheduled[name][: len(trials)].tolist()
        for name in table.key
        if name in scheduled
    )
