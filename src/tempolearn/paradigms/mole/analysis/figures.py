"""The whack-a-mole study's figures."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from math import nan

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from scipy.special import expit

from tempolearn.analysis import plotting
from tempolearn.analysis.report.sentences import format_bounded
from tempolearn.analysis.stats.results import Result, find_result
from tempolearn.paradigms.mole.analysis.colours import COLOURS
from tempolearn.paradigms.mole.analysis.models import RULE_LABELS
from tempolearn.paradigms.mole.analysis.scores import (
    PAPER_LETTERS,
    RULE_TESTED,
    SENSITIVITY_LABELS,
    SIMILARITY_LABELS,
)
from tempolearn.paradigms.mole.analysis.statistics import CORRELATED


def plot_sensitivity(
    scores: pd.DataFrame,
    results: Sequence[Result],
    bands: Mapping[str, pd.DataFrame],
    published: Mapping[str, float],
) -> Figure:
    """Plot the paper's Figure 2: sensitivity in the scored rounds, and round by round."""
    figure, (scores_ax, curves_ax) = plotting.create_figure(2)
    tests = [f"sensitivity_{name}" for name in SENSITIVITY_LABELS]
    plotting.draw_dot_plot(
        scores_ax,
        scores[tests],
        ["Low", "High", "High,\ntrial 2"],
        [COLOURS[name] for name in SENSITIVITY_LABELS],
        marks=[plotting.format_stars(find_result(results, test).p) for test in tests],
    )
    plotting.draw_published_marks(
        scores_ax, [published.get(name, nan) for name in SENSITIVITY_LABELS]
    )
    scores_ax.set(xlabel="Rule", ylabel="Sensitivity")
    scores_ax.set(ylim=(-1.05, 1.1), yticks=np.linspace(-1, 1, 5))
    for name, band in bands.items():
        plotting.draw_band(curves_ax, band, COLOURS[name], SENSITIVITY_LABELS[name])
    plotting.set_integer_axis(curves_ax, "Round")
    curves_ax.set_ylabel("Sensitivity")
    for ax in (scores_ax, curves_ax):
        plotting.draw_chance_line(ax, 0)
    plotting.draw_figure_legend(figure)
    return figure


def plot_rt_advantages(
    scores: pd.DataFrame, results: Sequence[Result], bands: Mapping[str, pd.DataFrame]
) -> Figure:
    """Plot each rule's RT advantage by round, and each participant's slope."""
    figure, (curves_ax, slopes_ax) = plotting.create_figure(2)
    for rule, band in bands.items():
        plotting.draw_band(curves_ax, band, COLOURS[rule], SENSITIVITY_LABELS[rule])
    plotting.set_integer_axis(curves_ax, "Round")
    curves_ax.set_ylabel("RT advantage (%)")
    tests = [f"rt_growth_{rule}" for rule in bands]
    plotting.draw_dot_plot(
        slopes_ax,
        scores[tests],
        [rule.capitalize() for rule in bands],
        [COLOURS[rule] for rule in bands],
        marks=[plotting.format_stars(find_result(results, test).p) for test in tests],
    )
    slopes_ax.set(xlabel="Rule", ylabel="Growth (% per round)")
    for ax in (curves_ax, slopes_ax):
        plotting.draw_chance_line(ax, 0)
    plotting.draw_figure_legend(figure)
    return figure


def plot_similarity(
    scores: pd.DataFrame, results: Sequence[Result], published: Mapping[str, float]
) -> Figure:
    """Plot the paper's Figure 3, coloured by the rule that each trial type tests."""
    figure, (ax,) = plotting.create_figure(size=(8.6, 3.9))
    tests = [f"similarity_{name}" for name in SIMILARITY_LABELS]
    labels = [
        f"({PAPER_LETTERS[name]}) {label}".replace(" vs ", "\nvs ").replace(" check", "\ncheck")
        for name, label in SIMILARITY_LABELS.items()
    ]
    colours = [COLOURS.get(RULE_TESTED.get(name, ""), plotting.GREY) for name in SIMILARITY_LABELS]
    marks = [plotting.format_stars(find_result(results, test).p) for test in tests]
    plotting.draw_dot_plot(ax, scores[tests] * 100, labels, colours, marks=marks)
    for rule, label in RULE_LABELS.items():
        ax.plot([], [], "o", color=COLOURS[rule], markersize=4, label=label.capitalize())
    plotting.draw_published_marks(
        ax, [published.get(name, nan) * 100 for name in SIMILARITY_LABELS]
    )
    plotting.draw_chance_line(ax, 50)
    ax.set(ylabel="Choices of the first-named option (%)", ylim=(-3, 105), yticks=range(0, 101, 25))
    ax.set_xlabel("Trial type: what differs from the reference game in the two options")
    plotting.draw_figure_legend(figure)
    return figure


def plot_rules(trials: pd.DataFrame, results: Sequence[Result]) -> Figure:
    """Plot accuracy by the rule tested with the model's marginal means, and accuracy by wording."""
    figure, (rule_ax, wording_ax) = plotting.create_figure(2, sharey=True)
    for ax, factor, levels, labels, colours in (
        (
            rule_ax,
            "rule",
            list(RULE_LABELS),
            ["Both", "High", "Low"],
            [COLOURS[k] for k in RULE_LABELS],
        ),
        (
            wording_ax,
            "wording",
            [1, 2],
            ["1: when and where", "2: sequence"],
            [plotting.PURPLE, plotting.SKY],
        ),
    ):
        means = trials.groupby(["participant_id", factor])["correct"].mean().unstack()
        plotting.draw_dot_plot(ax, means.reindex(columns=levels) * 100, labels, colours)
        plotting.draw_chance_line(ax, 50)
    fitted = [find_result(results, f"rule_{rule}") for rule in RULE_LABELS]
    mean, low, high = 100 * expit([(r.estimate, r.ci_low, r.ci_high) for r in fitted]).T
    x = np.arange(len(fitted)) + 0.37
    rule_ax.vlines(x, low, high, color=plotting.INK, linewidth=0.7)
    rule_ax.plot(x, mean, "s", color="white", mec=plotting.INK, mew=0.7, ms=3, label="Model's mean")
    rule_ax.set(xlabel="Rule tested", ylabel="Accuracy (%)", xlim=(-0.5, 2.6), ylim=(-3, 103))
    wording_ax.set_xlabel("Wording of the instruction")
    plotting.draw_legend(rule_ax, loc="lower right")
    return figure


def plot_correlations(results: Sequence[Result], alpha: float) -> Figure:
    """Plot the paper's Figure 4, with a frame around each correlation that survives FDR control."""
    figure, (ax,) = plotting.create_figure(size=(7.4, 4.8))
    tested = {n for r in results for n in r.test.removeprefix("correlation_").split("__")}
    names = [name for name in CORRELATED if name in tested]
    labels = [CORRELATED[name] for name in names]
    matrix = np.full((len(names) - 1, len(names) - 1), nan)
    for (column, a), (row, b) in combinations(enumerate(names), 2):
        result = find_result(results, f"correlation_{a}__{b}")
        matrix[row - 1, column] = r = result.estimate
        text_colour = "white" if abs(r) > 0.6 else plotting.INK
        ax.text(
            column, row - 1, format_bounded(r), ha="center", va="center", size=7, color=text_colour
        )
        if result.p_adjusted < alpha:
            corner = (column - 0.46, row - 1.46)
            ax.add_patch(Rectangle(corner, 0.92, 0.92, fill=False, linewidth=1.5, zorder=2))
    steps = np.arange(len(matrix))
    cells = ax.pcolormesh(steps, steps, matrix, cmap="RdBu_r", vmin=-1, vmax=1)
    figure.colorbar(cells, ax=ax, label="Pearson's r", shrink=0.6)
    ax.set_xticks(steps, labels[:-1], rotation=35, ha="right", rotation_mode="anchor")
    ax.set_yticks(steps, labels[1:])
    ax.set(xlabel="Measure", ylabel="Measure")
    ax.invert_yaxis()
    ax.spines[:].set_visible(False)
    return figure
