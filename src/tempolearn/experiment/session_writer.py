"""Appends a sitting's trial rows, log lines and metadata to the participant's files."""

import time
from codecs import BOM_UTF8
from collections.abc import Container
from concurrent.futures import Future, ThreadPoolExecutor
from copy import deepcopy
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd

from tempolearn.data.enrolment import Enrolment
from tempolearn.data.record_types import DeviceMetadata, PulseSummary, Sitting, TrackerMetadata
from tempolearn.data.scanner_runs import PULSE_TABLE, find_aborted_runs, get_pulse_file_name
from tempolearn.data.session_plan import list_table_names
from tempolearn.data.tabular.formatter import format_table
from tempolearn.data.tabular.writer import (
    LineWriter,
    format_header_line,
    truncate_partial_line,
)
from tempolearn.data.trial_files import list_trial_files
from tempolearn.data.trigger_codes import TRIGGER_COLUMN
from tempolearn.errors import UserError
from tempolearn.experiment.clock import TaskClock
from tempolearn.experiment.devices import TrialRow
from tempolearn.experiment.interruptions import Interruption
from tempolearn.schema import Table
from tempolearn.text_files import replace_text


class SessionWriter:
    def __init__(self, enrolment: Enrolment, has_triggers: bool = False) -> None:
        self._enrolment = enrolment
        device_columns = [TRIGGER_COLUMN] * has_triggers
        self.tables = {
            name: _drop_unscheduled_columns(
                table, [*enrolment.schedule.tables.get(name, {}), *device_columns]
            )
            for name, table in enrolment.study.tables.items()
        }
        self.sitting = len(enrolment.record.sittings) + 1
        self._repairs: list[str] = []
        self._aborted_runs = find_aborted_runs(enrolment.record.scanner_runs)
        self.saved = {name: self._reopen_table(table) for name, table in self.tables.items()}
        """The rows that earlier sittings wrote, by table, without an aborted scanner run."""
        self.rows = {name: len(rows) for name, rows in self.saved.items()}
        self._paths = {
            name: enrolment.files.get_table_path(table) for name, table in self.tables.items()
        }
        self.time_columns = frozenset(
            column.name
            for table in self.tables.values()
            for column in table.columns
            if column.is_session_time
        )
        """The names of the columns that hold session times, in any table."""
        self._new_rows: dict[str, list[TrialRow]] = {name: [] for name in self.tables}
        self._resumed_task: str | None = None
        self._clock_zero = 0.0
        self.task = ""
        """The name of the task that is running or about to."""
        self._writer = LineWriter()
        self._record_writer = ThreadPoolExecutor(max_workers=1)
        self._record_saved: Future[None] | None = None

    def begin(self, clock: TaskClock, metadata: DeviceMetadata, first_task: str) -> None:
        """Record the sitting. Onsets are counted from the start of the first one."""
        record, unix_time, now = self._enrolment.record, time.time(), clock.get_time()
        self._clock, self.task = clock, first_task
        end_times = [
            row.get("onset", 0) + row.get("duration", 0)
            for rows in self.saved.values()
            for row in rows
        ]
        # A clock that was reset by a power failure must not make the onsets decrease.
        elapsed = (
            max([unix_time - record.sittings[0]["unix_time"], *end_times])
            if record.sittings
            else 0.0
        )
        self._clock_zero = now - elapsed
        started = datetime.fromtimestamp(unix_time).astimezone().isoformat(timespec="seconds")
        record.sittings.append(
            Sitting(started=started, unix_time=unix_time, onset=elapsed, **metadata)
        )
        record.save(self._enrolment.files)
        self._resumed_task = first_task if self.sitting > 1 else None
        self.log(f"sitting {self.sitting} began")
        for note in self._repairs:
            self.log(note)

    def start_task(self, name: str) -> None:
        self.task = name
        self.log(f"task {name} began")

    def write(self, name: str, row: TrialRow) -> None:
        """Queue a row for the disk. Its times are task times."""
        table = self.tables[name]
        times = {
            column.name: self._clock.to_elapsed_time(row[column.name]) - self._clock_zero
            for column in table.columns
            if column.is_session_time and row.get(column.name) is not None
        }
        sitting_cells = {"sitting": self.sitting, "resumed": self._resumed_task is not None}
        if row.get("spoiled") and all(column.name != "spoiled" for column in table.columns):
            # The file was begun without the column, so the reader takes the flag from the record.
            spoiled_rows = self._enrolment.record.sittings[-1].setdefault("spoiled_rows", {})
            spoiled_rows.setdefault(name, []).append({k: row[k] for k in table.key if k in row})
            self._save_record()
        cells = {**row, **times, **sitting_cells}
        self._writer.add_row(self._paths[name], table, cells)
        self._new_rows[name].append(cells)
        self.rows[name] += 1
        if name == self._resumed_task:
            self._resumed_task = None

    def begin_scanner_run(self, origin: float, is_emulated: bool) -> None:
        """Record a run of the current task, whose tables now go to the run's own files.

        `origin` is in elapsed time. The run repeats the task's aborted run, if there is one.
        """
        record, replaced_number = self._enrolment.record, self._aborted_runs.pop(self.task, None)
        onset = round(origin - self._clock_zero, 5)
        number = record.add_scanner_run(self.task, onset, replaced_number)
        self._run = record.scanner_runs[-1]
        self._run["is_finished"], self._run["is_emulated"] = False, is_emulated
        self._save_record()
        self._select_paths(number)
        self.log(f"scanner run {number} began")

    def write_pulse(self, time: float, volume: int | None) -> None:
        """Queue a pulse of the open run, at the elapsed time `time`."""
        path = self._enrolment.files.get_path(get_pulse_file_name(self._run))
        onset = time - self._clock_zero - self._run["onset"]
        self._writer.add_row(path, PULSE_TABLE, {"onset": onset, "volume": volume})

    def finish_scanner_run(self) -> None:
        """Record that the open run has all its trials, so that a resume does not repeat it."""
        self._run["is_finished"] = True
        self._save_record()

    def close_scanner_run(self, end_time: float, pulses: PulseSummary) -> None:
        """Record the end of the open run, at the elapsed time `end_time`."""
        self._run["duration"] = round(end_time - self._clock_zero - self._run["onset"], 3)
        self._run["pulses"] = pulses
        self._save_record()
        self._select_paths(None)
        self.log(f"scanner run {self._run['number']} ended")

    def list_rows(self, name: str) -> list[dict[str, Any]]:
        """Return the rows of all sittings, with every declared column and None where missing."""
        names = [column.name for column in self._enrolment.study.tables[name].columns]
        return [
            {key: None if pd.isna(row.get(key)) else row[key] for key in names}
            for row in (*self.saved[name], *self._new_rows[name])
        ]

    def log(self, message: str) -> None:
        timestamp = datetime.now().astimezone().isoformat(timespec="milliseconds")
        self._writer.add_line(self._enrolment.files.log, f"{timestamp} {message}\n")

    def record_interruption(self, interruption: Interruption) -> None:
        """Add `interruption` to the log and to the sitting's record, with its task and trial."""
        cause, trial = interruption.cause, self.rows[self.task] + 1
        self._enrolment.record.sittings[-1].setdefault("interruptions", []).append(
            {
                "cause": cause,
                "task": self.task,
                "trial": trial,
                "onset": round(interruption.onset - self._clock_zero, 3),
                "duration": round(interruption.duration, 3),
                "detail": interruption.detail,
            }
        )
        self._save_record()
        self.log(f"interruption: {cause} of {interruption.duration:.3f} s at {self.task} {trial}")

    def record_tracker(self, metadata: TrackerMetadata) -> None:
        """Add the eye tracker's `metadata`, unless it is empty, to the sitting's record."""
        if metadata:
            self._enrolment.record.sittings[-1]["tracker"] = metadata
            self._save_record()

    def check(self) -> None:
        """Raise `UserError` if a write has failed."""
        self._writer.raise_on_failure()
        saved = self._record_saved
        if saved and saved.done() and (error := saved.exception()):
            raise UserError(
                f"The session stopped because {self._enrolment.files.record} cannot be written: "
                f"{getattr(error, 'strerror', None) or error}. Earlier trials are saved. Free some "
                "disk space or close the file, then use --resume."
            ) from error

    def close(self) -> None:
        self._record_writer.shutdown()
        self._writer.close()
        self.check()

    def _save_record(self) -> None:
        """Save a snapshot of the record on a thread, so that no frame waits for the disk."""
        record = self._enrolment.record
        snapshot = replace(record, sittings=deepcopy(record.sittings))
        self._record_saved = self._record_writer.submit(snapshot.save, self._enrolment.files)

    def _select_paths(self, scanner_run: int | None) -> None:
        for name in list_table_names(self._enrolment.study.definition, [self.task]):
            self._paths[name] = self._enrolment.files.get_table_path(self.tables[name], scanner_run)

    def _reopen_table(self, table: Table) -> list[dict[str, Any]]:
        """Repair the files of `table`, and return the rows that need no repeating."""
        enrolment = self._enrolment
        trial_files = list_trial_files(enrolment.files, enrolment.record, table)
        if not (trial_files := [file for file in trial_files if file.path.exists()]):
            return []
        # The run that a resume finds aborted is the only one that can have a truncated line.
        for file in trial_files:
            if file.scanner_run and file.scanner_run["number"] in self._aborted_runs.values():
                self._truncate_table(table, file.path)
                if not file.path.stat().st_size:
                    file.path.unlink()
        if not trial_files[0].scanner_run:
            self._prepare_appending(table, trial_files[0].path)
        frame = enrolment.read_table(table.name).drop(columns="participant_id")
        if "scanner_run" in frame:
            frame = frame[~frame["scanner_run"].isin(self._aborted_runs.values())]
        return frame.to_dict("records")

    def _truncate_table(self, table: Table, path: Path) -> None:
        if partial_line := truncate_partial_line(path):
            self._repairs.append(
                f"cut a torn last line from the {table.name} table: {partial_line!r}"
            )

    def _prepare_appending(self, table: Table, path: Path) -> None:
        content = path.read_bytes()
        stored_table = _get_stored_table(self._enrolment.study.tables[table.name], content)
        if stored_table and b"\n" in content:
            self.tables[table.name] = stored_table
        if stored_table:
            self._truncate_table(table, path)
        else:
            frame = self._enrolment.read_table(table.name).drop(columns="participant_id")
            if "scanner_run" in frame:
                frame = frame[frame["scanner_run"].isna()].filter(regex="^(?!scanner_)")
            # A spreadsheet saved it in another form, to which rows cannot be appended.
            backup_path = path.with_suffix(f".before-sitting-{self.sitting}.txt")
            backup_path.write_bytes(content)
            declared = self._enrolment.study.tables[table.name]
            names = [*frame, *(column.name for column in table.columns)]
            table = self.tables[table.name] = _drop_unscheduled_columns(declared, names)
            added = {
                c.name: None for c in table.columns if c.scheduled_only and c.name not in frame
            }
            replace_text(path, format_table(frame.assign(**added), table))
            self._repairs.append(
                f"the {table.name} table had been saved again, and is kept as it was"
            )


def _drop_unscheduled_columns(table: Table, scheduled_names: Container[str]) -> Table:
    columns = (c for c in table.columns if not c.scheduled_only or c.name in scheduled_names)
    return replace(table, columns=tuple(columns))


def _get_stored_table(table: Table, content: bytes) -> Table | None:
    """Return `table` with the columns of the file `content`, or None if no session wrote it.

    Appended rows follow the stored header. An earlier release wrote some tables without `spoiled`,
    and only a station with triggers writes `trigger_code`.
    """
    content = content.removeprefix(BOM_UTF8)
    first_line, line_end, _ = content.partition(b"\n")
    if not line_end and b"\r" not in content:
        return table if _is_torn_header(table, content) else None
    table = _drop_unscheduled_columns(table, first_line.decode(errors="replace").split(","))
    without_flag = replace(table, columns=tuple(c for c in table.columns if c.name != "spoiled"))
    for candidate in (table, without_flag):
        header = format_header_line(candidate).encode().removeprefix(BOM_UTF8)
        if content.startswith(header):
            return candidate
    return None


def _is_torn_header(table: Table, content: bytes) -> bool:
    """Return whether `content` is the start of a header of `table`, with any optional columns."""
    *names, partial_name = content.rstrip(b"\0").decode(errors="replace").split(",")
    declared = [column.name for column in table.columns]
    return set(names) <= set(declared) and any(name.startswith(partial_name) for name in declared)
