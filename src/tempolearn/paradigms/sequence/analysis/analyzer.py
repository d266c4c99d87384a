"""The tests and the report of a sequence study."""

from dataclasses import replace
from itertools import combinations, cycle, islice

import pandas as pd
from matplotlib.figure import Figure

from tempolearn.analysis import plotting
from tempolearn.analysis.analyzer import Analyzer
from tempolearn.analysis.report.defaults import build_default_sections
from tempolearn.analysis.report.page import (
    DOT_KEY,
    Block,
    FigureBlock,
    ParagraphBlock,
    ReportSection,
    ResultsBlock,
    TableBlock,
    format_paragraph,
)
from tempolearn.analysis.report.sentences import format_bounded
from tempolearn.analysis.scored_sample import Measure, ScoredSample
from tempolearn.analysis.stats.classical import adjust_holm, estimate_mean, t_test
from tempolearn.analysis.stats.results import Result, Unit
from tempolearn.analysis.trial_data import TrialData
from tempolearn.paradigms.sequence.analysis.scores import (
    ACCURACY_PREFIX,
    MAX_TRIAL_TYPE_COUNT,
    RT_PREFIX,
    compute_curves,
    compute_scores,
    get_contrast,
    list_trial_types,
    score_trials,
)
from tempolearn.paradigms.sequence.design.settings import SequenceSettings

Scored = ScoredSample[SequenceSettings]
NO_CHANCE = float("nan")
MAX_CONDITION_COUNT = 8
MEASURES = {
    "median_rt": Measure("Median RT", NO_CHANCE, unit="ms"),
    "proportion_correct": Measure("Accuracy", NO_CHANCE, unit="proportion"),
    "speedup": Measure("Speed-up", unit="ms", axis_label="First − last fifth (ms)"),
    "type_effect": Measure("RT effect of trial type", unit="ms"),
}
SPEEDUP_LABEL = "Speed-up from the first to the last fifth of the stream"


def run_tests(data: TrialData[SequenceSettings], scores: pd.DataFrame) -> list[Result]:
    """Test the speed-up and the differences between trial types, overall and by condition."""
    trial_types, contrast = list_trial_types(data), get_contrast(data)
    samples, conditions = {"all": scores}, data.participants["condition"]
    if 1 < conditions.nunique() <= MAX_CONDITION_COUNT:
        samples = dict(list(scores.groupby(conditions))) | samples
    results = []
    for group, rows in sorted(samples.items(), key=lambda item: item[0] != "all"):
        fields = {"group": group, "unit": "ms"}
        if contrast:
            label = f"RT of {' minus '.join(contrast)}"
            results.append(t_test(rows["type_effect"], 0, "type_effect", label=label, **fields))
        results.append(t_test(rows["speedup"], 0, "speedup", label=SPEEDUP_LABEL, **fields))
        results.append(estimate_mean(rows["median_rt"], "median_rt", label="Median RT", **fields))
        if len(trial_types) > 2:
            results += _compare_trial_types(rows, trial_types, RT_PREFIX, "RT", "ms", group)
        if rows["proportion_correct"].notna().any():
            accuracy = estimate_mean(rows["proportion_correct"], "proportion_correct", group=group)
            results.append(replace(accuracy, label="Accuracy", unit="proportion"))
            results += _compare_trial_types(
                rows, trial_types, ACCURACY_PREFIX, "Accuracy", "difference", group
            )
    return results


def _compare_trial_types(
    scores: pd.DataFrame, trial_types: list[str], prefix: str, label: str, unit: Unit, group: str
) -> list[Result]:
    family = [
        t_test(
            scores[prefix + first] - scores[prefix + second],
            0,
            f"{prefix}{first}_minus_{second}",
            label=f"{label} of {first} minus {second}",
            unit=unit,
            group=group,
        )
        for second, first in combinations(trial_types, 2)
    ]
    return adjust_holm(family) if len(family) > 1 else family


def build_tables(scored: Scored) -> dict[str, pd.DataFrame]:
    """Return each included participant's trial count, median RT and accuracy by trial type."""
    groups = score_trials(scored.data).groupby(["participant_id", "trial_type"])
    table = groups.agg(
        trial_count=("rt_ms", "size"),
        rt_count=("rt_ms", "count"),
        median_rt_ms=("rt_ms", "median"),
        accuracy=("accuracy", "mean"),
    )
    return {"trial_types": table.reset_index()} if len(table) else {}


def build_summary(scored: Scored) -> ResultsBlock:
    """Return the overall RT results: the contrast or else every pair, and the speed-up."""
    block = scored.build_results_block(
        "type_effect" if get_contrast(scored.data) else f"{RT_PREFIX}*", "speedup"
    )
    results = [result for result in block.results if result.group == "all"]
    return replace(block, results=results if len(results) <= 7 else results[:1])


def build_report_sections(scored: Scored) -> list[ReportSection]:
    """Return the sections on learning, on the trial types, and on the responses."""
    figures = [b for b in build_default_sections(scored)[0].blocks if isinstance(b, FigureBlock)]
    overall = scored.build_results_block("speedup", "median_rt", "proportion_correct")
    return [
        ReportSection("Learning", [*figures[::-1], overall]),
        ReportSection("Trial types", _build_trial_type_blocks(scored)),
        ReportSection("Responses", [_build_response_table(scored)]),
    ]


def _build_trial_type_blocks(scored: Scored) -> list[Block]:
    if len(trial_types := list_trial_types(scored.data)) < 2 or scored.scores.empty:
        return [ParagraphBlock("To compare kinds of trial, map `trial_type` in the import.")]
    caption = (
        "Median RT of correct responses by trial type, and its difference from each participant's "
        f"mean over the types. {DOT_KEY}"
    )
    blocks: list[Block] = [
        FigureBlock("trial_types", _plot_trial_types(scored.scores, trial_types), caption),
        scored.build_results_block(f"{RT_PREFIX}*" if len(trial_types) > 2 else "type_effect"),
    ]
    accuracy = scored.build_results_block(f"{ACCURACY_PREFIX}*", folded="Accuracy by trial type")
    blocks += [accuracy] if accuracy.results else []
    if (count := scored.data.tables["stream"]["trial_type"].nunique()) > len(trial_types):
        text = (
            f"These are the {MAX_TRIAL_TYPE_COUNT} most frequent of {count:,} trial types. "
            "tables/trial_types.csv has them all."
        )
        blocks.append(ParagraphBlock(text))
    return blocks


def _plot_trial_types(scores: pd.DataFrame, trial_types: list[str]) -> Figure:
    rts = scores[[RT_PREFIX + name for name in trial_types]]
    panels = {"Median RT (ms)": rts, "Relative RT (ms)": rts.sub(rts.mean(axis=1), axis=0)}
    figure, axes = plotting.create_panel_grid(2, 2, (4.3, 3.3))
    colours = list(islice(cycle(plotting.PALETTE), len(trial_types)))
    pairs = [(index, index + 1) for index in range(len(trial_types) - 1)]
    for ax, (title, values) in zip(axes, panels.items(), strict=True):
        plotting.draw_dot_plot(ax, values, trial_types, colours, pairs)
        ax.set_ylabel(title, fontsize=9)
        if len(trial_types) * max(map(len, trial_types)) > 40:
            ax.set_xticks(range(len(trial_types)), trial_types, rotation=35, ha="right")
    plotting.draw_chance_line(axes[1], 0)
    return figure


def _build_response_table(scored: Scored) -> TableBlock:
    trials = scored.data.get_trials("stream")
    scores, times = score_trials(scored.data), trials["response_time"]
    groups = trials.groupby("participant_id")
    percentages = (
        100
        * pd.DataFrame(
            {
                "Trials without a response (%)": 1 - scores["response_rate"],
                "Incorrect responses (%)": 1 - scores["accuracy"],
                "Responses under 100 ms (%)": (times < 0.1).astype(float).where(times > 0),
            }
        )
        .groupby(trials["participant_id"])
        .mean()
    )
    counts = {
        "Trials": groups.size(),
        "Blocks": groups["block"].nunique(),
        "Distinct stimuli": groups["stimulus"].nunique(),
    }
    slowest = (1000 * groups["response_time"].max()).rename("Slowest response (ms)")
    rows = [
        {"Per participant": label, "Minimum": values.min(), "Median": values.median()}
        | {"Maximum": values.max(), "Maximum in": values.idxmax() if values.nunique() > 1 else ""}
        for label, values in pd.DataFrame(counts).join(percentages).join(slowest).items()
        if values.notna().any()
    ]
    return TableBlock(pd.DataFrame(rows), "The streams of those analysed.", decimals=1)


def define_terms(scored: Scored) -> dict[str, str]:
    return {"RT": "A participant's median response time, without errors."}


def describe_methods(scored: Scored) -> list[str]:
    """Return the paragraph on the analysis."""
    limits, has_accuracy = scored.settings.inclusion, scored.scores["proportion_correct"].count()
    sentences = [
        f"Participants needed a response on at least {limits.response_rate:.0%} of trials."
        * bool(limits.response_rate),
        f"Participants needed at least {limits.accuracy:.0%} correct responses."
        * bool(limits.accuracy),
        "Response times (RTs) were each participant's median over "
        f"{'correct ' * bool(has_accuracy)}responses, without trimming.",
        "Accuracy was the proportion of responses that were correct." * bool(has_accuracy),
        "The speed-up was the RT in the first fifth of a participant's trials minus that in the "
        "last fifth.",
        "Trial types were compared in pairs, with Holm's correction over the pairs of each measure."
        * (len(list_trial_types(scored.data)) > 2),
        f"The main contrast was {' minus '.join(contrast)}, without a correction."
        if (contrast := get_contrast(scored.data))
        else "",
        "All tests were two-sided *t*-tests across participants, with "
        f"α = {format_bounded(scored.settings.analysis.alpha, None)}.",
    ]
    return [format_paragraph("Analysis", sentences)]


ANALYZER = Analyzer(
    measures=MEASURES,
    compute_scores=compute_scores,
    run_tests=run_tests,
    compute_curves=compute_curves,
    build_report_sections=build_report_sections,
    build_summary=build_summary,
    describe_methods=describe_methods,
    build_tables=build_tables,
    define_terms=define_terms,
    split_strata={"stream": ("block", "trial_type")},
)
