"""The comparison of two independent groups."""

from dataclasses import replace
from math import hypot, sqrt
from typing import Any

from numpy.typing import ArrayLike
from scipy import special

from tempolearn.analysis.stats.classical import compute_two_sided_p, estimate_mean
from tempolearn.analysis.stats.results import Result


def run_welch_test(first: ArrayLike, second: ArrayLike, test: str, **fields: Any) -> Result:
    """Test the mean of `first` minus that of `second` against zero, with unequal variances.

    Missing values are dropped. `effect_size` is Cohen's d, from the mean of the two variances.
    """
    a, b = estimate_mean(first, test), estimate_mean(second, test)
    result = Result(test, n=a.n + b.n, kind="t", null_value=0, **fields)
    if min(a.n, b.n) < 2:
        return result.mark_not_computed(
            f"each group needs at least 2 participants, and they have {a.n} and {b.n}"
        )
    estimate, se = a.estimate - b.estimate, hypot(a.se, b.se)
    if se == 0:
        return result.mark_not_computed("the scores of both groups have no variance")
    df = se**4 / (a.se**4 / (a.n - 1) + b.se**4 / (b.n - 1))
    margin = se * float(special.stdtrit(df, 0.975))
    return replace(
        result,
        estimate=estimate,
        se=se,
        statistic=estimate / se,
        df=df,
        p=compute_two_sided_p(estimate / se, df),
        ci_low=estimate - margin,
        ci_high=estimate + margin,
        effect_size=estimate / sqrt((a.n * a.se**2 + b.n * b.se**2) / 2),
    )
