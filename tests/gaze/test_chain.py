"""From sessions with a simulated tracker to measures, tests, the report and BIDS."""

import json
import shutil
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from data.bids_validator import list_validator_errors
from gaze.eyes import create_screen, create_study
from serial_reaction_time.scripted_participant import Participant

from tempolearn.analysis import analyze, plotting
from tempolearn.analysis.gaze.statistics import score_gaze
from tempolearn.data import Study, export_bids, withdraw_participant
from tempolearn.design.station import Station
from tempolearn.errors import UserError
from tempolearn.gaze import cache, compute_gaze_outcome, measure_gaze, read_recording
from tempolearn.testing import SimulatedCrash, SimulatedEye, SimulatedTrackerScreen

STATION = Station(screen={"width_cm": 53.0, "distance_cm": 70.0})
# The eye enters the area about 316 ms before the onset, in a window of 450 ms.
PLANTED_DWELL = 316 / 450
# The mean of the simulated response's squared sine from 500 to 1,200 ms.
PUPIL_WINDOW_MEAN = np.mean(np.sin(np.pi * (np.arange(500, 1200) - 300) / 1100) ** 2)


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    """sub-1 is binocular, sub-2 loses the link and is resumed, and sub-3 is badly calibrated."""
    study = create_study(tmp_path_factory.mktemp("gaze") / "study", "context")
    effects = {"anticipation": 0.5, "latency_gain_ms": 60, "pupil_gain": 0.04, "exploration": 0}
    screen = create_screen("context", effects | {"seed": 1, "eyes": ("left", "right")})
    screen.run(study, "1", station=STATION)
    with suppress(SimulatedCrash):
        screen = create_screen("context", effects | {"seed": 2}, link_losses=[60], crash_at=110)
        screen.run(study, "2")
    create_screen("context", effects | {"seed": 2}).run(study, "2", resume=True)
    create_screen("context", {"validation_error_deg": 2, "rate_hz": 125}).run(study, "3")
    return study


@pytest.fixture
def study(cohort, tmp_path):
    return Study.open(shutil.copytree(cohort.path, tmp_path / "study"))


def test_trials_are_aligned_across_reconnection_and_resume(cohort):
    gaze, rows = measure_gaze(cohort), cohort.table("learning", "2")
    names = sorted(path.name for path in (cohort.path / "sub-2" / "eyetrack").iterdir())
    assert names == [
        f"sub-2_run-{n}.asc" for n in ("1_eyetrack", "1_eyetrack_part-2", "2_eyetrack")
    ]
    trials = gaze.trials.query("participant_id == 'sub-2'").reset_index(drop=True)
    expected_blocks = np.where(rows["sitting"] == 2, 3, rows["block"])
    is_recorded = trials["gaze_status"] != "not_recorded"
    assert list(trials["recording_block"][is_recorded]) == list(expected_blocks[is_recorded])
    assert list(is_recorded) == list((rows["onset"] < 60) | (rows["block"] == 2))
    assert gaze.quality["max_clock_residual_ms"].max() < 1.5
    assert gaze.quality["clock_drift_ppm"][0] == pytest.approx(50, abs=31)
    assert list(gaze.quality["precision_deg"]) == pytest.approx([2 / 40] * 3, rel=0.05)
    assert list(gaze.quality["gaze_reason"]) == [
        "",
        "",
        "calibration error of 2.00° (at most 1.5°)",
    ]


def test_analyze_recovers_planted_effects_and_marks_them_simulated(cohort, monkeypatch):
    monkeypatch.setattr(plotting, "save_figure", lambda *arguments: b"")
    analysis = analyze(cohort)
    results = analysis.statistics.query("group == 'all'").set_index("test")
    estimates = results["estimate"]
    # About 60 trials have a contrast, so the planted half has a standard error of 0.065.
    assert estimates["gaze_dwell_context"] / PLANTED_DWELL == pytest.approx(0.5, abs=0.2)
    assert estimates["gaze_first_saccade_context"] == 1
    assert estimates["gaze_latency_predictable"] == pytest.approx(-60, abs=18)
    assert estimates["gaze_pupil_predictable"] == pytest.approx(-4 * PUPIL_WINDOW_MEAN, abs=0.6)
    assert results.loc["gaze_dwell_context", "n"] == 2
    assert "simulated" in results.loc["gaze_dwell_context", "note"]
    assert analysis.tables["gaze_trials"]["simulated"].all()
    assert {"gaze_time_courses", "gaze_screen_maps", "gaze_contrast_maps"} <= set(analysis.figures)
    assert "left out of the gaze results: calibration error" in analysis.report.read_text("utf-8")


def test_outcome_increases_with_surprisal_and_omits_failed_participant(cohort):
    outcome = compute_gaze_outcome(cohort, None, "saccade_latency")
    assert list(outcome) == ["participant_id", "trial", "outcome"]
    means = outcome.groupby(["participant_id", outcome["trial"] % 2])["outcome"].mean()
    assert list(np.exp(means["sub-1"])) == pytest.approx([0.16, 0.22], abs=0.02)
    assert means["sub-3"].isna().all()
    with pytest.raises(UserError, match="'dwel' is not a gaze measure"):
        compute_gaze_outcome(cohort, None, "dwel")


def test_cache_skips_unchanged_recordings_and_erasure_clears_it(study, monkeypatch):
    expected, parsed_names = measure_gaze(study).trials, []
    monkeypatch.setattr(
        cache, "read_recording", lambda path: parsed_names.append(path.name) or read_recording(path)
    )
    pd.testing.assert_frame_equal(measure_gaze(study).trials, expected)
    assert parsed_names == []

    path = next(study.path.glob("sub-3/eyetrack/*"))
    path.write_bytes(path.read_bytes()[:200_000])
    quality = measure_gaze(study).quality.iloc[2]
    assert parsed_names == [path.name]
    assert "is truncated" in quality["problems"] and "of trials usable" in quality["gaze_reason"]

    withdraw_participant(study, "2", erase=True)
    assert len(list(study.derivatives.glob("gaze_cache/*/*"))) == 2


def test_wrong_and_unreadable_recordings_are_named(study):
    first, third = (next(study.path.glob(f"sub-{n}/eyetrack/*")) for n in (1, 3))
    third.replace(first)
    third.write_bytes(b"\0" * 100)
    quality = measure_gaze(study, ["1", "3"]).quality
    assert not quality["gaze_usable"].any()
    assert "contradict the table" in quality["problems"][0]
    assert quality["problems"][1].startswith(f"{third.name} cannot be read")


def test_export_is_valid_undated_and_on_clock_of_events(cohort, tmp_path):
    export_bids(cohort, dataset := tmp_path / "bids")
    assert list_validator_errors(dataset) == []
    stem = dataset / "sub-1/beh/sub-1_task-learning_run-2_recording-eye2"
    sidecar = json.loads(stem.with_name(f"{stem.name}_physio.json").read_bytes())
    samples = pd.read_csv(f"{stem}_physio.tsv.gz", sep="\t", names=sidecar["Columns"])
    block = read_recording(next(cohort.path.glob("sub-1/eyetrack/*"))).blocks[1]
    np.testing.assert_allclose(samples, np.c_[block.time * 1000, block.values[:, 1]])
    assert sidecar["RecordedEye"] == "right" and "Simulated" in sidecar["Description"]
    assert sidecar["StimulusPresentation"]["ScreenSize"] == [0.53, 0.2981]

    events = pd.read_csv(f"{stem}_physioevents.tsv.gz", sep="\t", header=None)
    onsets_s = (events[0][events[3] == "onset"] - samples["timestamp"][0]) / 1000
    expected = cohort.table("learning", "1").query("block == 2")["onset"]
    np.testing.assert_allclose(onsets_s + sidecar["StartTime"], expected, atol=0.005)
    assert not events[3].str.contains("TRIAL_VAR|2015").any()
    assert all(path.read_bytes()[4:8] == bytes(4) for path in dataset.rglob("*.gz"))
    assert len(list(dataset.glob("sub-2/beh/*learning*_physio.tsv.gz"))) == 3
    assert not list(dataset.rglob("*.asc"))


def test_mole_effect_is_found_only_for_planted_rule(tmp_path):
    study = create_study(tmp_path / "study", "mole")
    create_screen("mole", {"anticipation": 1, "exploration": 0, "blink_probability": 0}).run(study)
    trials = measure_gaze(study).trials
    scores = score_gaze(trials)
    assert scores["gaze_dwell_low_rule"] == pytest.approx(PLANTED_DWELL, abs=0.03)
    assert scores["gaze_dwell_high_rule_later"] == 0
    probes = study.table("prediction")[["games_played", "trial"]]
    assert trials.merge(probes)["dwell"].isna().all()


def test_random_locations_have_pupil_but_no_anticipation(tmp_path):
    study = create_study(
        tmp_path / "study", "context", locations="random", pairs=10, blocks=1, pairs_per_run=5
    )
    with pytest.raises(UserError, match="has no eye tracker recording"):
        measure_gaze(study)
    create_screen("context", {"rate_hz": 125}).run(study, task="learning")
    trials = measure_gaze(study).trials
    assert trials["dwell"].isna().all() and trials["pupil"].notna().any()
    with pytest.raises(UserError, match=r"Anticipation cannot be measured.*locations are random"):
        compute_gaze_outcome(study, None, "dwell")


def test_plugin_gets_gaze_from_its_targets_alone(tmp_path):
    path, timing = tmp_path / "study", {"response_stimulus_ms": 500}
    study = Study.open(Study.create(path, "serial_reaction_time", 1, timing=timing), pilot=True)
    eye = SimulatedEye(
        lambda cells: f"location_{cells['location']}",
        lambda cells: cells["trial_type"] == "pattern",
        anticipation=1,
        blink_probability=0,
    )
    SimulatedTrackerScreen(Participant(), eye).run(study)
    scores = score_gaze(measure_gaze(study).trials)
    assert scores["gaze_dwell_pattern"] == pytest.approx(PLANTED_DWELL, abs=0.05)
