"""Summaries of a posterior over a parameter grid."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from tempolearn.learners.record import Grid

QUANTILES = np.array([0.5, 0.025, 0.975])


@dataclass(frozen=True, eq=False)
class ParameterEstimate:
    """One parameter's marginal posterior.

    Attributes
    ----------
    estimate, ci_low, ci_high
        The median and the central 95% interval, interpolated between grid values.
    values, probabilities
        The distinct grid values in ascending order, and the posterior probability of each.
    """

    estimate: float
    ci_low: float
    ci_high: float
    values: NDArray[np.float64]
    probabilities: NDArray[np.float64]


def is_logarithmic(values: NDArray[np.float64]) -> bool:
    """Return whether ascending `values` are more evenly spaced in log units than in linear ones."""
    if len(values) < 3 or values[0] <= 0:
        return False
    linear, log = (np.std(steps) / np.mean(steps) for steps in np.diff([values, np.log(values)]))
    return bool(log < linear)


def summarize_parameters(
    grid: Grid, probabilities: NDArray[np.float64]
) -> dict[str, ParameterEstimate]:
    """Return each parameter's marginal. A value's mass is spread to halfway to its neighbours."""
    estimates = {}
    for name, column in grid.items():
        values, inverse = np.unique(column, return_inverse=True)
        marginal = np.bincount(inverse, probabilities).astype(float)
        indices = np.arange(len(values))
        positions = np.interp(
            QUANTILES, np.r_[0, np.cumsum(marginal)], np.arange(len(values) + 1) - 0.5
        )
        if is_logarithmic(values):
            quantiles = np.exp(np.interp(positions, indices, np.log(values)))
        else:
            quantiles = np.interp(positions, indices, values)
        quantiles[positions <= 0], quantiles[positions >= indices[-1]] = values[0], values[-1]
        median, low, high = quantiles.tolist()
        estimates[name] = ParameterEstimate(median, low, high, values, marginal)
    return estimates


def compute_mixture_quantiles(
    weights: NDArray[np.float64], means: NDArray[np.float64], sds: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Return the `QUANTILES` of a mixture of normal distributions."""
    keep = weights > 1e-6
    weights, means, sds = weights[keep], means[keep], sds[keep]
    low, high = np.full(3, (means - 4 * sds).min()), np.full(3, (means + 4 * sds).max())
    for _ in range(16):
        middle = (low + high) / 2
        is_below = special.ndtr((middle[:, None] - means) / sds) @ weights < QUANTILES
        low, high = np.where(is_below, middle, low), np.where(is_below, high, middle)
    return (low + high) / 2
