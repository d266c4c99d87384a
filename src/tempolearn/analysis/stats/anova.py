"""Mixed ANOVA with type III sums of squares."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from tempolearn.analysis.stats.classical import is_constant
from tempolearn.analysis.stats.results import Result


def run_mixed_anova(
    scores: pd.DataFrame, groups: pd.Series, test: str, within: str, between: str = "condition"
) -> list[Result]:
    """Test the between, within and interaction effects on a table of participants × levels.

    Participants who lack a level are dropped, and the note counts them. Sums of squares are type
    III, as in JASP and SPSS: the within effect weights the groups equally, whatever their sizes.
    With three or more levels, `p_adjusted` is Greenhouse-Geisser's, from the pooled covariance.
    With one group, only the within effect is computed, by a repeated-measures ANOVA.
    """
    complete = scores.dropna()
    groups = groups.loc[complete.index].astype(str)
    n, group_count, level_count = len(complete), groups.nunique(), complete.shape[1]
    dropped_count = len(scores) - n
    note = f"{dropped_count} without a score at every level left out." if dropped_count else ""
    effects = {between: between, within: within, "interaction": f"{between} × {within}"}
    results = [
        Result(f"{test}_{name}", n=n, kind="F", label=f"The effect of {label}", note=note)
        for name, label in effects.items()
    ]
    if level_count < 2:
        return [
            result.mark_not_computed(f"the data have only one level of {within}")
            for result in results
        ]
    if n <= max(group_count, 1):
        return [
            result.mark_not_computed("too few participants to estimate the error")
            for result in results
        ]

    values, group_index = complete.to_numpy(dtype=float), pd.factorize(groups)[0]
    participant_means = values.mean(axis=1, keepdims=True)
    _, between_ss, between_error = _decompose_variance(participant_means, group_index)
    within_ss, interaction_ss, within_error = _decompose_variance(
        values - participant_means, group_index
    )
    group_df, level_df, participant_df = group_count - 1, level_count - 1, n - group_count
    within_df = participant_df * level_df
    return [
        _compute_f_test(results[0], between_ss, group_df, between_error, participant_df),
        _compute_f_test(results[1], within_ss, level_df, within_error, within_df),
        _compute_f_test(results[2], interaction_ss, group_df * level_df, within_error, within_df),
    ]


def _decompose_variance(
    values: np.ndarray, group_index: np.ndarray
) -> tuple[float, float, np.ndarray]:
    """Return the type III sums of squares of the intercept and the groups, and the residuals."""
    sizes = np.bincount(group_index)
    means = np.stack([values[group_index == group].mean(axis=0) for group in range(len(sizes))])
    intercept_ss = np.sum(means.sum(axis=0) ** 2) / np.sum(1 / sizes)
    group_ss = np.sum(sizes[:, None] * (means - values.mean(axis=0)) ** 2)
    return float(intercept_ss), float(group_ss), values - means[group_index]


def _compute_f_test(
    result: Result, effect_ss: float, df: int, residuals: np.ndarray, df_error: int
) -> Result:
    if df == 0:
        return result.mark_not_computed("only one condition has participants")
    if is_constant(residuals):
        return result.mark_not_computed("the scores have no error variance")
    cross_products = residuals.T @ residuals
    error_ss = float(np.trace(cross_products))
    f = (effect_ss / df) / (error_ss / df_error)
    result = replace(
        result,
        statistic=f,
        df=df,
        df_error=df_error,
        p=float(special.fdtrc(df, df_error, f)),
        effect_size=effect_ss / (effect_ss + error_ss),
    )
    if (contrast_count := residuals.shape[1] - 1) < 2:
        return result
    epsilon = error_ss**2 / (contrast_count * float(np.sum(cross_products**2)))
    p = float(special.fdtrc(df * epsilon, df_error * epsilon, f))
    return replace(
        result, p_adjusted=p, adjustment="Greenhouse-Geisser", extras={"epsilon": epsilon}
    )
