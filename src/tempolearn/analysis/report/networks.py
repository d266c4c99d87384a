"""The report's section and Methods paragraph on people and their networks."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from tempolearn.analysis import plotting
from tempolearn.analysis.analyzer import Analyzer
from tempolearn.analysis.comparison import (
    Comparison,
    SurprisalRegression,
    compare_with_networks,
    pool_results,
)
from tempolearn.analysis.network_names import name_network_sets
from tempolearn.analysis.networks import Networks
from tempolearn.analysis.report.addition import ReportAddition
from tempolearn.analysis.report.measure_figures import plot_measures
from tempolearn.analysis.report.page import (
    DOT_KEY,
    Block,
    FigureBlock,
    HeadingBlock,
    NoticeBlock,
    ParagraphBlock,
    ReportSection,
    ResultsBlock,
    TableBlock,
    format_paragraph,
)
from tempolearn.analysis.scored_sample import Measure, ScoredSample
from tempolearn.analysis.stats.classical import estimate_mean
from tempolearn.analysis.stats.results import Result, select_results
from tempolearn.data.provenance import BUILT_IN_MODULE, NetworkProvenance

NETWORKS_STAMP = "NETWORKS ARE SIMULATED"
SECTION_TITLE = "People and networks"


def build_network_output(
    analyzer: Analyzer[Any], scored: ScoredSample[Any], network_sets: Sequence[Networks]
) -> ReportAddition:
    """Compare the participants with each of `network_sets`.

    With several sets, each result's `group` and each table's `network_set` name the set.
    """
    if not network_sets:
        return ReportAddition()
    comparisons, paradigm_blocks, tables = {}, {}, {}
    build_blocks = analyzer.network_comparison.build_blocks or (lambda _: ([], {}))
    for networks in network_sets:
        comparisons[networks.name] = compare_with_networks(analyzer, scored, networks)
        paradigm_blocks[networks.name], paradigm_tables = build_blocks(networks)
        tables[networks.name] = comparisons[networks.name].build_tables() | paradigm_tables
    name, comparison = next(iter(comparisons.items()))
    methods = [describe_comparison(comparison, *(each.provenance for each in network_sets))]
    if len(network_sets) == 1:
        blocks = [*build_comparison_blocks(scored, comparison), *paradigm_blocks[name]]
        section = ReportSection(SECTION_TITLE, blocks)
        return ReportAddition([section], comparison.results, tables[name], methods)

    results = pool_results(comparisons)
    blocks = _build_set_blocks(scored, comparisons, results) + [
        replace(block, caption=f"{name}: {block.caption}", folded=True)
        for name, set_blocks in paradigm_blocks.items()
        for block in set_blocks
        if isinstance(block, TableBlock)
    ]
    section = ReportSection(SECTION_TITLE, blocks)
    return ReportAddition([section], results, concat_set_tables(tables), methods)


def concat_set_tables(tables: Mapping[str, Mapping[str, pd.DataFrame]]) -> dict[str, pd.DataFrame]:
    """Join the tables of the same name from each set, with a first column `network_set`."""
    return {
        name: pd.concat(
            {key: own[name] for key, own in tables.items() if name in own}, names=["network_set"]
        )
        .reset_index("network_set")
        .reset_index(drop=True)
        for name in dict.fromkeys(name for own in tables.values() for name in own)
    }


def _build_set_blocks(
    scored: ScoredSample[Any], comparisons: Mapping[str, Comparison], results: Sequence[Result]
) -> list[Block]:
    """Return the blocks that show several sets side by side."""
    alpha, participant_count = scored.settings.analysis.alpha, len(scored.data.participants)
    blocks: list[Block] = [
        NoticeBlock(f"In {name}, {count} of those analysed have no network, or a damaged file.")
        for name, comparison in comparisons.items()
        if (count := participant_count - len(comparison.network_scores))
    ]
    blocks.append(
        ParagraphBlock(
            f"Each of the {len(comparisons)} sets has a simulated network for each participant, "
            "which learned from that participant's own trials. A set is named by its "
            "architecture, and by the settings in which the sets differ. The tests are corrected "
            "over all sets. `tempolearn fit --networks` tests which set predicts the RTs best."
        )
    )
    scores = {name: comparison.network_scores for name, comparison in comparisons.items()}
    measures = {
        key: measure
        for key, measure in scored.measures.items()
        if any(table[key].notna().any() for table in scores.values())
    }
    if measures:
        figure = plot_set_means({"People": scored.scores} | scores, measures)
        caption = "Means with 95% intervals. The band is the participants' interval."
        blocks.append(FigureBlock("networks", figure, caption))
    for pattern, folded in (
        ("people_minus_networks_*", "People minus networks"),
        ("people_with_networks_*", "Correlations across matched pairs"),
    ):
        if selected := [result for result in select_results(results, pattern) if result.n]:
            blocks.append(ResultsBlock(selected, alpha=alpha, folded=folded))
    if slopes := select_results(results, "surprisal_slope_adjusted"):
        blocks += [
            HeadingBlock("RT and the network's surprisal"),
            ResultsBlock(slopes, alpha=alpha),
        ]
    return blocks


def plot_set_means(scores: Mapping[str, pd.DataFrame], measures: Mapping[str, Measure]) -> Figure:
    """Return a panel per measure, with a row per entry of `scores`. The first is the reference."""
    panel_size = (2.9, 1 + 0.22 * len(scores))
    figure, axes = plotting.create_panel_grid(len(measures), 3, panel_size, sharey=True)
    for ax, (name, measure) in zip(axes, measures.items(), strict=True):
        for row, table in enumerate(scores.values()):
            mean = estimate_mean(table[name] * measure.scale, "")
            colour = plotting.ORANGE if row else plotting.BLUE
            ax.hlines(-row, mean.ci_low, mean.ci_high, color=plotting.INK, linewidth=1.2)
            ax.plot(mean.estimate, -row, "D", color=colour, mec=plotting.INK, markersize=5)
            if not row:
                ax.axvspan(mean.ci_low, mean.ci_high, color=colour, alpha=0.15, linewidth=0)
        ax.axvline(measure.chance * measure.scale, color=plotting.INK, lw=0.8, linestyle="--")
        ax.set_yticks(range(0, -len(scores), -1), list(scores))
        ax.set_ylim(0.5 - len(scores), 0.5)
        ax.set_title(measure.label)
        ax.set_xlabel(measure.get_axis_label())
    plotting.stamp_figure(figure, NETWORKS_STAMP)
    return figure


def build_comparison_blocks(scored: ScoredSample[Any], comparison: Comparison) -> list[Block]:
    """Return the blocks on the paired scores and on the slopes of RT on surprisal."""
    alpha, network_scores = scored.settings.analysis.alpha, comparison.network_scores
    blocks: list[Block] = []
    if unmatched_count := len(scored.data.participants) - len(network_scores):
        blocks.append(
            NoticeBlock(
                f"{unmatched_count} of those analysed have no network, or a damaged file. To add "
                "new participants, run `tempolearn model` with a new directory as --out."
            )
        )
    blocks.append(
        ParagraphBlock("Each network is simulated, and learned from one participant's own trials.")
    )
    if measures := {k: m for k, m in scored.measures.items() if network_scores[k].notna().any()}:
        groups = {"People": comparison.participant_scores, "Networks": network_scores}
        figure = plot_measures(groups, measures, paired_groups=[(0, 1)])
        plotting.stamp_figure(figure, NETWORKS_STAMP)
        blocks += [
            FigureBlock(
                "networks", figure, f"Participants beside their simulated networks. {DOT_KEY}"
            ),
            ResultsBlock([result for result in comparison.differences if result.n], alpha=alpha),
            ResultsBlock(
                [result for result in comparison.correlations if result.n],
                alpha=alpha,
                folded="Correlations across matched pairs",
            ),
        ]
    if comparison.regression:
        blocks += _build_surprisal_blocks(comparison.regression, alpha)
    return blocks


def _build_surprisal_blocks(regression: SurprisalRegression, alpha: float) -> list[Block]:
    blocks: list[Block] = [
        HeadingBlock("RT and the network's surprisal"),
        ParagraphBlock(
            "Each participant's RTs were regressed on their network's surprisal. The adjusted "
            f"slope holds constant {regression.covariate_description}. The raw slope also "
            "reflects practice, which lowers both, so it is not tested."
        ),
    ]
    if regression.slopes.notna().any(axis=None):
        slopes = regression.slopes[["adjusted", "raw"]].rename(columns=str.capitalize)
        slopes = slopes.rename_axis(columns="slope")
        figure = plot_network_fits(slopes, "RT per nat of surprisal (ms)")
        blocks.append(FigureBlock("surprisal", figure, f"The slope of RT on surprisal. {DOT_KEY}"))
    return [*blocks, ResultsBlock(regression.results, alpha=alpha)]


def plot_network_fits(values: pd.DataFrame, axis_label: str) -> Figure:
    """Return a dot plot of each column of `values` against zero, stamped as using networks."""
    column_count = values.shape[1]
    figure, (ax,) = plotting.create_figure(size=(max(4.4, 1.5 + 0.9 * column_count), 3.4))
    plotting.draw_dot_plot(ax, values, list(map(str, values)), [plotting.BLUE] * column_count)
    plotting.draw_chance_line(ax, 0)
    column_label = str(values.columns.name or "model").replace("_", " ").capitalize()
    ax.set(xlabel=column_label, ylabel=axis_label)
    plotting.stamp_figure(figure, NETWORKS_STAMP)
    return figure


def describe_training(provenance: NetworkProvenance) -> str:
    """Return a Methods sentence with the module, settings and seed that were used in training."""
    if not provenance.network:
        return ""
    module = (
        "tempolearn's built-in network"
        if provenance.module == BUILT_IN_MODULE
        else f"the module `{provenance.module.split()[0]}`"
    )
    factory = f" (built by `{provenance.factory}`)" if provenance.factory else ""
    settings = ", ".join(f"{name} = {value}" for name, value in provenance.network.items())
    return f"Training used {module}{factory}, with seed {provenance.seed} and {settings}."


def describe_comparison(comparison: Comparison, *provenances: NetworkProvenance) -> str:
    """Return the Methods paragraph on the networks."""
    parts = ["A network was trained on each participant's own trials."]
    for name, provenance in zip(name_network_sets(provenances), provenances, strict=True):
        parts.append(f"Set `{name}`: " * (len(provenances) > 1) + describe_training(provenance))
    if comparison.network_scores.notna().any(axis=None):
        parts.append(
            "Networks took the same tests as people, and were compared with them by paired "
            "*t*-tests, Holm-corrected."
        )
    if comparison.regression:
        parts.append(
            "Each participant's RTs were regressed on their network's surprisal, holding constant "
            f"{comparison.regression.covariate_description}, and the slopes were tested against "
            "zero."
        )
    return format_paragraph("Networks", parts)
