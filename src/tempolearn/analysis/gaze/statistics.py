"""Each participant's gaze scores, and their tests."""

import re
from collections.abc import Iterator
from math import nan
from typing import Any

import numpy as np
import pandas as pd

from tempolearn.analysis.stats.classical import adjust_holm, estimate_mean, t_test
from tempolearn.analysis.stats.results import Result, Unit

MIN_TRIAL_COUNT = 3
ANTICIPATION_LABELS = {
    "dwell": "Dwell on the next location minus the alternative",
    "first_saccade": "First saccades to the next location minus the alternative",
}
RESPONSE_TESTS: dict[str, tuple[str, Unit]] = {
    "gaze_latency_predictable": ("Saccade latency, predictable minus unpredictable,", "ms"),
    "gaze_pupil": ("The pupil response (% of the diameter)", ""),
    "gaze_pupil_predictable": ("The pupil response (%), predictable minus unpredictable,", ""),
}


def format_test_name(measure: str, contrast: str) -> str:
    """Return a name such as `gaze_dwell_low_rule`."""
    return f"gaze_{measure}_" + re.sub(r"\W+", "_", contrast.lower())


def list_contrasts(trials: pd.DataFrame) -> list[str]:
    """Return the names of the contrasts in rows of `GazeData.trials`."""
    return sorted(trials["contrast"].dropna().unique())


def score_gaze(trials: pd.DataFrame) -> pd.Series:
    """Return the scores of one session's rows of `GazeData.trials`, by the name of their test."""
    scores = {}
    for contrast, rows in trials.groupby("contrast"):
        for measure in ANTICIPATION_LABELS:
            differences = rows[measure] - rows[f"{measure}_alternative"]
            scores[format_test_name(measure, contrast)] = _compute_mean(differences)
    latency_ms, pupil_percent = 1000 * trials["saccade_latency"], 100 * trials["pupil"]
    scores["gaze_latency"] = _compute_mean(latency_ms)
    scores["gaze_latency_predictable"] = _estimate_predictability_effect(trials, latency_ms)
    scores["gaze_pupil"] = _compute_mean(pupil_percent)
    scores["gaze_pupil_predictable"] = _estimate_predictability_effect(trials, pupil_percent)
    return pd.Series(scores)


def _compute_mean(values: pd.Series) -> float:
    return values.mean() if values.count() >= MIN_TRIAL_COUNT else nan


def _estimate_predictability_effect(trials: pd.DataFrame, values: pd.Series) -> float:
    """Regress `values` on `predictable`, adjusting for the distance from the previous stimulus."""
    rows = trials[["predictable", "distance_px"]].assign(intercept=1.0, value=values).dropna()
    if min(rows["predictable"].sum(), (1 - rows["predictable"]).sum()) < MIN_TRIAL_COUNT:
        return nan
    # Differences of a pixel or two come from rounding, and are no covariate.
    if (rows.groupby("predictable")["distance_px"].std() < 2).all():
        rows = rows.drop(columns="distance_px")
    columns = rows.to_numpy(float)
    return float(np.linalg.lstsq(columns[:, :-1], columns[:, -1], rcond=None)[0][0])


def run_gaze_tests(scores: pd.DataFrame, contrasts: list[str], **fields: Any) -> list[Result]:
    """Test each score against zero. The anticipation tests are one family, under Holm's method."""
    results = list(_test_anticipation(scores, contrasts, **fields))
    results = adjust_holm(results) if results else []
    if scores["gaze_latency"].notna().any():
        label = "Saccade latency"
        results.append(
            estimate_mean(scores["gaze_latency"], "gaze_latency", label=label, unit="ms", **fields)
        )
    for test, (label, unit) in RESPONSE_TESTS.items():
        if test == "gaze_pupil" or scores[test].notna().any():
            results.append(t_test(scores[test], 0, test, label=label, unit=unit, **fields))
    return results


def _test_anticipation(
    scores: pd.DataFrame, contrasts: list[str], **fields: Any
) -> Iterator[Result]:
    for contrast in contrasts:
        for measure, label in ANTICIPATION_LABELS.items():
            test = format_test_name(measure, contrast)
            yield t_test(
                scores[test], 0, test, label=f"{label} ({contrast})", unit="difference", **fields
            )
