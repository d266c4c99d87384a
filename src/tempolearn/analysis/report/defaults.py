"""The summary, sections and Methods of a paradigm whose analyzer defines none of its own."""

from typing import Any

from tempolearn.analysis.report.counts import format_setting
from tempolearn.analysis.report.measure_figures import plot_curves, plot_measures
from tempolearn.analysis.report.page import (
    DOT_KEY,
    Block,
    FigureBlock,
    ReportSection,
    ResultsBlock,
    format_paragraph,
)
from tempolearn.analysis.report.sentences import format_bounded
from tempolearn.analysis.scored_sample import ScoredSample
from tempolearn.analysis.stats.bootstrap import compute_bootstrap_band

MAX_SUMMARY_RESULTS = 8
TEST_DESCRIPTIONS = {
    "t": "*t*-tests",
    "F": "*F*-tests",
    "z": "*z*-tests",
    "chi2": "χ² tests",
    "r": "Pearson correlations",
    "posterior": "Bayesian estimation",
    "monte_carlo": "Monte Carlo tests",
}


def build_default_summary(scored: ScoredSample[Any]) -> ResultsBlock:
    """Return the first `MAX_SUMMARY_RESULTS` results."""
    return ResultsBlock(scored.results[:MAX_SUMMARY_RESULTS], alpha=scored.settings.analysis.alpha)


def build_default_sections(scored: ScoredSample[Any]) -> list[ReportSection]:
    """Return one section with a figure of the measures, a figure of the curves and every result.

    Parameters
    ----------
    scored
        The argument of `Analyzer.build_report_sections`.

    Returns
    -------
    list of ReportSection
    """
    blocks: list[Block] = []
    scores, options = scored.scores, scored.settings.analysis
    measures = {name: m for name, m in scored.measures.items() if scores[name].notna().any()}
    if measures:
        conditions = scored.data.participants["condition"]
        groups = dict(list(scores.groupby(conditions)))
        caption = f"The main measures by condition. {DOT_KEY} Dashed lines are chance."
        blocks.append(FigureBlock("measures", plot_measures(groups, measures), caption))
    bands = {
        title: {
            label: compute_bootstrap_band(
                curve.reindex(scores.index), options.resamples, options.seed
            )
            for label, curve in lines.items()
        }
        for title, lines in scored.curves.items()
        if any(curve.reindex(scores.index).notna().any(axis=None) for curve in lines.values())
    }
    if bands:
        caption = "Means over participants, with 95% bootstrap bands."
        blocks.append(FigureBlock("curves", plot_curves(bands), caption))
    return [ReportSection("Results", [*blocks, scored.build_results_block("*")])]


def describe_default_methods(scored: ScoredSample[Any]) -> list[str]:
    """Return paragraphs on the design settings, the measures and the kinds of test.

    Parameters
    ----------
    scored
        The argument of `Analyzer.describe_methods`.

    Returns
    -------
    list of str
    """
    settings = scored.settings
    values = settings.dump_fixed()
    procedure = [
        f"The {section} settings were {_format_settings(values[section])}."
        for section in ("design", "timing")
        if values[section]
    ]
    analysis = []
    if values["inclusion"] and scored.data.source != "model":
        analysis.append(f"The inclusion limits were {_format_settings(values['inclusion'])}.")
    if labels := [measure.label for measure in scored.measures.values()]:
        analysis.append(f"The measures of each participant were: {'; '.join(labels)}.")
    computed = [result for result in scored.results if not result.not_computed]
    kinds = {result.kind for result in computed}
    if tests := [text for kind, text in TEST_DESCRIPTIONS.items() if kind in kinds]:
        alpha = format_bounded(settings.analysis.alpha, None)
        analysis.append(f"The analysis used {', '.join(tests)}, with α = {alpha}.")
    if adjustments := sorted({result.adjustment for result in computed} - {""}):
        analysis.append(f"The corrections of *p* were: {', '.join(adjustments)}.")
    return [format_paragraph("Procedure", procedure), format_paragraph("Analysis", analysis)]


def _format_settings(values: dict[str, Any]) -> str:
    return "; ".join(
        f"`{name}` = {format_setting(value)}" for name, value in values.items() if value is not None
    )
