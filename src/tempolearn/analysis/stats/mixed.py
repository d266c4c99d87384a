"""Mixed logistic models: Wald tests, likelihood-ratio tests, marginal means, Tukey contrasts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from math import exp, expm1, inf, isinf, nan, sqrt
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import linalg, special

from tempolearn.analysis.stats.classical import (
    compute_two_sided_p,
    set_adjusted_p,
    to_numeric_vector,
)
from tempolearn.analysis.stats.laplace import Cells, Estimates, maximise_likelihood
from tempolearn.analysis.stats.laplace_vector import maximise_vector_model
from tempolearn.analysis.stats.results import NotComputableError, Result
from tempolearn.analysis.stats.tukey import get_tukey_p
from tempolearn.arguments import check_argument_types
from tempolearn.errors import UserError

TOO_FEW_PARTICIPANTS = "too few participants to estimate the error"
NO_VARIANCE = "every participant has the same score, so there is no variance"
MIN_DISPERSION = 1e-6


@dataclass(frozen=True)
class MixedModel:
    """A fitted model or, with no estimates, the reason that it could not be fitted.

    Its tests are cluster-robust t and F tests on `error_df` degrees of freedom or, if `error_df`
    is infinite, lme4's z and chi-squared tests. `design` is the fixed design matrix.
    """

    terms: tuple[str, ...]
    n: int
    trials: int
    design: np.ndarray = field(repr=False)
    error_df: float = inf
    estimates: Estimates | None = None
    random_sd: Mapping[str, float] = field(default_factory=dict)
    failure: str = ""

    @property
    def note(self) -> str:
        """A description of a singular fit, otherwise empty."""
        count = len(self.random_sd)
        if self.estimates is None or (rank := self.estimates.random_rank) == count:
            return ""
        constant = [name for name, sd in self.random_sd.items() if sd == 0]
        if not constant:
            return f"Singular fit: the {count} random effects have rank {rank}."
        factors = dict.fromkeys(name.partition(":")[0] for name in constant)
        return f"Singular fit: no variance by {' and '.join(factors)}."


def fit_logistic(
    outcome: ArrayLike,
    predictors: Mapping[str, ArrayLike],
    participant: ArrayLike,
    crossed: Mapping[str, ArrayLike] | None = None,
    *,
    random_effects: Mapping[str, ArrayLike] | None = None,
    group_count: int = 1,
    trial_counts: ArrayLike = 1,
) -> MixedModel:
    """Fit a mixed logistic model by the Laplace approximation. No value may be missing.

    Parameters
    ----------
    outcome : array_like
        The number of successes in each row: 0 or 1 if a row is one trial.
    predictors : mapping of str to array_like
        The columns of the fixed design, including the intercept.
    participant : array_like
        The participant of each row.
    crossed : mapping of str to array_like, optional
        One more factor with a random intercept. It is omitted if it has one level.
    random_effects : mapping of str to array_like, optional
        The columns whose coefficients vary between participants, with an unstructured covariance.
        Include every within-participant predictor that is tested. The tests are then robust t
        and F tests. Without it, the model has random intercepts only, and z and chi-squared tests.
    group_count : int
        The number of between-participant groups in `predictors`. The error degrees of freedom
        are the number of participants minus `group_count`.
    trial_counts : array_like
        The number of trials in each row.

    Returns
    -------
    MixedModel
        If the data cannot be fitted, its `failure` gives the reason.

    Raises
    ------
    UserError
        If both `crossed` and `random_effects` are given, a value is missing, a column differs from
        `outcome` in length, or `outcome` is outside 0 to `trial_counts`.
    """
    if crossed and random_effects is not None:
        raise UserError("crossed and random_effects cannot be combined; pass one of them.")
    successes = to_numeric_vector(outcome, "outcome")
    named_columns = {"outcome": successes, "participant": participant, "trial_counts": trial_counts}
    for columns_by_name in (named_columns, predictors, crossed or {}, random_effects or {}):
        _check_columns(columns_by_name, len(successes))
    if ((successes < 0) | (successes > np.asarray(trial_counts))).any():
        raise UserError(f"outcome must be from 0 to trial_counts; got up to {successes.max():g}.")

    def to_column(values: ArrayLike) -> np.ndarray:
        return np.broadcast_to(np.asarray(values, dtype=float), successes.shape)

    factors = {"participant": pd.factorize(participant)[0]}
    n, trials = int(factors["participant"].max(initial=-1)) + 1, to_column(trial_counts)
    error_df = inf if random_effects is None else n - group_count
    columns = [to_column(x) for x in predictors.values()]
    design = np.reshape(columns, (len(columns), len(successes))).T
    model = MixedModel(tuple(predictors), n, int(trials.sum()), design, error_df)
    if n < 2:
        return replace(model, failure="a mixed model needs trials from at least 2 participants")
    if error_df < 1:
        return replace(model, failure=TOO_FEW_PARTICIPANTS)
    for name, levels in (crossed or {}).items():
        if (codes := pd.factorize(levels)[0]).max() > 0:
            factors[name] = codes
    columns += [to_column(x) for x in (random_effects or {}).values()]
    cells = _aggregate_cells(successes, trials, columns, list(factors.values()))
    fixed_design, random_design = np.hsplit(cells.x, [len(predictors)])
    cells = replace(cells, x=fixed_design)
    try:
        if random_effects is None:
            estimates, names = maximise_likelihood(cells), list(factors)
        else:
            estimates = maximise_vector_model(cells, random_design)
            names = [f"participant:{term}" for term in random_effects]
    except NotComputableError as reason:
        return replace(model, failure=str(reason))
    random_sd = dict(zip(names, estimates.random_sd.tolist(), strict=True))
    return replace(model, estimates=estimates, random_sd=random_sd)


def _check_columns(columns: Mapping[str, ArrayLike], row_count: int) -> None:
    for name, values in columns.items():
        if np.shape(values) not in ((), (row_count,)):
            raise UserError(f"{name} must have {row_count} values; got shape {np.shape(values)}.")
        if np.any(pd.isna(values)):
            raise UserError(f"{name} has missing values. Drop those rows first.")


def _aggregate_cells(
    successes: np.ndarray, trials: np.ndarray, columns: list[np.ndarray], factors: list[np.ndarray]
) -> Cells:
    cell = factors[0]
    for column in [*factors[1:], *columns]:
        codes, levels = pd.factorize(column)
        cell = pd.factorize(cell * len(levels) + codes)[0]
    representative = np.empty(cell.max() + 1, dtype=int)
    representative[cell] = np.arange(len(cell))
    x = np.column_stack([column[representative] for column in columns])
    counts = np.bincount(cell, successes), np.bincount(cell, trials)
    return Cells(x, *counts, *(codes[representative] for codes in factors))


def _get_dispersion(estimates: Estimates, contrasts: np.ndarray) -> float:
    """Return the mean ratio of sandwich to model-based variance over the columns of `contrasts`.

    A variance component cannot be negative, so a fit at or near singularity overstates the
    variance on average, and its tests are conservative. The sandwich variance has no such bound.
    """
    assert estimates.influence is not None
    influence = estimates.influence @ contrasts
    ratio = np.linalg.solve(contrasts.T @ estimates.covariance @ contrasts, influence.T @ influence)
    return float(ratio.diagonal().mean())


def run_wald_test(
    model: MixedModel, weights: Mapping[str, float], test: str, **fields: Any
) -> Result:
    """Test a weighted sum of coefficients against zero: one coefficient, a mean or a contrast.

    With finite `model.error_df`, `se` is the sandwich SE clustered by participant, scaled by
    sqrt(n / error_df), and the extra `model_se` is the SE that lme4 reports.
    """
    result = Result(test, n=model.n, kind="z", unit="log_odds", null_value=0, **fields)
    if not isinf(model.error_df):
        result = replace(result, kind="t")
    if model.estimates is None:
        return result.mark_not_computed(model.failure)
    if missing_terms := [term for term in weights if term not in model.terms]:
        return result.mark_not_computed(f"there are no trials of type {missing_terms[0]}")
    contrast = np.array([weights.get(term, 0.0) for term in model.terms])
    estimate = float(contrast @ model.estimates.coefficients)
    se = sqrt(contrast @ model.estimates.covariance @ contrast)
    if not isinf(model.error_df):
        if (dispersion := _get_dispersion(model.estimates, contrast[:, None])) < MIN_DISPERSION:
            return result.mark_not_computed(NO_VARIANCE)
        result = replace(result, df=model.error_df, extras={"model_se": se})
        se *= sqrt(dispersion * model.n / model.error_df)
    margin = se * float(special.stdtrit(model.error_df, 0.975))
    return replace(
        result,
        estimate=estimate,
        se=se,
        statistic=estimate / se,
        p=compute_two_sided_p(estimate / se, model.error_df),
        ci_low=estimate - margin,
        ci_high=estimate + margin,
        effect_size=exp(min(estimate, 700)),
        note=model.note,
    )


def estimate_marginal_mean(model: MixedModel, term: str, test: str, **fields: Any) -> Result:
    """Test a level's log odds against chance, and add its probability and that one's SE."""
    result = run_wald_test(model, {term: 1}, test, **fields)
    if result.not_computed:
        return result
    p = float(special.expit(result.estimate))
    extras = {"probability": p, "probability_se": p * (1 - p) * result.se}
    return replace(result, extras={**result.extras, **extras})


def run_tukey_contrasts(model: MixedModel, labels: Mapping[str, str], test: str) -> list[Result]:
    """Test every pairwise difference of levels, with Tukey's p. The intervals are unadjusted."""
    family = [
        run_wald_test(
            model, {a: 1, b: -1}, f"{test}_{a}_minus_{b}", label=f"{labels[a]} minus {labels[b]}"
        )
        for a, b in combinations(labels, 2)
    ]
    k = sum(level in model.terms for level in labels)
    p = [nan if r.not_computed else get_tukey_p(r.statistic, k, model.error_df) for r in family]
    return set_adjusted_p(family, p, "Tukey")


@check_argument_types
def likelihood_ratio(reduced: MixedModel, full: MixedModel, test: str, **fields: Any) -> Result:
    """Test the fixed effects that `full` adds to `reduced`, which was fitted to the same trials.

    With finite `full.error_df`, the likelihood ratio (the extra `chi2`) is divided by the
    dispersion of the added effects (the Rao-Scott correction), and converted to F by way of
    Wilks' lambda = exp(-chi2 / n). That conversion is exact for normal scores (Hotelling's test).

    Parameters
    ----------
    reduced, full
        Results of `fit_logistic`.
    test
        The name of the test in the result.
    **fields
        Further fields of the result, such as `label`.

    Returns
    -------
    Result

    Raises
    ------
    UserError
        If the models were fitted to different numbers of trials.
    """
    if reduced.trials != full.trials:
        raise UserError(
            f"reduced and full must have the same trials; got {reduced.trials} and {full.trials}."
        )
    result = Result(test, n=full.n, kind="chi2" if isinf(full.error_df) else "F", **fields)
    if reduced.estimates is None or full.estimates is None:
        return result.mark_not_computed(full.failure or reduced.failure)
    if (df := len(full.terms) - len(reduced.terms)) < 1:
        return result.mark_not_computed("the data have only one kind of trial")
    chi2 = max(2 * (full.estimates.log_likelihood - reduced.estimates.log_likelihood), 0.0)
    if isinf(full.error_df):
        return replace(result, statistic=chi2, df=df, p=float(special.chdtrc(df, chi2)))
    if (df_error := full.error_df - df + 1) < 1:
        return result.mark_not_computed(TOO_FEW_PARTICIPANTS)
    contrasts = linalg.null_space(np.linalg.lstsq(full.design, reduced.design, rcond=None)[0].T)
    if (dispersion := _get_dispersion(full.estimates, contrasts)) < MIN_DISPERSION:
        return result.mark_not_computed(NO_VARIANCE)
    log_lambda = max(-chi2 / dispersion / full.n, -700)
    f = expm1(-log_lambda) * df_error / df
    return replace(
        result,
        statistic=f,
        df=df,
        df_error=df_error,
        p=float(special.fdtrc(df, df_error, f)),
        effect_size=-expm1(log_lambda),
        extras={"chi2": chi2},
    )


def build_models_table(models: Mapping[str, MixedModel]) -> pd.DataFrame:
    """Return a row per coefficient of each fitted model, with the model's size and likelihood.

    `se` is model-based, as in lme4. `sd_participant` is the SD of that coefficient between
    participants or, in a model with random intercepts only, the SD of the intercept.
    """
    columns: Sequence[str] = ["model", "term", "estimate", "se", "n", "trials", "log_likelihood"]
    rows = [
        {
            "model": name,
            "term": term,
            "estimate": model.estimates.coefficients[index],
            "se": sqrt(model.estimates.covariance[index, index]),
            "n": model.n,
            "trials": model.trials,
            "log_likelihood": model.estimates.log_likelihood,
        }
        | {
            f"sd_{name.partition(':')[0]}": sd
            for name, sd in model.random_sd.items()
            if name.partition(":")[2] in ("", term)
        }
        for name, model in models.items()
        if model.estimates is not None
        for index, term in enumerate(model.terms)
    ]
    return pd.DataFrame(rows) if rows else pd.DataFrame(columns=columns)
