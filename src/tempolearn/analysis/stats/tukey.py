"""Tukey's adjusted p by fixed quadrature.

`scipy.stats.studentized_range` integrates adaptively, which takes longer than fitting a model.
"""

from functools import cache
from math import isinf, sqrt

import numpy as np
from scipy import special

NORMAL_NODES = np.linspace(-9, 9, 73)
NORMAL_WEIGHTS = special.softmax(-(NORMAL_NODES**2) / 2)


def get_tukey_p(statistic: float, level_count: int, error_df: float) -> float:
    """Return the probability that any pairwise |t| among `level_count` means exceeds `statistic`.

    `error_df` may be infinite.
    """
    scales, weights = _get_scale_quadrature(error_df)
    ranges = sqrt(2) * abs(statistic) * scales[:, None]
    # Given the largest mean, at least one of the others is more than `ranges` below it.
    below = special.ndtr(NORMAL_NODES)
    with np.errstate(divide="ignore"):  # a range of 0
        log_within = np.log1p(-special.ndtr(NORMAL_NODES - ranges) / below)
    exceeded = -np.expm1((level_count - 1) * log_within) * below ** (level_count - 1)
    return min(float(level_count * weights @ exceeded @ NORMAL_WEIGHTS), 1.0)


@cache
def _get_scale_quadrature(error_df: float) -> tuple[np.ndarray, np.ndarray]:
    """Return nodes and weights for sqrt(chi-squared / `error_df`), evenly spaced in its log."""
    if isinf(error_df):
        return np.ones(1), np.ones(1)
    log_scales = np.linspace(-24, 6, 151) / sqrt(error_df)
    log_density = error_df * (log_scales - np.exp(2 * log_scales) / 2)
    return np.exp(log_scales), special.softmax(log_density)
