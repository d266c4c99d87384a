"""Figures that any paradigm's measures and curves can be shown in."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import pandas as pd
from matplotlib.figure import Figure

from tempolearn.analysis import plotting
from tempolearn.analysis.scored_sample import Measure

AXIS_MARGIN = 0.04


def plot_measures(
    groups: Mapping[str, pd.DataFrame],
    measures: Mapping[str, Measure],
    paired_groups: Sequence[tuple[int, int]] = (),
    columns_per_colour: int = 1,
    axis_label: str = "Condition",
) -> Figure:
    """Return a panel per measure, with a column of dots per group.

    Parameters
    ----------
    groups
        By label, scores indexed by participant ID.
    measures
        The columns to show.
    paired_groups
        Indices of groups in which a line connects the dots of the same participant.
    columns_per_colour
        The number of consecutive groups that share a colour.
    axis_label
        What the groups are.
    """
    max_columns = 3 if len(groups) <= 2 else 2
    panel_size = (max(2.85, 0.8 + 0.8 * len(groups)), 2.6)
    figure, axes = plotting.create_panel_grid(len(measures), max_columns, panel_size)
    colours = [
        plotting.PALETTE[index // columns_per_colour % len(plotting.PALETTE)]
        for index in range(len(groups))
    ]
    for ax, (name, measure) in zip(axes, measures.items(), strict=True):
        values = pd.concat([scores[name] for scores in groups.values()], axis=1) * measure.scale
        plotting.draw_dot_plot(ax, values, list(groups), colours, paired_groups)
        plotting.draw_chance_line(ax, measure.chance * measure.scale)
        if measure.limits:
            low, high = (limit * measure.scale for limit in measure.limits)
            ax.set_ylim(low - AXIS_MARGIN * (high - low), high + AXIS_MARGIN * (high - low))
        ax.set_title(measure.label)
        ax.set_xlabel(axis_label, parse_math=False)
        ax.set_ylabel(measure.get_axis_label())
    return figure


def plot_curves(bands: Mapping[str, Mapping[str, pd.DataFrame]]) -> Figure:
    """Return a panel per chart title, from results of `compute_bootstrap_band` by line label."""
    figure, axes = plotting.create_panel_grid(len(bands), 2, (4.3, 3.3))
    for ax, (title, lines) in zip(axes, bands.items(), strict=True):
        for colour, (label, band) in zip(cycle(plotting.PALETTE), lines.items()):
            plotting.draw_band(ax, band, colour, label)
        step_name = str(next(iter(lines.values())).index.name or "step")
        plotting.set_integer_axis(ax, step_name.replace("_", " ").capitalize())
        ax.set_title(title)
        plotting.draw_legend(ax)
    return figure
