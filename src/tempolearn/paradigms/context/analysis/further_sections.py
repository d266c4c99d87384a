"""The report's sections and Methods for the context analyses that go beyond the paper."""

import pandas as pd

from tempolearn.analysis.report.page import (
    DOT_KEY,
    Block,
    FigureBlock,
    ParagraphBlock,
    ReportSection,
    format_paragraph,
)
from tempolearn.analysis.scored_sample import ScoredSample
from tempolearn.analysis.stats.results import select_results
from tempolearn.paradigms.context.analysis import figures
from tempolearn.paradigms.context.design.settings import ContextSettings

AFC_MODEL_METHOD = (
    "A mixed logistic model predicted each 2AFC choice from trial type, condition and their "
    "interaction, with correlated random effects of each trial type per participant. Means weight "
    "the conditions equally, and were compared by Tukey's method. Standard errors were clustered "
    "by participant, and likelihood ratios were Rao-Scott-scaled and converted to *F*."
)
AWARENESS_METHOD = (
    "Within each condition, participants who noticed patterns were compared with the others by "
    "Welch's *t*-tests, and the others were tested against chance. Where the typed answers were "
    "rated, the same was done for the ratings. These tests are uncorrected."
)
AWARENESS_TESTS = ("aware_difference_*", "not_aware_*", "noticed_difference_*", "not_noticed_*")


def build_further_sections(
    scored: ScoredSample[ContextSettings], scores: pd.DataFrame
) -> list[ReportSection]:
    """Return the sections on the 2AFC model, switches and awareness. `scores` has `condition`."""
    model_blocks: list[Block] = [
        ParagraphBlock(AFC_MODEL_METHOD),
        scored.build_results_block("mixed_afc_*"),
    ]
    switch_blocks: list[Block] = [ParagraphBlock(_describe_switch_cost(scored.settings))]
    if scores["switch_cost_dependent"].notna().any():
        curves = scored.tables["switch_curves"].pivot(
            index="participant_id", columns="offset", values="anticipation_ms"
        )
        caption = "Anticipation on dependent pairs around a switch. Bands are ±1 standard error."
        switch_blocks.append(
            FigureBlock("context_switches", figures.plot_switches(scores, curves), caption)
        )
    switch_blocks.append(scored.build_results_block("switch_cost_*"))
    sections = [
        ReportSection("Mixed model of the 2AFC", model_blocks, ["afc"], beyond_paper=True),
        ReportSection("Context switches", switch_blocks, ["learning"], beyond_paper=True),
    ]
    if scores[["noticed", "afc_direct"]].notna().all(axis=1).any():
        caption = f"Direct-conflict accuracy by awareness of patterns. {DOT_KEY}"
        blocks: list[Block] = [
            ParagraphBlock(
                f"{AWARENESS_METHOD} Awareness is measured with error, so accuracy above chance "
                "among the unaware does not by itself show that learning was implicit."
            ),
            FigureBlock("awareness", figures.plot_awareness(scores), caption),
            scored.build_results_block(*AWARENESS_TESTS),
        ]
        sections.append(ReportSection("Aware against unaware", blocks, beyond_paper=True))
    return sections


def describe_further_methods(scored: ScoredSample[ContextSettings]) -> str:
    """Return a Methods paragraph on the analyses beyond the paper that were computed."""
    descriptions = {
        ("mixed_afc_*",): AFC_MODEL_METHOD,
        ("switch_cost_*",): _describe_switch_cost(scored.settings),
        AWARENESS_TESTS: AWARENESS_METHOD,
    }
    computed = [result for result in scored.results if not result.not_computed]
    parts = [text for tests, text in descriptions.items() if select_results(computed, *tests)]
    return format_paragraph("Further analyses", parts)


def _describe_switch_cost(settings: ContextSettings) -> str:
    window = settings.analysis.switch_window_pairs
    return (
        f"The switch cost was anticipation in the {window} pair{'s' * (window > 1)} before a "
        "switch of context minus anticipation in as many pairs after it, or in half of a run if "
        "that was shorter. Switches at a break were left out. Slowing that affects both items of "
        "a pair cancels out, and pairs that are independent of the context are a control."
    )
