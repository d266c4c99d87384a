"""`import_study`: from files of other software to a study directory."""

import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from tempolearn.arguments import check_argument_types
from tempolearn.data.imported_writer import write_imported_files
from tempolearn.data.importing import own_export
from tempolearn.data.importing.collector import SourceCollector
from tempolearn.data.importing.design_counts import list_counted_columns, match_design
from tempolearn.data.importing.ids import IdRegistry
from tempolearn.data.importing.mapping import load_mapping
from tempolearn.data.importing.participant_builder import ParticipantBuilder
from tempolearn.data.importing.participant_cells import complete_cells
from tempolearn.data.importing.plan import (
    EXPECTED_RESPONSE,
    TablePlan,
    plan_participants,
    plan_table,
)
from tempolearn.data.importing.report import ImportResult, format_count, format_names
from tempolearn.data.importing.sessions import number_sessions, plan_sessions
from tempolearn.data.importing.source_files import (
    TABLE_SUFFIXES,
    SourceFile,
    list_source_files,
    match_files,
)
from tempolearn.data.session_plan import get_study_paradigm
from tempolearn.design.factory import parse_settings
from tempolearn.directories import require_new_directory
from tempolearn.errors import UserError
from tempolearn.paradigm import Paradigm
from tempolearn.schema import Table

DEFAULT_SEED = 1


@check_argument_types
def import_study(
    source: Path | str, out: Path | str, mapping: Path | str | Mapping[str, Any] | None = None
) -> ImportResult:
    """Make a study from CSV, TSV or workbook files. The files are only read.

    Parameters
    ----------
    source
        The directory of the files.
    out
        A directory that is new or empty. It is written completely or not at all.
    mapping
        A mapping file, or its values. A dataset from `export_bids` needs none; for other files,
        `draft_mapping` proposes one.

    Returns
    -------
    ImportResult
        The study, and what was read and skipped in each file.

    Raises
    ------
    UserError
        If `out` is in use, the mapping does not fit the paradigm or the files, a cell is invalid,
        or the response times are implausible in their unit.
    """
    source = Path(source)
    require_new_directory(Path(out))
    paths, is_own_export = list_source_files(source), own_export.is_own_export(source)
    is_pilot = is_own_export and own_export.is_pilot_export(source)
    if mapping is None and not is_own_export:
        raise UserError(f"{source} needs a mapping. draft_mapping proposes one from its headers.")
    options = load_mapping(
        own_export.build_export_mapping(source, paths) if mapping is None else mapping
    )
    values = {"seed": DEFAULT_SEED, **options.settings, "paradigm": options.paradigm}
    settings = parse_settings(values, "mapping")
    paradigm = get_study_paradigm(settings)
    plans = {
        name: plan_table(paradigm, name, table_mapping)
        for name, table_mapping in options.tables.items()
    }
    all_plans = list(plans.values())
    if options.participants:
        all_plans.append(plan_participants(paradigm, options.participants, all_plans[0].mapping))
    files = [_find_files(source, paths, plan) for plan in all_plans]
    with tempfile.TemporaryFile() as spool:
        collector = SourceCollector(spool, IdRegistry(options.participant_ids))
        for plan, plan_files in zip(all_plans, files, strict=True):
            collector.read_files(plan, plan_files)
        for cells in collector.cells.values() if is_own_export else ():
            own_export.apply_exported_verdict(cells)
        groups = [group for groups in collector.row_groups.values() for group in groups]
        session_numbers = number_sessions(groups, options.sessions)
        settings = complete_cells(
            collector, plan_sessions(settings, groups, session_numbers), options
        )
        builder = ParticipantBuilder(collector, plans, session_numbers)
        maxima: dict[str, int] = {}
        for name, plan in plans.items():
            if column_names := list_counted_columns(plan, settings):
                maxima |= builder.find_maxima(name, column_names)
        settings, notes = match_design(settings, maxima, options.settings.get("design", {}))
        if limits := _get_limits_without_responses(paradigm, plans):
            settings = settings.changed(inclusion=limits | options.settings.get("inclusion", {}))
            notes.append("The stream has no responses, so nobody is excluded for missed trials.")
        study = write_imported_files(
            Path(out), settings, builder.build_participants(), check_cells=False, pilot=is_pilot
        )
    notes += [
        *builder.list_notes(),
        *_describe_unused_input(collector, paths, files),
        *(
            n
            for k, plan in plans.items()
            for n in _describe_unmapped_columns(plan, study.definition.tables[k])
        ),
    ]
    if is_pilot:
        notes.append("These are pilot sessions, so add --pilot to the commands that read them.")
    row_counts = {
        name: sum(account.row_count for account in collector.accounts if account.table == name)
        for name in plans
    }
    return ImportResult(study, collector.accounts, row_counts, collector.ids.changed_ids, notes)


def _get_limits_without_responses(
    paradigm: Paradigm[Any], plans: Mapping[str, TablePlan]
) -> dict[str, float]:
    """Return the values for `[inclusion]` if the stream is mapped without any response column."""
    rules, stream = paradigm.inclusion_rules, paradigm.stream_columns
    if not (rules and stream and stream.table in plans):
        return {}
    has_responses = {stream.response, stream.response_time} & {*plans[stream.table].mapped_names}
    return {} if has_responses else dict(rules.limits_without_responses)


def _find_files(source: Path, paths: Mapping[str, Path], plan: TablePlan) -> list[SourceFile]:
    mapping = plan.mapping
    if files := match_files(paths, mapping.files, mapping.exclude_files):
        return files
    names = [name for name in paths if name.lower().endswith(TABLE_SUFFIXES)]
    deeper = "**/" + re.split(r"[/\\]", mapping.files[0])[-1]
    advice = f"Did you mean '{deeper}'? " if match_files(paths, [deeper]) else ""
    raise UserError(
        f"[{plan.section}]: no file in {source} matches {' or '.join(map(repr, mapping.files))}"
        f"{' outside exclude_files' * bool(mapping.exclude_files)}. {advice}"
        + (f"It has {format_names(names)}." if names else "It has no CSV, TSV or workbook files.")
    )


def _describe_unused_input(
    collector: SourceCollector, paths: Mapping[str, Path], files: Sequence[Sequence[SourceFile]]
) -> Iterator[str]:
    used_names = {file.name for plan_files in files for file in plan_files}
    if names := [n for n in paths if n.lower().endswith(TABLE_SUFFIXES) and n not in used_names]:
        count = format_count(len(names), "file")
        yield f"The mapping does not select {count}: {format_names(names)}."
    if unmatched_ids := list(collector.unmatched_ids):
        yield f"[participants] has IDs without trials: {format_names(unmatched_ids)}."


def _describe_unmapped_columns(plan: TablePlan, declared: Table) -> Iterator[str]:
    derived_names = ("trial", "onset", "duration", *plan.mapped_names)
    if plan.stream and plan.stream.correct and EXPECTED_RESPONSE in derived_names:
        derived_names += (plan.stream.correct,)
    if names := [
        c.name for c in declared.columns if not c.optional and c.name not in derived_names
    ]:
        yield (
            f"These columns of {plan.table.name} are n/a, and scores that need them are not "
            f"computed: {', '.join(names)}."
        )
