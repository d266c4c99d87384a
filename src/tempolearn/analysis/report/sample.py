"""The Sample section: counts, demographics, exclusions and inclusion measures."""

from collections.abc import Callable, Mapping

import pandas as pd
from matplotlib.figure import Figure

from tempolearn.analysis import plotting
from tempolearn.analysis.report.counts import SOURCE_NOUNS, format_count
from tempolearn.analysis.report.page import (
    Block,
    FigureBlock,
    ParagraphBlock,
    ReportSection,
    TableBlock,
)
from tempolearn.analysis.sample import Sample
from tempolearn.data.export.privacy import MAX_EXPORTED_AGE
from tempolearn.data.withdrawals import read_withdrawals
from tempolearn.design.study_settings import GROUP_COLUMN


def describe_sample(sample: Sample) -> str:
    """Return sentences with the numbers tested, excluded and analysed, and the ages."""
    participants, included = sample.participants, sample.included
    noun, excluded_count = SOURCE_NOUNS[sample.study.source], len(participants) - len(included)
    text = f"Of {format_count(len(participants), noun)}, {len(included):,} entered the analysis"
    if excluded_count:
        rules = (
            participants.loc[~participants["included"], "rule"].str.replace("_", " ").value_counts()
        )
        text += (
            f" and {excluded_count:,} did not ({', '.join(f'{k}: {n}' for k, n in rules.items())})"
        )
    text += "."
    if withdrawn_count := len(read_withdrawals(sample.study.root)):
        text += f" Another {withdrawn_count:,} withdrew their consent."
    if len(ages := included["age"].dropna()):
        spread = f", *SD* = {ages.std():.1f}" if len(ages) > 1 else ""
        text += (
            f" Ages ranged from {ages.min():g} to {ages.max():g} years (*M* = {ages.mean():.1f}"
            f"{spread}, *n* = {len(ages)})."
        )
        for group, rows in included.groupby(GROUP_COLUMN) if GROUP_COLUMN in included else ():
            if len(own := rows["age"].dropna()):
                ages_text = f"{own.min():g} to {own.max():g} (*M* = {own.mean():.1f})"
                text += f" In the group {group}, they ranged from {ages_text}."
        if ages.max() == MAX_EXPORTED_AGE:
            text += f" For privacy, any age above {MAX_EXPORTED_AGE} counts as {MAX_EXPORTED_AGE}."
    return text


def get_inclusion_labels(sample: Sample) -> Mapping[str, str]:
    """Return the labels of the paradigm's inclusion measures that are proportions."""
    rules = sample.study.definition.inclusion_rules
    return rules.measure_labels if rules else {}


def build_sample_section(sample: Sample, format_condition: Callable[[str], str]) -> ReportSection:
    """Return the counts per condition, the demographics, and each exclusion with its reason."""
    participants = sample.participants
    keys = [participants["condition"].map(format_condition, na_action="ignore").rename("Condition")]
    if GROUP_COLUMN in participants:
        keys.insert(0, participants[GROUP_COLUMN].fillna("n/a").rename("Group"))
    counts = participants.groupby(keys)["included"].agg(Tested="size", Analysed="sum")
    counts["Excluded"] = counts["Tested"] - counts["Analysed"]
    blocks: list[Block] = [
        ParagraphBlock(describe_sample(sample)),
        TableBlock(counts.reset_index(), "The sample."),
    ]
    demographics = sample.included[["gender", "handedness"]].melt(
        var_name="Item", value_name="Answer"
    )
    if len(demographics := demographics.dropna()):
        tidy = demographics.assign(Answer=demographics["Answer"].str.strip().str.lower())
        blocks.append(
            TableBlock(
                tidy.groupby(["Item", "Answer"]).size().reset_index(name="n"), "Those analysed."
            )
        )
    if len(unusable := participants[~participants["usable"]]):
        columns = {"participant_id": "Participant", "condition": "Condition", "reason": "Reason"}
        caption = (
            "Who would be excluded from a real study." if sample.study.pilot else "Exclusions."
        )
        unusable = unusable.assign(
            condition=unusable["condition"].where(unusable["exclude"] == 0, "")
        )
        blocks.append(
            TableBlock(unusable.reset_index()[list(columns)].rename(columns=columns), caption)
        )
    measures = sample.measures.filter(items=list(get_inclusion_labels(sample)))
    if measures.notna().any(axis=None):
        caption = (
            "The inclusion measures of everyone not excluded by hand. Dashed lines are the limits."
        )
        blocks.append(FigureBlock("inclusion", _plot_inclusion_measures(sample, measures), caption))
    return ReportSection("Sample", [*blocks, *_build_simulation_tables(sample)])


def _build_simulation_tables(sample: Sample) -> list[Block]:
    record = sample.study.reference_record
    simulation = record.simulation if record else {}
    return [
        TableBlock(
            pd.DataFrame(
                {"Name": list(simulation[key]), "Value": [str(v) for v in simulation[key].values()]}
            ),
            caption,
            folded=True,
        )
        for key, caption in (
            ("effects", "The planted effects."),
            ("network", "The networks' settings."),
        )
        if key in simulation
    ]


def _plot_inclusion_measures(sample: Sample, measures: pd.DataFrame) -> Figure:
    figure, axes = plotting.create_figure(
        measures.shape[1], size=(1.6 + 2.2 * measures.shape[1], 2.8)
    )
    for ax, name in zip(axes, measures, strict=True):
        label = get_inclusion_labels(sample)[name]
        plotting.draw_dot_plot(ax, measures[[name]] * 100, [label], [plotting.BLUE])
        plotting.draw_chance_line(ax, getattr(sample.study.settings.inclusion, name) * 100)
        ax.set(xlabel=label, ylabel="Percent", xticks=[])
    return figure
