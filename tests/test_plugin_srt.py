"""The serial reaction time plugin: sequences, triplet labels, score and task."""

import ast
from collections import Counter
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import serial_reaction_time
from rig.desktop import WindowDriver
from serial_reaction_time.analysis import ANALYZER
from serial_reaction_time.schedule import label_triplets
from serial_reaction_time.scripted_participant import ANSWER, Participant
from serial_reaction_time.synthetic import SIMULATOR

from tempolearn.analysis import TrialData
from tempolearn.data import Study
from tempolearn.design import default_settings, make_schedule
from tempolearn.errors import UserError
from tempolearn.synthetic import choose_effects, plan_cohort
from tempolearn.testing import PressKey, SimulatedCrash, SimulatedScreen, get_scene_text

NAME = "serial_reaction_time"
SEQUENCES = ["alternating", "fixed", "random"]


def create_settings(**design):
    return default_settings(NAME, 1).changed(design=design)


def make_trials(sequence, slot):
    schedule = make_schedule(create_settings(sequences=[sequence]), slot)
    trials = pd.DataFrame(schedule.tables["srt"]).query("trial_type != 'warm_up'")
    return trials, [int(digit) for digit in str(schedule.factors["pattern"])]


def count_ngrams(trials, length):
    blocks = [list(block) for _, block in trials.groupby("block")["location"]]
    return Counter(tuple(b[i : i + length]) for b in blocks for i in range(len(b) - length + 1))


def test_plugin_imports_only_public_api():
    modules = {"tempolearn.paradigm", "tempolearn.schema"}
    for path in Path(serial_reaction_time.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            is_core = isinstance(node, ast.ImportFrom) and node.module.startswith("tempolearn.")
            if is_core and node.module not in modules:
                assert {alias.name for alias in node.names} <= {*import_module(node.module).__all__}


def test_triplet_labels_match_hand_calculation():
    # In the pattern 2-4-3-1, the high triplets are 2x4, 4x3, 3x1 and 1x2.
    location = np.array([2, 1, 4, 1, 3, 3, 3, 1, 2, 4])
    labels = label_triplets(location, np.array([2, 4, 3, 1]), is_fixed=False)
    assert list(labels[2:]) == ["high", "trill", "high", "low", "repetition", "high", "low", "low"]


@pytest.mark.parametrize("slot", [1, 4, 17])
def test_alternating_sequence_has_16_frequent_triplets(slot):
    trials, pattern = make_trials("alternating", slot)
    assert list(trials["location"][::2]) == pattern * 200
    trials = trials.assign(second=trials["location"].shift(1), first=trials["location"].shift(2))
    high = trials.query("triplet == 'high'")
    expected = {triplet for triplet, _ in count_ngrams(trials, 3).most_common(16)}
    assert set(zip(high["first"], high["second"], high["location"], strict=True)) == expected
    assert len(high) / (20 * 78) == pytest.approx(0.625, abs=0.03)


@pytest.mark.parametrize("slot", [1, 4, 17])
def test_fixed_sequences_share_transitions_but_no_triplet(slot):
    trials, _ = make_trials("fixed", slot)
    training, transfer = trials.query("block != 19"), trials.query("block == 19")
    assert count_ngrams(training, 2).keys() == count_ngrams(transfer, 2).keys()
    assert len(count_ngrams(training, 2)) == len(count_ngrams(training, 3)) == 12
    assert not count_ngrams(training, 3).keys() & count_ngrams(transfer, 3).keys()
    assert set(training["triplet"]) == {"high", "trill", "unscored"}
    assert set(transfer["triplet"]) == {"low", "trill", "unscored"}


def test_random_sequence_has_every_triplet_at_chance():
    trials, _ = make_trials("random", 1)
    assert len(count_ngrams(trials, 3)) == 64
    assert (trials["triplet"] == "high").sum() / (20 * 78) == pytest.approx(0.25, abs=0.03)


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"sequences": ["fixed"], "blocks_per_epoch": 2}, "at least 3"),
        ({"sequences": ["random", "random"]}, "distinct"),
    ],
)
def test_invalid_design_is_rejected(design, message):
    with pytest.raises(UserError, match=message):
        create_settings(**design)


def test_score_matches_hand_calculation():
    rows = [
        *((1, "high", 1, 0, rt) for rt in (300, 310, 900)),
        *((1, "low", 1, 0, rt) for rt in (320, 340)),
        (1, "trill", 1, 0, 999),
        (1, "repetition", 1, 0, 999),
        (1, "low", 0, 0, 999),
        (2, "low", 1, 1, 999),
        (2, "low", 1, 0, 999),  # Its triplet spans the interruption.
        (2, "high", 1, 0, 280),
        (2, "low", 1, 0, 330),
    ]
    trials = pd.DataFrame(rows, columns=["epoch", "triplet", "correct", "spoiled", "ms"])
    trials = trials.assign(participant_id="a", block=1, response_time=trials["ms"] / 1000)
    participants = pd.DataFrame({"condition": "alternating"}, ["a"])
    data = TrialData(create_settings(epochs=2), participants, {"srt": trials}, "human")
    assert list(ANALYZER.score_participants(data).loc["a"]) == pytest.approx([35, 20, 50])


@pytest.mark.parametrize(("effect", "expected"), [("paper", [12, 19.2, 0]), ("none", [0, 0, 0])])
def test_planted_effect_is_recovered(effect, expected):
    # The fixed sequence is scored in the last of four epochs, at 1.6 times the mean effect.
    cohort = plan_cohort(create_settings(sequences=SEQUENCES), range(1, 601))
    rng = np.random.default_rng(1)
    tables = SIMULATOR.simulate_session(cohort, choose_effects(NAME, effect), rng)
    data = TrialData(cohort.settings, cohort.participants, tables, "synthetic")
    results = ANALYZER.run_tests(data, ANALYZER.score_participants(data))
    overall = [result for result in results if result.test == "learning"]
    for result, planted in zip(overall, expected, strict=True):
        assert abs(result.estimate - planted) < 3.5 * result.se < 4


class ParticipantWithErrors(Participant):
    """Presses `d` after 0.2 s, before each correct key, so only location 1 is ever correct."""

    def react(self, scene):
        actions = super().react(scene)
        is_target = actions and getattr(actions[0], "name", "space") != "space"
        return [PressKey(0.2, "d"), *actions] if is_target else actions


def test_first_key_is_recorded_and_feedback_covers_both_sittings(tmp_path):
    study = Study.open(Study.create(tmp_path / "study", NAME, 1), pilot=True)
    with pytest.raises(SimulatedCrash):
        SimulatedScreen(ParticipantWithErrors(), crash_at=6).run(study)
    screen = SimulatedScreen(ParticipantWithErrors())
    assert not screen.run(study, resume=True).usable
    trials = study.table("srt")
    assert (trials["response"] == 1).all() and (
        trials["correct"] == (trials["location"] == 1)
    ).all()
    assert np.allclose(trials["response_time"], 0.2, atol=1e-4)
    assert (trials.query("location > 1")["duration"] >= 0.3).all()
    block = trials.query("block == 1")
    assert set(block["sitting"]) == {1, 2}
    expected = f"Correct: {block['correct'].mean():.0%}\nAverage time: 200 ms"
    feedback = [text for _, s in screen.shown_scenes if "Block 1 of" in (text := get_scene_text(s))]
    assert expected in feedback[0]


def test_next_target_follows_correct_key_by_response_stimulus_interval(tmp_path):
    study = Study.open(Study.create(tmp_path / "study", NAME, 1), pilot=True)
    SimulatedScreen(Participant()).run(study)
    block = study.table("srt").query("block == 1")
    assert np.allclose(np.diff(block["onset"]), 0.3 + 0.12, atol=1 / 120)


@pytest.mark.window
def test_real_window_survives_kill_and_resume(desktop, tmp_path):
    pilot = {"sequence_trials": 12}
    study = Study.create(tmp_path / "study", NAME, 1, design={"warm_up_trials": 0}, pilot=pilot)
    command = ["run", study.path, "--pilot", "--participant", "007"]
    driver = WindowDriver(desktop, Participant(), *command)
    assert driver.run(until=lambda: len(driver.shown_scenes) > 16) is None, driver.output
    driver.process.kill()
    driver.process.wait()
    WindowDriver(desktop, Participant(), *command, "--resume").finish()
    study = Study.open(study, pilot=True)
    trials = study.table("srt")
    assert list(trials["location"]) == list(study.schedule("007").tables["srt"]["location"])
    assert trials["correct"].all() and set(trials["sitting"]) == {1, 2}
    assert list(study.table("awareness")["answer"]) == [ANSWER]
