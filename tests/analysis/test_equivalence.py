"""The integrated posterior of the equivalence test, against PyMC and against a dense grid."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from tempolearn.analysis.stats.equivalence import estimate_equivalence, summarize_posterior


def summarize_difference(first, second, prior_sd=0.25):
    return summarize_posterior(*estimate_equivalence(first, second, "", 0.05, prior_sd), 5000, 1)


def test_posterior_agrees_with_pymc():
    """The expected values come from reference/freeze_equivalence.py."""
    expected = json.loads((Path(__file__).parent / "reference" / "equivalence.json").read_bytes())
    result, _ = summarize_difference(expected["first"], expected["second"])
    assert (result.estimate, result.se) == pytest.approx(
        (expected["mean"], expected["sd"]), abs=1e-3
    )
    # The limits of a sampled HDI converge slowly, unlike its width. The grid test checks them.
    assert result.ci_high - result.ci_low == pytest.approx(expected["hdi_width"], abs=0.004)
    quantiles = np.array(expected["quantiles"])
    is_inside = (quantiles >= result.ci_low) & (quantiles <= result.ci_high)
    assert is_inside.mean() == pytest.approx(0.95, abs=0.005)
    assert 0.1 < result.extras["rope_mass"] < 0.9  # near 0 or 1, any method would agree
    assert result.extras["rope_mass"] == pytest.approx(expected["rope_mass"], abs=0.01)


@pytest.mark.parametrize(
    ("n", "prior_sd"), [(3, 0.25), (3, 0.01), (50, 0.01), (8, 10), (400, 0.25)]
)
def test_posterior_agrees_with_a_grid_over_mean_and_sd(n, prior_sd):
    rng = np.random.default_rng(n)
    groups = rng.normal(0.75, 0.1, n), rng.normal(0.7, 0.04, n)
    means, sds = np.linspace(-0.5, 2, 2501), np.geomspace(1e-3, 3, 400)[:, None]
    marginals = []
    for scores in groups:
        squares = n * (scores.var() + (scores.mean() - means) ** 2)
        log_density = (1 - n) * np.log(sds) - squares / (2 * sds**2)
        log_density += stats.halfnorm.logpdf(sds, 0, prior_sd)
        log_density += stats.norm.logpdf(means, 0.5, prior_sd)
        marginals.append(np.exp(log_density - log_density.max()).sum(axis=0))
    mass = np.correlate(*marginals, "full")
    mass, differences = mass / mass.sum(), np.linspace(-2.5, 2.5, 5001)
    order = np.argsort(-mass)
    inside = differences[order[np.cumsum(mass[order]) <= 0.95]]
    result, _ = summarize_difference(*groups, prior_sd)
    assert result.estimate == pytest.approx(mass @ differences, abs=1e-4)
    assert (result.ci_low, result.ci_high) == pytest.approx((inside.min(), inside.max()), abs=0.002)
    rope_mass = np.diff(np.interp([-0.05, 0.05], differences + 0.0005, np.cumsum(mass)))[0]
    assert result.extras["rope_mass"] == pytest.approx(rope_mass, abs=0.002)


def test_draws_follow_the_posterior_and_keep_the_diagnostic_columns():
    result, draws = summarize_difference([0.5, 0.6, 0.8, 0.65], [0.4, 0.55, 0.6])
    is_inside = (draws >= result.ci_low) & (draws <= result.ci_high)
    assert is_inside.mean() == pytest.approx(0.95, abs=0.005)
    assert result.extras["r_hat"] == pytest.approx(1, abs=0.002)
    assert (result.extras["ess_bulk"], result.extras["divergences"]) == (len(draws), 0)


def test_equivalence_requires_participants_and_variance_in_both_conditions():
    for second, reason in (([0.5, 0.6], "at least 3"), ([0.5] * 4, "no variance")):
        result, posterior = estimate_equivalence([0.4, 0.5, 0.6], second, "test", 0.05, 0.25)
        assert reason in result.not_computed and posterior is None
