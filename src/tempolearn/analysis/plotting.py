"""The shared style of figures, drawing primitives, and saving. No display is needed."""

import io
from collections.abc import Mapping, Sequence
from math import ceil, isnan
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

from tempolearn.analysis.pdf_fonts import use_reduced_fonts
from tempolearn.analysis.stats.classical import drop_missing, estimate_mean

# The Okabe-Ito palette, which stays distinct under the common colour blindnesses.
ORANGE, SKY, GREEN, YELLOW = "#E69F00", "#56B4E9", "#009E73", "#F0E442"
BLUE, VERMILION, PURPLE, GREY = "#0072B2", "#D55E00", "#CC79A7", "#808080"
PALETTE = (BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, GREY, YELLOW)
INK = "#222222"
STAMP = "SIMULATED DATA"
DOTS_PER_INCH = 220
# The widths of one and of two journal columns, and the height of a page, in inches.
SINGLE_COLUMN, DOUBLE_COLUMN, MAX_HEIGHT = 85 / 25.4, 175 / 25.4, 225 / 25.4
MIN_ROW_HEIGHT = 2.1
SINGLE_COLUMN_THRESHOLD = 4.8  # the largest requested width that becomes one column
LABEL_POINTS, SMALL_POINTS = 8, 7
AXES_STYLE: dict = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.labelsize": LABEL_POINTS,
}


def create_figure(
    columns: int = 1, rows: int = 1, size: tuple[float, float] | None = None, **sharing: bool
) -> tuple[Figure, list[Axes]]:
    """Return a figure of one or two journal columns, and its axes as a flat list.

    `size` is in inches. It selects the width and gives the proportions, within `MIN_ROW_HEIGHT`
    per row and `MAX_HEIGHT`. `sharing` takes `sharex` and `sharey`.
    """
    requested_width, requested_height = size or (1 + 3.8 * columns, 3.4 * rows)
    width = SINGLE_COLUMN if requested_width <= SINGLE_COLUMN_THRESHOLD else DOUBLE_COLUMN
    height = requested_height * min(1, width / requested_width)
    height = min(max(height, MIN_ROW_HEIGHT * rows), MAX_HEIGHT)
    figure = Figure(figsize=(width, height), layout="constrained")
    with mpl.rc_context(AXES_STYLE):
        axes = list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)  # type: ignore[call-overload]
    for ax in axes:
        ax.set_prop_cycle(color=PALETTE)
        ax.tick_params(labelsize=SMALL_POINTS, width=0.6, length=2.5)
    return figure, axes


def create_panel_grid(
    panel_count: int, max_columns: int, panel_size: tuple[float, float], **sharing: bool
) -> tuple[Figure, list[Axes]]:
    """Return `create_figure` with exactly `panel_count` axes, each requested at `panel_size`."""
    rows = ceil(panel_count / max_columns)
    columns = ceil(panel_count / rows)
    size = (columns * panel_size[0], rows * panel_size[1])
    figure, axes = create_figure(columns, rows, size, **sharing)
    for ax in axes[panel_count:]:
        ax.remove()
    return figure, axes[:panel_count]


def save_figure(figure: Figure, path: Path, simulated: bool) -> bytes:
    """Write `path` as .png and .pdf, stamped if `simulated`, and return the PNG's bytes.

    Text that is larger than `LABEL_POINTS` is reduced to that size.
    """
    if simulated:
        stamp_figure(figure)
    _limit_font_sizes(figure)
    path.parent.mkdir(parents=True, exist_ok=True)
    # At the PNG's resolution, the layout and the PNG share one renderer and its text metrics.
    FigureCanvasAgg(figure)
    screen_dpi, figure.dpi = figure.dpi, DOTS_PER_INCH
    # While a figure has a layout engine, even a placeholder, each `savefig` draws it twice.
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=DOTS_PER_INCH, pil_kwargs={"compress_level": 3})
    figure.dpi = screen_dpi
    path.with_name(f"{path.name}.png").write_bytes(png.getvalue())
    # Journals ask for text that can be edited, which is font type 42.
    with mpl.rc_context({"pdf.fonttype": 42}), use_reduced_fonts(figure):
        figure.savefig(path.with_name(f"{path.name}.pdf"), metadata={"CreationDate": None})
    return png.getvalue()


def _limit_font_sizes(figure: Figure) -> None:
    for text in figure.findobj(Text):
        text.set_fontsize(min(float(text.get_fontsize()), LABEL_POINTS))


def stamp_figure(figure: Figure, text: str = STAMP) -> None:
    """Write `text` in the figure's top right corner, after any earlier stamp."""
    if earlier := next((item for item in figure.texts if item.get_gid() == "stamp"), None):
        if text not in earlier.get_text():
            earlier.set_text(f"{earlier.get_text()} · {text}")
        return
    if engine := figure.get_layout_engine():
        engine.set(rect=(0, 0, 1, 1 - 0.12 / figure.get_figheight()))  # type: ignore[call-arg]
    style = {"ha": "right", "va": "top", "size": SMALL_POINTS, "color": VERMILION}
    figure.text(0.997, 0.995, text, style, gid="stamp")


def format_stars(p: float) -> str:
    """Return one, two or three asterisks for `p` below .05, .01 and .001."""
    return "" if isnan(p) else "*" * sum(p < level for level in (0.05, 0.01, 0.001))


def draw_chance_line(ax: Axes, level: float) -> None:
    """Draw a dashed horizontal line at `level`."""
    ax.axhline(level, color=INK, linewidth=0.6, linestyle=(0, (4, 3)), zorder=1)


def draw_dot_plot(
    ax: Axes,
    scores: pd.DataFrame,
    labels: Sequence[str],
    colours: Sequence[str],
    paired_columns: Sequence[tuple[int, int]] = (),
    marks: Sequence[str] = (),
) -> None:
    """Draw for each column a dot per participant, and the mean with its 95% interval.

    `paired_columns` lists pairs of columns whose dots are connected. `marks` go above the columns.
    """
    values = scores.to_numpy(dtype=float)
    n, columns = values.shape
    jitter = np.random.default_rng(0).uniform(-0.2, 0.2, n) if n > 1 else np.zeros(n)
    x = np.arange(columns) + jitter[:, None]
    density_scale = min(1.0, (50 / max(n, 1)) ** 0.5)
    for pair in paired_columns:
        gaps = np.full((n, 1), np.nan)  # one broken line draws far faster than n lines
        path = [np.hstack([part[:, list(pair)], gaps]).ravel() for part in (x, values)]
        ax.plot(*path, color=GREY, linewidth=0.4, alpha=0.25 * density_scale, zorder=1)
    for column, colour in enumerate(colours):
        dot_style = {"markersize": 3 * density_scale**0.5, "alpha": 0.5, "markeredgewidth": 0}
        ax.plot(x[:, column], values[:, column], "o", color=colour, **dot_style)
    means = [estimate_mean(column, "") for column in values.T]
    mean, low, high = np.reshape([(m.estimate, m.ci_low, m.ci_high) for m in means], (-1, 3)).T
    centres = np.arange(columns)
    ax.hlines(mean, centres - 0.27, centres + 0.27, color=INK, linewidth=1.8, zorder=4, gid="mean")
    ax.vlines(centres, low, high, color=INK, linewidth=1.1, zorder=4)
    for column, mark in enumerate(marks):  # above the axes, where no data can be
        style = {"ha": "center", "va": "center", "size": LABEL_POINTS}
        ax.text(column, 1.0, mark, style, transform=ax.get_xaxis_transform())
    ax.set_xticks(range(columns), labels, parse_math=False)  # A label may be a lab's own text.
    ax.set_xlim(-0.55, columns - 0.45)


def draw_published_marks(ax: Axes, values: Sequence[float]) -> None:
    """Draw a small open arrowhead beside each column of a dot plot, at its published mean."""
    if len(drop_missing(values)):
        x = np.arange(len(values)) + 0.37
        ax.plot(x, values, "<", color="white", mec=INK, mew=0.7, ms=4, label="Published mean")


def draw_band(ax: Axes, band: pd.DataFrame, colour: str, label: str) -> None:
    """Draw a curve with its band. `band` is indexed by x, and has mean, ci_low and ci_high."""
    x = band.index.to_numpy(dtype=float)
    ax.fill_between(x, band["ci_low"], band["ci_high"], color=colour, alpha=0.18, linewidth=0)
    if band["ci_low"].count() == 1:  # a band at a single step has no area
        ax.vlines(x, band["ci_low"], band["ci_high"], color=colour, linewidth=1.4)
    line_format = "o-" if len(x) <= 16 else "-"
    ax.plot(x, band["mean"], line_format, color=colour, label=label, markersize=3, linewidth=1.2)


def draw_legend(ax: Axes, **placement: object) -> None:
    """Draw a frameless legend, if any artist has a label."""
    options: Mapping = {"frameon": False, "fontsize": SMALL_POINTS} | placement
    if ax.get_legend_handles_labels()[0]:
        for text in ax.legend(**options).get_texts():
            text.set_parse_math(False)


def draw_figure_legend(figure: Figure, max_columns: int = 4) -> None:
    """Draw one legend below all panels, with each label once."""
    entries: dict[str, Artist] = {}
    for ax in figure.axes:
        handles, labels = ax.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    if entries:
        style: Mapping = {"loc": "outside lower center", "frameon": False, "fontsize": SMALL_POINTS}
        figure.legend(entries.values(), entries, ncols=max_columns, **style)


def set_integer_axis(ax: Axes, label: str) -> None:
    """Label the x axis, and restrict its ticks to integers."""
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    ax.set_xlabel(label)
