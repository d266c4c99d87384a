"""The whack-a-mole tasks on a simulated screen, whose true onsets are known."""

from functools import cache

import numpy as np
import pytest
from rig.participants import MoleParticipant

from tempolearn.data import Study
from tempolearn.experiment.devices import MouseEvent
from tempolearn.paradigms.mole.analysis.scores import (
    compute_sensitivity,
    compute_similarity_accuracy,
)
from tempolearn.testing import SimulatedScreen, get_scene_text

ONE_GAME = {"rounds": 1, "games_per_round": 1}


def create_study(tmp_path, **design):
    return Study.create(tmp_path / "study", "mole", 5, design=design)


@pytest.mark.parametrize("refresh_hz", [60, 59.94, 75, 144])
def test_hit_depends_on_click_timestamp(tmp_path, refresh_hz):
    delays = {1: 0.7999, 2: 0.8001, 3: 2.9999, 4: None, 5: 0.79, 6: 0.81}
    participant = MoleParticipant(lambda n: delays.get(n, 0.3), misclick=lambda n: n in (4, 5))
    study, screen = create_study(tmp_path, **ONE_GAME), SimulatedScreen(participant, refresh_hz)
    screen.run(study, task="game")
    trials = study.table("game")
    assert list(trials.hit) == [1, 0, 0, 0, 1, 0] + [1] * 21
    assert list(trials.points) == list(25 * trials.hit)
    assert list(trials.misclicks[:6]) == [0, 0, 0, 1, 1, 0]
    assert list(trials.response_time[:6].fillna(-1)) == [0.7999, 0.8001, 2.9999, -1, 0.79, 0.81]
    assert trials.duration[3] == 3
    late_onsets = trials.onset[trials.hit == 0].to_numpy() + 100
    assert np.array(screen.sound_onsets) - late_onsets == pytest.approx(
        0.8 + 1 / refresh_hz, abs=1 / refresh_hz
    )
    gaps = trials.onset - (trials.onset + trials.duration).shift()
    probed = trials.trial.isin(study.table("prediction").trial)
    assert list(gaps[~probed][1:]) == pytest.approx([0.5] * 23, abs=0.51 / refresh_hz)


def test_timely_click_is_a_hit_despite_stall_past_limit(tmp_path):
    study = create_study(tmp_path, **ONE_GAME)
    SimulatedScreen(MoleParticipant(lambda n: 0.6)).run(study, "1", task="game")
    stalls = {study.table("game").onset[0] + 0.4: 1.5}
    screen = SimulatedScreen(MoleParticipant(lambda n: 0.6), stalls=stalls)
    screen.run(study, "2", task="game")
    first = study.table("game", ["2"]).iloc[0]
    assert (first.hit, first.response_time, first.dropped_frames, screen.sound_onsets) == (
        1,
        0.6,
        90,
        [],
    )
    assert first.spoiled == 1


def test_every_click_has_a_row_and_total_matches_rows(tmp_path):
    study = create_study(tmp_path, rounds=2)
    screen = SimulatedScreen(
        MoleParticipant(lambda n: 0.3 + n % 7 / 10, misclick=lambda n: n % 5 == 0)
    )
    assert screen.run(study).usable
    presses = [
        event
        for event in screen.sent_events
        if isinstance(event, MouseEvent) and event.action == "press"
    ]
    clicks = study.table("clicks")
    assert list(clicks.onset + 100) == pytest.approx(
        sorted(click.time for click in presses), abs=1e-4
    )
    assert (clicks.phase == "probe").sum() == 32
    assert (clicks.phase == "similarity").sum() == 160
    probes, trials = study.table("prediction"), study.table("game")
    assert list(probes.points) == list(750 * (probes.choice == probes.target))
    assert probes.points.sum() > 0
    totals = [
        scene[-1].drawable.figure.text
        for _, scene in screen.shown_scenes
        if "in this game" in get_scene_text(scene)
    ]
    assert totals[-1] == f"Total: {trials.points.sum() + probes.points.sum():,.0f}"
    probed_trials = probes.merge(trials, on=["games_played", "trial"], suffixes=("", "_trial"))
    assert np.allclose(
        probed_trials.onset_trial - probed_trials.onset - probed_trials.response_time, 1, atol=0.01
    )


def create_expert(study, rule):
    """Return a participant who knows `rule` of each game, and assumes 1 for the other rule."""

    @cache
    def list_rows(table):
        return study.schedule("1").list_rows(table)

    def get_rules(game):
        row = list_rows("games")[game - 1]
        return {"high_rule": 1, "low_rule": 1} | {rule: row[rule]}

    def predict(game, locations):
        known = get_rules(game)
        pairs = [p for p in list_rows("pairs") if p["low_rule"] == known["low_rule"]]
        if locations[-1]:
            return next(pair["second"] for pair in pairs if pair["first"] == locations[-1])
        hole_set = known["high_rule"] if len(locations) < 14 else 3 - known["high_rule"]
        return next(pair["first"] for pair in pairs if pair["set"] == hole_set)

    def choose(reference, left, right):
        def compute_similarity(game):
            return (game == reference, get_rules(game) == get_rules(reference))

        return right if compute_similarity(right) > compute_similarity(left) else left

    return MoleParticipant(predict=predict, choose=choose)


@pytest.mark.parametrize(
    ("rule", "known", "expected"),
    [
        # A type that the known rule decides scores 1; where it ties, "left" is right half the time.
        (
            "low_rule",
            "low",
            {
                "same_vs_low": 1,
                "high_vs_both": 1,
                "same_vs_high": 0.5,
                "low_vs_both": 0.5,
                "low_vs_high": 0,
            },
        ),
        (
            "high_rule",
            "high",
            {
                "same_vs_low": 0.5,
                "high_vs_both": 0.5,
                "same_vs_high": 1,
                "low_vs_both": 1,
                "low_vs_high": 1,
            },
        ),
    ],
)
def test_knowledge_of_one_rule_gives_hand_calculated_scores(tmp_path, rule, known, expected):
    study = create_study(tmp_path)
    # The scores do not depend on timing, and a low refresh rate needs fewer frames.
    SimulatedScreen(create_expert(study, rule), refresh_hz=20).run(study)
    probes = study.table("prediction")
    scores = compute_sensitivity(probes).iloc[0]
    # The unknown rule is guessed as 1: congruent in games that have rule 1, opposite in the rest.
    unknown, position = ("high", 1) if known == "low" else ("low", 2)
    guessed = probes[probes.position == position][f"{unknown}_rule"]
    assert scores[known] == 1
    assert scores[unknown] == pytest.approx((guessed == 1).mean() - (guessed == 2).mean())
    similarity = compute_similarity_accuracy(study.table("similarity")).iloc[0]
    expected |= {"attention": 1, "same_vs_both": 1}
    assert {name: similarity[name] for name in expected} == expected
