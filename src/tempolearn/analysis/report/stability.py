"""The report's sections on the reliability of the scores and the robustness of the conclusions."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from tempolearn.analysis import robustness
from tempolearn.analysis.report.addition import ReportAddition
from tempolearn.analysis.report.counts import format_count
from tempolearn.analysis.report.page import (
    Block,
    DefinitionsBlock,
    ParagraphBlock,
    ReportSection,
    TableBlock,
)
from tempolearn.analysis.report.sentences import (
    format_amount,
    format_bounded,
    format_p_value,
    format_unit,
)
from tempolearn.analysis.scored_sample import Measure

EXCLUSION_DEFINITIONS = {
    "no performance rule": "Everyone who finished, except those who were excluded by hand.",
    "stricter rules": f"Without the {robustness.STRICT_QUANTILE:.0%} who passed each inclusion "
    "limit most narrowly.",
    "no outlying scores": f"Without anyone more than {robustness.OUTLIER_LIMIT_SD:g} *SD* from "
    "the mean of their condition and group on a main measure.",
}


def build_reliability_addition(
    table: pd.DataFrame, measures: Mapping[str, Measure], split_count: int
) -> ReportAddition:
    """Return the section for a result of `build_reliability_table`, with `measures` first."""
    if table.empty:
        return ReportAddition()
    labels = {name: measure.label for name, measure in measures.items()}
    columns = {
        "Score": table["score"].map(lambda name: labels.get(name, name)),
        "Session": table.get("session"),
        "n": table["n"],
        "Reliability": table["reliability"].map(format_bounded),
        "95% CI": [
            f"[{format_bounded(low)}, {format_bounded(high)}]"
            for low, high in zip(table["ci_low"], table["ci_high"], strict=True)
        ],
    }
    if "retest_r" in table and table["retest_r"].notna().any():
        retest = table["retest_r"].map(format_bounded, na_action="ignore")
        columns["r with first session"] = retest.fillna("")
    rows = pd.DataFrame({name: values for name, values in columns.items() if values is not None})
    is_main = table["score"].isin(labels)
    blocks: list[Block] = [
        ParagraphBlock(
            "Reliability is the share of the variance between participants that is not trial "
            "noise. A correlation with a score cannot be expected to exceed its square root. A "
            "score near or below 0 cannot rank people, but its group mean can still be tested."
        ),
        *[TableBlock(rows[is_main], "Split-half reliability.")] * bool(is_main.any()),
        *[TableBlock(rows[~is_main], "The other scores.", folded=True)] * (not is_main.all()),
    ]
    methods = (
        "*Reliability.* Each participant's trials were divided at random into halves "
        f"{format_count(split_count, 'time')}, and each half was scored. The halves' correlations "
        "within conditions and groups were averaged as Fisher's *z*, and corrected by the "
        "Spearman-Brown formula."
    )
    section = ReportSection("Reliability", blocks, beyond_paper=True)
    return ReportAddition([section], (), {"reliability": table.assign(beyond_paper=1)}, [methods])


def build_robustness_addition(table: pd.DataFrame) -> ReportAddition:
    """Return the section for a result of `build_robustness_table`."""
    if table.empty:
        return ReportAddition()
    choice_count = len(table.drop_duplicates(["exclusion", "trimming"]))
    rows = []
    for (_, group), results in table.groupby(["test", "group"], sort=False):
        reported, p = results.iloc[0], results["p_adjusted"].fillna(results["p"])
        low, high = (
            format_amount(v, reported["unit"], bare=True)
            for v in results["estimate"].agg(["min", "max"])
        )
        rows.append(
            {
                "Conclusion": reported["label"] + f" ({group})" * (group != "all"),
                "As reported": "significant" if reported["significant"] else "not significant",
                "Same in": f"{results['agrees'].sum()}/{results['agrees'].count()}",
                "Estimates": _join_range(low, high) + format_unit(reported["unit"]),
                "p": _join_range(_format_p(p.min()), _format_p(p.max())),
            }
        )
    changed = table[table["agrees"].eq(0).fillna(False)]
    definitions = {
        name.capitalize(): text
        for name, text in EXCLUSION_DEFINITIONS.items()
        if name in set(table["exclusion"])
    }
    trimmings = ", ".join(table["trimming"].unique())
    introduction = (
        f"The summary's tests were repeated under {choice_count} combinations of an exclusion "
        f"({', '.join(table['exclusion'].unique())}) and a trimming of response times "
        f"({trimmings})."
    )
    blocks: list[Block] = [
        ParagraphBlock(introduction),
        DefinitionsBlock(definitions),
        TableBlock(pd.DataFrame(rows), "Each conclusion over all combinations."),
        *[TableBlock(_format_rows(changed), "Where a conclusion changes.", folded=len(changed) > 8)]
        * (not changed.empty),
        TableBlock(_format_rows(table), "Every combination.", folded=True),
    ]
    methods = " ".join(
        [
            f"*Robustness.* {introduction}",
            *(f"{k}: {v[0].lower()}{v[1:]}" for k, v in definitions.items()),
        ]
    )
    section = ReportSection("Robustness", blocks, beyond_paper=True)
    return ReportAddition([section], (), {"robustness": table.assign(beyond_paper=1)}, [methods])


def _join_range(low: str, high: str) -> str:
    return (low if low == high else f"{low} to {high}").replace(" ", "\N{NO-BREAK SPACE}")


def _format_p(p: float) -> str:
    text = "n/a" if pd.isna(p) else format_p_value(p, "").strip().removeprefix("= ")
    return text.replace(" ", "\N{NO-BREAK SPACE}")


def _format_rows(table: pd.DataFrame) -> pd.DataFrame:
    def format_row(row: Any) -> dict[str, object]:
        return {
            "Conclusion": row.label + f" ({row.group})" * (row.group != "all"),
            "Exclusion": row.exclusion,
            "Trimming": row.trimming,
            "n": row.n,
            "Estimate": format_amount(row.estimate, row.unit),
            "p": _format_p(row.p if pd.isna(row.p_adjusted) else row.p_adjusted),
        }

    return pd.DataFrame(map(format_row, table.itertuples()))
