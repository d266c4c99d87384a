"""Bayesian estimation of whether two groups' accuracies are practically the same.

Each group's accuracies are Normal(mean, sd), with mean ~ Normal(0.5, prior_sd) and
sd ~ HalfNormal(prior_sd). The two groups share no parameter. Given its SD, a group's mean has a
normal posterior, so integrating over the two SDs gives the difference as a mixture of normals.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special

from tempolearn.analysis.stats.classical import drop_missing, is_constant
from tempolearn.analysis.stats.results import Result

PRIOR_MEAN = 0.5
CHAIN_COUNT = 4
MIN_GROUP_SIZE = 3
CREDIBLE_MASS = 0.95  # of the HDI, and what must lie in the ROPE for equivalence
SEARCH_NODE_COUNT, NODE_COUNT = 500, 41
LOG_DENSITY_RANGE = 18  # SDs whose log density is further below its maximum are omitted


@dataclass(frozen=True)
class NormalMixture:
    """A distribution given by the weight, mean and SD of each normal component."""

    weights: np.ndarray
    means: np.ndarray
    sds: np.ndarray

    def subtract(self, other: "NormalMixture") -> "NormalMixture":
        """Return the distribution of this variable minus an independent one."""
        return NormalMixture(
            np.outer(self.weights, other.weights).ravel(),
            np.subtract.outer(self.means, other.means).ravel(),
            np.hypot.outer(self.sds, other.sds).ravel(),
        )

    def compute_moments(self) -> tuple[float, float]:
        """Return the mean and the SD."""
        mean = float(self.weights @ self.means)
        return mean, float(np.sqrt(self.weights @ (self.sds**2 + (self.means - mean) ** 2)))

    def compute_cdf(self, value: float) -> float:
        """Return the mass below `value`."""
        return float(self.weights @ special.ndtr((value - self.means) / self.sds))

    def compute_quantile(self, probability: float) -> float:
        """Return the value below which the mass is `probability`."""
        limits = self.means + self.sds * special.ndtri(probability)
        return optimize.brentq(
            lambda value: self.compute_cdf(value) - probability, limits.min(), limits.max()
        )

    def compute_hdi(self, mass: float) -> tuple[float, float]:
        """Return the shortest interval that holds `mass`."""

        def get_limits(lower_tail: float) -> tuple[float, float]:
            return self.compute_quantile(lower_tail), self.compute_quantile(lower_tail + mass)

        shortest = optimize.minimize_scalar(
            lambda lower_tail: np.ptp(get_limits(lower_tail)), bounds=(0, 1 - mass)
        )
        return get_limits(shortest.x)

    def draw_samples(self, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
        """Return independent draws."""
        components = rng.choice(len(self.weights), shape, p=self.weights)
        return rng.normal(self.means[components], self.sds[components])


def estimate_equivalence(
    first: ArrayLike, second: ArrayLike, test: str, rope: float, prior_sd: float, **fields: Any
) -> tuple[Result, NormalMixture | None]:
    """Return the posterior of `first` minus `second`, as a result and as a distribution.

    The result has the posterior mean and SD, and the extra `rope_mass`: the mass within ±`rope`.
    `summarize_posterior` adds the interval. The distribution is None if the result is not computed.
    """
    groups = [drop_missing(first), drop_missing(second)]
    result = Result(test, n=sum(map(len, groups)), kind="posterior", unit="difference", **fields)
    if min(map(len, groups)) < MIN_GROUP_SIZE:
        reason = f"it needs at least {MIN_GROUP_SIZE} participants in each condition"
        return result.mark_not_computed(reason), None
    if any(map(is_constant, groups)):
        return result.mark_not_computed("the scores of one condition have no variance"), None
    posterior = _integrate_mean(groups[0], prior_sd).subtract(_integrate_mean(groups[1], prior_sd))
    mean, sd = posterior.compute_moments()
    mass = posterior.compute_cdf(rope) - posterior.compute_cdf(-rope)
    extras = {"rope": rope, "rope_mass": mass}
    return replace(result, estimate=mean, se=sd, extras=extras), posterior


def summarize_posterior(
    result: Result, posterior: NormalMixture, draw_count: int, seed: int
) -> tuple[Result, np.ndarray]:
    """Return `result` with the 95% HDI, and `CHAIN_COUNT` × `draw_count` draws for a figure.

    The extras `r_hat`, `ess_bulk` and `divergences` describe the draws. They are independent, so
    the effective sample size is their number, and there is no trajectory that could diverge.
    """
    low, high = posterior.compute_hdi(CREDIBLE_MASS)
    chains = posterior.draw_samples((CHAIN_COUNT, draw_count), np.random.default_rng(seed))
    variance_ratio = chains.mean(axis=1).var(ddof=1) / chains.var(axis=1, ddof=1).mean()
    diagnostics = {
        "r_hat": float(np.sqrt(1 - 1 / draw_count + variance_ratio)),
        "ess_bulk": float(chains.size),
        "divergences": 0.0,
    }
    extras = {**result.extras, **diagnostics}
    return replace(result, ci_low=low, ci_high=high, extras=extras), chains.ravel()


def _integrate_mean(scores: np.ndarray, prior_sd: float) -> NormalMixture:
    """Return the posterior of a group's mean, with a component per node of a grid of log SDs."""
    n, centre, variance = len(scores), scores.mean(), scores.var()

    def compute_log_density(sd: np.ndarray) -> np.ndarray:
        marginal = prior_sd**2 + sd**2 / n
        prior_terms = (centre - PRIOR_MEAN) ** 2 / marginal + (sd / prior_sd) ** 2
        return -(n - 2) * np.log(sd) - (n * variance / sd**2 + np.log(marginal) + prior_terms) / 2

    # A narrow prior can move the SD far from the sample's, so a wide search precedes the grid.
    scales = (variance**0.5, prior_sd, 1.0)
    search = np.geomspace(min(scales) / 10, max(scales) * 10, SEARCH_NODE_COUNT)
    log_density = compute_log_density(search)
    support = np.flatnonzero(log_density > log_density.max() - LOG_DENSITY_RANGE)
    low, high = search.take([support[0] - 1, support[-1] + 1], mode="clip")
    sd = np.geomspace(low, high, NODE_COUNT)
    precision = n / sd**2 + 1 / prior_sd**2
    means = (n * centre / sd**2 + PRIOR_MEAN / prior_sd**2) / precision
    return NormalMixture(special.softmax(compute_log_density(sd)), means, precision**-0.5)
