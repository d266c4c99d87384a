"""The mapping of a BIDS dataset that `export` wrote."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tempolearn.data.export.bids import VERDICT_COLUMNS
from tempolearn.data.export.trials import format_task_label
from tempolearn.data.format_version import SETTINGS_FILE
from tempolearn.data.importing.source_files import SourceFile, match_files
from tempolearn.data.importing.source_reader import open_sheets
from tempolearn.data.inclusion import AWAITING_SESSION
from tempolearn.data.session_plan import get_study_paradigm
from tempolearn.design.factory import load_settings
from tempolearn.text_files import read_text

PARTICIPANTS_TSV = "participants.tsv"
# These rules need the session records, so the export's verdict is kept as an exclusion by hand.
RECORD_RULES = ("unfinished", AWAITING_SESSION)


def is_own_export(source: Path) -> bool:
    """Return whether `source` is a dataset that `export` wrote."""
    description = source / "dataset_description.json"
    if not description.is_file() or not (source / "code" / SETTINGS_FILE).is_file():
        return False
    try:
        generators = json.loads(read_text(description, 1))["GeneratedBy"]
        return any(generator["Name"] == "tempolearn" for generator in generators)
    except (ValueError, LookupError, TypeError):
        return False


def is_pilot_export(source: Path) -> bool:
    """Return whether the export at `source` holds pilot sessions."""
    return "Pilot data" in read_text(source / "dataset_description.json", 1)


def build_export_mapping(source: Path, paths: Mapping[str, Path]) -> dict[str, Any]:
    """Return the values of a mapping for the export at `source`, whose files are `paths`."""
    settings = load_settings(source / "code" / SETTINGS_FILE).changed(stimuli={"folder": ""})
    tables = {}
    for name, table in get_study_paradigm(settings).tables.items():
        pattern = f"sub-*/**/*_task-{format_task_label(name)}_*{table.suffix}.tsv"
        if files := match_files(paths, [pattern]):
            headers = _read_headers(files[0])
            tables[name] = {
                "files": pattern,
                "columns": {c.name: c.name for c in table.columns if c.name in headers},
                "median_response_time_limits_s": (0, 1e9),
            }
    values: dict[str, Any] = {"paradigm": settings.paradigm, "tables": tables}
    values["settings"] = settings.model_dump(mode="json")
    if len(settings.sessions) > 1:
        values["sessions"] = [str(number + 1) for number in range(len(settings.sessions))]
    for file in match_files(paths, [PARTICIPANTS_TSV]):
        columns = {name: name for name in _read_headers(file) if name}
        values["participants"] = {"files": file.name, "columns": columns}
    return values


def apply_exported_verdict(cells: dict[str, Any]) -> None:
    """Remove the verdict from a participant's `cells`, keeping one that cannot be recomputed."""
    _, rule = (cells.pop(column.name, None) for column in VERDICT_COLUMNS)
    if rule in RECORD_RULES:
        cells |= {"exclude": 1, "exclude_reason": f"{rule} when it was exported"}


def _read_headers(file: SourceFile) -> list[str]:
    return next(open_sheets(file)).header.names
