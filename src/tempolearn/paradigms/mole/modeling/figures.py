"""The whack-a-mole simulations' figures."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tempolearn.analysis.plotting import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    SKY,
    VERMILION,
    create_figure,
    draw_band,
    draw_chance_line,
    draw_dot_plot,
    draw_figure_legend,
    draw_published_marks,
)
from tempolearn.analysis.stats.bootstrap import compute_bootstrap_band
from tempolearn.paradigms.mole.analysis.colours import COLOURS
from tempolearn.paradigms.mole.analysis.published import NETWORK_SENSITIVITY, NETWORK_SIMILARITY
from tempolearn.paradigms.mole.analysis.scores import PAPER_LETTERS, RULE_TESTED, SENSITIVITY_LABELS
from tempolearn.paradigms.mole.modeling.claims import MoleReference

RULES = {"low_sensitivity": "low", "high_sensitivity": "high_trial2"}
# In the order in which `compute_state_distances` puts the games. The low rule sets the hue.
CONDITIONS = {
    "High 1, low 1": BLUE,
    "High 1, low 2": VERMILION,
    "High 2, low 1": SKY,
    "High 2, low 2": ORANGE,
}


def plot_scores(models: pd.DataFrame) -> Figure:
    figure, (left, right) = create_figure(2, size=(7, 2.9))
    left.get_gridspec().set_width_ratios([1, 2.6])  # type: ignore[union-attr]
    colours = [COLOURS[name] for name in RULES.values()]
    draw_dot_plot(
        left, models[list(RULES)], ["Low rule", "High rule\nat trial 2"], colours, [(0, 1)]
    )
    draw_published_marks(left, list(NETWORK_SENSITIVITY.values()))
    draw_chance_line(left, 0)
    left.set(title="Predictions", xlabel="Rule", ylabel="Sensitivity")
    names = list(NETWORK_SIMILARITY)
    labels = [f"({PAPER_LETTERS[name]})\n{name.replace('_', ' ')}" for name in names]
    labels = [label.replace(" vs ", "\nvs ") for label in labels]
    colours = [COLOURS.get(RULE_TESTED.get(name, ""), GREY) for name in names]
    draw_dot_plot(right, models[names], labels, colours)
    draw_published_marks(right, list(NETWORK_SIMILARITY.values()))
    draw_chance_line(right, 0.5)
    right.set(title="Similarity judgements", ylabel="Share of first-named choices")
    right.set_xlabel("Trial type")
    draw_figure_legend(figure)
    return figure


def _plot_sensitivity_bands(ax: Axes, table: pd.DataFrame, across: str) -> None:
    for column, name in RULES.items():
        band = compute_bootstrap_band(table.pivot(index="model", columns=across, values=column))
        draw_band(ax, band, COLOURS[name], SENSITIVITY_LABELS[name])
    draw_chance_line(ax, 0)
    ax.set_ylabel("Sensitivity")


def plot_curves(curves: pd.DataFrame, test_round: int) -> Figure:
    figure, (left, right) = create_figure(2, size=(7, 2.9))
    _plot_sensitivity_bands(left, curves, "round")
    for name, value in NETWORK_SENSITIVITY.items():
        left.plot(40, value, "*", color=COLOURS[name], mec=INK, ms=8)
    left.plot([], [], "*", color="white", mec=INK, ms=8, label="Published")
    for rule in ("both", "low", "high"):
        names = [f"{name}_expected" for name, tested in RULE_TESTED.items() if tested == rule]
        table = curves.assign(share=curves[names].mean(axis=1))
        band = compute_bootstrap_band(table.pivot(index="model", columns="round", values="share"))
        draw_band(
            right, band, COLOURS[rule], "Both rules" if rule == "both" else SENSITIVITY_LABELS[rule]
        )
    draw_chance_line(right, 0.5)
    right.set_ylabel("Expected accuracy")
    for ax, title in ((left, "Predictions"), (right, "Similarity judgements")):
        ax.axvline(test_round, color=GREY, linewidth=0.8, zorder=0)
        ax.set(title=title, xlabel="Rounds played")
    draw_figure_legend(figure, 5)
    return figure


def plot_noise(noise: pd.DataFrame, fit: pd.DataFrame, reference: MoleReference) -> Figure:
    figure, (left, right) = create_figure(2, size=(7, 2.9))
    _plot_sensitivity_bands(left, noise[noise["noise"] <= 2], "noise")
    for level, name in zip((reference.low, reference.high), RULES.values(), strict=True):
        left.axhline(
            level,
            color=COLOURS[name],
            linestyle=":",
            label=f"{name.split('_')[0].capitalize()}: {reference.label}",
        )
    shown, best = fit[fit["noise"] <= 2], fit.loc[fit["misfit"].idxmin()]
    right.plot(shown["noise"], shown["misfit"], "o-", color=INK, markersize=3)
    right.plot(
        best["noise"], best["misfit"], "o", color=VERMILION, label=f"Best: {best['noise']:g}"
    )
    right.set(ylabel=f"Distance from {reference.label}", ylim=(0, None))
    draw_figure_legend(figure, 5)
    for ax in (left, right):
        ax.set_xlabel("Noise on the inputs (SD)")
    return figure


def plot_trajectories(points: Mapping[int, np.ndarray]) -> Figure:
    """Plot each round's (8 games, trials, 2) coordinates."""
    figure, axes = create_figure(len(points), size=(10.5, 4.8))
    for ax, (round_, paths) in zip(axes, points.items(), strict=True):
        for game, path in enumerate(paths):
            label, colour = list(CONDITIONS.items())[game // 2]
            ax.plot(*path.T, ".-", color=colour, lw=0.7, ms=2, label=None if game % 2 else label)
            ax.plot(*path[0], "o", color=colour, mec=INK, ms=4, zorder=3)
            ax.plot(*path[-1], "s", color=colour, mec=INK, ms=4, zorder=3)
        ax.set(title=f"After {round_} rounds", xlabel="Dimension 1", ylabel="Dimension 2")
        ax.set_aspect("equal", adjustable="datalim")
    draw_figure_legend(figure)
    return figure
