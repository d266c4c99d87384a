"""The context simulations' figures. Bands and bars are 95% intervals over networks."""

from collections.abc import Mapping

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tempolearn.analysis.plotting import (
    BLUE,
    GREEN,
    INK,
    PALETTE,
    SMALL_POINTS,
    create_figure,
    create_panel_grid,
    draw_band,
    draw_chance_line,
    draw_figure_legend,
    draw_legend,
    format_stars,
)
from tempolearn.analysis.stats.classical import estimate_mean
from tempolearn.modeling.claims import ALPHA
from tempolearn.paradigms.context.analysis.colours import COLOURS
from tempolearn.paradigms.context.modeling.learner import INIT_BOUNDS
from tempolearn.paradigms.context.modeling.observers import OBSERVERS
from tempolearn.paradigms.context.modeling.tables import (
    INDICES,
    REGRESSED,
    ContextReference,
    compare_with_reference,
    pivot_scores,
)

LINES = {
    "context_a": ("Context A", COLOURS["A"]),
    "context_b": ("Context B", COLOURS["B"]),
    "dependent": ("Both contexts", COLOURS["dependent"]),
    "independent": ("Independent pair", COLOURS["independent"]),
}
BOUND_COLOURS = dict(
    zip(INIT_BOUNDS, mpl.colormaps["viridis"](np.linspace(0, 0.92, 8)), strict=True)
)
BOUND_LABELS = [f"{bound:g}" for bound in INIT_BOUNDS]
OUTCOME_LABELS = ["Indep.", "A", "B", "Both", "A − B"]


def _plot_curve(ax: Axes, values: pd.DataFrame, label: str, colour: str) -> None:
    means = [estimate_mean(column, "") for _, column in values.items()]
    rows = [(mean.estimate, mean.ci_low, mean.ci_high) for mean in means]
    draw_band(ax, pd.DataFrame(rows, values.columns, ["mean", "ci_low", "ci_high"]), colour, label)


def _format_bound_axis(ax: Axes, title: str, ylabel: str) -> None:
    ax.set_xticks(INIT_BOUNDS, [BOUND_LABELS[0], "", *BOUND_LABELS[2:]])  # 0.2 would collide
    ax.set(title=title, xlabel="Init bound", ylabel=ylabel)


def _plot_accuracy_panel(ax: Axes, models: pd.DataFrame, title: str) -> None:
    for score, (label, colour) in LINES.items():
        _plot_curve(ax, pivot_scores(models, score), label, colour)
    draw_chance_line(ax, 0.5)
    _format_bound_axis(ax, title, "2AFC accuracy")
    ax.set_ylim(0.35, 1.02)


def plot_accuracy(
    models: pd.DataFrame, tests: pd.DataFrame, reference: ContextReference | None
) -> Figure:
    """Plot Figure 4: accuracy by bound and kind of conflict, and the match to `reference`."""
    figure, axes = (
        create_figure(2, 2, size=(7, 5.4)) if reference else create_figure(3, size=(7, 3))
    )
    _plot_accuracy_panel(axes[0], models, "All trials")
    draw_legend(axes[0], loc="lower center")
    axes[0].set_ylim(0, 1.16)
    significant = tests[tests["p_bonferroni"] < ALPHA]
    for ax, context in zip(axes[1:3], "ab", strict=True):
        label, colour = LINES[f"context_{context}"]
        kinds = {
            "context": ("Both kinds", colour),
            "direct": ("Direct conflict", COLOURS["direct"]),
            "indirect": ("Indirect conflict", COLOURS["indirect"]),
        }
        for row, (kind, style) in enumerate(kinds.items()):
            _plot_curve(ax, pivot_scores(models, f"{kind}_{context}"), *style)
            bounds = significant.loc[significant["subset"] == f"{kind}_{context}", "init_bound"]
            ax.plot(bounds, np.full(len(bounds), 1.13 - 0.035 * row), "_", c=style[1], ms=9, mew=2)
        if reference:
            level = getattr(reference, f"direct_{context}")
            ax.axhline(level, color=INK, linestyle=":", label=f"{reference.label}, direct")
        draw_chance_line(ax, 0.5)
        _format_bound_axis(ax, label, "2AFC accuracy")
        ax.set(ylim=(0, 1.16), yticks=np.arange(0, 1.1, 0.2))
        draw_legend(ax, loc="lower right")
    if reference:
        match, bottom = compare_with_reference(models, reference), 0
        for context in "ab":
            gap, (label, colour) = (
                match[f"direct_{context}_difference"],
                LINES[f"context_{context}"],
            )
            axes[3].bar(BOUND_LABELS, gap, bottom=bottom, color=colour, label=label)
            bottom = gap
        axes[3].set(title=f"Distance from {reference.label}", xlabel="Init bound")
        axes[3].set_ylabel("Difference in direct accuracy")
        draw_legend(axes[3])
    return figure


def plot_representations(
    models: pd.DataFrame, lesions: pd.DataFrame, betas: pd.DataFrame
) -> Figure:
    """Plot Figure 5: both indices, their regressions, lesions and switch latency."""
    figure, axes = create_figure(2, 4, size=(7, 8))
    positions = np.arange(len(REGRESSED))
    for ax, index, colour, shift in zip(axes, INDICES, (GREEN, BLUE), (-0.2, 0.2), strict=False):
        label = index.replace("_", " ").capitalize()
        _plot_curve(ax, pivot_scores(models, index), label, colour)
        _format_bound_axis(ax, label, "Index")
        fits = betas[betas["predictor"] == index]
        errors = {"yerr": fits["ci_high"] - fits["beta"], "error_kw": {"linewidth": 0.8}}
        axes[2].bar(positions + shift, fits["beta"], 0.4, color=colour, label=label, **errors)
        for x, top, p in zip(positions + shift, fits["ci_high"], fits["p"], strict=True):
            axes[2].text(x, max(top, 0), format_stars(p), ha="center", size=8)
    axes[2].axhline(0, color=INK, linewidth=0.8)
    axes[2].set_xticks(positions, OUTCOME_LABELS)
    axes[2].set(title="Accuracy on both indices", xlabel="2AFC trials", ylabel="Beta")
    axes[2].margins(y=0.25)
    draw_legend(axes[2], loc="lower left", ncols=2)

    latency = models.groupby("init_bound").mean().filter(like="latency_block_")
    blocks = range(1, latency.shape[1] + 1)
    means = lesions.groupby(["init_bound", "lesioned"]).mean()
    panels = [f"context_{c}{suffix}" for suffix in ("", "_change") for c in "ab"]
    for bound, colour in BOUND_COLOURS.items():
        axes[3].plot(blocks, latency.loc[bound], "o-", ms=3, color=colour, label=f"{bound:g}")
        for ax, score in zip(axes[4:], panels, strict=True):
            ax.plot(means.loc[bound, score], color=colour)
    axes[5].sharey(axes[4])
    axes[7].sharey(axes[6])
    axes[3].set(title="Switch latency", xlabel="Block", ylabel="Pairs", xticks=blocks)
    for ax, score in zip(axes[4:], panels, strict=True):
        change = score.endswith("_change")
        draw_chance_line(ax, 0 if change else 0.5)
        ax.set(title=f"Lesions: context {score[8].upper()}", xlabel="Units lesioned")
        ax.set_ylabel("Change in accuracy" if change else "2AFC accuracy")
    figure.legend(
        *axes[3].get_legend_handles_labels(),
        title="Init\nbound",
        loc="outside right center",
        frameon=False,
        fontsize=SMALL_POINTS,
    )
    return figure


def plot_sweeps(sweeps: Mapping[str, pd.DataFrame]) -> Figure:
    """Plot accuracy by bound, with a panel for each sweep."""
    figure, axes = create_panel_grid(len(sweeps), 3, (3.5, 3.2), sharey=True)
    for ax, (title, models) in zip(axes, sweeps.items(), strict=True):
        _plot_accuracy_panel(ax, models, title)
    draw_figure_legend(figure, 2 * min(len(sweeps), 2))
    return figure


def plot_epochs(epochs: pd.DataFrame, by: str, titles: Mapping) -> Figure:
    figure, axes = create_figure(len(titles), sharey=True)
    for ax, (level, title) in zip(axes, titles.items(), strict=True):
        for score in ("context_a", "context_b", "dependent"):
            _plot_curve(
                ax, pivot_scores(epochs[epochs[by] == level], score, "epoch"), *LINES[score]
            )
        draw_chance_line(ax, 0.5)
        ax.set(title=title, xlabel="Epoch", ylim=(0.35, 1.02))
    axes[0].set_ylabel("2AFC accuracy")
    draw_figure_legend(figure)
    return figure


def plot_observers(observers: pd.DataFrame) -> Figure:
    figure, (ax,) = create_figure(size=(8.5, 3.6))
    labels = ["Independent", "A direct", "B direct", "A indirect", "B indirect", "Both contexts"]
    scores = ["independent", "direct_a", "direct_b", "indirect_a", "indirect_b", "dependent"]
    means, positions = observers.groupby("observer")[scores].mean(), np.arange(len(scores))
    for number, (name, label) in enumerate(OBSERVERS.items()):
        x = positions + 0.27 * (number - 1)
        bars = ax.bar(x, means.loc[name], 0.27, color=PALETTE[number], label=label)
        ax.bar_label(bars, fmt="%.2f", size=6)
    draw_chance_line(ax, 0.5)
    ax.set_xticks(positions, labels)
    ax.set_xlabel("Trial type")
    ax.set(ylabel="2AFC accuracy", ylim=(0, 1.22), yticks=np.arange(0, 1.1, 0.25))
    draw_legend(ax, loc="upper center", ncols=3)
    return figure


def plot_recovery(confusion: pd.DataFrame) -> Figure:
    levels = confusion.groupby("lapse")
    figure, axes = create_figure(len(levels), size=(11.5, 3.9), sharey=True)
    for ax, (lapse, rows) in zip(axes, levels, strict=True):
        shares = rows.pivot(index="true_bound", columns="fitted_bound", values="share")
        image = ax.imshow(
            shares, origin="lower", cmap="Blues", vmin=0, vmax=confusion["share"].max()
        )
        ax.set_xticks(range(len(shares)), BOUND_LABELS, rotation=90)
        ax.set_yticks(range(len(shares)), BOUND_LABELS)
        ax.set(title=f"Guessing on {lapse:.0%} of trials", xlabel="Most likely bound")
    axes[0].set_ylabel("True bound")
    figure.colorbar(image, ax=axes, label="Share of networks")
    return figure
