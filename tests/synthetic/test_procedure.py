"""Simulating sessions, groups, covariates and questionnaires."""

import numpy as np
import pandas as pd
import pytest
from rig.questionnaire import SLEEP

from tempolearn.data import Study, read_answers, verdicts
from tempolearn.data.questionnaires import read_answer_columns
from tempolearn.design import default_settings
from tempolearn.errors import UserError
from tempolearn.paradigm import get_paradigm
from tempolearn.synthetic import simulate
from tempolearn.synthetic.procedure import choose_planted_effects, plan_sessions, simulate_sessions

CHANGES = {
    "design": {"pairs": 10, "blocks": 1, "pairs_per_run": 5},
    "sample": {"groups": ["child", "adult"]},
    "sessions": [{"tasks": ["learning", "sleep", "afc"]}, {"tasks": ["afc", "sleep"]}],
    "questionnaires": [SLEEP],
    "analysis": {"covariates": ["iq"]},
}
SETTINGS = default_settings("context", 2).changed(**CHANGES)


@pytest.fixture(scope="module")
def cohorts():
    return plan_sessions(SETTINGS, range(1, 121))


def simulate_accuracy(cohorts, changes):
    """Return the direct-conflict accuracy with a column per session, and the covariates."""
    planted = choose_planted_effects(SETTINGS, "none", changes)
    respond = get_paradigm("context").load_simulator().simulate_for_power
    result = simulate_sessions(cohorts, planted, np.random.default_rng(1), respond)
    trials = result.tables["afc"].query("trial_type == 'direct'")
    return trials.pivot_table("correct", "participant_id", "session"), result.covariates


def test_simulated_study_has_every_session_answer_and_covariate(tmp_path):
    study = Study.create(tmp_path / "study", "context", 2, **CHANGES)
    cohort = simulate(study, 4, tmp_path / "cohort", changes={"adult.min_age": 30})
    assert verdicts(cohort)["rule"].isin([np.nan, "accuracy"]).all()
    assert cohort.find_altered_files().empty
    for session in (1, 2):
        stored = cohort.table("afc", "003", session=session)
        assert list(stored["target"]) == list(
            cohort.schedule("003", session).tables["afc"]["target"]
        )
    assert stored["onset"].min() == 0
    participants = cohort.participants()
    assert list(participants["participant_group"]) == ["child", "adult"] * 2
    assert participants["age"][::2].between(6, 12).all()
    assert participants["age"][1::2].between(30, 35).all()
    assert pd.to_numeric(participants["iq"]).between(-3, 3).all()
    answers = read_answers(cohort, "sleep")
    assert list(answers["session"]) == [1, 2] * 4
    assert answers.notna().all().all()
    assert list(read_answer_columns(cohort)["sleep_hours_2"]) == list(answers["hours"][1::2])


def test_effect_is_planted_in_one_group_and_session(cohorts):
    accuracy, _ = simulate_accuracy(cohorts, {"adult.direct": 0.8, "adult.session2.direct": 0.65})
    means = accuracy.groupby(cohorts[0].participants["participant_group"]).mean()
    # The standard error of each mean is at most 0.5 / sqrt(60 * 24) = 0.013.
    np.testing.assert_allclose(means.loc[["child", "adult"]], [[0.5, 0.5], [0.8, 0.65]], atol=0.05)


def test_slope_on_an_answer_is_recovered(cohorts):
    accuracy, covariates = simulate_accuracy(cohorts, {"sleep_quality_2.direct": 0.04})
    slope, intercept = np.polyfit(covariates["sleep_quality_2"] - 5, accuracy.mean(axis=1), 1)
    assert slope == pytest.approx(0.04, abs=0.008)
    assert intercept == pytest.approx(0.5, abs=0.025)


@pytest.mark.parametrize(("spread", "low", "high"), [(0, -0.3, 0.3), (1.5, 0.75, 1)])
def test_sessions_share_ability_but_not_noise(cohorts, spread, low, high):
    accuracy, _ = simulate_accuracy(cohorts, {"accuracy_spread": spread})
    assert low < accuracy[1].corr(accuracy[2]) < high


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"chld.direct": 0.6}, "Did you mean 'child'"),
        ({"session3.direct": 0.6}, "'session3' is not a group, a session or"),
        ({"child.drect": 0.6}, "Did you mean 'direct'"),
        ({"child.direct": 2}, "child.direct: direct = 2"),
        ({"age.direct": "x"}, "age.direct: slope = 'x'"),
        ({"child.adult.direct": 0.6}, "a group and then a session"),
        ({"child.direct": 0.6, "session2.direct": 0.7}, "Also set child.session2.direct"),
        ({"child.min_age": 15}, "min_age 15 exceeds max_age 12"),
    ],
)
def test_invalid_qualified_effect_is_refused(changes, message):
    with pytest.raises(UserError, match=message):
        choose_planted_effects(SETTINGS, "paper", changes)
