"""The figures of the `fit` report."""

from collections.abc import Sequence
from itertools import cycle
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, NullLocator

from tempolearn.analysis import plotting
from tempolearn.analysis.fitting.estimation import LearnerComparison
from tempolearn.analysis.fitting.group_statistics import pivot_fits
from tempolearn.analysis.fitting.outcomes import Outcome
from tempolearn.analysis.stats.classical import estimate_mean
from tempolearn.learners.record import BASELINE
from tempolearn.learners.recovery import Recovery
from tempolearn.learners.results import CohortFit, ParticipantFit

WIDTH_INCHES = 8.4
EFFECT_BIN_COUNT = 6
TIME_BIN_COUNT = 30


def draw_comparison(comparison: LearnerComparison, outcome: Outcome) -> Figure:
    """Draw each learner's held-out gain, slope and frequency in the population."""
    names, colours = comparison.names, _assign_colours(comparison.names)
    figure, axes = plotting.create_figure(1, 3, (WIDTH_INCHES, 7.2), sharex=True)
    panels = [
        ("heldout_r2_gain", "Gain in held-out R²"),
        ("slope", f"Slope ({outcome.unit} per bit)"),
    ]
    for ax, (column, label) in zip(axes, panels, strict=False):
        values = pivot_fits(comparison.fits, column)[names]
        plotting.draw_dot_plot(ax, values, names, list(colours.values()))
        plotting.draw_chance_line(ax, 0)
        ax.set_ylabel(label)
    selection, ax = comparison.selection.set_index("learner").loc[[*names, BASELINE]], axes[2]
    x = np.arange(len(selection))
    ax.bar(x, selection["frequency"], 0.5, color=[*colours.values(), plotting.GREY])
    ax.vlines(x, selection["ci_low"], selection["ci_high"], color=plotting.INK, linewidth=1.4)
    ax.set(ylim=(0, 1), xlim=(-0.55, len(x) - 0.45), ylabel="Share of the population")
    _label_learners(ax, list(selection.index))
    return figure


def draw_predicted_effects(cohort: CohortFit, names: Sequence[str], outcome: Outcome) -> Figure:
    """Draw the observed against the predicted difference from the baseline, by learner."""
    figure, axes = plotting.create_panel_grid(len(names), 3, (2.8, 2.6), sharex=True, sharey=True)
    for ax, (name, colour) in zip(axes, _assign_colours(names).items(), strict=True):
        means = []
        for fit in cohort.participants.values():
            if name in fit.learners:
                observed, predicted, baseline = _select_heldout(fit, name, outcome)
                unit = 1000 * np.exp(observed.mean()) if outcome.is_time else 1
                order = np.argsort(predicted - baseline, kind="stable")
                differences = unit * (np.array([predicted, observed]) - baseline)[:, order]
                means.append(_average_bins(differences, EFFECT_BIN_COUNT))
        x, band = np.mean(means, axis=0)[0], _estimate_band(np.array(means)[:, 1])
        ax.axline((0, 0), slope=1, color=plotting.INK, linewidth=0.8, linestyle=(0, (4, 3)))
        ax.vlines(x, band["ci_low"], band["ci_high"], color=colour, linewidth=1.4)
        ax.plot(x, band["mean"], "o", color=colour, markersize=4.5)
        ax.set_title(name)
    figure.supxlabel(f"Predicted difference from the baseline ({outcome.unit})")
    figure.supylabel(f"Observed difference ({outcome.unit})")
    return figure


def draw_time_course(cohort: CohortFit, name: str, outcome: Outcome) -> Figure:
    """Draw the observed outcome over the stream, and one learner's held-out prediction of it."""
    means = np.array(
        [
            _average_bins(np.array(_select_heldout(fit, name, outcome)[:2]), TIME_BIN_COUNT)
            for fit in cohort.participants.values()
            if name in fit.learners
        ]
    )
    means = 1000 * np.exp(means) if outcome.is_time else means
    x = 100 * (np.arange(TIME_BIN_COUNT) + 0.5) / TIME_BIN_COUNT
    figure, (ax,) = plotting.create_figure(size=(WIDTH_INCHES, 3))
    plotting.draw_band(ax, _estimate_band(means[:, 0]).set_axis(x), plotting.GREY, "Observed")
    ax.plot(x, means[:, 1].mean(axis=0), color=plotting.BLUE, label=f"Baseline and {name}")
    ax.set(xlabel="Position among the held-out trials (%)")
    ax.set_ylabel(f"{outcome.label[0].upper()}{outcome.label[1:]} ({outcome.unit})")
    plotting.draw_legend(ax)
    return figure


def draw_choices(scores: pd.DataFrame, names: Sequence[str]) -> Figure:
    """Draw how often participants chose each learner's most probable option, by session."""
    sessions = scores.groupby("session")
    size = (WIDTH_INCHES, 2.8 * len(sessions))
    figure, axes = plotting.create_figure(1, len(sessions), size, sharey=True)
    for ax, (session, rows) in zip(axes, sessions, strict=True):
        table = pivot_fits(rows, "agreement")
        colours = [_assign_colours(names)[name] for name in table]
        plotting.draw_dot_plot(ax, table, list(table), colours)
        plotting.draw_chance_line(ax, rows["chance"].mean())
        ax.set(ylabel="Agreement", title=f"Session {session}" * (len(sessions) > 1))
        _label_learners(ax, list(table))
    return figure


def draw_confusion(recovery: Recovery) -> Figure:
    """Draw how often each learner has the most evidence, by generating learner."""
    rows = recovery.tabulate_confusion()
    names = list(rows["learner"].unique())
    shares = rows.pivot(index="generating_learner", columns="learner", values="share")
    values = shares.loc[names, names].to_numpy()
    size = (4.4, 3.8) if len(names) <= 8 else (WIDTH_INCHES, 6)
    figure, (ax,) = plotting.create_figure(size=size)
    ax.imshow(values, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for (row, column), value in np.ndenumerate(values):
        colour = "white" if value > 0.55 else plotting.INK
        ax.text(
            column,
            row,
            f"{value:.0%}",
            ha="center",
            va="center",
            color=colour,
            size=plotting.SMALL_POINTS,
        )
    ax.set_xticks(range(len(names)), names, rotation=35, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(len(names)), names)
    ax.set(xlabel="Learner with the most evidence", ylabel="Generating learner")
    plotting.stamp_figure(figure)
    return figure


def draw_parameter_recovery(parameters: pd.DataFrame, names: Sequence[str]) -> Figure:
    """Draw the estimated against the true value of each parameter in `parameters`."""
    panels = parameters.groupby(["learner", "parameter"], sort=False)
    figure, axes = plotting.create_panel_grid(len(panels), 5, (1.4, 1.5))
    for ax, ((name, parameter), rows) in zip(axes, panels, strict=True):
        values = rows[["true", "estimate"]].to_numpy()
        limits = [values.min(), values.max()]
        ax.plot(limits, limits, color=plotting.INK, linewidth=0.8)
        colour = _assign_colours(names)[name]
        ax.plot(rows["true"], rows["estimate"], "o", color=colour, ms=3.5, alpha=0.5, mew=0)
        if 0 < 10 * limits[0] <= limits[1]:
            ax.set(xscale="log", yscale="log")
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_ticks(limits)
            axis.set_major_formatter(FormatStrFormatter("%.4g"))
            axis.set_minor_locator(NullLocator())
        ax.set_title(f"{name}\n{parameter}")
    figure.set_figheight(min(figure.get_figheight(), 0.4 + 1.5 * ceil(len(panels) / 5)))
    figure.supxlabel("True value")
    figure.supylabel("Estimate")
    plotting.stamp_figure(figure)
    return figure


def _assign_colours(names: Sequence[str]) -> dict[str, str]:
    return dict(zip(names, cycle(c for c in plotting.PALETTE if c != plotting.GREY)))


def _label_learners(ax: Axes, names: Sequence[str]) -> None:
    """Label the x axis with `names`, which are rotated if they would overlap."""
    ax.set_xticks(range(len(names)), names)
    if len(names) * max(map(len, names)) > 105:
        ax.set_xticks(range(len(names)), names, rotation=30, ha="right", rotation_mode="anchor")


def _select_heldout(fit: ParticipantFit, name: str, outcome: Outcome) -> np.ndarray:
    """Return the observed values and the predictions of `name` and the baseline, as modelled."""
    values = np.array([fit.outcome, *(fit.learners[key].predicted for key in (name, BASELINE))])
    values = values[:, ~np.isnan(values[1])]
    return np.log(values) if outcome.is_time else values


def _average_bins(values: np.ndarray, bin_count: int) -> np.ndarray:
    """Return each row's means over `bin_count` runs of nearly equal length."""
    edges = np.linspace(0, values.shape[1], bin_count + 1).astype(int)
    return np.add.reduceat(values, edges[:-1], axis=1) / np.diff(edges)


def _estimate_band(values: np.ndarray) -> pd.DataFrame:
    """Return the mean, ci_low and ci_high of each column."""
    means = [estimate_mean(column, "") for column in values.T]
    rows = [(mean.estimate, mean.ci_low, mean.ci_high) for mean in means]
    return pd.DataFrame(rows, columns=["mean", "ci_low", "ci_high"])
