"""The table of gaze quality, and each participant's page."""

from collections.abc import Mapping
from math import isnan
from typing import Any

import pandas as pd

from tempolearn.analysis.report.page import LineChart, ParticipantBlock, ScoreScale, TableBlock
from tempolearn.analysis.report.sentences import format_fixed
from tempolearn.design.gaze_settings import GazeSettings

# By column: its label, the factor to the displayed unit, and the setting of its rule.
RULE_MEASURES = {
    "usable_trials": ("Usable trials (%)", 100, "min_usable_trials"),
    "data_loss": ("Data loss (%)", 100, "max_data_loss"),
    "calibration_error_deg": ("Calibration error (°)", 1, "max_calibration_error_deg"),
    "precision_deg": ("Precision (°)", 1, "max_precision_deg"),
}
CLOCK_LABELS = {
    "clock_residual_ms": "Clock residual, RMS (ms)",
    "max_clock_residual_ms": "Clock residual, largest (ms)",
    "clock_drift_ppm": "Clock drift (ppm)",
}
CHARTED_COLUMNS = ("data_loss", "calibration_error_deg")


def build_quality_table(quality: pd.DataFrame, settings: GazeSettings) -> TableBlock:
    """Return the median and the range of each measure in `GazeData.quality`, beside its limit."""
    recorded = quality[quality["recording_count"] > 0]
    measures = RULE_MEASURES | {name: (label, 1, "") for name, label in CLOCK_LABELS.items()}
    rows = [
        {
            "Measure": label,
            "Median": factor * recorded[name].median(),
            "Lowest": factor * recorded[name].min(),
            "Highest": factor * recorded[name].max(),
            "Limit": factor * float(getattr(settings, setting, "nan")),
        }
        for name, (label, factor, setting) in measures.items()
    ]
    return TableBlock(pd.DataFrame(rows), "The quality of the recordings.", decimals=2)


def build_quality_pages(
    quality: pd.DataFrame, trials: Mapping[int, pd.DataFrame], settings: GazeSettings
) -> list[ParticipantBlock]:
    """Return a page per row of `quality`, which has a `label`. `trials` are by its index."""
    quartiles = quality[list(RULE_MEASURES)].quantile([0.25, 0.5, 0.75])
    return [
        _build_page(row, trials[index], quartiles, settings)
        for index, row in quality.to_dict("index").items()
    ]


def _build_page(
    row: Mapping[str, Any], trials: pd.DataFrame, quartiles: pd.DataFrame, settings: GazeSettings
) -> ParticipantBlock:
    status_counts = trials["gaze_status"].value_counts().items()
    rates = (f"{rate:g} Hz" for rate in trials["rate_hz"].dropna().unique())
    metadata = {
        "Files": str(row["recording_count"]),
        "Eye": ", ".join([*trials["eye"].dropna().unique(), *rates]) or "n/a",
        "Trials": ", ".join(f"{n:,} {status.replace('_', ' ')}" for status, n in status_counts),
        **{label: format_fixed(row[name], 1) for name, label in CLOCK_LABELS.items()},
        **({"Problems": row["problems"]} if row["problems"] else {}),
    }
    scales, charts = [], []
    by_block = trials.groupby("recording_block")[list(CHARTED_COLUMNS)].mean()
    for name, (label, factor, setting) in RULE_MEASURES.items():
        value, limit = factor * row[name], factor * getattr(settings, setting)
        upper = 100 if factor == 100 else max(2 * limit, 0 if isnan(value) else value)
        text = format_fixed(value, 1 if factor == 100 else 2)
        scales.append(
            ScoreScale(label, text, value, (0, upper), limit, tuple(factor * quartiles[name]))
        )
        if name in by_block and by_block[name].count() > 1:
            values = factor * by_block[name]
            limits = (0, float(f"{max(limit, 1.05 * values.max()) or 1:.2g}"))
            charts.append(LineChart(label, {"by recorded block": values.tolist()}, limits))
    if not row["gaze_usable"]:
        summary = f"left out of the gaze results: {row['gaze_reason']}"
    else:
        summary = "usable gaze" if row["included"] else "usable gaze, but excluded from the study"
    is_flagged = bool(row["problems"]) or not row["gaze_usable"]
    return ParticipantBlock(
        f"{row['label']}_gaze", summary, is_flagged, metadata, scales, charts, {}
    )
