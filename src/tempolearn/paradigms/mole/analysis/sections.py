"""The sections of the whack-a-mole study's report."""

from dataclasses import replace

import pandas as pd

from tempolearn.analysis.report.page import (
    DOT_KEY,
    Block,
    FigureBlock,
    HeadingBlock,
    NoticeBlock,
    ParagraphBlock,
    ReportSection,
    ResultsBlock,
    TableBlock,
)
from tempolearn.analysis.report.sentences import NO_VERDICT
from tempolearn.analysis.scored_sample import ScoredSample
from tempolearn.analysis.stats.results import select_results
from tempolearn.paradigms.mole.analysis import figures
from tempolearn.paradigms.mole.analysis.methods import RT_ANALYSIS, format_round_range
from tempolearn.paradigms.mole.analysis.published import select_published
from tempolearn.paradigms.mole.analysis.scores import (
    SENSITIVITY_LABELS,
)
from tempolearn.paradigms.mole.design.settings import MoleSettings

SUMMARY_TESTS = (
    *(f"sensitivity_{name}" for name in SENSITIVITY_LABELS),
    *("similarity_low_vs_high", "rule_low", "rule_high", "rule_high_minus_low"),
)


def build_summary(scored: ScoredSample[MoleSettings]) -> ResultsBlock:
    """Return the results of `SUMMARY_TESTS`, after the RT tests if the study has no probes."""
    rt_tests = () if scored.sample.has_rows("prediction") else ("rt_growth_*",)
    return _select_block(scored, *rt_tests, *SUMMARY_TESTS)


def define_terms(scored: ScoredSample[MoleSettings]) -> dict[str, str]:
    """Return the definitions of the terms in `build_summary`."""
    terms = {
        "Low-level rule": "Which hole follows which in a game.",
        "High-level rule": "Which set of four holes fills the first half of a game.",
    }
    if scored.sample.has_rows("prediction"):
        terms["Sensitivity"] = (
            "The share of predictions that fit a rule minus the share that fit its opposite, so 0 "
            "is chance. At trial 2, only the game itself tells which set of holes comes first."
        )
    else:
        terms["RT advantage"] = (
            "How much faster, in percent, the clicks are on targets that a rule makes predictable."
        )
    if scored.sample.has_rows("similarity"):
        terms["Low-rule and high-rule trials"] = (
            "Choices of the game that is more like a reference game, in which only that rule "
            "tells the two options apart."
        )
        terms["Type g"] = (
            "Similarity trials on which one option shares the reference's high rule and the other "
            "its low rule. Below 50%, the low rule outweighs the high rule."
        )
    return terms


def build_report_sections(scored: ScoredSample[MoleSettings]) -> list[ReportSection]:
    """Return the sections on predictions, similarity, correlations, the paper's models and RT."""
    tables, means = scored.tables, select_published(scored.settings, scored.data.source).similarity
    prior_scale = scored.settings.analysis.correlation_prior_scale
    sections = [
        _build_predictions_section(scored),
        _build_similarity_section(
            scored.scores, tables["similarity_trials"], _select_block(scored, "*"), means
        ),
        _build_correlations_section(_select_block(scored, "correlation_*"), prior_scale),
        _build_paper_section(_select_block(scored, "paper_*"), tables["mixed_models"]),
    ]
    return sections if scored.data.source == "model" else [*sections, _build_rt_section(scored)]


def _select_block(scored: ScoredSample[MoleSettings], *patterns: str) -> ResultsBlock:
    """Return the matching results beside the published values for people or for networks."""
    texts = select_published(scored.settings, scored.data.source).results
    return scored.build_results_block(*patterns, published=texts)


def _split_bands(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return {str(k): rows for k, rows in table.set_index("round").groupby("measure", sort=False)}


def _build_rt_section(scored: ScoredSample[MoleSettings]) -> ReportSection:
    blocks: list[Block] = [
        ParagraphBlock(
            f"{RT_ANALYSIS} The games never break a rule, so an advantage also reflects the "
            "distance between holes. Only its growth shows learning."
        )
    ]
    if scored.scores["rt_growth_low"].notna().any():
        bands = _split_bands(scored.tables["rt_curves"])
        caption = f"RT advantages by round with 95% bootstrap bands, and their slopes. {DOT_KEY}"
        figure = figures.plot_rt_advantages(scored.scores, scored.results, bands)
        blocks.append(FigureBlock("rt_advantages", figure, caption))
    blocks.append(scored.build_results_block("rt_growth_*"))
    return ReportSection("Response times", blocks, tasks=("game",), beyond_paper=True)


def _build_predictions_section(scored: ScoredSample[MoleSettings]) -> ReportSection:
    settings, is_model = scored.settings, scored.data.source == "model"
    rounds = format_round_range(settings.analysis.get_scored_rounds(settings.design.rounds))
    blocks: list[Block] = [
        ParagraphBlock(
            "Sensitivity is the share of predictions that fit a rule minus the share that fit its "
            f"opposite, here in {rounds}. At trial 2, only the game itself tells which "
            "set of holes comes first, so that is the purer measure of the high rule."
        )
    ]
    if is_model:
        blocks.append(
            NoticeBlock(
                "Networks answer every probe after their training, so the curves and the slopes of "
                "time show no learning. Their high-level measure is the one at trial 2."
            )
        )
    if len(scored.tables["probe_trials"]):
        caption = (
            f"Sensitivity in {rounds}, and by round with 95% bootstrap bands. "
            f"{DOT_KEY} One, two and three stars mark *p* below .05, .01 and .001."
        )
        bands = _split_bands(scored.tables["learning_curves"])
        means = select_published(settings, scored.data.source).sensitivity
        figure = figures.plot_sensitivity(scored.scores, scored.results, bands, means)
        blocks.append(FigureBlock("sensitivity", figure, caption))
    blocks += [
        _select_block(scored, "sensitivity_*"),
        HeadingBlock("Mixed logistic models"),
        ParagraphBlock(
            "Whether a prediction fitted the rule, over all rounds. Each participant has their own "
            "intercept and slope of time (games played / 100). The intercepts below come from the "
            "models without time. A singular fit means that participants differ in fewer ways than "
            "the model allows. Its tests remain valid."
        ),
        _select_block(scored, "probe_*"),
    ]
    return ReportSection("Predictions", blocks, tasks=("prediction",))


def _build_similarity_section(
    scores: pd.DataFrame,
    trials: pd.DataFrame,
    full_block: ResultsBlock,
    means: dict[str, float],
) -> ReportSection:
    results = full_block.results

    def select_block(pattern: str) -> ResultsBlock:
        return replace(full_block, results=select_results(results, pattern))

    blocks: list[Block] = [
        ParagraphBlock(
            "Each trial type is named for what differs from the reference game in its two options. "
            "Type g has no right answer: below 50%, the low rule outweighs the high rule."
        )
    ]
    if len(trials):
        figure = figures.plot_similarity(scores, results, means)
        blocks.append(
            FigureBlock("similarity", figure, f"Similarity judgements by type. {DOT_KEY}")
        )
    blocks += [select_block("similarity_*"), HeadingBlock("By the rule tested")]
    if len(trials):
        caption = "Accuracy on types b to f, by the rule that they test and by wording."
        blocks.append(
            FigureBlock("similarity_by_rule", figures.plot_rules(trials, results), caption)
        )
    type_results = select_results(results, "type_*")
    contrasts = select_results(type_results, "*_minus_*")
    blocks += [
        ParagraphBlock(
            "In the mixed logistic models here and below, each participant has their own accuracy "
            "on each kind of trial, so people may differ in the rule that they follow."
        ),
        select_block("rule_*"),
        replace(select_block("by_person_*"), folded="The same by t-tests on participants' means"),
        HeadingBlock("By trial type"),
        replace(full_block, results=[result for result in type_results if result not in contrasts]),
        replace(full_block, results=contrasts, folded="The ten Tukey contrasts"),
        HeadingBlock("The instruction's wording"),
        select_block("wording*"),
    ]
    return ReportSection("Similarity judgements", blocks, tasks=("similarity",))


def _build_paper_section(block: ResultsBlock, coefficients: pd.DataFrame) -> ReportSection:
    """Return the `paper_*` results beside the published values, without significance decisions."""
    block = replace(block, alpha=NO_VERDICT, results=[r for r in block.results if r.n])
    published_results = [r for r in block.results if (r.test, r.group) in block.published]
    other_results = [r for r in block.results if r not in published_results]
    blocks: list[Block] = [
        ParagraphBlock(
            "The paper's mixed models have random intercepts only. They are refitted here so that "
            "their values can be compared with the published ones. Conclusions come from the "
            "models above."
        ),
        *([replace(block, results=published_results)] if published_results else []),
        replace(block, results=other_results, folded="Results without a published value"),
    ]
    if len(coefficients):
        caption = "Every mixed model's coefficients, with model-based standard errors."
        blocks.append(TableBlock(coefficients, caption, folded=True))
    return ReportSection("The paper's models", blocks, tasks=("prediction", "similarity"))


def _build_correlations_section(block: ResultsBlock, prior_scale: float) -> ReportSection:
    results = [result for result in block.results if result.n]  # a task may have been omitted
    blocks: list[Block] = [
        ParagraphBlock(
            f"All {len(results)} correlations among the measures form one family for control of "
            "the false discovery rate (FDR). Bayes factors use a prior scale of "
            f"{prior_scale:.3g}. The trial-2 probes are part of the high-level score, so those "
            "two always correlate."
        )
    ]
    if not all(result.not_computed for result in results):
        caption = "Correlations across participants. Frames mark those that survive FDR control."
        blocks.append(
            FigureBlock("correlations", figures.plot_correlations(results, block.alpha), caption)
        )
    notable = [
        result
        for result in results
        if result.p_adjusted < block.alpha or (result.test, "all") in block.published
    ]
    other_results = [result for result in results if result not in notable]
    if notable:
        blocks.append(replace(block, results=notable))
    if other_results:
        blocks.append(
            replace(
                block, results=other_results, folded=f"The other {len(other_results)} correlations"
            )
        )
    return ReportSection("Correlations", blocks, tasks=("prediction", "similarity"))
