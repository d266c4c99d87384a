"""The mixed models hold their level. benchmarks/power_calibration.py measures it precisely."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

from tempolearn.analysis.stats.mixed import fit_logistic, likelihood_ratio, run_wald_test
from tempolearn.analysis.stats.results import build_results_table
from tempolearn.analysis.stats.tukey import get_tukey_p
from tempolearn.paradigms.mole.analysis import models
from tempolearn.paradigms.mole.analysis.scores import RULE_TESTED, compute_hit_rates

PARTICIPANT_COUNT, COHORT_COUNT = 24, 60


def simulate_similarity(rng, spread):
    """Return null trials of participants who each favour one rule and avoid the other."""
    index = pd.MultiIndex.from_product(
        [range(PARTICIPANT_COUNT), RULE_TESTED, range(24)],
        names=["participant_id", "trial_type", "trial"],
    )
    trials = index.to_frame(index=False)
    sign = trials["trial_type"].map(RULE_TESTED).map({"low": 1, "high": -1, "both": 0})
    log_odds = sign * rng.normal(0, spread, PARTICIPANT_COUNT)[trials["participant_id"]]
    trials["correct"] = (rng.random(len(trials)) < special.expit(log_odds)).astype(int)
    return models.select_similarity_trials(trials, pd.Series(np.arange(PARTICIPANT_COUNT) % 2 + 1))


def simulate_probes(rng, slope_spread):
    """Return low-rule probes of participants whose slopes of time average zero."""
    participant = np.arange(PARTICIPANT_COUNT).repeat(64)
    time = np.tile(np.arange(64) // 8 * 0.08, PARTICIPANT_COUNT)
    log_odds = rng.normal(0, slope_spread, PARTICIPANT_COUNT)[participant] * (time - time.mean())
    congruent = rng.random(len(time)) < special.expit(log_odds)
    columns = {"participant_id": participant, "time": time, "congruent": congruent.astype(int)}
    return pd.DataFrame(columns).assign(measure="low", game=np.arange(len(time)) % 8)


def test_null_p_values_are_uniform_when_participants_differ_in_rule_and_learning_rate():
    rng = np.random.default_rng(0)
    table = build_results_table(
        result
        for _ in range(COHORT_COUNT)
        for result in models.fit_all_models(
            simulate_probes(rng, 5), simulate_similarity(rng, 1)
        ).results
    )
    p_values = table.groupby("test")["p"].apply(np.array)
    limit = stats.binom.ppf(0.9995, COHORT_COUNT, 0.05)
    for test in (
        *("rule_lrt", "rule_high_minus_low", "type_lrt", "wording_interaction_lrt"),
        *("probe_low_time", "probe_low_time_lrt"),
    ):
        assert (p_values[test] < 0.05).sum() <= limit < (p_values[f"paper_{test}"] < 0.05).sum()
        assert stats.kstest(p_values[test], "uniform").pvalue > 0.001, test


def test_singular_fit_agrees_with_hotelling_test():
    """Without individual differences, lme4's own test is conservative and Hotelling's is exact."""
    rng, p_values = np.random.default_rng(0), []
    for _ in range(30):
        counts = models.count_similarity_trials(simulate_similarity(rng, 0))
        (result,) = (r for r in models.fit_factor_model(counts, "type").results if r.kind == "F")
        differences = np.diff(counts["correct"].to_numpy().reshape(-1, 5))
        mean, n = differences.mean(axis=0), PARTICIPANT_COUNT
        f = n * mean @ np.linalg.solve(np.cov(differences.T), mean) * (n - 4) / (4 * (n - 1))
        p_values.append((result.p, stats.f.sf(f, 4, n - 4)))
    actual, expected = np.transpose(p_values)
    assert actual.mean() == pytest.approx(expected.mean(), abs=0.03)


@pytest.mark.parametrize("error_df", [1, 6, 95, np.inf])
def test_tukey_p_matches_scipy(error_df):
    for statistic, level_count in ((0, 3), (0.5, 2), (-2.5, 3), (4, 5)):
        expected = stats.studentized_range.sf(abs(statistic) * 2**0.5, level_count, error_df)
        assert get_tukey_p(statistic, level_count, error_df) == pytest.approx(expected, abs=1e-8)


@settings(max_examples=40)
@given(st.integers(2, 6), st.integers(1, 12), st.floats(0, 6), st.integers(0, 10**6))
def test_tiny_samples_with_random_slopes_give_finite_results_or_a_reason(n, trials, spread, seed):
    rng = np.random.default_rng(seed)
    participant, time = np.arange(n).repeat(trials), rng.random(n * trials)
    log_odds = spread * rng.normal(size=n)[participant] + time
    outcome, terms = rng.random(len(time)) < special.expit(log_odds), {"1": 1, "time": time}
    reduced, full = (
        fit_logistic(outcome, x, participant, random_effects=terms) for x in ({"1": 1}, terms)
    )
    for result in (run_wald_test(full, {"time": 1}, ""), likelihood_ratio(reduced, full, "")):
        assert result.not_computed or (np.isfinite(result.statistic) and 0 <= result.p <= 1)


def test_identical_participants_give_no_test():
    model = fit_logistic([9] * 4, {"1": 1}, np.arange(4), random_effects={"1": 1}, trial_counts=12)
    assert "no variance" in run_wald_test(model, {"1": 1}, "").not_computed


def test_spoiled_trials_are_left_out_of_similarity_models_and_hit_rates():
    trials = pd.DataFrame({"correct": [1, 0], "hit": [1, 0], "spoiled": [0, 1]})
    trials = trials.assign(participant_id="a", trial_type="same_vs_low", round=1)
    assert models.select_similarity_trials(trials, pd.Series({"a": 1}))["correct"].tolist() == [1]
    assert compute_hit_rates(trials, 1).loc["a", 1] == 1
