"""t-tests, correlations and their corrections. All tests are two-sided."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from math import isnan
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from tempolearn.analysis.stats.results import Result
from tempolearn.errors import UserError

Z_95 = float(special.ndtri(0.975))


def to_numeric_vector(values: ArrayLike, name: str) -> np.ndarray:
    """Return `values` as a 1-D float array. Raise `UserError` with the parameter's `name`."""
    try:
        vector = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise UserError(f"{name} must be numbers: {error}.") from error
    if vector.ndim != 1:
        raise UserError(f"{name} must be one-dimensional; got shape {vector.shape}.")
    return vector


def drop_missing(values: ArrayLike) -> np.ndarray:
    """Return the values that are not missing, as floats."""
    numbers = to_numeric_vector(values, "values")
    return numbers[~np.isnan(numbers)]


def is_constant(values: np.ndarray) -> bool:
    """Return whether the values differ by no more than rounding error."""
    return bool(np.ptp(values) <= 1e-12 * max(1.0, np.abs(values).max()))


def estimate_mean(values: ArrayLike, test: str, **fields: Any) -> Result:
    """Estimate a mean without testing it.

    Parameters
    ----------
    values
        One value per participant. Missing values are dropped.
    test
        The name of the estimate in the result.
    **fields
        Further fields of the result, such as `group`, `label` and `unit`.

    Returns
    -------
    Result
        The mean, its standard error and its 95% interval.
    """
    sample = drop_missing(values)
    n = len(sample)
    if n == 0:
        return Result(test, **fields).mark_not_computed("no participant has this score")
    mean = float(sample.mean())
    if n == 1:
        return Result(test, n=1, estimate=mean, **fields)
    se = 0.0 if is_constant(sample) else float(sample.std(ddof=1) / np.sqrt(n))
    margin = se * float(special.stdtrit(n - 1, 0.975))
    return Result(
        test, n=n, estimate=mean, se=se, ci_low=mean - margin, ci_high=mean + margin, **fields
    )


def t_test(values: ArrayLike, null_value: float, test: str, **fields: Any) -> Result:
    """Run a two-sided one-sample t-test. For a paired test, pass the differences.

    Parameters
    ----------
    values
        One value per participant. Missing values are dropped.
    null_value
        The mean under the null hypothesis.
    test
        The name of the test in the result.
    **fields
        Further fields of the result, such as `group`, `label` and `unit`.

    Returns
    -------
    Result
        The mean, its 95% interval, t, p and Cohen's d. If there are too few participants or no
        variance, `not_computed` gives the reason.

    Raises
    ------
    UserError
        If `values` is not a one-dimensional sequence of numbers.
    """
    result = estimate_mean(values, test, kind="t", null_value=null_value, **fields)
    if result.not_computed:
        return result
    if result.n == 1:
        return result.mark_not_computed("a t-test needs at least 2 participants")
    if result.se == 0:
        return result.mark_not_computed(
            "every participant has the same score, so there is no variance"
        )
    t, df = (result.estimate - null_value) / result.se, result.n - 1
    return replace(
        result, statistic=t, df=df, p=compute_two_sided_p(t, df), effect_size=t / result.n**0.5
    )


def compute_two_sided_p(t: float, df: float) -> float:
    """Return the two-sided p of a t statistic."""
    return float(2 * special.stdtr(df, -abs(t)))


def adjust_holm(family: Sequence[Result]) -> list[Result]:
    """Apply Holm's step-down correction.

    Parameters
    ----------
    family
        The tests to correct together. Those that were not computed do not count.

    Returns
    -------
    list of Result
        The same tests, with `p_adjusted`.
    """
    p = np.array([result.p for result in family])
    order = np.argsort(p)[: len(drop_missing(p))]  # NaN sorts last
    stepped = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1))
    p[order] = np.minimum(stepped, 1)
    return set_adjusted_p(family, p, "Holm")


def adjust_benjamini_hochberg(family: Sequence[Result]) -> list[Result]:
    """Control the false discovery rate over the tests of `family` that could be computed."""
    from scipy.stats import false_discovery_control

    p = np.array([result.p for result in family])
    p[~np.isnan(p)] = false_discovery_control(drop_missing(p))
    return set_adjusted_p(family, p, "FDR")


def set_adjusted_p(family: Sequence[Result], p: ArrayLike, method: str) -> list[Result]:
    """Return `family` with the adjusted values `p`."""
    return [
        result if isnan(value) else replace(result, p_adjusted=float(value), adjustment=method)
        for result, value in zip(family, np.asarray(p), strict=True)
    ]


def correlation(x: ArrayLike, y: ArrayLike, test: str, **fields: Any) -> Result:
    """Test Pearson's correlation against zero.

    Parameters
    ----------
    x, y
        One value per participant, in the same order. Participants who lack either are dropped.
    test
        The name of the test in the result.
    **fields
        Further fields of the result, such as `label`.

    Returns
    -------
    Result
        r with Fisher's 95% interval, t and p. If there are too few participants or no variance,
        `not_computed` gives the reason.

    Raises
    ------
    UserError
        If `x` and `y` are not one-dimensional sequences of numbers with the same length.
    """
    x, y = to_numeric_vector(x, "x"), to_numeric_vector(y, "y")
    if len(x) != len(y):
        raise UserError(f"x and y must have the same length; got {len(x)} and {len(y)}.")
    pairs = np.column_stack([x, y])
    pairs = pairs[~np.isnan(pairs).any(axis=1)]
    n = len(pairs)
    result = Result(test, n=n, kind="r", null_value=0, **fields)
    if n < 4:
        return result.mark_not_computed("a correlation needs at least 4 participants")
    if any(is_constant(column) for column in pairs.T):
        return result.mark_not_computed("one of the scores has no variance")
    r = float(np.corrcoef(pairs.T)[0, 1])
    with np.errstate(divide="ignore"):  # r may be exactly 1
        se = np.sqrt((1 - r * r) / (n - 2))
        t = float(r / se)
        low, high = np.tanh(np.arctanh(r) + np.array([-Z_95, Z_95]) / np.sqrt(n - 3))
    return replace(
        result,
        estimate=r,
        se=float(se),
        statistic=t,
        df=n - 2,
        p=compute_two_sided_p(t, n - 2),
        ci_low=float(low),
        ci_high=float(high),
        effect_size=r,
    )


def run_pairwise_correlations(
    scores: pd.DataFrame, labels: dict[str, str], prior_scale: float
) -> list[Result]:
    """Correlate every pair of the labelled columns, with FDR control and Bayes factors."""
    family = [
        correlation(
            scores[a],
            scores[b],
            f"correlation_{a}__{b}",
            label=f"{labels[a]} and {labels[b]}".capitalize(),
        )
        for a, b in combinations(labels, 2)
    ]
    return adjust_benjamini_hochberg([_add_bayes_factor(result, prior_scale) for result in family])


def _add_bayes_factor(result: Result, prior_scale: float) -> Result:
    if result.not_computed or abs(result.estimate) > 1 - 1e-9:
        return result
    bf10 = compute_correlation_bayes_factor(result.estimate, result.n, prior_scale)
    return replace(result, extras={"bf10": bf10})


def compute_correlation_bayes_factor(r: float, n: int, prior_scale: float) -> float:
    """Return the two-sided BF10 of Pearson's `r` under a stretched beta prior.

    This is the closed form of Ly, Verhagen and Wagenmakers (2016).
    """
    shape, a = 1 / prior_scale, (n - 1) / 2
    c = shape + n / 2
    if 2 * a - c < 10:
        log_series = np.log(special.hyp2f1(a, a, c, r**2))
    else:  # scipy can overflow here, and the series after Euler's transformation converges quickly.
        k = np.arange(10_000)
        terms = np.cumprod((c - a + k) ** 2 * r**2 / ((c + k) * (k + 1)))
        log_series = (c - 2 * a) * np.log1p(-(r**2)) + np.log1p(terms.sum())
    log_factor = special.betaln(0.5, shape + a) - special.betaln(0.5, shape) + log_series
    with np.errstate(over="ignore"):
        return float(np.exp(log_factor))


def estimate_proportion(flags: ArrayLike, test: str, **fields: Any) -> Result:
    """Return the proportion of participants whose flag is 1, with Wilson's 95% interval."""
    result = estimate_mean(flags, test, unit="proportion", **fields)
    if result.not_computed:
        return result
    low, high = compute_wilson_interval(result.estimate, result.n)
    return replace(result, ci_low=float(low), ci_high=float(high))


def compute_wilson_interval(proportion: Any, n: Any) -> tuple[Any, Any]:
    """Return Wilson's 95% limits for each `proportion` of `n` observations."""
    count, z_squared = np.round(proportion * n), Z_95**2
    margin = Z_95 * np.sqrt(count * (n - count) / n + z_squared / 4)
    low, high = ((count + z_squared / 2 + sign * margin) / (n + z_squared) for sign in (-1, 1))
    return np.clip(low, 0, 1), np.clip(high, 0, 1)
