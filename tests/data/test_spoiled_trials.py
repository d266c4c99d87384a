"""Trials with impossible timing are flagged on reading, and left out of rules and scores."""

import shutil

import numpy as np
import pandas as pd
import pytest
from data.scripted import hash_files
from scipy import stats

from tempolearn.data import Study, verdicts
from tempolearn.paradigms.context.analysis import scores
from tempolearn.synthetic import simulate

DESIGNS = {
    "context": {"pairs": 40, "blocks": 2, "pairs_per_run": 10, "afc_trials": 12},
    "mole": {"rounds": 2, "games_per_round": 2, "similarity_trials": 14},
}


def simulate_cohort(directory, paradigm, participant_count, **settings):
    design = Study.create(directory / "design", paradigm, 1, **settings)
    return simulate(design, participant_count, directory / "cohort")


@pytest.fixture(scope="module")
def templates(tmp_path_factory):
    return {
        paradigm: simulate_cohort(tmp_path_factory.mktemp(paradigm), paradigm, 2, design=design)
        for paradigm, design in DESIGNS.items()
    }


@pytest.fixture
def context(templates, tmp_path):
    return Study.open(shutil.copytree(templates["context"].path, tmp_path / "context"))


@pytest.fixture
def mole(templates, tmp_path):
    return Study.open(shutil.copytree(templates["mole"].path, tmp_path / "mole"))


def set_cells(study, name, index, *, onset_shift_s=0, **cells):
    """Set `cells` in rows `index` of sub-001's table, and shift the onsets of all later rows."""
    path = study.get_files("001").get_table_path(study.tables[name])
    trials = pd.read_csv(path, dtype=object, keep_default_na=False)
    for column, value in cells.items():
        trials.loc[index, column] = value
    if onset_shift_s:
        trials["onset"] = trials["onset"].astype(float) + onset_shift_s * (trials.index > index)
    trials.to_csv(path, index=False)


def get_spoiled_indices(study, name):
    return np.flatnonzero(study.table(name)["spoiled"]).tolist()


@pytest.mark.parametrize(
    ("paradigm", "timing", "names"),
    [
        ("context", {}, ("learning", "afc")),
        ("context", {"stimulus_ms": 50, "fixation_ms": 30}, ("learning", "afc")),
        ("mole", {}, ("game", "prediction", "similarity")),
        ("mole", {"target_ms": 50, "timeout_ms": 600, "gap_ms": 30}, ("game", "prediction")),
    ],
)
def test_simulated_trials_are_not_flagged(tmp_path, paradigm, timing, names):
    cohort = simulate_cohort(tmp_path, paradigm, 4, timing=timing)
    assert [get_spoiled_indices(cohort, name) for name in names] == [[]] * len(names)


# Even indices are first objects, so a flag there also covers the second object.
@pytest.mark.parametrize(
    ("index", "changes", "expected"),
    [
        (10, {"response_time": 120.3}, [10, 11]),
        (11, {"response_time": 2.0}, [11]),
        (11, {"duration": 121.2}, [11]),
        (11, {"duration": -58.8}, [11]),
        (11, {"onset_shift_s": 120}, [11]),
        (10, {"onset_shift_s": -60}, [10, 11]),
        (11, {"onset_error": 3.0}, [11]),
        (11, {"dropped_frames": 30}, [11]),
        (10, {"spoiled": 1}, [10, 11]),
        (slice(11, None), {"sitting": 2}, [11]),
        (slice(10, None), {"sitting": 2}, []),
        (11, {"response_time": 1.67, "duration": 1.25, "dropped_frames": 3}, []),
        (39, {"onset_shift_s": 600}, []),  # the break between blocks
        (slice(None), {"dropped_frames": 45}, []),  # a constantly slow display
        (slice(None), {"dropped_frames": 90}, list(range(80))),
    ],
)
def test_learning_flags(context, index, changes, expected):
    set_cells(context, "learning", slice(None), dropped_frames=0)
    set_cells(context, "learning", index, **changes)
    before = hash_files(context.path)
    assert get_spoiled_indices(context, "learning") == expected
    assert hash_files(context.path) == before


def test_dropped_frames_use_recorded_refresh_rate(context):
    record = context.record("001")
    record.sittings.append({"refresh_hz": 240.0})
    record.save(context.get_files("001"))
    set_cells(context, "learning", slice(None), dropped_frames=0)
    set_cells(context, "learning", [11, 13], dropped_frames=[30, 120])
    assert get_spoiled_indices(context, "learning") == [13]


def test_afc_flags_lead_in_but_not_slow_choice(context):
    set_cells(context, "afc", 2, choice_onset=context.table("afc")["choice_onset"][2] + 120)
    set_cells(context, "afc", 4, response_time=120.3)
    assert get_spoiled_indices(context, "afc") == [2]


def test_flags_in_session_record_are_applied(context):
    record = context.record("001")
    record.sittings.append({"spoiled_rows": {"afc": [{"trial": 3}, {"trial": 7}]}})
    record.save(context.get_files("001"))
    assert get_spoiled_indices(context, "afc") == [2, 6]


# Indices 1 and 2 are trials 2 and 3, the first pair of a game.
@pytest.mark.parametrize(
    ("index", "changes", "expected"),
    [
        (1, {"hit": 0, "response_time": "n/a", "duration": 3.0, "dropped_frames": 7200}, [1, 2]),
        (2, {"hit": 0, "response_time": 120.3}, [2]),
        (2, {"hit": 1, "response_time": 2.0}, [2]),
        (2, {"onset_error": 119.5}, [2]),
        (2, {"onset_shift_s": -60}, [2]),
        (2, {"hit": 0, "response_time": 2.99, "duration": 2.99}, []),
    ],
)
def test_game_flags(mole, index, changes, expected):
    set_cells(mole, "game", index, **changes)
    assert get_spoiled_indices(mole, "game") == expected


def test_probe_is_flagged_when_separated_from_cue(mole):
    probes = mole.table("prediction")
    cue_indices = (probes["games_played"] - 1) * 27 + probes["trial"] - 2
    last_index = (probes["participant_id"] == "sub-001").sum() - 1
    set_cells(mole, "game", cue_indices[0], dropped_frames=7200)
    set_cells(mole, "prediction", 1, response_time=120.3)
    set_cells(mole, "prediction", last_index, onset=probes["onset"][last_index] + 120)
    assert get_spoiled_indices(mole, "prediction") == [0, last_index]


def test_mole_rules_skip_spoiled_trials(mole):
    checks = mole.table("similarity", ["001"]).query("trial_type == 'attention'").index
    set_cells(mole, "similarity", checks, correct=1)
    set_cells(mole, "similarity", checks[1:], correct=0, spoiled=1)
    set_cells(mole, "game", slice(None), hit=1, response_time=0.5)
    set_cells(mole, "game", slice(0, 53), hit=0, response_time="n/a", spoiled=1)
    verdict = verdicts(mole).iloc[0]
    assert verdict[["usable", "attention", "missed", "silent_games"]].tolist() == [True, 1, 0, 0]
    set_cells(mole, "similarity", checks, spoiled=1)
    assert verdicts(mole)["reason"][0] == "every attention check is spoiled"


def test_context_rules_skip_spoiled_trials(context):
    set_cells(context, "learning", slice(None), response="x", correct=1)
    set_cells(context, "learning", slice(0, 39), correct=0, response_time=120.3)
    assert verdicts(context).loc[0, ["usable", "accuracy"]].tolist() == [True, 1]
    set_cells(context, "learning", slice(None), response_time=120.3)
    assert verdicts(context)["reason"][0] == "every learning trial is spoiled"


def test_suspended_trial_does_not_change_trend(tmp_path):
    cohort = simulate_cohort(tmp_path, "context", 30)

    def compute_trend_t(learning):
        anticipation = scores.pivot_by_block(
            scores.compute_mean_rt(learning)["anticipation"], "dependent", 4
        )
        return stats.ttest_1samp(scores.compute_linear_trend(anticipation), 0).statistic

    clean = cohort.table("learning")
    index = clean.query(
        "block == 4 & position == 2 & correct == 1 & pair_type == 'dependent'"
    ).index[0]
    set_cells(cohort, "learning", index, response_time=120.3, duration=120.2, onset_shift_s=119)
    suspended = cohort.table("learning")
    assert compute_trend_t(suspended) == pytest.approx(compute_trend_t(clean.drop(index=index)))
    assert compute_trend_t(suspended.assign(spoiled=0)) < 0 < compute_trend_t(suspended)
