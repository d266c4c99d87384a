"""Writing trial tables as BIDS TSV files with their sidecars."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from string import Formatter

import pandas as pd

from tempolearn.data.export.privacy import redact_table
from tempolearn.data.files import ParticipantFiles
from tempolearn.data.sidecars import build_task_sidecar, write_json
from tempolearn.data.study import Study
from tempolearn.data.tables import get_participants_table
from tempolearn.data.tabular.formatter import format_table_files
from tempolearn.errors import UserError
from tempolearn.schema import OPTIONAL, PUBLIC, Column, Table, declare_count, declare_seconds
from tempolearn.text_files import replace_bytes

DURATION = declare_seconds("duration", "Not recorded.")
# `Study.table` adds these to rows from a scanner.
SCANNER_COLUMNS = (
    declare_count("scanner_run", "The scanner run, counted through the session.", **OPTIONAL),
    declare_seconds("scanner_onset", "The onset, from the clock origin of the scanner run."),
)


@dataclass
class TrialExporter:
    """Writes the trial tables of `study` to the dataset at `root`, in batches of participants.

    Attributes
    ----------
    stimulus_file_names
        The file name in `stimuli/` of each stimulus.
    include
        Keys of `PRIVACY_CHOICES`.
    """

    study: Study
    root: Path
    stimulus_file_names: Mapping[str, str]
    include: Collection[str]
    _written_columns: dict[str, dict[str, Column]] = field(default_factory=dict)

    def write_table(self, name: str, trials: pd.DataFrame) -> None:
        """Write a result of `Study.table`, a file per participant and session."""
        declared = self.study.tables[name]
        sessions = trials["session"] if self.study.session_count > 1 else pd.Series(0, trials.index)
        file_rows = trials.groupby([trials["participant_id"], sessions]).indices
        columns = [*declared.columns, *(c for c in SCANNER_COLUMNS if c.name in trials)]
        trials = trials[[column.name for column in columns if column.name in trials]]
        trials = redact_table(trials, replace(declared, columns=tuple(columns)), self.include)
        columns = [column for column in columns if column.name in trials]
        if not columns:
            return
        if columns[0].name == "onset":  # BIDS requires duration as the second column.
            duration = next((column for column in columns if column.name == "duration"), DURATION)
            columns = [columns[0], duration, *(c for c in columns[1:] if c is not duration)]
        if (template := self._get_stim_file_template(declared, trials)) is not None:
            trials = trials.assign(stim_file=self._resolve_stim_files(template, declared, trials))
            description = f"The file in stimuli/ that is named {template}."
            columns.append(Column("stim_file", "text", description, private=PUBLIC))
        if self.study.source != "human" and "source" not in trials:
            trials = trials.assign(source=self.study.source)
            columns.append(get_participants_table(self.study.paradigm)["source"])
        table = replace(declared, name=format_task_label(name), columns=tuple(columns))
        self._write_sidecar(table)
        keys = sorted(file_rows, key=lambda key: file_rows[key][0])
        contents = _format_tsv_files(trials, table, [len(file_rows[key]) for key in keys])
        for (participant_id, session), content in zip(keys, contents, strict=True):
            files = ParticipantFiles(self.root, participant_id, int(session) or None)
            replace_bytes(files.get_table_path(table).with_suffix(".tsv"), content, durable=False)

    def _get_stim_file_template(self, table: Table, trials: pd.DataFrame) -> str | None:
        """Return the template of `table`, unless it has none or needs a column that is private."""
        stimuli = self.study.definition.stimuli
        if not stimuli or not self.stimulus_file_names or "stim_file" in trials:
            return None
        if (template := stimuli.stim_file_templates.get(table.name)) is None:
            return None
        names = set(_list_template_fields(template))
        if unknown_names := names - {column.name for column in table.columns}:
            raise UserError(
                f"stim_file_templates[{table.name!r}] is {template!r}, but that table has no "
                f"column {unknown_names.pop()!r}. Correct the paradigm's StimulusSet."
            )
        return template if names <= set(trials.columns) else None

    def _resolve_stim_files(self, template: str, table: Table, trials: pd.DataFrame) -> pd.Series:
        names = pd.Series("", trials.index, dtype="str")
        for literal, column_name, _, _ in Formatter().parse(template):
            names += literal
            if column_name:
                values = trials[column_name]
                is_integer = table[column_name].kind in ("integer", "flag")
                names += (values.astype("Int64") if is_integer else values).astype("str")
        return names.map(self.stimulus_file_names)

    def _write_sidecar(self, table: Table) -> None:
        """Describe every column that any batch has had."""
        columns = self._written_columns.setdefault(table.name, {})
        columns |= {column.name: column for column in table.columns}
        sidecar = build_task_sidecar(replace(table, columns=tuple(columns.values())))
        sidecar["TaskDescription"] = ": ".join([*self.study.list_caveats(), table.description])
        write_json(self.root / f"task-{table.name}_{table.suffix}.json", sidecar)


def format_task_label(table_name: str) -> str:
    """Return `table_name` with only the characters of a BIDS label: `go_no_go` is `goNoGo`."""
    return re.sub(r"[^A-Za-z0-9]+([A-Za-z0-9]?)", lambda match: match[1].upper(), table_name)


def write_tsv(path: Path, frame: pd.DataFrame, table: Table) -> None:
    """Write `frame` as a BIDS TSV file."""
    replace_bytes(path, _format_tsv_files(frame, table, [len(frame)])[0], durable=False)


def _format_tsv_files(frame: pd.DataFrame, table: Table, row_counts: Iterable[int]) -> list[bytes]:
    return format_table_files(frame, table, row_counts, "\t", _escape_tsv_cell)


def _escape_tsv_cell(text: str) -> str:
    """Replace tabs and line endings, since BIDS readers split at every one."""
    line = " ".join(text.replace("\t", " ").splitlines())
    return '"' + line.replace('"', '""') + '"' if line.startswith('"') else line


def _list_template_fields(template: str) -> list[str]:
    return [name for _, name, _, _ in Formatter().parse(template) if name]
