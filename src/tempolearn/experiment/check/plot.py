"""The figure of a station check: each frame's duration, with the findings below."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from tempolearn.experiment.check.measurements import Finding
from tempolearn.experiment.refresh import RefreshMeasurement

COLOURS = {"passed": "#1a7f4b", "failed": "#b3261e", "skipped": "#6b7280"}
TRACE_COLOUR = "#2563a8"
LINE_INCHES = 0.21


def save_plot(
    path: Path, title: str, refresh: RefreshMeasurement, findings: Sequence[Finding]
) -> None:
    details = [textwrap.wrap(finding.detail, 105) for finding in findings]
    line_count = sum(map(len, details))
    figure = Figure(figsize=(10, 3.8 + LINE_INCHES * line_count), layout="constrained")
    axes = figure.subplot_mosaic(
        [["frames", "counts"], ["findings", "findings"]],
        width_ratios=(4, 1),
        height_ratios=(3, LINE_INCHES * line_count),
    )
    figure.suptitle(title, fontweight="bold", parse_math=False)
    intervals_ms, frames, counts = refresh.intervals * 1000, axes["frames"], axes["counts"]
    max_ms = max(2.2 * refresh.period * 1000, 1.05 * intervals_ms.max())
    frames.plot(np.arange(1, len(intervals_ms) + 1), intervals_ms, color=TRACE_COLOUR, linewidth=1)
    frames.set(xlabel="Frame", ylabel="Time since the frame before (ms)", ylim=(0, max_ms))
    counts.hist(
        intervals_ms, bins=60, range=(0, max_ms), orientation="horizontal", color=TRACE_COLOUR
    )
    counts.set(xlabel="Frames", ylim=(0, max_ms), yticklabels=[])
    for plot in (frames, counts):
        plot.spines[["top", "right"]].set_visible(False)
    table, row = axes["findings"], 0
    table.set(ylim=(line_count, -0.5))
    table.set_axis_off()
    for finding, detail in zip(findings, details, strict=True):
        table.text(0, row, finding.check, va="top", fontweight="bold")
        table.text(0.08, row, finding.result, va="top", color=COLOURS[finding.result])
        for line in detail:
            table.text(0.16, row, line, va="top", fontsize=9, parse_math=False)
            row += 1
    figure.savefig(path, dpi=130)
