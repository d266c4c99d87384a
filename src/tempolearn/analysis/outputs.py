"""Running every analysis of a sample, and arranging the report's sections and tables."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import isnan
from typing import Any

import pandas as pd

from tempolearn.analysis.analyzer import Analyzer
from tempolearn.analysis.custom_scores import run_custom_tests
from tempolearn.analysis.factor_tests import list_main_effects, run_factor_tests
from tempolearn.analysis.quality import compute_session_quality
from tempolearn.analysis.reliability import build_reliability_table
from tempolearn.analysis.report.addition import ReportAddition, ReportExtension
from tempolearn.analysis.report.assembly import (
    build_custom_score_addition,
    build_methods_section,
    build_paradigm_sections,
    build_summary_section,
)
from tempolearn.analysis.report.factor_methods import describe_scope, describe_trimming
from tempolearn.analysis.report.factors import FACTOR_KEY, build_factor_addition
from tempolearn.analysis.report.page import Block, ParagraphBlock, ReportSection, ResultsBlock
from tempolearn.analysis.report.participants import build_participants_section
from tempolearn.analysis.report.quality import build_quality_section
from tempolearn.analysis.report.sample import build_sample_section
from tempolearn.analysis.report.stability import (
    build_reliability_addition,
    build_robustness_addition,
)
from tempolearn.analysis.robustness import build_robustness_table
from tempolearn.analysis.sample import Sample
from tempolearn.analysis.scored_sample import ScoredSample
from tempolearn.analysis.stats.results import Result, build_results_table
from tempolearn.analysis.study_scores import StudyScores, score_study
from tempolearn.analysis.trial_data import TrialData
from tempolearn.design.study_settings import GROUP_COLUMN
from tempolearn.errors import UserError


def build_outputs(
    analyzer: Analyzer[Any],
    sample: Sample,
    extensions: Sequence[ReportExtension],
    warnings: Sequence[str],
    training_description: str,
) -> ReportAddition:
    """Return the whole report. Its `tables` are by path, without the suffix."""
    study, ids = sample.study, sample.included.index
    factor_names = [column.name for column in study.definition.factor_columns]
    factors = sample.participants.filter(
        items=dict.fromkeys(["condition", GROUP_COLUMN, *factor_names])
    )
    data = TrialData(study.settings, factors, sample.all_tables, study.source, study)
    all_scores = score_study(analyzer, data, sample.covariates)
    scores = all_scores.select_participants(ids)
    scored, quality = _test_sample(analyzer, sample, all_scores), compute_session_quality(sample)
    sections, summary = build_paradigm_sections(analyzer, scored)
    custom_results = run_custom_tests(analyzer, scored.data, scored.scores)
    families = run_factor_tests(analyzer, scores)
    main_effects = _select_main_effects(families, list(sample.covariates))
    summary_tests = {result.test for result in [*summary.results, *custom_results]}
    conclusions = [r for r in [*summary.results, *main_effects, *custom_results] if not isnan(r.p)]
    additions = [
        ReportAddition(
            sections,
            scored.results,
            {"quality": quality.assign(included=sample.participants["included"]).reset_index()}
            | dict(scored.tables),
            [*analyzer.describe_methods(scored), describe_trimming(sample, data)],
        ),
        build_custom_score_addition(analyzer, scored, custom_results),
        build_factor_addition(analyzer, sample, scores, families, summary_tests),
        *(extension(scored) for extension in extensions),
        build_reliability_addition(
            build_reliability_table(analyzer, scores, sample.main_table_names),
            {**analyzer.measures, **analyzer.get_outcome_measures()},
            study.settings.analysis.reliability_splits,
        ),
        build_robustness_addition(
            build_robustness_table(analyzer, sample, data, all_scores, conclusions)
        ),
    ]
    body = _combine_additions(additions)
    summary_blocks: list[Block] = [summary] if summary.results else []
    if scope := describe_scope(sample, scores):
        summary_blocks.insert(0, ParagraphBlock(scope))
    if main_effects:
        summary_blocks += [FACTOR_KEY, ResultsBlock(main_effects, alpha=summary.alpha)]
    terms = analyzer.define_terms(scored) if analyzer.define_terms else {}
    warnings = [*warnings, *body.warnings]
    get_answers = analyzer.get_typed_answers
    answers = get_answers(all_scores.first.data) if get_answers else pd.DataFrame()
    sections = [
        build_summary_section(sample, summary_blocks, terms, quality, warnings),
        build_sample_section(sample, analyzer.format_condition),
        *body.sections,
        build_quality_section(sample, quality),
        build_methods_section(sample, quality, training_description, body.methods),
        build_participants_section(analyzer, scored, quality, answers),
    ]
    if analyzer.factor_names is not None:
        factors = factors.filter(items=["condition", GROUP_COLUMN, *analyzer.factor_names])
    tables = {
        "statistics": build_results_table(body.results),
        **_build_score_tables(sample, all_scores, factors),
        **{f"tables/{name}": table for name, table in body.tables.items()},
    }
    tables = {name: sample.add_source_columns(table) for name, table in tables.items()}
    if not analyzer.has_paper:
        sections = [_remove_paper_marks(section) for section in sections]
        tables = {
            k: rows.drop(columns="beyond_paper", errors="ignore") for k, rows in tables.items()
        }
    return replace(body, sections=sections, tables=tables, warnings=warnings)


def _remove_paper_marks(section: ReportSection) -> ReportSection:
    """Return `section` with `beyond_paper` unset on itself and on each of its results."""
    blocks = [
        replace(block, results=[replace(result, beyond_paper=False) for result in block.results])
        if isinstance(block, ResultsBlock)
        else block
        for block in section.blocks
    ]
    return replace(section, blocks=blocks, beyond_paper=False)


def _test_sample(analyzer: Analyzer[Any], sample: Sample, scores: StudyScores) -> ScoredSample[Any]:
    """Run the paradigm's tests on the included participants. `scores` covers everyone."""
    data, all_scores = scores.first.data, scores.first.scores
    curves = analyzer.compute_curves(data) if analyzer.compute_curves else {}
    included = data.select_participants(sample.included.index)
    output = analyzer.collect_results(included, all_scores)
    scored = ScoredSample(
        sample,
        included,
        analyzer.measures,
        all_scores,
        curves,
        output.results,
        output.artifacts,
        session_scores={
            number: part.scores.loc[sample.included.index]
            for number, part in scores.by_session.items()
        },
    )
    return (
        replace(scored, tables=analyzer.build_tables(scored)) if analyzer.build_tables else scored
    )


def _select_main_effects(
    families: Mapping[str, Sequence[Result]], covariates: Sequence[str]
) -> list[Result]:
    """Return each main effect on the first outcome measure that has it."""
    return [families[name][0] for name in list_main_effects(covariates) if name in families]


def _combine_additions(additions: Sequence[ReportAddition]) -> ReportAddition:
    """Concatenate `additions`. Raise `UserError` if one has another type or reuses a file name."""
    tables: dict[str, pd.DataFrame] = {}
    for addition in additions:
        if not isinstance(addition, ReportAddition):
            raise UserError(
                f"An extension must return a ReportAddition; got {type(addition).__name__}."
            )
        if duplicates := tables.keys() & addition.tables.keys():
            raise UserError(f"Two analyses write the table '{min(duplicates)}'. Rename one.")
        tables |= addition.tables
    return ReportAddition(
        [section for each in additions for section in each.sections],
        [result for each in additions for result in each.results],
        tables,
        [paragraph for each in additions for paragraph in each.methods],
        [warning for each in additions for warning in each.warnings],
    )


def _build_score_tables(
    sample: Sample, scores: StudyScores, factors: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """Return `scores`, with a row per session, and `exclusions`, with a row per participant."""
    participants, first = sample.participants, scores.first.scores
    is_included = participants["included"]
    measures = sample.measures.rename(
        columns=lambda name: f"inclusion_{name}" if name in first else name
    )
    covariates = sample.covariates.drop(columns=[*sample.private_covariates])
    covariates = covariates.drop(columns=factors.columns, errors="ignore").rename(
        columns=lambda name: f"covariate_{name}" if name in first or name in measures else name
    )
    rows = factors.join([covariates, measures])[is_included].join(scores.stack_sessions())
    if scores.by_session:
        rows.insert(0, "session", rows.pop("session"))
        keys = pd.MultiIndex.from_arrays([rows.index, rows["session"]])
        rows.insert(1, "delay_hours", sample.delays.stack().reindex(keys).to_numpy())
    verdicts = participants[["condition", "rule", "reason"]]
    verdicts = verdicts.assign(condition=verdicts["condition"].where(participants["exclude"] == 0))
    reportable = factors.filter(items=[GROUP_COLUMN]).join([measures, first])
    return {
        "scores": rows.reset_index(),
        "exclusions": verdicts.join(reportable.loc[sample.reportable_ids])[
            ~is_included
        ].reset_index(),
    }
