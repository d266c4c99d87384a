"""Completing and checking the imported rows of `participants.csv`."""

from tempolearn.data.importing.collector import SourceCollector
from tempolearn.data.importing.mapping import ImportMapping
from tempolearn.data.importing.report import format_names
from tempolearn.design.factory import list_factor_combinations
from tempolearn.design.study_settings import GROUP_COLUMN, StudySettings
from tempolearn.errors import UserError, format_suggestion
from tempolearn.paradigm import get_paradigm


def complete_cells(
    collector: SourceCollector, settings: StudySettings, mapping: ImportMapping
) -> StudySettings:
    """Give each participant a source and a condition, and return the settings for this sample.

    Raises
    ------
    UserError
        If the sources differ, or a condition is missing or is not one of the design's.
    """
    cells = {name: collector.cells[name] for name in collector.row_groups}
    for values in cells.values():
        if values.get("source", "human") == "human":
            values["source"] = mapping.source
    if len(sources := {values["source"]: name for name, values in cells.items()}) > 1:
        examples = " and ".join(f"{name} is {source}" for source, name in sources.items())
        raise UserError(f"A study has one source of data, but {examples}. Import them separately.")
    _complete_conditions(cells, settings)
    groups = {str(v[GROUP_COLUMN]).lower() for v in cells.values() if GROUP_COLUMN in v}
    if len(groups) > 1 and not settings.sample.groups:
        settings = settings.changed(sample={"groups": sorted(groups)})
    if "participants" not in mapping.settings.get("sample", {}):
        settings = settings.changed(sample={"participants": len(cells)})
    return settings


def _complete_conditions(cells: dict[str, dict[str, object]], settings: StudySettings) -> None:
    is_designed = not get_paradigm(settings.paradigm).is_import_only
    combinations = list_factor_combinations(settings) if is_designed else ()
    known = list(dict.fromkeys(str(factors["condition"]) for factors in combinations))
    missing_ids = [name for name, values in cells.items() if "condition" not in values]
    if len(known) == 1:
        for name in missing_ids:
            cells[name]["condition"] = known[0]
    elif 0 < len(missing_ids) < len(cells):
        raise UserError(f"The source has no condition for {format_names(missing_ids)}.")
    for name, values in cells.items():
        if "condition" in values:
            condition = values["condition"] = str(values["condition"]).lower()
            if known and condition not in (*known, "all"):
                raise UserError(
                    f"{name} has the condition '{condition}', which the design lacks. "
                    f"{format_suggestion(condition, known)} To replace it, add values.condition = "
                    f'{{ "{condition}" = "{known[0]}" }} to the section that maps it. '
                    f"Map groups of your own to {GROUP_COLUMN}."
                )
