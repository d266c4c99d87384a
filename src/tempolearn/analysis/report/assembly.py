"""The order of a study's report: the shared sections around the paradigm's own."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from tempolearn import __version__
from tempolearn.analysis.analyzer import Analyzer
from tempolearn.analysis.report.addition import ReportAddition
from tempolearn.analysis.report.measure_figures import plot_measures
from tempolearn.analysis.report.notices import describe_design_differences
from tempolearn.analysis.report.page import (
    DOT_KEY,
    Block,
    DefinitionsBlock,
    FigureBlock,
    NoticeBlock,
    ParagraphBlock,
    ReportSection,
    ResultsBlock,
    format_paragraph,
)
from tempolearn.analysis.report.quality import describe_spoiled_trials
from tempolearn.analysis.report.sample import describe_sample
from tempolearn.analysis.sample import Sample
from tempolearn.analysis.scored_sample import ScoredSample
from tempolearn.analysis.stats.results import Result
from tempolearn.data.export.privacy import PRIVACY_CHOICES

IMPORTED_NOTE = "The data was imported, so this report does not describe the procedure."
RESULTS_KEY = ParagraphBlock(
    "A blue edge marks a significant result, and *n* counts participants. Every number is in "
    "statistics.csv at full precision."
)


def build_paradigm_sections(
    analyzer: Analyzer[Any], scored: ScoredSample[Any]
) -> tuple[list[ReportSection], ResultsBlock]:
    """Return the paradigm's sections and summary results, without those of tasks with no rows."""
    sections, omitted = [], []
    for section in analyzer.build_report_sections(scored):
        if not section.tasks or any(map(scored.sample.has_rows, section.tasks)):
            sections.append(section)
        else:
            omitted.append(section)
    omitted_tests = _get_test_names(omitted) - _get_test_names(sections)
    summary = analyzer.build_summary(scored)
    results = [result for result in summary.results if result.test not in omitted_tests]
    return sections, replace(summary, results=results)


def _get_test_names(sections: Sequence[ReportSection]) -> set[str]:
    return {
        result.test
        for section in sections
        for block in section.blocks
        if isinstance(block, ResultsBlock)
        for result in block.results
    }


def build_custom_score_addition(
    analyzer: Analyzer[Any], scored: ScoredSample[Any], results: Sequence[Result]
) -> ReportAddition:
    """Return the section on the user's own scores and contrasts, given their tests."""
    if not results:
        return ReportAddition()
    measures = {score.name: score.measure for score in analyzer.custom_scores}
    conditions = dict(list(scored.scores.groupby(analyzer.get_conditions(scored.data))))
    caption = f"The added scores by condition. {DOT_KEY}"
    blocks: list[Block] = [
        FigureBlock("custom_scores", plot_measures(conditions, measures), caption),
        ResultsBlock(results, alpha=scored.settings.analysis.alpha),
    ]
    labels = "; ".join(measure.label for measure in measures.values())
    methods = [
        f"These were tested in each condition by uncorrected one-sample *t*-tests: {labels}.",
        *(f"`{text.replace('*', '×')}`." for text in scored.settings.analysis.contrasts),
    ]
    section = ReportSection("Added scores", blocks, beyond_paper=True)
    return ReportAddition([section], results, {}, [format_paragraph(section.title, methods)])


def build_summary_section(
    sample: Sample,
    summary: Sequence[Block],
    terms: Mapping[str, str],
    quality: pd.DataFrame,
    warnings: Sequence[str],
) -> ReportSection:
    """Return the warnings, the terms, the main results, and how the design is not the default."""
    notices = [*warnings, describe_spoiled_trials(sample, quality)]
    if sample.include:
        private = "; ".join(PRIVACY_CHOICES[choice] for choice in sample.include)
        notices.append(f"Do not forward this report or its tables. They contain {private}.")
    blocks: list[Block] = [NoticeBlock(text) for text in notices if text]
    if any(isinstance(block, ResultsBlock) for block in summary):
        blocks += [*([DefinitionsBlock(terms)] if terms else []), *summary, RESULTS_KEY]
    return ReportSection("Summary", [*blocks, *describe_design_differences(sample)])


def build_methods_section(
    sample: Sample, quality: pd.DataFrame, training_description: str, paragraphs: Sequence[str]
) -> ReportSection:
    """Return a paragraph on the sample, followed by the non-empty `paragraphs`."""
    sample_parts = [
        describe_sample(sample),
        "All answers were simulated." if sample.simulated else "",
        describe_spoiled_trials(sample, quality),
        training_description,
    ]
    if sample.study.is_imported:
        sample_parts.append(IMPORTED_NOTE)
        # The paragraphs before that on the analysis describe tempolearn's own procedure.
        is_analysis = [text.startswith("*Analysis") for text in paragraphs]
        paragraphs = paragraphs[is_analysis.index(True) if any(is_analysis) else 0 :]
    texts = [format_paragraph("Sample", sample_parts), *filter(None, paragraphs)]
    texts[-1] += f" The analysis ran in tempolearn {__version__}."
    return ReportSection("Methods", [ParagraphBlock(text) for text in texts])
