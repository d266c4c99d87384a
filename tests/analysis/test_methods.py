"""The statistical methods at their edges, and against independent calculations."""

from math import isnan

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

from tempolearn.analysis.report.sentences import sentence
from tempolearn.analysis.stats import anova, classical
from tempolearn.analysis.stats.bootstrap import compute_bootstrap_band
from tempolearn.analysis.stats.mixed import fit_logistic, run_wald_test
from tempolearn.analysis.surprisal import compute_surprisal_slopes
from tempolearn.design import default_settings, make_schedule
from tempolearn.paradigm import get_paradigm


@pytest.mark.parametrize(
    ("values", "n", "reason"),
    [
        ([], 0, "no participant"),
        ([0.7, None], 1, "at least 2"),
        ([0.1 + 0.2, 0.3], 2, "no variance"),
    ],
)
def test_t_test_reports_reason_when_not_computable(values, n, reason):
    result = classical.t_test(values, 0.5, "test", label="It")
    assert result.n == n and isnan(result.p)
    assert reason in sentence(result)


def test_a_sentence_is_in_apa_style():
    result = classical.t_test([0.2, 0.3, 0.4], 0.5, "test", label="Accuracy", unit="proportion")
    assert sentence(result, alpha=0.1).replace("*", "") == (
        "Accuracy was below chance, M = 30.0%, 95% CI [5.2, 54.8], t(2) = −3.46, p = .074, "
        "d = −2.00, n = 3."
    )
    assert "did not differ significantly" in sentence(result, alpha=0.05)


def test_holm_corrects_for_the_tests_that_were_computed():
    family = [classical.Result("", p=p) for p in (0.04, np.nan, 0.03, 0.01)]
    adjusted = [result.p_adjusted for result in classical.adjust_holm(family)]
    assert adjusted == pytest.approx([0.06, np.nan, 0.06, 0.03], nan_ok=True)


def test_anova_counts_dropped_participants_and_rejects_zero_variance():
    scores = pd.DataFrame({"a": [1, 2, 3, 4, 5], "b": [2, 3, 4, 5, None]})
    between, within, _ = anova.run_mixed_anova(scores, pd.Series(list("xxyyy")), "test", "level")
    assert (between.n, between.statistic) == pytest.approx((4, 8))
    assert between.note.startswith("1 without")
    assert "no error variance" in within.not_computed


def test_the_bayes_factor_is_the_published_one():
    x, noise = np.linalg.qr(stats.zscore(np.random.default_rng(0).normal(size=(96, 2))))[0].T
    scores = pd.DataFrame({"x": x, "y": 0.106 * x + (1 - 0.106**2) ** 0.5 * noise})
    (result,) = classical.run_pairwise_correlations(scores, {"x": "x", "y": "y"}, 1 / 3)
    assert result.extras["bf10"] == pytest.approx(0.386, abs=0.001)


def test_bootstrap_band_matches_normal_interval_and_skips_missing_values():
    curves = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 3)))
    curves.iloc[200:, 1], curves.iloc[1:, 2] = np.nan, np.nan
    band = compute_bootstrap_band(curves, 4000)
    width = (band["ci_high"] - band["ci_low"]).to_numpy()
    assert band["n"].tolist() == [400, 200, 1]
    assert width == pytest.approx(3.92 * curves.sem().to_numpy(), rel=0.06, nan_ok=True)


PARTICIPANT_IDS = np.arange(40) // 10


@pytest.mark.parametrize(
    ("outcome", "predictor", "participant_ids", "reason"),
    [
        (np.ones(40), np.arange(40), PARTICIPANT_IDS, "separated"),
        (np.arange(40) % 10 > 4, np.arange(40) % 10, PARTICIPANT_IDS, "separated"),
        (PARTICIPANT_IDS % 2, np.arange(40) % 10, PARTICIPANT_IDS, "separated"),
        (np.arange(40) % 2, np.ones(40), PARTICIPANT_IDS, "does not vary"),
        (np.arange(40) % 2, np.arange(40), 0 * PARTICIPANT_IDS, "at least 2 participants"),
    ],
)
def test_mixed_model_reports_reason_when_not_computable(
    outcome, predictor, participant_ids, reason
):
    model = fit_logistic(outcome, {"intercept": 1, "x": predictor}, participant_ids)
    assert reason in run_wald_test(model, {"x": 1}, "test").not_computed


@settings(max_examples=60)
@given(st.integers(2, 6), st.integers(1, 12), st.floats(0, 6), st.integers(0, 10**6))
def test_tiny_samples_give_finite_estimates_or_a_reason(n, trials, spread, seed):
    rng = np.random.default_rng(seed)
    participant_ids, time = np.arange(n).repeat(trials), rng.random(n * trials)
    outcome = rng.random(len(time)) < special.expit(
        spread * rng.normal(size=n)[participant_ids] + time
    )
    game = {"game": rng.integers(4, size=len(time))}
    result = run_wald_test(
        fit_logistic(outcome, {"1": 1, "time": time}, participant_ids, game), {"time": 1}, ""
    )
    assert result.not_computed or (0 < result.se < np.inf and 0 <= result.p <= 1)


@pytest.mark.parametrize(("paradigm", "task"), [("context", "learning"), ("mole", "game")])
def test_adjusted_surprisal_slope_controls_for_practice(paradigm, task):
    study_settings, rng = default_settings(paradigm, 1), np.random.default_rng(0)
    trials = pd.DataFrame(make_schedule(study_settings, 1).tables[task])
    practice = np.log(trials.get("games_played", trials["trial"]))
    surprisal = 3 - 0.3 * practice + rng.normal(0, 0.3, len(trials))
    trials = trials.assign(participant_id="sub-1", correct=1, surprisal=surprisal)
    trials["response_time"] = 0.9 - 0.04 * practice + 0.012 * surprisal
    model = get_paradigm(paradigm).load_analyzer().network_comparison.surprisal_model
    slopes = compute_surprisal_slopes(trials, model.build_terms(trials, study_settings)).iloc[0]
    assert slopes["adjusted"] == pytest.approx(12)
    assert slopes["raw"] > 40


def test_adjusted_surprisal_slope_controls_for_growth_of_anticipation():
    study_settings, rng = default_settings("context", 1), np.random.default_rng(0)
    trials = pd.DataFrame(make_schedule(study_settings, 1).tables["learning"])
    gain = (trials["position"] == 2) * trials["block"] * (1 + (trials["pair_type"] == "dependent"))
    surprisal = 3 - 0.2 * gain + rng.normal(0, 0.3, len(trials))
    trials = trials.assign(
        participant_id="sub-1", correct=1, surprisal=surprisal, response_time=0.7 - 0.005 * gain
    )
    model = get_paradigm("context").load_analyzer().network_comparison.surprisal_model
    slopes = compute_surprisal_slopes(trials, model.build_terms(trials, study_settings)).iloc[0]
    assert slopes["adjusted"] == pytest.approx(0, abs=1e-6) and slopes["raw"] > 10
