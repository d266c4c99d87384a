"""The figure of a specification curve."""

import textwrap
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tempolearn.analysis import plotting

ROW_HEIGHT, CURVE_ROWS, LABEL_WIDTH = 0.13, 10, 66


def plot_specification_curve(
    readings: pd.DataFrame, search: pd.DataFrame, fresh: pd.DataFrame, choice_names: Sequence[str]
) -> Figure:
    """Return the claim counts, options and verdicts of `readings`, with a column for each.

    `search` and `fresh` are readings × claims, true where the claim holds in that sample.
    """
    options = pd.DataFrame(
        {
            f"{name} = {option}": readings[name] == option
            for name in choice_names
            for option in readings[name].sort_index().unique()
        }
    )
    verdicts = (search.astype(int) + fresh.astype(int)).loc[readings.index]
    heights = [CURVE_ROWS, options.shape[1], verdicts.shape[1]]
    figure, axes = plotting.create_figure(1, 3, (6.9, 0.8 + ROW_HEIGHT * sum(heights)), sharex=True)
    curve_ax, option_ax, claim_ax = axes
    if grid := curve_ax.get_gridspec():
        grid.set_height_ratios(heights)
    x = np.arange(len(readings))
    curve_ax.plot(x, readings["search"], color=plotting.INK, label="Search sample")
    curve_ax.plot(x, readings["fresh"], ".", ms=3, color=plotting.ORANGE, label="Fresh sample")
    curve_ax.set_ylabel(f"Claims (of {verdicts.shape[1]})")
    curve_ax.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    plotting.draw_legend(curve_ax, loc="upper right")
    _draw_matrix(option_ax, options.astype(int), ["white", plotting.GREY])
    _draw_matrix(claim_ax, verdicts, ["white", "#BFDDF0", plotting.BLUE])
    claim_ax.set(xticks=[], xlabel="Readings, from most to fewest claims in the search sample")
    for ax in axes:
        ax.axvline(list(readings.index).index(1), color=plotting.VERMILION, linewidth=0.6)
    return figure


def _draw_matrix(ax: Axes, values: pd.DataFrame, colours: Sequence[str]) -> None:
    """Draw a row for each column of `values`, whose integers are indices into `colours`."""
    palette, row_count = ListedColormap(list(colours)), values.shape[1]
    ax.imshow(values.T, palette, aspect="auto", interpolation="none", vmin=0, vmax=len(colours) - 1)
    ax.hlines(np.arange(row_count) + 0.5, -0.5, len(values) - 0.5, color="white", linewidth=0.8)
    labels = [textwrap.shorten(str(name), LABEL_WIDTH, placeholder=" …") for name in values]
    ax.set_yticks(range(row_count), labels)
    ax.tick_params(axis="y", length=0, labelsize=6)
