"""Group statistics against SciPy, exact integration and planted effects."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tempolearn.errors import UserError
from tempolearn.learners import (
    Recovery,
    build_population_model,
    compare_learners,
    estimate_population,
    fit_cohort,
    select_models,
    summarize_slopes,
)
from tempolearn.learners.hierarchical import _prepare_model
from tempolearn.learners.population_density import compute_log_density


def build_fits(**values):
    wide = pd.DataFrame(values).rename_axis("participant_id").reset_index()
    table = wide.melt("participant_id", var_name="learner", value_name="log_evidence")
    return table.assign(heldout_r2=table["log_evidence"])


def test_paired_tests_match_scipy():
    baseline, a, b = np.random.default_rng(0).normal([[0], [2], [-2]], 1, (3, 20))
    table = compare_learners(build_fits(baseline=baseline, a=a, b=b))
    one_sided = [stats.ttest_rel(x, baseline, alternative="greater").pvalue for x in (a, b)]
    pair = stats.ttest_rel(a, b)
    np.testing.assert_allclose(table["p"], [*one_sided, pair.pvalue])
    np.testing.assert_allclose(table["p_holm"], [2 * one_sided[0], one_sided[1], pair.pvalue])
    np.testing.assert_allclose(
        table.loc[2, ["ci_low", "ci_high"]].tolist(), pair.confidence_interval()
    )
    assert list(table["winner"]) == ["a", "", "a"]


def test_slope_tests_match_scipy():
    a, b = np.random.default_rng(0).normal([[2], [-2]], 1, (2, 20))
    fits = build_fits(baseline=np.nan, a=a, b=b).rename(columns={"log_evidence": "slope"})
    expected = stats.ttest_1samp([a, b], 0, axis=1, alternative="greater").pvalue
    np.testing.assert_allclose(summarize_slopes(fits)["p_holm"], expected * [2, 1])


def test_paired_tests_declare_no_winner_without_data():
    assert list(compare_learners(build_fits(baseline=[0, 0], a=[1, 1.1]))["winner"]) == [""]
    assert compare_learners(build_fits(baseline=[0, 0])).empty


def test_model_selection_matches_exact_posterior_for_decisive_evidence():
    table = select_models(build_fits(a=[50] * 7 + [0] * 3, b=[0] * 7 + [50, 50, 5000]))
    null, alternative = 0.5**10, 1 / (11 * 120)
    risk, exceedance = null / (null + alternative), stats.beta(8, 4).sf(0.5)
    assert list(table["best_count"]) == [7, 3]
    columns = ["frequency", "exceedance_probability", "omnibus_risk"]
    assert table.loc[0, columns].tolist() == pytest.approx([8 / 12, exceedance, risk], abs=1e-3)
    protected = table.loc[0, "protected_exceedance_probability"]
    assert protected == pytest.approx((1 - risk) * exceedance + risk / 2, abs=1e-3)


@pytest.mark.parametrize(
    ("advantages", "expected"),
    [([-1] * 5 + [2] * 44 + [5000], True), ([-1, 1] * 25, False), ([3, 3], False)],
)
def test_cohort_recovery_needs_a_consistent_advantage(advantages, expected):
    rows = [
        (index, generating, learner, value * (generating == learner))
        for index, value in enumerate(advantages)
        for generating in "ab"
        for learner in "ab"
    ]
    columns = ["simulation", "generating_learner", "learner", "log_evidence"]
    pairs = Recovery(pd.DataFrame(rows, columns=columns), pd.DataFrame()).tabulate_pairs(30)
    assert pairs["cohort_distinguishable"].tolist() == [expected]


@pytest.fixture(scope="module")
def planted_cohort(simulate_stream):
    """The slope is 30 + 2 per year + 20 for children, whose half-life is 2 log2 units shorter."""
    ages, is_child = np.tile(np.arange(-6, 6), 2), np.repeat([False, True], 12)
    streams = {
        str(index): simulate_stream(
            seed=index,
            parameters={"half_life": 25 if is_child[index] else 100},
            ms_per_bit=30.0 + 2 * ages[index] + 20 * is_child[index],
            noise_sd_ms=100,
        )
        for index in range(24)
    }
    groups = np.where(is_child, "child", "adult")
    predictors = pd.DataFrame({"participant_id": list(streams), "age": ages + 20, "group": groups})
    return fit_cohort(streams, ["bigram"]), predictors


def test_hierarchical_model_recovers_group_and_covariate_effects(planted_cohort):
    cohort, predictors = planted_cohort
    table = estimate_population(cohort, "bigram", predictors, draw_count=300)
    estimates = table.set_index(["parameter", "term"])["estimate"]
    assert estimates["slope", "mean"] == pytest.approx(39, abs=5)
    assert estimates["slope", "age"] == pytest.approx(2, abs=0.8)
    assert estimates["slope", "group[child]"] == pytest.approx(20, abs=7)
    assert estimates["half_life", "mean"] == pytest.approx(np.log2(50), abs=0.5)
    assert estimates["half_life", "group[child]"] == pytest.approx(-2, abs=0.8)
    assert estimates["half_life", "age"] == pytest.approx(0, abs=0.15)
    prior_count = table.set_index(["parameter", "term"]).loc["prior_count", "mean"]
    assert prior_count["ci_low"] < np.log2(1) < prior_count["ci_high"]
    assert table["r_hat"].max() < 1.05
    assert not table["beyond_grid"].any()


def test_sampled_density_matches_pymc_model(planted_cohort):
    cohort, predictors = planted_cohort
    data = _prepare_model(cohort, "bigram", predictors)[0]
    model = build_population_model(cohort, "bigram", predictors)
    reference = model.compile_logp(mode="FAST_COMPILE")

    def evaluate(position):
        return reference({"coefficients": position[:9].reshape(3, 3), "sd_log__": position[9:]})

    constant = evaluate(np.zeros(12)) - compute_log_density(np.zeros(12), *data)[0]
    for position in np.random.default_rng(0).normal(-0.5, 1, (3, 12)):
        density, gradient = compute_log_density(position, *data)
        assert density + constant == pytest.approx(evaluate(position), abs=1e-6)
        differences = [evaluate(position + d) - evaluate(position - d) for d in 1e-5 * np.eye(12)]
        np.testing.assert_allclose(gradient, np.array(differences) / 2e-5, rtol=1e-4, atol=1e-4)


def test_hierarchical_model_rejects_invalid_predictors(planted_cohort):
    cohort, predictors = planted_cohort
    for invalid, message in [
        (predictors.assign(months=predictors["age"] * 12), "collinear"),
        (predictors[10:14], "requires 5 participants"),
        (predictors.assign(site=1), "same value"),
        (predictors.drop(columns="participant_id"), "participant_id"),
    ]:
        with pytest.raises(UserError, match=message):
            estimate_population(cohort, "bigram", invalid)
