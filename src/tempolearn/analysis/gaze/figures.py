"""Time courses and heat maps of gaze."""

from collections.abc import Iterator, Mapping, Sequence
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import ndimage, special

from tempolearn.analysis import plotting
from tempolearn.analysis.report.page import FigureBlock
from tempolearn.design.gaze_settings import GazeSettings
from tempolearn.gaze.cohort import GazeData
from tempolearn.gaze.heat_maps import (
    AFTER_ONSET,
    BEFORE_ONSET,
    CONTRAST_GRID,
    SCREEN_GRID,
    HeatMapGrid,
)
from tempolearn.gaze.participant import PUPIL_CHART, PUPIL_LINES
from tempolearn.gaze.recording import FloatArray

LINE_LABELS = {"target": "Next location", "alternative": "Alternative", "all": "All trials"}
SMOOTHING_BINS, COLOUR_MAP = 0.8, "magma"
LEGEND_HEIGHT_PT = 20
MOSAIC_COLUMN_COUNT, MAX_MOSAIC_TILES = 8, 200


def build_time_course_figure(
    gaze: GazeData, indices: pd.Index, contrasts: Sequence[str], settings: GazeSettings
) -> FigureBlock:
    """Draw a panel per contrast and one of the pupil, for the `indices` of `gaze.quality`."""
    figure, axes = plotting.create_panel_grid(len(contrasts) + 1, 2, (4.3, 3.1))
    for ax, contrast in zip(axes, contrasts, strict=False):
        _draw_lines(ax, gaze, indices, contrast, ["target", "alternative"])
        _mark_window(ax, -settings.anticipation_ms, 0)
        ax.set(ylabel="Gaze in the area (%)", ylim=(-2, 102))
        ax.set_title(contrast.capitalize(), pad=LEGEND_HEIGHT_PT)
    lines = [line for line in PUPIL_LINES.values() if (PUPIL_CHART, line) in gaze.time_courses]
    _draw_lines(axes[-1], gaze, indices, PUPIL_CHART, lines or ["all"])
    _mark_window(axes[-1], settings.pupil_start_ms, settings.pupil_end_ms)
    axes[-1].set_ylabel("Change of diameter (%)")
    axes[-1].set_title("Pupil", pad=LEGEND_HEIGHT_PT)
    caption = (
        "Gaze around the onset of a stimulus: the mean over participants with its 95% interval. "
        "The tests use the shaded windows."
    )
    return FigureBlock("gaze_time_courses", figure, caption)


def _draw_lines(ax: Axes, gaze: GazeData, indices: pd.Index, chart: str, lines: list[str]) -> None:
    for line, colour in zip(lines, plotting.PALETTE, strict=False):
        courses = 100 * gaze.time_courses[chart, line].loc[indices]
        mean, margin = courses.mean(), courses.sem() * special.stdtrit(courses.count() - 1, 0.975)
        band = pd.DataFrame({"mean": mean, "ci_low": mean - margin, "ci_high": mean + margin})
        label = LINE_LABELS.get(line, line.capitalize())
        plotting.draw_band(ax, band.set_axis(band.index * 1000), colour, label)
    ax.axvline(0, color=plotting.INK, linewidth=0.8)
    ax.set_xlabel("Time from the onset (ms)")
    plotting.draw_legend(ax, loc="lower center", bbox_to_anchor=(0.5, 0.98), ncols=2)


def _mark_window(ax: Axes, start_ms: float, end_ms: float) -> None:
    ax.axvspan(start_ms, end_ms, color=plotting.GREY, alpha=0.12, linewidth=0, zorder=0)


def build_heat_map_figures(
    gaze: GazeData, indices: pd.Index, contrasts: Sequence[str]
) -> Iterator[FigureBlock]:
    """Yield the maps of the screen and of the contrasts, for the `indices` of `gaze.quality`."""
    if drawn := _draw_mean_maps(gaze, indices, [BEFORE_ONSET, AFTER_ONSET], SCREEN_GRID):
        caption = (
            "Gaze on the central 4:3 part of the screen, in the anticipation window and from 300 "
            "to 700 ms after the onset. Brightness is the square root of the density."
        )
        yield FigureBlock("gaze_screen_maps", drawn[0], caption)
    if drawn := _draw_mean_maps(gaze, indices, contrasts, CONTRAST_GRID):
        for ax in drawn[1]:
            ax.plot([-1, 1], [0, 0], "o", markersize=24, mfc="none", mec="white", mew=0.8)
            ax.set_xticks([-1, 1], ["Alternative", "Next location"])
        caption = (
            "Gaze before the onset, with each trial shifted, rotated and scaled so that its next "
            "location and its alternative lie in the two circles."
        )
        yield FigureBlock("gaze_contrast_maps", drawn[0], caption)


def _draw_mean_maps(
    gaze: GazeData, indices: pd.Index, names: Sequence[str], grid: HeatMapGrid
) -> tuple[Figure, list[Axes]] | None:
    densities = {}
    for name in names:
        maps = [
            counts for index, counts in gaze.heat_maps.get(name, {}).items() if index in indices
        ]
        if shares := [counts / counts.sum() for counts in maps if counts.any()]:
            densities[name] = np.mean(shares, axis=0)
    if not densities:
        return None
    panel_size = (3.0, 2.75) if len(densities) > 2 else (4.0, 3.4)
    figure, axes = plotting.create_panel_grid(len(densities), 3, panel_size)
    extent = (-grid.half_width, grid.half_width, grid.half_height, -grid.half_height)
    for ax, (name, density) in zip(axes, densities.items(), strict=True):
        ax.imshow(_to_brightness(density), COLOUR_MAP, extent=extent, interpolation="bilinear")
        ax.set(title=name.capitalize(), xticks=[], yticks=[])
    return figure, axes


def _to_brightness(counts: FloatArray) -> FloatArray:
    smoothed = ndimage.gaussian_filter(counts, SMOOTHING_BINS)
    return np.sqrt(smoothed / (smoothed.max() or 1))


def build_participant_map_figure(maps: Mapping[str, FloatArray]) -> FigureBlock:
    """Draw `maps` of the screen as the labelled tiles of one image, which is fast for hundreds."""
    labels = list(maps)[:MAX_MOSAIC_TILES]
    column_count = min(max(len(labels), 4), MOSAIC_COLUMN_COUNT)
    row_count = ceil(len(labels) / column_count)
    height, width = SCREEN_GRID.row_count + 12, SCREEN_GRID.column_count + 2
    mosaic = np.full((row_count * height, column_count * width), np.nan)
    figure, (ax,) = plotting.create_figure(size=(8.6, 0.3 + 8.5 * len(mosaic) / mosaic.shape[1]))
    for position, label in enumerate(labels):
        top, left = position // column_count * height + 12, position % column_count * width
        mosaic[top : top + height - 12, left : left + width - 2] = _to_brightness(maps[label])
        ax.text(left, top - 2, label, size=7.5, clip_on=True)
    ax.imshow(mosaic, COLOUR_MAP, interpolation="nearest")
    ax.set_axis_off()
    caption = (
        "Each participant's gaze after the onset. A poor calibration shows as displaced or "
        "smeared spots."
    )
    if len(maps) > len(labels):
        caption += f" The first {len(labels)} of {len(maps):,} are shown."
    return FigureBlock("gaze_participant_maps", figure, caption)
