"""A page for each participant."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from math import ceil, floor, log10
from typing import Any

import numpy as np
import pandas as pd

from tempolearn.analysis.analyzer import Analyzer
from tempolearn.analysis.report.page import (
    Block,
    LineChart,
    ParagraphBlock,
    ParticipantBlock,
    ReportSection,
    ScoreScale,
)
from tempolearn.analysis.report.quality import TIMING_MEASURES, get_interruption_counts
from tempolearn.analysis.report.sample import get_inclusion_labels
from tempolearn.analysis.report.sentences import format_amount
from tempolearn.analysis.sample import Sample
from tempolearn.analysis.scored_sample import Measure, ScoredSample
from tempolearn.data.export.privacy import MAX_EXPORTED_AGE
from tempolearn.design.study_settings import GROUP_COLUMN

LISTED_COLUMNS = (
    "status",
    "slot",
    "age",
    "gender",
    "handedness",
    "station",
    "experimenter",
    "notes",
)


def build_participants_section(
    analyzer: Analyzer[Any],
    scored: ScoredSample[Any],
    quality: pd.DataFrame,
    typed_answers: pd.DataFrame,
) -> ReportSection:
    """Return a page for everyone who was not excluded by hand: metadata, scores and curves."""
    sample, ids = scored.sample, scored.sample.reportable_ids
    scores = scored.all_scores.loc[ids, list(scored.measures)]
    quartiles = scores.loc[sample.included.index].quantile([0.25, 0.5, 0.75])
    scale_templates = {
        name: ScoreScale(
            measure.label,
            text="",
            value=np.nan,
            limits=_get_scale_limits(measure, scores[name]),
            chance=measure.chance,
            quartiles=tuple(quartiles[name]),
        )
        for name, measure in scored.measures.items()
        if scores[name].notna().any()
    }
    curves = {
        title: {label: curve.reindex(ids).to_numpy(dtype=float) for label, curve in lines.items()}
        for title, lines in scored.curves.items()
    }
    further_scores = {
        label: scored.all_scores[name] for name, label in analyzer.participant_score_labels.items()
    }
    blocks: list[Block] = [
        ParagraphBlock(
            "Click a participant to open their page. On each scale the dot is their score, the bar "
            "is the middle half of the sample, and the dashed line is chance."
            + " Scores are those of each task's first session."
            * bool(scored.session_scores)
        )
    ]
    labels = sample.participants.filter(items=[GROUP_COLUMN, "condition"]).to_dict("index")
    rows = zip(
        sample.participants.loc[ids].itertuples(),
        scores.to_dict("index").values(),
        _format_metadata(sample, further_scores, quality).loc[ids].to_dict("index").values(),
        typed_answers.reindex(ids).to_dict("index").values(),
        strict=True,
    )
    for index, (participant, values, metadata, answers) in enumerate(rows):
        scales = [
            replace(
                template,
                text=format_amount(values[name], scored.measures[name].unit),
                value=values[name],
            )
            for name, template in scale_templates.items()
        ]
        verdict = "would be excluded" if participant.included else "excluded"
        blocks.append(
            ParticipantBlock(
                name=participant.Index,
                summary=", ".join(_drop_missing_text(labels[participant.Index]).values())
                + ("" if participant.usable else f", {verdict}: {participant.reason}"),
                flagged=not participant.usable,
                metadata=_drop_missing_text(metadata),
                scales=scales,
                charts=list(_build_charts(curves, index)),
                typed_answers=_drop_missing_text(answers),
            )
        )
    return ReportSection("Participants", blocks)


def _drop_missing_text(texts: Mapping[str, object]) -> dict[str, str]:
    return {label: text for label, text in texts.items() if isinstance(text, str)}


def _get_scale_limits(measure: Measure, values: pd.Series) -> tuple[float, float]:
    """Return `measure.limits`, or else the range of `values` and chance."""
    if measure.limits:
        return measure.limits
    low, high = min(values.min(), measure.chance), max(values.max(), measure.chance)
    return (low, high) if low < high else (low - 1, high + 1)


def _build_charts(
    curves: Mapping[str, Mapping[str, np.ndarray]], index: int
) -> Iterator[LineChart]:
    """Yield a chart of row `index` for each title under which that row has a value."""
    for title, lines in curves.items():
        rows = {label: values[index].tolist() for label, values in lines.items()}
        if limits := _round_limits(np.concatenate(list(rows.values()))):
            yield LineChart(title, rows, limits)


def _format_metadata(
    sample: Sample, further_scores: Mapping[str, pd.Series], quality: pd.DataFrame
) -> pd.DataFrame:
    """Return participants × labels as text, with NaN where a value does not apply."""
    columns = {
        name.capitalize(): sample.participants[name]
        for name in LISTED_COLUMNS
        if name in sample.participants
    }
    columns |= {
        f"{label} (%)": sample.measures[name] * 100
        for name, label in get_inclusion_labels(sample).items()
        if name in sample.measures
    }
    columns |= further_scores
    columns |= {f"Rows of {name}": quality[f"{name}_rows"] for name in sample.tables}
    ages = sample.participants["age"].astype(object)
    columns["Age"] = ages.mask(ages == MAX_EXPORTED_AGE, f"{MAX_EXPORTED_AGE} or older")
    columns["Spoiled trials"] = quality["spoiled_trials"]
    columns |= {
        str(label): counts[counts > 0] for label, counts in get_interruption_counts(quality).items()
    }
    if not sample.simulated:
        columns |= {
            label: quality[name] * scale for name, (label, scale) in TIMING_MEASURES.items()
        }
    return pd.DataFrame(columns).map(
        lambda value: value if isinstance(value, str) else f"{round(value, 1):g}",
        na_action="ignore",
    )


def _round_limits(values: np.ndarray) -> tuple[float, float] | None:
    """Return round numbers that enclose `values` and zero, or None if all are missing."""
    if np.isnan(values).all():
        return None
    low, high = min(np.nanmin(values), 0), max(np.nanmax(values), 0)
    step = 10 ** floor(log10(max(high - low, 1)))
    return floor(low / step) * step, max(ceil(high / step), 1) * step
