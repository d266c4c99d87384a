"""RT learning of both rules, on scripted and on synthetic games."""

import numpy as np
import pandas as pd
import pytest

from tempolearn.analysis.power_simulation import simulate_results
from tempolearn.analysis.stats.results import find_result
from tempolearn.design import default_settings
from tempolearn.paradigms.mole.analysis.published import select_published
from tempolearn.paradigms.mole.analysis.response_times import (
    compute_rt_advantages,
    compute_rt_growth,
)
from tempolearn.synthetic import choose_effects
from tempolearn.synthetic.cohort import plan_cohort

SETTINGS = default_settings("mole", 3)


@pytest.fixture(scope="module")
def cohort():
    return plan_cohort(SETTINGS, range(1, 49))


def test_practice_distance_and_probed_trials_give_no_growth(cohort):
    game, prediction = cohort.tables["game"], cohort.tables["prediction"]
    keys = ["participant_id", "games_played", "trial"]
    is_probed = pd.MultiIndex.from_frame(game[keys]).isin(
        pd.MultiIndex.from_frame(prediction[keys])
    )
    is_second = game["trial"].isin([3, 6, 9, 12, 17, 20, 23, 26])
    rt = 0.9 ** game["round"] * np.where(is_second, 1.3, 1) + is_probed * game["round"]
    advantages = compute_rt_advantages(game.assign(response_time=rt), prediction, 8)
    assert advantages["low"].to_numpy() == pytest.approx(-100 * np.log(1.3))
    assert compute_rt_growth(advantages).to_numpy() == pytest.approx(0, abs=1e-9)


def test_growth_skips_missing_rounds_and_needs_two():
    values = pd.DataFrame([[1, np.nan, 5, 7], [np.nan, 3, np.nan, np.nan]], columns=[1, 2, 3, 4])
    growth = compute_rt_growth({"low": values})["rt_growth_low"]
    assert growth.tolist() == pytest.approx([2, np.nan], nan_ok=True)


@pytest.mark.parametrize(("planted", "other"), [("low", "high"), ("high", "low")])
def test_planted_growth_is_recovered_for_its_own_rule_only(cohort, planted, other):
    def get_results(changes):
        effects = choose_effects("mole", "paper", changes)
        return simulate_results(cohort, effects, [len(cohort)], np.random.default_rng(1))[1][0]

    null, results = get_results({}), get_results({f"{planted}_rt_growth": 1.5})
    result = find_result(results, f"rt_growth_{planted}")
    assert result.beyond_paper and result.p < 0.001
    for rule, expected in ((planted, 1.5), (other, 0)):
        before, after = (find_result(each, f"rt_growth_{rule}") for each in (null, results))
        assert after.estimate - before.estimate == pytest.approx(expected, abs=0.01)
    assert find_result(results, "sensitivity_low").p == find_result(null, "sensitivity_low").p


def test_published_values_require_the_papers_timing():
    assert select_published(SETTINGS, "human").sensitivity["low"] == 0.298
    slower = select_published(SETTINGS.changed(timing={"target_ms": 1500}), "human")
    assert not (slower.results or slower.sensitivity or slower.similarity)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_design_without_probes_has_rt_tests_and_no_sensitivity():
    design = {"rounds": 2, "probes_per_game": 0, "last_round_probes": 0}
    cohort = plan_cohort(SETTINGS.changed(design=design), range(1, 7))
    _, (results,) = simulate_results(cohort, choose_effects("mole"), [6], np.random.default_rng(1))
    assert find_result(results, "rt_growth_high").df == 5
    assert find_result(results, "sensitivity_low").not_computed
