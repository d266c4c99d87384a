"""The Bayes factor of a correlation, against numerical integration of Fisher's density of r."""

import numpy as np
import pytest
from scipy import stats

from tempolearn.analysis.stats.classical import compute_correlation_bayes_factor


@pytest.mark.parametrize("prior_scale", [0.05, 1 / 3, 1])
@pytest.mark.parametrize(("r", "n"), [(0, 5), (0.6, 8), (-0.3, 96), (0.9, 40), (0.1, 1000)])
def test_bayes_factor_matches_numerical_integration(r, n, prior_scale):
    rho, w = np.linspace(-1, 1, 1001), np.linspace(0, 80 / n**0.75, 201)
    integrand = (np.sqrt(1 - rho**2)[:, None] / (np.cosh(w) - r * rho[:, None])) ** (n - 1)
    likelihood = np.trapezoid(integrand, w)
    prior = stats.beta.pdf(rho, 1 / prior_scale, 1 / prior_scale, loc=-1, scale=2)
    expected = np.trapezoid(likelihood * prior, rho) / likelihood[len(rho) // 2]
    assert compute_correlation_bayes_factor(r, n, prior_scale) == pytest.approx(expected, rel=1e-5)
