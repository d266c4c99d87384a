"""The descriptions of the columns, as BIDS sidecars and as the data dictionary."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tempolearn.data.session_plan import get_study_paradigm
from tempolearn.data.tables import get_participants_table
from tempolearn.design.study_settings import GROUP_COLUMN, StudySettings
from tempolearn.paradigm import BUILT_IN_PARADIGMS, get_paradigm
from tempolearn.schema import Column, Table
from tempolearn.text_files import replace_text

FLAG_LEVELS = {"0": "no", "1": "yes"}


def build_sidecar(table: Table) -> dict[str, Any]:
    """Return each column's description, units and levels, by column name."""
    sidecar: dict[str, Any] = {}
    for column in table.columns:
        levels = FLAG_LEVELS if column.kind == "flag" else dict(column.levels)
        entry = {"Description": column.description, "Units": column.units, "Levels": levels}
        sidecar[column.name] = {key: value for key, value in entry.items() if value}
    return sidecar


def build_task_sidecar(table: Table) -> dict[str, Any]:
    return {"TaskName": table.name, "TaskDescription": table.description} | build_sidecar(table)


def write_json(path: Path, content: dict[str, Any]) -> None:
    replace_text(path, json.dumps(content, indent=2, ensure_ascii=False) + "\n", durable=False)


def write_sidecars(root: Path, settings: StudySettings) -> None:
    participant_columns = build_sidecar(get_participants_table(settings.paradigm))
    if not settings.sample.groups:
        del participant_columns[GROUP_COLUMN]
    write_json(root / "participants.json", participant_columns)
    for table in get_study_paradigm(settings).tables.values():
        write_json(root / f"task-{table.name}_{table.suffix}.json", build_task_sidecar(table))


def format_data_dictionary(paradigms: Iterable[str] = tuple(BUILT_IN_PARADIGMS)) -> str:
    """Return every table of `paradigms`, as Markdown."""
    lines = [
        "# Data dictionary",
        "",
        "Made from the column declarations by `make docs`. [Data format](../docs/data-format.md)",
        "describes the directory that these tables are in.",
    ]
    for paradigm in paradigms:
        for table in (get_participants_table(paradigm), *get_paradigm(paradigm).tables.values()):
            lines += ["", f"## {paradigm}: {table.name}", "", table.description, ""]
            lines += ["| column | values | meaning |", "| --- | --- | --- |"]
            lines += [
                f"| `{c.name}` | {_format_values(c)} | {c.description} |" for c in table.columns
            ]
    return "\n".join(lines) + "\n"


def _format_values(column: Column) -> str:
    if column.levels:
        return "<br>".join(f"`{name}`: {meaning}" for name, meaning in column.levels.items())
    return column.units or {"flag": "0 or 1"}.get(column.kind, column.kind)
