"""The report's section on groups, sessions and covariates."""

from collections.abc import Mapping, Sequence
from itertools import cycle, pairwise, product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from tempolearn.analysis import plotting
from tempolearn.analysis.analyzer import Analyzer
from tempolearn.analysis.factor_tests import format_identifier
from tempolearn.analysis.report.addition import ReportAddition
from tempolearn.analysis.report.factor_methods import describe_factor_methods, format_factor_names
from tempolearn.analysis.report.measure_figures import plot_measures
from tempolearn.analysis.report.page import (
    DOT_KEY,
    Block,
    FigureBlock,
    HeadingBlock,
    ParagraphBlock,
    ReportSection,
    ResultsBlock,
    TableBlock,
)
from tempolearn.analysis.report.sentences import format_amount, format_unit
from tempolearn.analysis.sample import Sample
from tempolearn.analysis.scored_sample import Measure
from tempolearn.analysis.stats.results import Result
from tempolearn.analysis.study_scores import StudyScores, run_subset_tests
from tempolearn.design.study_settings import GROUP_COLUMN

FACTOR_KEY = ParagraphBlock(
    "Each effect below is a type III test that allows unequal sizes and variances. *b* is the "
    "difference or slope, and Holm's *p* corrects the effect over the main measures."
)
NO_BREAK_PLUS_MINUS = "\N{NO-BREAK SPACE}±\N{NO-BREAK SPACE}"


def build_factor_addition(
    analyzer: Analyzer[Any],
    sample: Sample,
    scores: StudyScores,
    families: Mapping[str, Sequence[Result]],
    summary_tests: set[str],
) -> ReportAddition:
    """Return the section, results and Methods for `families`, the output of `run_factor_tests`.

    The paradigm's `summary_tests` are also shown within each group and session.
    """
    if not families:
        return ReportAddition()
    outcomes = {name: scores.pivot_sessions(name) for name in analyzer.get_outcome_measures()}
    measures = {
        name: measure
        for name, measure in analyzer.get_outcome_measures().items()
        if outcomes[name].notna().any(axis=None)
    }
    alpha, subset_results = sample.study.settings.analysis.alpha, run_subset_tests(analyzer, scores)
    cell_means = build_cell_table(analyzer, scores, list(measures))
    blocks: list[Block] = [FACTOR_KEY]
    if scores.groups is not None or scores.by_session:
        caption = f"The main measures, with the conditions pooled. {DOT_KEY}"
        blocks += [
            FigureBlock("groups_and_sessions", _plot_subsets(scores, measures), caption),
            TableBlock(_format_cell_table(cell_means, measures), "Mean ± SD in each cell."),
        ]
    blocks += _build_result_blocks(families, list(scores.covariates), alpha)
    for name, values in scores.covariates.items():
        blocks += _build_covariate_blocks(sample, scores, measures, values.rename(name))
    if subset_results:
        main = [result for result in subset_results if result.test in summary_tests]
        blocks.append(HeadingBlock("The main tests in each subset"))
        blocks += [ResultsBlock(sorted(main, key=lambda r: r.test), alpha=alpha)] * bool(main)
        blocks.append(ResultsBlock(subset_results, alpha=alpha, folded="Every test in each subset"))
    return ReportAddition(
        [ReportSection(format_factor_names(scores).capitalize(), blocks, beyond_paper=True)],
        [*(result for family in families.values() for result in family), *subset_results],
        {"cell_means": cell_means},
        describe_factor_methods(sample, scores, measures),
    )


def _build_result_blocks(
    families: Mapping[str, Sequence[Result]], covariates: Sequence[str], alpha: float
) -> list[Block]:
    """Return the effects of groups, sessions and covariates, and the others collapsed."""
    by_heading: dict[str, list[Result]] = {}
    identifiers = {format_identifier(name) for name in covariates} - {"group"} | {"covariate_group"}
    for effect, family in families.items():
        names = set(effect.removesuffix("_adjusted").split("_x_"))
        if "condition" in names:
            heading = "Condition and its interactions"
        elif effect.endswith("_adjusted"):
            heading = "Groups, adjusted for the covariates"
        elif names & identifiers:
            heading = "Covariates" if len(names) == 1 else "Interactions with covariates"
        else:
            heading = "Effects"
        by_heading.setdefault(heading, []).extend(family)
    blocks: list[Block] = []
    for heading in ("Effects", "Covariates", "Groups, adjusted for the covariates"):
        if results := by_heading.pop(heading, None):
            blocks += [HeadingBlock(heading), ResultsBlock(results, alpha=alpha)]
    return blocks + [ResultsBlock(r, alpha=alpha, folded=text) for text, r in by_heading.items()]


def build_cell_table(
    analyzer: Analyzer[Any], scores: StudyScores, names: list[str]
) -> pd.DataFrame:
    """Return n, mean and SD of the scores `names` by condition, group and session."""
    rows = scores.stack_sessions().filter(items=["session", *names])
    rows = rows.join(analyzer.get_conditions(scores.first.data))
    if (groups := scores.groups) is not None:
        rows = rows.join(groups)
    keys = [name for name in ("condition", GROUP_COLUMN, "session") if name in rows]
    cells = rows.melt(keys, names, "score").dropna().groupby([*keys, "score"], observed=True)
    return cells["value"].agg(n="count", mean="mean", sd="std").reset_index()


def _format_cell_table(cells: pd.DataFrame, measures: Mapping[str, Measure]) -> pd.DataFrame:
    keys = list(cells.columns[: cells.columns.get_loc("score")])
    texts = [
        NO_BREAK_PLUS_MINUS.join(format_amount(value, unit, bare=True) for value in (mean, sd))
        for mean, sd, name in zip(cells["mean"], cells["sd"], cells["score"], strict=True)
        for unit in [measures[name].unit]
    ]
    wide = cells.assign(text=texts).pivot(index=keys, columns="score", values="text")
    wide = wide.reindex(columns=list(measures)).fillna("")
    wide.insert(0, "n", cells.groupby(keys, observed=True)["n"].max())
    labels = {"condition": "Condition", GROUP_COLUMN: "Group", "session": "Session"}
    for name, measure in measures.items():
        unit = format_unit(measure.unit).strip()
        labels[name] = f"{measure.label} ({unit})" if unit else measure.label
    return wide.reset_index().rename(columns=labels)


def _list_group_members(scores: StudyScores) -> dict[str, pd.Index]:
    if (groups := scores.groups) is None:
        return {"": scores.first.scores.index}
    return {str(name): members.index for name, members in groups.groupby(groups, observed=True)}


def _plot_subsets(scores: StudyScores, measures: Mapping[str, Measure]) -> Figure:
    """Plot a column per group and session, and connect each participant's sessions."""
    stacked = scores.stack_sessions()
    sessions = (
        {"": stacked}
        if not scores.by_session
        else {
            f"session {number}": rows
            for number, rows in stacked.groupby("session")
            if rows[list(measures)].notna().any(axis=None)
        }
    )
    columns = {
        f"{group}\n{session}".strip() or "all": rows.loc[ids]
        for (group, ids), (session, rows) in product(
            (_list_group_members(scores) or {"": stacked.index.unique()}).items(), sessions.items()
        )
    }
    names = ["group"] * (scores.groups is not None) + ["session"] * bool(scores.by_session)
    axis_label = " and ".join(names).capitalize()
    pairs = [pair for pair in pairwise(range(len(columns))) if pair[1] % len(sessions)]
    return plot_measures(columns, measures, pairs, len(sessions), axis_label)


def _build_covariate_blocks(
    sample: Sample, scores: StudyScores, measures: Mapping[str, Measure], values: pd.Series
) -> list[Block]:
    """Return a figure of the measures against one covariate, unless its values are private."""
    name = str(values.name)
    if values.nunique() < 2:
        return []
    if choice := sample.private_covariates.get(name):
        return [
            ParagraphBlock(
                f"The values of `{name}` are private, so no figure or table shows them. "
                f"`--{choice.replace('_', '-')}` adds them."
            )
        ]
    means = pd.DataFrame({n: scores.pivot_sessions(n).mean(axis=1, skipna=False) for n in measures})
    caption = (
        f"The main measures by `{name}`{', averaged over sessions' * bool(scores.by_session)}."
    )
    if pd.api.types.is_numeric_dtype(values):
        figure = _plot_slopes(means, values, _list_group_members(scores), measures)
        caption += " Each dot is a participant, and each line an unadjusted least-squares fit."
    else:
        levels = {str(level): rows for level, rows in means.groupby(values, observed=True)}
        figure = plot_measures(levels, measures, axis_label=name.replace("_", " ").capitalize())
        caption += f" {DOT_KEY}"
    return [FigureBlock(f"covariate_{format_identifier(name)}", figure, caption)]


def _plot_slopes(
    means: pd.DataFrame,
    values: pd.Series,
    members: Mapping[str, pd.Index],
    measures: Mapping[str, Measure],
) -> Figure:
    figure, axes = plotting.create_panel_grid(len(measures), 3, (2.85, 2.6))
    for ax, (name, measure) in zip(axes, measures.items(), strict=True):
        for colour, (group, ids) in zip(cycle(plotting.PALETTE), members.items()):
            points = pd.concat([values[ids], means.loc[ids, name] * measure.scale], axis=1)
            x, y = points.dropna().to_numpy(dtype=float).T
            ax.plot(x, y, "o", color=colour, markersize=3, alpha=0.6, mew=0, label=group)
            if len(set(x)) > 1:
                ends = np.array([x.min(), x.max()])
                ax.plot(ends, np.polyval(np.polyfit(x, y, 1), ends), color=colour)
        plotting.draw_chance_line(ax, measure.chance * measure.scale)
        ax.set(title=measure.label, ylabel=measure.get_axis_label())
        ax.set_xlabel(str(values.name).replace("_", " ").capitalize(), parse_math=False)
    if len(members) > 1:
        plotting.draw_figure_legend(figure)
    return figure
