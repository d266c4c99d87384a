"""Matching the design's numbers of blocks and rounds to the imported trials.

An analysis takes these numbers from the settings, and would ignore the trials beyond them.
"""

from collections.abc import Collection, Mapping

from tempolearn.data.importing.plan import TablePlan
from tempolearn.design.study_settings import StudySettings
from tempolearn.errors import UserError


def list_counted_columns(plan: TablePlan, settings: StudySettings) -> list[str]:
    """Return the stream's columns that a design setting counts, as `blocks` counts `block`."""
    names = [*plan.mapped_names, plan.segment_name] if plan.stream else []
    return [
        column.name
        for column in plan.table.columns
        if column.name in names
        and column.kind == "integer"
        and column.bounds == (1, float("inf"))
        and f"{column.name}s" in type(settings.design).model_fields
    ]


def match_design(
    settings: StudySettings, maxima: Mapping[str, int], given_names: Collection[str]
) -> tuple[StudySettings, list[str]]:
    """Return `settings` with the counts in `maxima`, by column name, and a note on each change.

    The settings in `given_names` are never changed. Raise `UserError` if a count exceeds its
    setting, and the setting cannot be changed.
    """
    notes = []
    for column_name, count in maxima.items():
        name = f"{column_name}s"
        if count == (planned_count := getattr(settings.design, name)):
            continue
        mismatch = f"The data has {column_name} numbers up to {count}"
        cause = f"The mapping sets {name} = {planned_count}."
        if name not in given_names:
            try:
                settings = settings.changed(design={name: count})
            except UserError as error:
                cause = str(error)
            else:
                notes.append(f"{mismatch}, so design.{name} is {count}.")
                continue
        problem = (
            f"{mismatch}, but design.{name} is {planned_count}. Give the design that the sessions "
            f"had under [settings.design]. {cause}"
        )
        if count > planned_count:
            raise UserError(problem)
        notes.append(problem)
    return settings, notes
