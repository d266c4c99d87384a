"""The sections of the context study's report."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from tempolearn.analysis.report.page import (
    DOT_KEY,
    Block,
    FigureBlock,
    HeadingBlock,
    ParagraphBlock,
    ReportSection,
    ResultsBlock,
    TableBlock,
)
from tempolearn.analysis.report.sentences import NO_VERDICT
from tempolearn.analysis.sample import Sample
from tempolearn.analysis.scored_sample import ScoredSample
from tempolearn.analysis.stats.equivalence import CREDIBLE_MASS
from tempolearn.analysis.stats.results import Result, select_results
from tempolearn.paradigms.context.analysis import figures
from tempolearn.paradigms.context.analysis.further_sections import build_further_sections
from tempolearn.paradigms.context.analysis.methods import describe_priors
from tempolearn.paradigms.context.analysis.published import (
    REACTION_TIMES,
    list_paper_conditions,
    select_published,
)
from tempolearn.paradigms.context.analysis.scores import get_trend_weights
from tempolearn.paradigms.context.analysis.statistics import capitalize_first, join_conditions
from tempolearn.paradigms.context.design.settings import ContextSettings
from tempolearn.paradigms.context.design.summary import compute_blind_accuracy

SUMMARY_TESTS = ("afc_direct", "afc_dependent", "trend_dependent", "equivalence")
ResultSelector = Callable[..., ResultsBlock]
"""Given glob patterns, returns the matching results beside their published values."""


def build_summary(scored: ScoredSample[ContextSettings]) -> ResultsBlock:
    """Return the results of `SUMMARY_TESTS`, in that order."""
    tests = [t for t in SUMMARY_TESTS if t != "equivalence" or _has_conditions(scored.settings)]
    block = scored.build_results_block(*tests, published=select_published(scored.settings))
    return replace(block, results=sorted(block.results, key=lambda r: tests.index(r.test)))


def define_terms(scored: ScoredSample[ContextSettings]) -> dict[str, str]:
    """Return the definitions of the terms in `build_summary`."""
    terms = {}
    if scored.sample.has_rows("afc"):
        terms["Dependent trials"] = (
            "Two-alternative forced-choice (2AFC) trials that ask which object follows a cue whose "
            f"partner depends on the context. {_describe_blind_learner(scored.settings)}"
        )
        terms["Direct-conflict trials"] = (
            "Dependent trials on which the wrong option is the cue's partner in another context. "
            "Only accuracy above 50% on these trials shows that the context was used."
        )
    if scored.sample.has_rows("learning") and scored.data.source != "model":
        terms["Anticipation"] = (
            "The response time (RT) to a pair's first object minus that to its second. A positive "
            "trend over blocks on dependent pairs shows learning during the stream."
        )
    if scored.sample.has_rows("afc") and _has_conditions(scored.settings):
        terms["HDI"] = (
            "The highest-density interval of a difference between conditions. They are equivalent "
            f"if 95% of its posterior is within ±{scored.settings.analysis.rope_points:g} points."
        )
    return terms


def build_report_sections(scored: ScoredSample[ContextSettings]) -> list[ReportSection]:
    """Return the sections on 2AFC accuracy and, except for networks, on RT and awareness."""
    scores, results, settings = (
        join_conditions(scored.scores, scored.data),
        scored.results,
        scored.settings,
    )
    select_block = partial(scored.build_results_block, published=select_published(settings))
    draws = scored.artifacts["equivalence_draws"]
    sections = [
        _build_accuracy_section(scores, results, select_block, settings),
        _build_conditions_section(scores, results, draws, select_block, settings),
    ]
    if scored.data.source == "model":
        return sections
    rt, null = scored.tables["reaction_times"], scored.tables["reconstruction_null"]
    return [
        *sections,
        _build_anticipation_section(scores, results, select_block, rt, settings),
        _build_explicit_knowledge_section(scored.sample, scores, results, select_block, null),
        *build_further_sections(scored, scores),
    ]


def _has_conditions(settings: ContextSettings) -> bool:
    return len(settings.condition_names) > 1


def _describe_blind_learner(settings: ContextSettings) -> str:
    accuracies = {
        name: f"{compute_blind_accuracy(settings.resolve_condition(name).design):.1%}"
        for name in settings.condition_names
    }
    scores = ", ".join(f"{accuracy} ({name})" for name, accuracy in accuracies.items())
    if len(distinct := set(accuracies.values())) == 1:
        (scores,) = distinct
    return f"A learner who knew every pair but ignored the context would score {scores} on them."


def _build_accuracy_section(
    scores: pd.DataFrame,
    results: Sequence[Result],
    select_block: ResultSelector,
    settings: ContextSettings,
) -> ReportSection:
    blocks: list[Block] = []
    if has_scores := scores["afc_dependent"].notna().any():
        blocks += [
            ParagraphBlock(
                "Dependent trials are those with direct conflict, whose lure is right in another "
                "context, and those with indirect conflict, whose lure never follows the cue. "
                f"{_describe_blind_learner(settings)} Only direct-conflict accuracy shows that "
                "the context was used."
            ),
            FigureBlock(
                "afc_accuracy",
                figures.plot_accuracy(scores, results),
                f"2AFC accuracy. The contexts hold dependent trials only. {DOT_KEY} One, two and "
                "three stars mark *p* below .05, .01 and .001, Holm-corrected over the contexts "
                "and the independent trials.",
            ),
        ]
    block = select_block("afc_direct", "afc_?", "afc_independent", "afc_dependent")
    blocks += [
        replace(block, results=sorted(block.results, key=lambda r: r.test != "afc_direct")),
        HeadingBlock("Direct and indirect conflict"),
    ]
    if has_scores:
        caption = "2AFC accuracy by context and kind of lure. Stars are uncorrected."
        blocks.append(FigureBlock("afc_conflict", figures.plot_conflict(scores, results), caption))
    return ReportSection(
        "2AFC accuracy", [*blocks, select_block("afc_?_*direct", "afc_indirect")], ["afc"]
    )


def _build_conditions_section(
    scores: pd.DataFrame,
    results: Sequence[Result],
    draws: Mapping[str, np.ndarray],
    select_block: ResultSelector,
    settings: ContextSettings,
) -> ReportSection:
    blocks: list[Block] = [
        ParagraphBlock(
            "A mixed ANOVA on 2AFC accuracy (type III sums of squares), with condition between and "
            "dependence within people."
        ),
        select_block("anova_afc_*"),
        HeadingBlock("Equivalence"),
    ]
    if computed := [r for r in select_results(results, "equivalence") if not r.not_computed]:
        verdicts = [
            f"{capitalize_first(label)}: {_describe_equivalence(result.extras['rope_mass'])}"
            for label, result in zip(draws, computed, strict=True)
        ]
        blocks += [
            ParagraphBlock(" ".join([describe_priors(settings), *verdicts])),
            FigureBlock(
                "equivalence",
                figures.plot_equivalence(scores, computed, draws),
                "Accuracy on dependent trials, and the posterior of each difference with its "
                "region of practical equivalence (ROPE) and highest-density interval (HDI).",
            ),
        ]
    names = settings.condition_names
    title = f"{capitalize_first(names[1])} against {names[0]}" if len(names) == 2 else "Conditions"
    return ReportSection(title, [*blocks, select_block("equivalence")], ["afc"])


def _describe_equivalence(rope_mass: float) -> str:
    if rope_mass >= CREDIBLE_MASS:
        return "at least 95% of the posterior is in the ROPE, so the conditions are equivalent."
    if rope_mass <= 1 - CREDIBLE_MASS:
        return "at least 95% of the posterior is outside the ROPE, so the conditions differ."
    return "under 95% of the posterior is in the ROPE, so equivalence is not established."


def _build_anticipation_section(
    scores: pd.DataFrame,
    results: Sequence[Result],
    select_block: ResultSelector,
    rt: pd.DataFrame,
    settings: ContextSettings,
) -> ReportSection:
    block_count = settings.design.blocks
    weights = ", ".join(map(str, get_trend_weights(block_count))).replace("-", "−")
    blocks: list[Block] = [
        ParagraphBlock(
            "Anticipation is the RT to a pair's first item minus the RT to its second, on correct "
            "trials. Its trend is the least-squares slope over blocks, in ms per block, which has "
            f"the same *t* and *p* as the linear contrast [{weights}]."
        )
    ]
    if len(rt):
        caption = "Mean anticipation by block. Bands are ±1 standard error."
        blocks.append(FigureBlock("anticipation", figures.plot_anticipation(scores), caption))
    if scores["trend_dependent"].notna().any():
        caption = f"The growth of anticipation. {DOT_KEY}"
        blocks.append(
            FigureBlock("anticipation_trend", figures.plot_trend(scores, results), caption)
        )
    blocks += [
        select_block("trend_*"),
        HeadingBlock("Condition × block"),
        ParagraphBlock(
            "A mixed ANOVA on anticipation for each pair type (type III sums of squares)."
        ),
        select_block("anova_anticipation_*"),
    ]
    for pair_type, rows in rt.groupby("pair_type"):
        caption = f"RT in ms on {pair_type} pairs: mean ± SD of participants' means."
        is_comparable = pair_type == "dependent" and block_count == 4
        formatted = _format_rt_table(rows, list_paper_conditions(settings) if is_comparable else [])
        blocks.append(TableBlock(formatted, caption, folded=pair_type != "dependent"))
    return ReportSection("Anticipation", blocks, ["learning"])


def _format_rt_table(rows: pd.DataFrame, paper_conditions: Sequence[str]) -> pd.DataFrame:
    table = []
    for (condition, block), items in rows.groupby(["condition", "block"], observed=True):
        row = {"Condition": condition, "Block": block, "n": items["n"].min()}
        for item in items.itertuples():
            text = f"{item.mean_ms:.0f} ± {item.sd_ms:.0f}"
            row[f"Item {item.position}"] = text.removesuffix(" ± nan").replace("nan", "n/a")
        if condition in paper_conditions:
            row["Published items 1 and 2"] = "{}, {}".format(*REACTION_TIMES[condition][block - 1])
        table.append(row)
    return pd.DataFrame(table)


def _build_explicit_knowledge_section(
    sample: Sample,
    scores: pd.DataFrame,
    results: Sequence[Result],
    select_block: ResultSelector,
    null: pd.DataFrame,
) -> ReportSection:
    by_task: dict[str, list[Block]] = {
        "afc": _build_confidence_blocks(scores, select_block),
        "awareness": [
            HeadingBlock("Awareness"),
            select_block("noticed", "aware", "rater_agreement"),
        ],
        "reconstruction": _build_reconstruction_blocks(scores, results, select_block, null),
    }
    blocks = [block for task in by_task if sample.has_rows(task) for block in by_task[task]]
    return ReportSection("Explicit knowledge", blocks, list(by_task))


def _build_confidence_blocks(scores: pd.DataFrame, select_block: ResultSelector) -> list[Block]:
    blocks: list[Block] = [HeadingBlock("Confidence")]
    if scores.filter(like="confidence_").notna().any(axis=None):
        caption = (
            f"Confidence in right and wrong answers. The line is the scale's middle. {DOT_KEY}"
        )
        blocks.append(FigureBlock("confidence", figures.plot_confidence(scores), caption))
    return [*blocks, select_block("confidence_*")]


def _build_reconstruction_blocks(
    scores: pd.DataFrame,
    results: Sequence[Result],
    select_block: ResultSelector,
    null: pd.DataFrame,
) -> list[Block]:
    blocks: list[Block] = [
        HeadingBlock("Pair reconstruction"),
        ParagraphBlock(
            "The first null is the group test: everyone guesses as many pairs as they gave. People "
            "can beat it without knowing any pair, by knowing which objects come first and which "
            "second. Only the second null tests knowledge of the pairs."
        ),
    ]
    if scores["reconstruction_given"].notna().any():
        caption = f"Pairs built, and dependent pairs right, beside two kinds of guessing. {DOT_KEY}"
        blocks.append(
            FigureBlock("reconstruction", figures.plot_reconstruction(scores, results), caption)
        )
    formatted = null.rename(columns=lambda name: name.replace("_", " ").capitalize())
    caption = "Dependent pairs right by guessing at random, and knowing the objects' roles."
    all_results, published_only = (
        select_block("reconstruction_*"),
        select_block("reconstruction_one_person"),
    )
    tested = [
        result for result in all_results.results if result.test != "reconstruction_one_person"
    ]
    blocks.append(replace(all_results, results=tested))
    if any((r.test, r.group) in published_only.published for r in published_only.results):
        blocks += [
            ParagraphBlock(
                "The published *p* compares the group's mean with what one guessing person could "
                "reach. That is not a test of a mean, so it is given for comparison only."
            ),
            replace(published_only, alpha=NO_VERDICT),
        ]
    return [*blocks, TableBlock(formatted, caption, decimals=2, folded=True)]
