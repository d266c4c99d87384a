"""The figure and the page of a power analysis."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.typing import LineStyleType

from tempolearn.analysis import plotting
from tempolearn.analysis.analyzer import Analyzer
from tempolearn.analysis.factor_tests import list_main_effects
from tempolearn.analysis.report.page import (
    FigureBlock,
    ParagraphBlock,
    ReportSection,
    TableBlock,
    write_page,
)
from tempolearn.analysis.report.sentences import format_bounded
from tempolearn.design.study_settings import StudySettings
from tempolearn.paradigm import get_paradigm
from tempolearn.synthetic.procedure import PlantedEffects

CONVENTIONAL_POWER = 0.8
MAX_DEFAULT_PANELS, TESTS_PER_DEFAULT_PANEL = 4, 4
LINE_STYLES: tuple[LineStyleType, ...] = ("-", "--", ":", "-.")


def choose_panels(
    analyzer: Analyzer[Any], table: pd.DataFrame, covariates: Sequence[str]
) -> dict[str, Mapping[str, str]]:
    """Return the paradigm's panels, one for each main effect, and one for the custom scores.

    Tests that no cohort computed are omitted. If that leaves the paradigm no panel, as when the
    design lacks its usual tasks, the default panels show the remaining tests.
    """
    table = computed if len(computed := _select_computed(table)) else table
    tests, measures = set(table["test"]), analyzer.get_outcome_measures()
    is_added = table["test"].str.startswith(("custom_", *(f"{name}_by_" for name in measures)))
    panels = _filter_panels(analyzer.power_panels or {}, tests)
    added = {
        f"The effect of {effect.replace('_x_', ' × ').replace('_', ' ')}": {
            f"{name}_by_{effect}": measure.label for name, measure in measures.items()
        }
        for effect in list_main_effects(covariates)
    }
    added["Added scores"] = {f"custom_{s.name}": s.measure.label for s in analyzer.custom_scores}
    return {**(panels or build_default_panels(table[~is_added])), **_filter_panels(added, tests)}


def _filter_panels(
    panels: Mapping[str, Mapping[str, str]], tests: set[str]
) -> dict[str, Mapping[str, str]]:
    """Return `panels` with only `tests`, and without the panels that become empty."""
    return {
        title: present
        for title, labels in panels.items()
        if (present := {test: label for test, label in labels.items() if test in tests})
    }


def build_default_panels(table: pd.DataFrame) -> dict[str, dict[str, str]]:
    """Return `Analyzer.power_panels` for the first tests in `table`, labelled by name."""
    tests = list(table["test"].unique()[: MAX_DEFAULT_PANELS * TESTS_PER_DEFAULT_PANEL])
    panels = {}
    for start in range(0, len(tests), TESTS_PER_DEFAULT_PANEL):
        names = tests[start : start + TESTS_PER_DEFAULT_PANEL]
        title = f"Tests {start + 1} to {start + len(names)}" if names[1:] else f"Test {start + 1}"
        panels[title] = {name: name.replace("_", " ") for name in names}
    return panels


def pivot_power(table: pd.DataFrame) -> pd.DataFrame:
    """Return the power in `table` with a row per test and group, and a column per sample size."""
    computed = _select_computed(table)
    wide = computed.pivot_table("power", ["test", "group"], "n", sort=False).sort_index(axis=1)
    return wide.add_prefix("n = ").rename_axis(columns=None).reset_index()


def _select_computed(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["not_computed"] < table["cohorts"]]


def plot_power(table: pd.DataFrame, panels: Mapping[str, Mapping[str, str]]) -> Figure:
    """Plot power over sample size, with a colour per test and a line style per group."""
    figure, axes = plotting.create_panel_grid(len(panels), 2, (4.4, 3.8), sharey=True)
    curves = _select_computed(table).rename(columns={"power": "mean"})
    for ax, (title, tests) in zip(axes, panels.items(), strict=True):
        for colour, (test, label) in zip(cycle(plotting.PALETTE), tests.items()):
            groups = curves[curves["test"] == test].groupby("group", sort=False)
            for line_style, (group, rows) in zip(cycle(LINE_STYLES), groups):
                name = label if group == "all" else f"{label}, {group}"
                plotting.draw_band(ax, rows.set_index("n"), colour, name)
                ax.lines[-1].set_linestyle(line_style)
        plotting.draw_chance_line(ax, CONVENTIONAL_POWER)
        plotting.set_integer_axis(ax, "Usable participants in all")
        ax.set_title(title)
        ax.set(ylim=(-0.02, 1.02), ylabel="Power" if ax in axes[::2] else "")
        plotting.draw_legend(ax, loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=2)
    return figure


def write_power_report(
    path: Path,
    table: pd.DataFrame,
    figure: Figure,
    settings: StudySettings,
    effects: PlantedEffects,
) -> Path:
    """Write a page with the curves, every test's power, and the assumed effects."""
    paradigm, alpha = get_paradigm(settings.paradigm), format_bounded(settings.analysis.alpha, None)
    method = (
        f"Each point is the proportion of {table['cohorts'].max():,} synthetic cohorts in which a "
        f"test was significant at α = {alpha}, after any correction that the report applies. "
        "Published effects tend to be overestimates, so try smaller ones too. "
        f"{paradigm.load_analyzer().power_note}"
    ).rstrip()
    all_tests = pivot_power(table)
    labels = table.drop_duplicates("test").set_index("test")["label"]
    all_tests.insert(1, "description", all_tests["test"].map(labels))
    all_tests = all_tests.rename(columns=lambda name: name.replace(" ", "\N{NO-BREAK SPACE}"))
    assumed = pd.DataFrame(effects.describe(), columns=["Effect", "Value", "Meaning"])
    caption = (
        "Power by sample size. Bands are 95% Monte Carlo intervals, and the black line is 80%."
    )
    sections = [
        ReportSection(
            "Power curves", [ParagraphBlock(method), FigureBlock("power", figure, caption)]
        ),
        ReportSection("Every test", [TableBlock(all_tests, "Power by sample size.", decimals=2)]),
        ReportSection(
            "Assumed effects", [TableBlock(assumed, "Change one with --set NAME=VALUE.", 4)]
        ),
    ]
    return write_page(path, "Power analysis", sections, simulated=True, subtitle=paradigm.title)
