"""Alignment and measures on a recording small enough to calculate by hand."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_allclose

from tempolearn.design import default_settings, make_schedule
from tempolearn.design.gaze_settings import GazeSettings
from tempolearn.errors import UserError
from tempolearn.gaze import GazeTarget
from tempolearn.gaze.asc import read_asc
from tempolearn.gaze.summary import SummaryRequest, summarize_recording
from tempolearn.lazy import resolve_lazy
from tempolearn.paradigm import get_paradigm

CENTRE, LEFT, RIGHT = 500, 200, 800
ONSETS_MS = [2000, 4000, 6000, 8000, 10_000, 12_000]
# The time at which each saccade starts, and where it lands.
SACCADES = [(3700, RIGHT), (4600, CENTRE), (5600, LEFT), (6250, RIGHT), (6800, CENTRE)]
# Inside the large right area, but outside a circle of the small area's size.
SACCADES += [(7000, RIGHT - 140)]
BLINK_MS = (4800, 4900)


def write_text(late_ms=0, lost_ms=BLINK_MS):
    """The left eye is never found. The tracker's clock is 100 s ahead of the session's."""
    lines = [(0, "!CAL VALIDATION HV9 LR RIGHT GOOD ERROR 0.25 avg. 0.71 max")]
    lines += [(0, "!CAL VALIDATION HV9 LR LEFT POOR ERROR 3.00 avg. 4.00 max")]
    for number, onset in enumerate(ONSETS_MS, 1):
        lines += [(onset - 5, f"TRIALID learning {number}")]
        lines += [(onset + 17 + late_ms * (number == 5), "17 onset")]
        lines += [(onset + 20, "!V IAREA RECTANGLE 1 650 350 950 650 right")]
        lines += [(onset + 20, "!V IAREA RECTANGLE 2 100 400 300 600 left")]
        lines += [(onset + 20, f"!V TRIAL_VAR object {number}")]
    text = "".join(f"MSG {100_000 + time} {message}\n" for time, message in lines)
    text += "START 100001 LEFT RIGHT\nPUPIL AREA\nSAMPLES GAZE LEFT RIGHT RATE 100\n"
    x, origin = np.full(1400, float(CENTRE)), CENTRE
    for start, landing in SACCADES:
        x[start // 10 :] = landing
        text += f"ESACC R {100_000 + start} {100_010 + start} 20 {origin} 500 {landing} 500 7 300\n"
        origin = landing
    text += "EFIX R 100100 101000 910 500 500 900\n"
    for index in range(1, 1400):
        area = 32**2 if 4400 <= 10 * index < 5300 else 30**2
        area = 15**2 if 8700 <= 10 * index < 8800 else area  # a partial blink
        cells = f"{x[index]} {500 + 2 * (index % 2)} {area}"
        cells = ". . 0" if lost_ms[0] <= 10 * index < lost_ms[1] else cells
        text += f"{100_000 + 10 * index} . . 0 {cells} .....\n"
    return text + "END 114000 RES 40 40\n"


def summarize(text, **columns):
    rows = pd.DataFrame({"trial": range(1, 7), "object": range(1, 7), "sitting": 1, "spoiled": 0})
    rows = rows.assign(onset=np.divide(ONSETS_MS, 1000), **columns)
    targets = [GazeTarget("right", ("left",), "rule")] * 6
    table = get_paradigm("context").tables["learning"]
    request = SummaryRequest(table, rows, targets, 1, nan, GazeSettings())
    summary = summarize_recording(read_asc(io.BytesIO(text.encode())), request)
    return pd.DataFrame(summary.trials).set_index("row_index"), summary.problems


def test_measures_match_hand_calculation():
    trials, problems = summarize(write_text())
    expected = {
        "dwell": [nan, 30 / 45, 0, 0],
        "dwell_alternative": [nan, 0, 40 / 45, 0],
        "first_saccade": [nan, 1, 0, nan],
        "first_saccade_alternative": [nan, 0, 1, nan],
        "saccade_latency": [nan, nan, 0.25, nan],
        "pupil": [0, 2 / 30, 0, 0],
        "data_loss": [0, 10 / 165, 0, 0],
        "calibration_error_deg": [0.25] * 4,
        "precision_deg": [2 / 40] * 4,
        "clock_residual_ms": [0] * 4,
    }
    for name, values in expected.items():
        assert_allclose(trials[name][:4], values, atol=1e-6, err_msg=name)
    assert (set(trials["eye"]), problems) == ({"right"}, [])


def test_unusable_trials_have_status_and_no_measures():
    trials, _ = summarize(write_text(40, (5000, 7000)), spoiled=[0, 1, 0, 0, 0, 0])
    statuses = ["usable", "spoiled", "data_loss", "usable", "clock_residual", "usable"]
    assert list(trials["gaze_status"]) == statuses
    assert_allclose(trials["clock_residual_ms"], [0, 0, 0, 0, 40, 0], atol=1e-6)
    assert trials.loc[[1, 2, 4], ["dwell", "saccade_latency", "pupil"]].isna().all(axis=None)


def test_rows_of_other_sitting_or_other_session_are_not_matched():
    trials, problems = summarize(write_text(), sitting=[1] * 5 + [2], object=[1, 9, 3, 4, 5, 6])
    assert list(trials.index) == [0, 2, 3, 4]
    assert "contradict the table" in problems[0]
    assert np.isnan(trials.loc[2, "dwell"])


def test_calibration_without_validation_has_unknown_error():
    text = write_text().replace("START", "MSG 100000 !CAL CALIBRATION HV9 LR RIGHT GOOD\nSTART")
    assert summarize(text)[0]["calibration_error_deg"].isna().all()


def test_gaze_target_rejects_alternatives_without_contrast():
    with pytest.raises(UserError, match="contrast must be given"):
        GazeTarget("right", ("left",))


def list_targets(name, **design):
    settings, paradigm = default_settings(name, 5).changed(design=design), get_paradigm(name)
    schedule = make_schedule(settings, 3)
    trials = pd.DataFrame(schedule.tables[paradigm.stream_columns.table])
    return trials, resolve_lazy(paradigm.list_gaze_targets)(settings, schedule, trials)


def test_context_alternative_is_location_that_follows_cue_in_other_context():
    trials, targets = list_targets("context", locations="fixed")
    trials["cue"] = trials["object"].shift()
    locations = trials.query("position == 2").groupby(["cue", "context"])["location"].first()
    clockwise = ["up", "right", "down", "left"] * 2
    for trial, target in zip(trials.itertuples(), targets, strict=True):
        expected = []
        if trial.position == 2 and trial.pair_type == "dependent":
            expected = [locations[trial.cue, "B" if trial.context == "A" else "A"]]
        start = clockwise.index(trial.location)
        assert [clockwise[start + int(name[-1])] for name in target.alternatives] == expected
    assert not any(target.alternatives for target in list_targets("context")[1])


def test_mole_alternatives_are_holes_seen_under_other_rule():
    trials, targets = list_targets("mole")
    trials["cue"] = trials["location"].shift()
    holes = trials["location"].map("hole_{}".format)
    for trial, target in zip(trials[:108].itertuples(), targets, strict=False):
        is_other = pd.Series(False, trials.index)
        if trial.location and trial.cue:
            is_other = (trials["cue"] == trial.cue) & (trials["low_rule"] != trial.low_rule)
        elif trial.location:
            is_other = (trials["trial"] == trial.trial) & (trials["high_rule"] != trial.high_rule)
        assert target.area == holes[trial.Index]
        assert set(target.alternatives) == set(holes[is_other])
