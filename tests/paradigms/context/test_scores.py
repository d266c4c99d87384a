"""Scores and small tests, against values worked out by hand."""

from math import comb, isnan

import numpy as np
import pandas as pd
import pytest

from tempolearn.analysis.stats.results import find_result
from tempolearn.design import default_settings, make_schedule
from tempolearn.paradigms.context.analysis import reconstruction
from tempolearn.paradigms.context.analysis.scores import (
    afc_accuracy,
    compute_mean_rt,
    get_trend_weights,
)
from tempolearn.paradigms.context.analysis.statistics import compute_rater_agreement


def build_table(columns, *rows):
    return pd.DataFrame(rows, columns=columns.split()).assign(participant_id="sub-1")


def test_context_free_learner_scores_five_sixths_on_dependent_trials():
    afc = pd.DataFrame(make_schedule(default_settings("context", 1), 1).tables["afc"])
    afc = afc.assign(
        participant_id="sub-1", correct=np.where(afc["trial_type"] == "direct", 0.5, 1)
    )
    scores = afc_accuracy(afc).iloc[0]
    assert scores[["dependent", "A", "B"]].tolist() == pytest.approx([5 / 6] * 3)
    assert scores[["direct", "independent"]].tolist() == [0.5, 1]


def test_anticipation_uses_correct_unspoiled_trials_within_the_limits():
    learning = build_table(
        "position correct response_time spoiled",
        (1, 1, 0.6, 0),
        (1, 1, 0.8, 0),
        (1, 0, 0.1, 0),
        (2, 1, 0.65, 0),
        (2, 1, 1.45, 0),
        (2, 1, 0.2, 1),
        (2, None, None, 0),
    ).assign(pair_type="dependent", block=1)
    assert compute_mean_rt(learning)["anticipation"].item() == pytest.approx(700 - 1050)
    assert compute_mean_rt(learning, (0, 1000))["anticipation"].item() == pytest.approx(50)


def test_the_contrast_follows_the_number_of_blocks():
    assert [get_trend_weights(n).tolist() for n in (2, 3, 4)] == [
        [-1, 1],
        [-1, 0, 1],
        [-3, -1, 1, 3],
    ]


def test_reconstruction_is_ordered_and_counts_duplicates_once():
    pairs = {
        "first": np.array([1, 2, 1, 2]),
        "second": np.array([6, 7, 6, 8]),
        "pair_type": np.array(["independent", "dependent"] * 2),
    }
    slots = build_table(
        "first second", (2, 7), (2, 7), (8, 2), (1, 6), (3, 3), (2, None), (None, None)
    )
    scores = reconstruction.compute_reconstruction_scores(slots, {"sub-1": pairs, "sub-2": pairs})
    assert scores.to_numpy().tolist() == [[4, 3, 1, 1], [0, 0, 0, 0]]


NULL_SETTINGS = default_settings("context", 0).changed(analysis={"resamples": 20_000, "seed": 1})


def test_the_three_reconstruction_nulls_give_their_exact_probabilities():
    scores = pd.DataFrame({"given": 8, "guesses": 8, "dependent": [2] * 50, "independent": 0})
    scores = scores.add_prefix("reconstruction_").assign(condition="signaled")
    results = reconstruction.run_reconstruction_tests(scores, NULL_SETTINGS)
    one, group, roles = (
        find_result(results, f"reconstruction_{null}", "signaled")
        for null in ("one_person", "random", "roles")
    )
    assert one.p == pytest.approx(1 - (comb(102, 8) + 8 * comb(102, 7)) / comb(110, 8), abs=0.006)
    assert (group.null_value, roles.null_value) == pytest.approx((64 / 110, 64 / 30))
    assert group.p < 0.001
    total = np.array([1.0])
    for _ in range(50):
        total = np.convolve(total, [comb(8, k) * comb(22, 8 - k) / comb(30, 8) for k in range(9)])
    assert roles.p == pytest.approx(total[100:].sum(), abs=0.01)


def test_guessing_follows_the_number_of_objects():
    table = reconstruction.build_null_table(
        NULL_SETTINGS.changed(design={"objects": 10})
    ).set_index("guesses")
    assert table.index.tolist() == list(range(1, 21))
    assert table.loc[10, ["random_mean", "roles_mean"]].tolist() == pytest.approx(
        [80 / 90, 80 / 25], abs=0.03
    )


def test_rater_agreement_matches_hand_calculation():
    senior = pd.Series([1] * 25 + [0] * 25 + [1])
    second = pd.Series([1] * 20 + [0] * 5 + [1] * 10 + [0] * 15 + [None])
    result = compute_rater_agreement(senior, second)
    assert (result.n, result.estimate, result.extras["kappa"]) == pytest.approx((50, 0.7, 0.4))
    assert isnan(compute_rater_agreement(senior[:9], senior[:9]).effect_size)
