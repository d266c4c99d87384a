"""Writing each scanner run as `func/*_events.tsv`, timed from its first retained volume."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from tempolearn.data.export.privacy import redact_table
from tempolearn.data.export.trials import format_task_label, write_tsv
from tempolearn.data.files import ParticipantFiles
from tempolearn.data.record import SessionRecord
from tempolearn.data.record_types import ScannerRun
from tempolearn.data.scanner_runs import list_current_runs
from tempolearn.data.sidecars import build_sidecar, write_json
from tempolearn.data.study import Study
from tempolearn.design.efficiency import compute_efficiency
from tempolearn.design.scanner_settings import ScannerSettings
from tempolearn.schema import PUBLIC, Column, Table, declare_seconds

SPOILED_TYPE = "spoiled"
EVENT_COLUMNS = (
    declare_seconds("onset", "From the pulse of the first volume after the dummy volumes."),
    declare_seconds("duration", "As in the task's table, and 0 for a later stimulus of a trial."),
    Column(
        "trial_type",
        "text",
        "The trial's condition, `spoiled` for a disturbed trial, or the column of the task's table "
        "that times a later stimulus.",
        private=PUBLIC,
    ),
)


@dataclass(frozen=True)
class Modulator:
    """A value per row of the stream table. The index of `values` has the rows' key columns."""

    column: Column
    values: pd.Series


@dataclass(frozen=True)
class ScannerEventExporter:
    """Writes the current scanner runs of `study` to the dataset at `root`."""

    study: Study
    root: Path
    include: Collection[str]
    modulators: list[Modulator] = field(default_factory=list)

    def write_participant(self, participant_id: str, tables: Mapping[str, pd.DataFrame]) -> None:
        """Write a file per run, numbered within its task. `tables` are results of `Study.table`."""
        if not any("scanner_run" in trials for trials in tables.values()):
            return
        for files in self.study.get_files(participant_id).list_sessions():
            record = SessionRecord.load(files)
            target = ParticipantFiles(self.root, participant_id, files.session)
            runs = list_current_runs(record.scanner_runs)
            for run in runs:
                index = [each for each in runs if each["task"] == run["task"]].index(run) + 1
                name = f"func/task-{format_task_label(run['task'])}_run-{index}_events.tsv"
                rows = {name: _select_rows(trials, files, run) for name, trials in tables.items()}
                self._write_run(target.get_path(name), run, rows, record.parse_settings().scanner)

    def _write_run(
        self,
        path: Path,
        run: ScannerRun,
        rows_by_table: Mapping[str, pd.DataFrame],
        scanner: ScannerSettings,
    ) -> None:
        parts, columns = [], {column.name: column for column in EVENT_COLUMNS}
        for name, rows in rows_by_table.items():
            if len(rows) and (table := self.study.tables[name]).suffix == "events":
                events, own_columns = self._build_events(table, rows, run)
                parts.append(events)
                columns |= {c.name: c for c in own_columns if c.name not in columns}
        if not parts:
            return
        events = pd.concat(parts, ignore_index=True).sort_values("onset", kind="stable")
        table = Table("events", "", tuple(columns.values()))
        write_tsv(path, events, table)
        sidecar = build_sidecar(table) | {"ScannerRun": self._describe_run(run, events, scanner)}
        write_json(path.with_suffix(".json"), sidecar)

    def _build_events(
        self, table: Table, rows: pd.DataFrame, run: ScannerRun
    ) -> tuple[pd.DataFrame, list[Column]]:
        """Return a row per stimulus of `rows`, and the declarations of their columns."""
        prefix = [table.name] * (table.name != run["task"] or not table.condition_columns)
        conditions = ["_".join([*prefix, *table.get_condition(r)]) for r in rows.to_dict("records")]
        trial_types = pd.Series(conditions, rows.index)
        if "spoiled" in rows:
            trial_types = trial_types.mask(rows["spoiled"] == 1, SPOILED_TYPE)
        columns = [c for c in table.columns if c.name in rows and not c.is_session_time]
        events = redact_table(rows[[column.name for column in columns]], table, self.include)
        columns = [column for column in columns if column.name in events]
        if "trial_type" in events and table.condition_columns != ("trial_type",):
            columns.append(replace(table["trial_type"], name="scheduled_trial_type"))
            events = events.rename(columns={"trial_type": "scheduled_trial_type"})
        events = events.assign(onset=rows["scanner_onset"], trial_type=trial_types)
        stream = self.study.definition.stream_columns
        for modulator in self.modulators if stream and stream.table == table.name else ():
            keys = pd.MultiIndex.from_frame(rows[modulator.values.index.names])
            events[modulator.column.name] = modulator.values.reindex(keys).to_numpy()
            columns.append(modulator.column)
        later_events = [
            events.assign(onset=rows[name] - run["onset"], duration=0.0, trial_type=name)
            for name in table.later_onset_names
        ]
        return pd.concat([events, *later_events]).dropna(subset="onset"), columns

    def _describe_run(
        self, run: ScannerRun, events: pd.DataFrame, scanner: ScannerSettings
    ) -> dict[str, Any]:
        description: dict[str, Any] = {
            "Number": run["number"],
            "Replaces": run["replaces"],
            "IsFinished": run.get("is_finished"),
            "HasEmulatedPulses": run.get("is_emulated"),
            "RepetitionTime": scanner.repetition_time_s,
            "DummyVolumes": scanner.dummy_volumes,
            "Pulses": run.get("pulses"),
            "Caveats": self.study.list_caveats(),
        }
        if scanner.repetition_time_s and (contrasts := self.study.tables[run["task"]].contrasts):
            description["Contrasts"] = contrasts
            description["DesignEfficiency"] = compute_efficiency(
                events["onset"],
                events["duration"].fillna(0),
                events["trial_type"],
                contrasts,
                scanner,
            )
        return description


def _select_rows(trials: pd.DataFrame, files: ParticipantFiles, run: ScannerRun) -> pd.DataFrame:
    if "scanner_run" not in trials:
        return trials.iloc[:0]
    rows = trials[trials["scanner_run"] == run["number"]]
    rows = rows[rows["participant_id"] == files.participant_id]
    return rows[rows["session"] == files.session] if "session" in rows else rows
