"""Writing the answers to questionnaires as BIDS phenotype files."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from tempolearn.data.damage import DamageReport
from tempolearn.data.export.trials import write_tsv
from tempolearn.data.questionnaires import list_asking_sessions, read_answers
from tempolearn.data.sidecars import build_sidecar, write_json
from tempolearn.data.study import Study
from tempolearn.data.tables import get_participants_table
from tempolearn.design.questionnaire_settings import ItemSettings
from tempolearn.schema import Column, Table


def write_phenotype(
    study: Study, root: Path, ids: pd.Series, include: Collection[str], damage: DamageReport
) -> None:
    """Write `phenotype/NAME.tsv` for each questionnaire, with the items that `include` releases.

    BIDS allows one row per participant, so an item that several sessions ask has a column for each.
    """
    for questionnaire in study.settings.questionnaires:
        name = questionnaire.name
        items = [item for item in questionnaire.items if _is_released(item, include)]
        answers = read_answers(study, name, damage.filter_ids(name, ids)).set_index(
            "participant_id"
        )
        if not items or answers.empty:
            continue
        numbers = list_asking_sessions(study.settings, name)
        columns, cells = [get_participants_table(study.paradigm)["participant_id"]], {}
        for number in numbers:
            rows = answers[answers["session"] == number] if "session" in answers else answers
            for item in items:
                columns.append(_declare_item(item, number if len(numbers) > 1 else None))
                cells[columns[-1].name] = rows[item.name]
        frame = pd.DataFrame(cells, answers.index.unique()).reset_index()
        table, path = Table(name, "", tuple(columns)), root / "phenotype" / f"{name}.tsv"
        write_tsv(path, frame, table)
        description = ": ".join([*study.list_caveats(), f"The questionnaire {name}."])
        metadata = {"MeasurementToolMetadata": {"Description": description}}
        write_json(path.with_suffix(".json"), metadata | build_sidecar(table))


def _is_released(item: ItemSettings, include: Collection[str]) -> bool:
    return "answers" in include or ("questionnaires" in include and item.type != "text")


def _declare_item(item: ItemSettings, session: int | None) -> Column:
    name = f"{item.name}_{session}" if session else item.name
    description = f"Session {session}: {item.text}" if session else item.text
    if item.type == "scale":
        levels = {str(n): item.scale_labels.get(n, str(n)) for n in item.scale_points}
        return Column(name, "integer", description, levels=levels)
    if item.type == "choice":  # As levels, the options would have to match their escaped cells.
        description += f" Options: {'; '.join(item.options)}."
    return Column(name, "number" if item.type == "number" else "text", description)
