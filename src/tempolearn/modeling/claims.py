"""A published claim beside our estimate, and the rules that give the verdict.

Each rule takes one value per network. Intervals are 95%, over networks.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from math import hypot, isnan, nan

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from tempolearn.analysis.stats.classical import Z_95, estimate_mean
from tempolearn.analysis.stats.results import Result

REPRODUCED, OTHER_SIZE = "reproduced", "same direction, other size"
NOT_REPRODUCED, NOT_COMPUTED = "not reproduced", "not computed"
ALPHA = 0.05
RESAMPLE_COUNT = 1000


@dataclass(frozen=True)
class Claim:
    claim: str
    published: str
    rule: str  # what had to hold
    estimate: float = nan
    ci_low: float = nan
    ci_high: float = nan
    verdict: str = NOT_COMPUTED
    literal: bool = False  # from the paper's literal reading, not from our default


def assign_verdict(claim: Claim, result: Result, is_supported: bool) -> Claim:
    """Return `claim` with an estimate and a verdict, which needs an interval."""
    verdict = (
        NOT_COMPUTED if isnan(result.ci_low) else REPRODUCED if is_supported else NOT_REPRODUCED
    )
    return replace(
        claim,
        estimate=result.estimate,
        ci_low=result.ci_low,
        ci_high=result.ci_high,
        verdict=verdict,
    )


def check_mean_above(claim: str, published: str, values: ArrayLike, level: float = 0) -> Claim:
    """Require the interval of the mean to lie above `level`."""
    mean = estimate_mean(values, "")
    return assign_verdict(
        Claim(claim, published, f"interval above {level:g}"), mean, mean.ci_low > level
    )


def check_mean_below(claim: str, published: str, values: ArrayLike, level: float = 0) -> Claim:
    """Require the interval of the mean to lie below `level`."""
    mean = estimate_mean(values, "")
    return assign_verdict(
        Claim(claim, published, f"interval below {level:g}"), mean, mean.ci_high < level
    )


def check_mean_near(
    claim: str, published: str, values: ArrayLike, level: float, margin: float = 0.05
) -> Claim:
    """Require the mean to be within `margin` of `level`, for a claim without exact numbers."""
    mean = estimate_mean(values, "")
    rule = f"mean within {margin:g} of {level:g}"
    return assign_verdict(Claim(claim, published, rule), mean, abs(mean.estimate - level) <= margin)


def compute_one_tailed_p(values: ArrayLike, level: float) -> float:
    """Return the one-tailed p of a t-test that the mean exceeds `level`."""
    mean = estimate_mean(values, "")
    if mean.se == 0:
        return float(mean.estimate <= level)
    return float(special.stdtr(mean.n - 1, (level - mean.estimate) / mean.se))


def check_published_mean(
    claim: str, mean: float, t: float, values: ArrayLike, chance: float = 0
) -> Claim:
    """Compare with a published mean, whose standard error follows from `t` against `chance`."""
    estimate = estimate_mean(values, "")
    differs = estimate.ci_low > chance if t > 0 else estimate.ci_high < chance
    same_size = abs(estimate.estimate - mean) <= Z_95 * hypot(estimate.se, (mean - chance) / t)
    rule = f"interval {'above' if t > 0 else 'below'} {chance:g}, and the two means do not differ"
    return apply_size_verdict(
        assign_verdict(Claim(claim, f"{mean:.3f}, t = {t:.1f}", rule), estimate, differs), same_size
    )


def apply_size_verdict(claim: Claim, same_size: bool) -> Claim:
    downgrade = claim.verdict == REPRODUCED and not same_size
    return replace(claim, verdict=OTHER_SIZE) if downgrade else claim


def bootstrap_means(values: np.ndarray) -> np.ndarray:
    """Return the mean over networks (the first axis), followed by its bootstrap resamples."""
    n, rng = len(values), np.random.default_rng(0)
    counts = np.vstack(
        [np.ones(n), rng.multinomial(n, np.full(n, 1 / n), RESAMPLE_COUNT * (n > 1))]
    )
    return np.tensordot(counts / n, values, axes=1)


def check_best_level(
    claim: str, published: str, levels: ArrayLike, scores: np.ndarray, allowed: Collection[float]
) -> Claim:
    """Require the best level to be in `allowed`. `scores` is (resamples, levels)."""
    best, *resampled_best = np.asarray(levels)[scores.argmax(axis=1)].tolist()
    low, high = (
        np.percentile(resampled_best, [2.5, 97.5], method="nearest")
        if resampled_best
        else (nan, nan)
    )
    rule = "best at " + " or ".join(f"{level:g}" for level in allowed)
    result = Result("", estimate=best, ci_low=low, ci_high=high)
    return assign_verdict(Claim(claim, published, rule), result, best in allowed)


def check_peak_level(
    claim: str, published: str, values: pd.DataFrame, allowed: Collection[float]
) -> Claim:
    """Require the column of `values` with the highest mean to be in `allowed`."""
    return check_best_level(
        claim, published, values.columns, bootstrap_means(values.to_numpy()), allowed
    )


def mark_literal(claims: Sequence[Claim]) -> list[Claim]:
    return [replace(claim, literal=True) for claim in claims]


def build_claims_table(claims: Sequence[Claim]) -> pd.DataFrame:
    """Return a row per claim, with the literal reading's result in the `literal_` columns."""
    rows = pd.DataFrame([vars(claim) for claim in claims], columns=list(Claim.__annotations__))
    is_literal = rows.pop("literal").astype(bool)
    literal = rows[is_literal].set_index("claim")[["estimate", "ci_low", "ci_high", "verdict"]]
    return rows[~is_literal].join(literal.add_prefix("literal_"), on="claim").reset_index(drop=True)
