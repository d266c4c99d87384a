"""The context study's figures. Each takes the scores of those included, with their `condition`."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle, islice, pairwise

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tempolearn.analysis import plotting
from tempolearn.analysis.stats.results import Result, find_result
from tempolearn.paradigms.context.analysis.colours import COLOURS
from tempolearn.paradigms.context.analysis.scores import PAIR_TYPES, select_block_columns
from tempolearn.paradigms.context.analysis.statistics import (
    capitalize_first,
    list_contexts,
    split_by_condition,
)

Panels = Iterator[tuple[Axes, str, pd.DataFrame]]
MAX_HALF_WIDTH_COLUMNS = 6  # columns of dots that fit a panel of half the page's width


def _create_condition_panels(
    scores: pd.DataFrame, score_prefix: str, xlabel: str, ylabel: str, column_count: int = 1
) -> tuple[Figure, Panels]:
    """Create a panel per condition. Its title counts those with a score named `score_prefix`*."""
    groups = list(split_by_condition(scores))
    max_columns, width = (1, 8) if column_count > MAX_HALF_WIDTH_COLUMNS else (2, 4)
    figure, axes = plotting.create_panel_grid(len(groups), max_columns, (width, 3), sharey=True)
    for ax in axes[::max_columns]:
        ax.set_ylabel(ylabel)
    for ax, (name, group_scores) in zip(axes, groups, strict=True):
        n = group_scores.filter(regex=f"^{score_prefix}").notna().any(axis=1).sum()
        ax.set_title(f"{capitalize_first(name)} (n = {n})", pad=9)
        ax.set_xlabel(xlabel)
    return figure, ((ax, *group) for ax, group in zip(axes, groups, strict=True))


def _plot_afc_subsets(
    scores: pd.DataFrame,
    results: Sequence[Result],
    labels: dict[str, str],
    pairs: Sequence[tuple[str, str]],
    xlabel: str,
) -> Figure:
    """Plot the subsets in `labels` that have scores, and connect the dots of `pairs`."""
    names = [name for name in labels if scores[f"afc_{name}"].notna().any()]
    tests, colours = [f"afc_{n}" for n in names], [COLOURS[n.partition("_")[0]] for n in names]
    paired_columns = [(names.index(a), names.index(b)) for a, b in pairs if {a, b} <= set(names)]
    figure, panels = _create_condition_panels(
        scores, "afc", xlabel, "2AFC accuracy (%)", len(names)
    )
    for ax, group, group_scores in panels:
        marks = [
            plotting.format_stars(find_result(results, test, group).decisive_p) for test in tests
        ]
        plotting.draw_dot_plot(
            ax,
            group_scores[tests] * 100,
            [labels[n] for n in names],
            colours,
            paired_columns,
            marks,
        )
        plotting.draw_chance_line(ax, 50)
        ax.set(ylim=(-3, 105), yticks=range(0, 101, 25))
    return figure


def plot_accuracy(scores: pd.DataFrame, results: Sequence[Result]) -> Figure:
    """Plot direct-conflict accuracy, followed by the paper's Figure 2."""
    contexts = list_contexts(scores)
    labels = {
        "direct": "Direct\nconflict",
        **{context: f"Context\n{context}" for context in contexts},
        "independent": "Indepen-\ndent" if len(contexts) > 2 else "Independent",
    }
    return _plot_afc_subsets(scores, results, labels, list(pairwise(contexts)), "Trial type")


def plot_conflict(scores: pd.DataFrame, results: Sequence[Result]) -> Figure:
    """Plot the paper's Figure S1."""
    contexts = list_contexts(scores)
    labels = {f"{c}_{kind}": f"{c}\n{kind}" for c in contexts for kind in ("indirect", "direct")}
    pairs = [(f"{context}_indirect", f"{context}_direct") for context in contexts]
    return _plot_afc_subsets(scores, results, labels, pairs, "Context and conflict")


def plot_equivalence(
    scores: pd.DataFrame, results: Sequence[Result], draws: Mapping[str, np.ndarray]
) -> Figure:
    """Plot each condition's dependent accuracy, and the posterior of each difference.

    `results` are the computed ones, in the order of `draws`.
    """
    groups = {capitalize_first(name): rows for name, rows in split_by_condition(scores)}
    height = max(3, 0.9 + 0.25 * len(results))
    figure, (accuracy_ax, posterior_ax) = plotting.create_figure(2, size=(8, height))
    accuracy = pd.concat([rows["afc_dependent"] for rows in groups.values()], axis=1) * 100
    colours = list(islice(cycle(plotting.PALETTE), len(groups)))
    plotting.draw_dot_plot(accuracy_ax, accuracy, list(groups), colours)
    plotting.draw_chance_line(accuracy_ax, 50)
    accuracy_ax.set(xlabel="Condition", ylabel="Accuracy on dependent trials (%)")
    rope = results[0].extras["rope"] * 100
    posterior_ax.axvspan(-rope, rope, color=plotting.GREEN, alpha=0.14, linewidth=0, label="ROPE")
    mean, low, high = 100 * np.array([(r.estimate, r.ci_low, r.ci_high) for r in results]).T
    if len(groups) == 2:
        ((label, values),) = draws.items()
        density, *_ = posterior_ax.hist(
            values * 100, 60, density=True, color=plotting.BLUE, alpha=0.7, histtype="stepfilled"
        )
        levels = np.array([np.max(density) * 0.03])
        posterior_ax.set(xlabel=f"{capitalize_first(label)} (points)", ylabel="Posterior density")
    else:
        levels = -np.arange(len(results))
        accuracy_ax.set_xticks(range(len(groups)), groups, rotation=30, ha="right")
        posterior_ax.set_yticks(levels, [label.replace(" minus ", " − ") for label in draws])
        posterior_ax.set(xlabel="Difference (points)", ylabel="Conditions")
        posterior_ax.set_ylim(levels[-1] - 0.5, 0.5)
    posterior_ax.hlines(levels, low, high, color=plotting.INK, linewidth=1.8, label="95% HDI")
    posterior_ax.plot(mean, levels, "o", color=plotting.INK, markersize=4)
    plotting.draw_legend(posterior_ax, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return figure


def _compute_standard_error_band(curves: pd.DataFrame) -> pd.DataFrame:
    mean, se = curves.mean(), curves.sem()
    return pd.DataFrame({"mean": mean, "ci_low": mean - se, "ci_high": mean + se})


def _list_pair_types(scores: pd.DataFrame, score_prefix: str) -> list[str]:
    """Return the pair types that have a score. A design may have no independent pair."""
    return [
        name
        for name in PAIR_TYPES
        if scores.filter(regex=f"^{score_prefix}_{name}").notna().any(axis=None)
    ]


def plot_anticipation(scores: pd.DataFrame) -> Figure:
    """Plot the paper's Figure 3: means with their standard errors."""
    figure, panels = _create_condition_panels(
        scores, "anticipation", "Block", "Item 1 minus item 2 RT (ms)"
    )
    for ax, _, group_scores in panels:
        for pair_type in _list_pair_types(scores, "anticipation"):
            band = _compute_standard_error_band(select_block_columns(group_scores, pair_type))
            plotting.draw_band(ax, band, COLOURS[pair_type], pair_type.capitalize())
        plotting.draw_chance_line(ax, 0)
        plotting.set_integer_axis(ax, "Block")
    plotting.draw_figure_legend(figure)
    return figure


def plot_trend(scores: pd.DataFrame, results: Sequence[Result]) -> Figure:
    """Plot each participant's slope of anticipation over blocks."""
    figure, panels = _create_condition_panels(
        scores, "trend", "Pair type", "Slope of anticipation (ms per block)"
    )
    pair_types = _list_pair_types(scores, "trend")
    tests = [f"trend_{pair_type}" for pair_type in pair_types]
    labels, colours = [t.capitalize() for t in pair_types], [COLOURS[t] for t in pair_types]
    for ax, group, group_scores in panels:
        marks = [plotting.format_stars(find_result(results, test, group).p) for test in tests]
        plotting.draw_dot_plot(ax, group_scores[tests], labels, colours, marks=marks)
        plotting.draw_chance_line(ax, 0)
    return figure


def plot_switches(scores: pd.DataFrame, curves: pd.DataFrame) -> Figure:
    """Plot `compute_switch_curves` before and after a switch, with standard errors."""
    figure, panels = _create_condition_panels(
        scores, "switch_cost", "Pairs from the switch of context", "Item 1 minus item 2 RT (ms)"
    )
    for ax, _, group_scores in panels:
        band = _compute_standard_error_band(curves.reindex(group_scores.index))
        for side in (band[band.index < 0], band[band.index > 0]):
            plotting.draw_band(ax, side, COLOURS["dependent"], "")
        ax.axvline(0, color=plotting.GREY, linewidth=0.6)
        plotting.draw_chance_line(ax, 0)
        plotting.set_integer_axis(ax, ax.get_xlabel())
    return figure


def plot_confidence(scores: pd.DataFrame) -> Figure:
    """Plot the paper's Figure S3A."""
    figure, panels = _create_condition_panels(
        scores, "confidence", "Trial type and answer", "Confidence (1 to 4)"
    )
    pair_types = _list_pair_types(scores, "confidence")
    cells = [(pair_type, answer) for pair_type in pair_types for answer in ("correct", "wrong")]
    labels = [f"{pair_type.capitalize()}\n{answer}" for pair_type, answer in cells]
    colours = [plotting.BLUE, plotting.PURPLE] * len(pair_types)
    for ax, _, group_scores in panels:
        means = group_scores[[f"confidence_{pair_type}_{answer}" for pair_type, answer in cells]]
        plotting.draw_dot_plot(ax, means, labels, colours, [(0, 1), (2, 3)][: len(pair_types)])
        plotting.draw_chance_line(ax, 2.5)
        ax.set(ylim=(0.9, 4.1), yticks=range(1, 5))
    return figure


def plot_awareness(scores: pd.DataFrame) -> Figure:
    """Plot direct-conflict accuracy, split by participants' answers and by their ratings."""
    figure, panels = _create_condition_panels(
        scores, "noticed", "Awareness of patterns", "Direct-conflict accuracy (%)"
    )
    splits = {"Said no": ("noticed", 0), "Said yes": ("noticed", 1)}
    if scores["aware"].notna().any():
        splits |= {"Rated\nunaware": ("aware", 0), "Rated\naware": ("aware", 1)}
    colours = [plotting.GREY, plotting.BLUE] * (len(splits) // 2)
    for ax, _, group_scores in panels:
        columns = {}
        for label, (name, value) in splits.items():
            accuracy = group_scores["afc_direct"].where(group_scores[name] == value) * 100
            columns[f"{label}\n(n = {accuracy.count()})"] = accuracy
        plotting.draw_dot_plot(ax, pd.DataFrame(columns), list(columns), colours)
        plotting.draw_chance_line(ax, 50)
        ax.set(ylim=(-3, 105), yticks=range(0, 101, 25))
    return figure


def plot_reconstruction(scores: pd.DataFrame, results: Sequence[Result]) -> Figure:
    """Plot the paper's Figure S3B, with what either kind of guessing would give."""
    figure, panels = _create_condition_panels(scores, "reconstruction", "Score", "Pairs")
    for ax, group, group_scores in panels:
        counts = group_scores[["reconstruction_given", "reconstruction_dependent"]]
        plotting.draw_dot_plot(
            ax, counts, ["Given", "Dependent pairs right"], [plotting.GREY, plotting.BLUE]
        )
        for null, label, colour in (
            ("roles", "Guessing, roles known", plotting.VERMILION),
            ("random", "Guessing at random", plotting.INK),
        ):
            level = find_result(results, f"reconstruction_{null}", group).null_value
            ax.hlines(level, 0.6, 1.4, color=colour, linewidth=1.1, linestyle="--", label=label)
        ax.set(ylim=(-0.6, 20.6), yticks=range(0, 21, 5))
    plotting.draw_figure_legend(figure)
    return figure
