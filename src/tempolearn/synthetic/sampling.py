"""Random draws that response models share."""

import numpy as np
from numpy.typing import ArrayLike

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(24)
_LOG_ODDS_GRID = np.sinh(np.linspace(-4, 4, 801))


def expit(log_odds: ArrayLike) -> np.ndarray:
    """Return the logistic function of `log_odds`. SciPy's is not in the base installation."""
    return (1 + np.tanh(np.asarray(log_odds) / 2)) / 2


def compute_mean_log_odds(proportion: ArrayLike, sd: float) -> np.ndarray:
    """Return the mean of normal log odds with SD `sd` whose mean probability is `proportion`."""
    means = expit(_LOG_ODDS_GRID[:, None] + sd * _NODES) @ (_WEIGHTS / _WEIGHTS.sum())
    return np.interp(np.asarray(proportion), means, _LOG_ODDS_GRID)


def draw_successes(log_odds: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a Bernoulli draw for each of `log_odds`."""
    return rng.random(len(log_odds)) < expit(log_odds)


def draw_response_times(median_s: float, count: int, rng: np.random.Generator) -> np.ndarray:
    """Return `count` log-normal times of self-paced responses, in seconds."""
    return np.round(median_s * rng.lognormal(0, 0.35, count), 4)
