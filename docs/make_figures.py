"""Draw the tutorial's diagrams from real schedules: `python docs/make_figures.py`."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.offsetbox import AnnotationBbox, OffsetImage
from matplotlib.patches import Circle, Rectangle

from tempolearn.design import Schedule, default_settings, make_schedule
from tempolearn.stimuli import load_image

ROOT = Path(__file__).parents[1]
OBJECTS = ROOT / "src" / "tempolearn" / "paradigms" / "context" / "assets"
BLUE, ORANGE = "#0072b2", "#d55e00"
CONTEXT_COLOURS = {"A": BLUE, "B": ORANGE}
SET_COLOURS = {0: "#777777", 1: BLUE, 2: ORANGE}
ARROW = {"arrowstyle": "-|>", "color": "#333333", "linewidth": 1.5}


def create_axes(width: float, height: float) -> Axes:
    """Return blank axes that fill a figure, with data coordinates in inches."""
    axes = plt.figure(figsize=(width, height)).add_axes((0, 0, 1, 1))
    axes.set(xlim=(0, width), ylim=(0, height))
    axes.set_axis_off()
    return axes


def draw_heading(axes: Axes, y: float, text: str) -> None:
    axes.text(0.15, y, text, size=13, weight="bold", va="center")


def draw_object(axes: Axes, x: float, y: float, object_id: int) -> None:
    image = OffsetImage(
        np.asarray(load_image(OBJECTS / f"object-{object_id:02}.png", 128)), zoom=0.3
    )
    axes.add_artist(AnnotationBbox(image, (x, y), frameon=False))


def draw_context_design(schedule: Schedule) -> Figure:
    """Draw each context's pairs, the stream around a switch, and a direct-conflict test trial."""
    axes = create_axes(10, 6.1)
    learning, test = schedule.tables["learning"], schedule.tables["afc"]

    draw_heading(axes, 5.85, "Each context has five pairs")
    for label, x in [("the same in both", 2.15), ("swapped", 5.55), ("one object differs", 8.95)]:
        axes.text(x, 5.45, label, ha="center", size=11)
    for y, (context, colour) in zip((4.95, 4.2), CONTEXT_COLOURS.items(), strict=True):
        axes.add_patch(Rectangle((0.15, y - 0.34), 9.7, 0.68, color=colour, alpha=0.12, lw=0))
        axes.text(0.25, y, f"Context {context}", color=colour, weight="bold", size=11, va="center")
        for index, pair in enumerate(np.unique(learning["pair"])):
            row = np.flatnonzero((learning["context"] == context) & (learning["pair"] == pair))[0]
            x = 2.15 + 1.7 * index
            draw_object(axes, x - 0.42, y, learning["object"][row])
            axes.annotate("", (x + 0.15, y), (x - 0.15, y), arrowprops=ARROW)
            draw_object(axes, x + 0.42, y, learning["object"][row + 1])

    draw_heading(
        axes, 3.4, "Participants see one object at a time, and nothing marks where a pair ends"
    )
    switch = np.flatnonzero(learning["context"] == "B")[0]
    for index, row in enumerate(range(switch - 8, switch + 8)):
        x, colour = 0.5 + 0.6 * index, CONTEXT_COLOURS[learning["context"][row]]
        draw_object(axes, x, 2.8, learning["object"][row])
        if learning["position"][row] == 1:
            axes.plot([x - 0.2, x + 0.8], [2.42, 2.42], color=colour, linewidth=3)
    axes.text(2.6, 2.15, "… the last of 50 pairs from A", color=BLUE, ha="center", size=11)
    axes.text(7.4, 2.15, "the first of 50 pairs from B …", color=ORANGE, ha="center", size=11)

    draw_heading(axes, 1.55, "A direct-conflict test trial: which object comes next?")
    row = np.flatnonzero((test["trial_type"] == "direct") & (test["context"] == "A"))[0]
    for index, object_id in enumerate(test["lead_in"][row].split()):
        draw_object(axes, 0.5 + 0.6 * index, 0.9, int(object_id))
    axes.text(2.0, 0.4, "lead-in: three pairs from A", ha="center", va="center", size=11)
    axes.annotate("", (6.1, 0.9), (5.2, 0.9), arrowprops=ARROW)
    axes.text(7.9, 0.9, "or", ha="center", va="center", size=12)
    labels = {
        "cue": "cue",
        "target": "target:\nits partner in A",
        "lure": "lure:\nits partner in B",
    }
    for x, (column, label) in zip((4.5, 7.0, 8.8), labels.items(), strict=True):
        draw_object(axes, x, 0.9, test[column][row])
        axes.text(x, 0.5, label, ha="center", va="top", size=11)
    return axes.figure


def draw_mole_design(schedule: Schedule) -> Figure:
    """Draw the pairs of holes under each low rule, and one game under each high rule."""
    axes = create_axes(10, 5.9)
    pairs, trials = schedule.tables["pairs"], schedule.tables["game"]
    sets = {0: 0} | {
        hole: hole_set
        for column in ("first", "second")
        for hole, hole_set in zip(pairs[column], pairs["set"], strict=True)
    }

    def draw_hole(position: tuple[float, float], hole: int, radius: float) -> None:
        axes.add_patch(Circle(position, radius, color=SET_COLOURS[sets[hole]]))
        axes.text(*position, str(hole), color="white", weight="bold", ha="center", va="center")

    draw_heading(axes, 5.65, "The low rule says which hole follows which")
    angles = np.arange(-1, 8) * np.pi / 4
    offsets = np.column_stack([np.sin(angles), np.cos(angles)]) * (np.arange(9) > 0)[:, None]
    for rule, centre_x in ((1, 3.0), (2, 7.9)):
        positions = (centre_x, 4.05) + 1.1 * offsets
        axes.text(centre_x - 2.6, 4.05, f"Low rule {rule}", size=11, weight="bold", va="center")
        for hole, position in enumerate(positions):
            draw_hole(position, hole, 0.19)
        for row in np.flatnonzero(pairs["low_rule"] == rule):
            style = {"shrinkA": 15, "shrinkB": 15, "connectionstyle": "arc3,rad=0.25"}
            start, end = positions[pairs["first"][row]], positions[pairs["second"][row]]
            axes.annotate("", end, start, arrowprops=ARROW | style)

    draw_heading(axes, 2.3, "The high rule says which set of holes fills the first half of a game")
    for rule, y in ((1, 1.55), (2, 0.7)):
        axes.text(0.15, y + 0.33, f"High rule {rule}, low rule 1", size=11, weight="bold")
        start = np.flatnonzero((trials["high_rule"] == rule) & (trials["low_rule"] == 1))[0]
        for index, hole in enumerate(trials["location"][start : start + 27]):
            draw_hole((0.32 + 0.36 * index, y), hole, 0.16)
    axes.text(5, 0.2, "the 27 trials of a game, from left to right", ha="center", size=11)
    return axes.figure


if __name__ == "__main__":
    for paradigm, draw_design in (("context", draw_context_design), ("mole", draw_mole_design)):
        figure = draw_design(make_schedule(default_settings(paradigm, 1), 1))
        figure.savefig(ROOT / "docs" / "images" / f"design-{paradigm}.png", dpi=130)
