"""Population estimates of a learner's slope and parameters, with group and covariate effects."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tempolearn.arguments import check_argument_types
from tempolearn.errors import UserError
from tempolearn.learners.checks import check_name, check_number
from tempolearn.learners.learner import compute_log_prior
from tempolearn.learners.population_density import (
    PopulationData,
    build_pymc_model,
    sample_posterior,
)
from tempolearn.learners.posterior import is_logarithmic
from tempolearn.learners.regression import Doubles
from tempolearn.learners.results import CohortFit, LearnerFit

MIN_RESIDUAL_PARTICIPANTS = 3


@dataclass(frozen=True, eq=False)
class _Quantity:
    """The slope or a parameter. Priors apply to (value on `scale` - `center`) / `spread`.

    `width` is half the grid's spacing in those units. `predictors` has a row for each participant
    who has the quantity.
    """

    name: str
    scale: str
    center: float
    spread: float
    width: float
    predictors: pd.DataFrame


@check_argument_types
def estimate_population(
    cohort: CohortFit,
    learner: str,
    predictors: pd.DataFrame | None = None,
    *,
    draw_count: int = 1000,
    seed: int = 0,
    jobs: int = 1,
) -> pd.DataFrame:
    """Fit the model of `build_population_model` to the slope and parameters of one learner.

    A participant's true value is normally distributed around a linear function of the predictors.
    Participants enter with their uncertainty, so those with uninformative data have little weight.

    Parameters
    ----------
    cohort
        The individual fits.
    learner
        The name of one of the fitted learners.
    predictors
        A table with `participant_id` and a column per predictor. A numeric column is a covariate.
        Any other column is a factor, whose levels are compared with its first in sorted order.
        Participants with a missing value are omitted.
    draw_count
        The number of draws in each of four chains.
    seed
        The sampler's seed.
    jobs
        The number of chains that run in parallel. It does not change the result.

    Returns
    -------
    pandas.DataFrame
        `learner`, `parameter`, `scale` ("linear" or "log2"), `term`, `n`, the posterior median
        `estimate` with its 95% `ci_low` and `ci_high`, `probability_positive`, `r_hat`, `ess`,
        `divergence_count`, `converged` and `beyond_grid` (the parameter's mean is outside its
        grid). The terms are `mean` (at the predictors' means), `sd` (between participants), each
        covariate (per unit) and each `factor[level]`.

    Raises
    ------
    UserError
        If the learner is unknown, predictors are collinear, or there are too few participants.
    """
    check_number("draw_count", draw_count, 100, 100_000, integer=True)
    check_number("seed", seed, 0, integer=True)
    check_number("jobs", jobs, 1, integer=True)
    data, quantities, terms = _prepare_model(cohort, learner, predictors)
    coefficient_draws, sd_draws, divergence_count = sample_posterior(data, draw_count, seed, jobs)
    rows = []
    for index, quantity in enumerate(quantities):
        coefficients, sd = (
            draws[:, :, index] * quantity.spread for draws in (coefficient_draws, sd_draws)
        )
        draws = [("mean", coefficients[..., 0] + quantity.center), ("sd", sd)]
        for term, column in quantity.predictors.items():
            effect = coefficients[..., 1 + terms.index(str(term))]
            draws.append((str(term), effect / (2 * column.std())))
        labels = {"learner": learner, "parameter": quantity.name, "scale": quantity.scale}
        count = len(quantity.predictors)
        is_beyond = index > 0 and bool(abs(np.median(coefficients[..., 0])) > quantity.spread)
        rows += [
            {
                **labels,
                "term": term,
                "n": count,
                **_summarize(chains, divergence_count),
                "beyond_grid": is_beyond,
            }
            for term, chains in draws
        ]
    return pd.DataFrame(rows)


@check_argument_types
def build_population_model(
    cohort: CohortFit, learner: str, predictors: pd.DataFrame | None = None
) -> Any:
    """Return the PyMC model that `estimate_population` samples, to inspect or extend it.

    Parameters
    ----------
    cohort, learner, predictors
        As in `estimate_population`.

    Returns
    -------
    pymc.Model
        `coefficients` (the intercept first) and `sd`, in the units of their priors. Their first
        axis has the slope, then each parameter.

    Raises
    ------
    UserError
        As in `estimate_population`.
    """
    return build_pymc_model(_prepare_model(cohort, learner, predictors)[0])


def _prepare_model(
    cohort: CohortFit, learner: str, predictors: pd.DataFrame | None
) -> tuple[PopulationData, list[_Quantity], list[str]]:
    """Return the model's data, its quantities and the names of its terms."""
    names = [name for fit in cohort.participants.values() for name in list(fit.learners)[1:]]
    check_name("learner", learner, dict.fromkeys(names))
    fits = {
        participant_id: fit.learners[learner]
        for participant_id, fit in cohort.participants.items()
        if learner in fit.learners
    }
    columns = _encode_predictors(predictors, list(fits))
    if problem := _find_design_problem(columns):
        raise UserError(problem)

    fits = {participant_id: fits[participant_id] for participant_id in columns.index}
    quantities = list(_list_quantities(fits, columns))
    return _build_data(fits, columns, quantities), quantities, [str(c) for c in columns]


def _encode_predictors(predictors: pd.DataFrame | None, participant_ids: list[str]) -> pd.DataFrame:
    if predictors is None:
        return pd.DataFrame(index=participant_ids)
    check_name("column of predictors", "participant_id", predictors.columns)
    if predictors["participant_id"].duplicated().any():
        raise UserError("predictors must have one row for each participant_id.")
    table = predictors.set_index("participant_id")
    table = table.loc[[key for key in participant_ids if key in table.index]].dropna()
    encoded = pd.DataFrame(index=table.index)
    for name, column in table.items():
        if column.nunique() == 1:
            raise UserError(f"The predictor {name!r} has the same value for all participants.")
        if pd.api.types.is_numeric_dtype(column):
            encoded[name] = column.astype(float)
        else:
            for level in sorted(column.astype(str).unique())[1:]:
                encoded[f"{name}[{level}]"] = (column.astype(str) == level).astype(float)
    return encoded


def _find_design_problem(columns: pd.DataFrame) -> str:
    required = columns.shape[1] + MIN_RESIDUAL_PARTICIPANTS
    if len(columns) < required:
        return f"The model requires {required} participants with complete data; got {len(columns)}."
    if not np.isfinite(columns.to_numpy(float)).all():
        return "predictors must not hold infinite values."
    standardized = ((columns - columns.mean()) / columns.std()).to_numpy(float)
    if columns.shape[1] and np.linalg.matrix_rank(standardized) < columns.shape[1]:
        return f"The predictors are collinear: {', '.join(map(str, columns))}."
    return ""


def _list_quantities(fits: Mapping[str, LearnerFit], columns: pd.DataFrame) -> Iterator[_Quantity]:
    mean_square = np.mean([fit.slope**2 + fit.slope_se**2 for fit in fits.values()])
    yield _Quantity("slope", "linear", 0, 2 * float(np.sqrt(mean_square)), 0, columns)
    for name in dict.fromkeys(name for fit in fits.values() for name in fit.grid):
        grids = {key: fit.grid[name] for key, fit in fits.items() if name in fit.grid}
        values = np.unique(np.concatenate(list(grids.values())))
        # A parameter that only some participants have can make a predictor constant.
        subset = columns.loc[list(grids)]
        subset = subset.loc[:, subset.nunique() > 1]
        if len(values) > 1 and not _find_design_problem(subset):
            scale = "log2" if is_logarithmic(values) else "linear"
            low, high = np.log2(values[[0, -1]]) if scale == "log2" else values[[0, -1]]
            width = 1 / (len(values) - 1)
            yield _Quantity(name, scale, (low + high) / 2, (high - low) / 2, width, subset)


def _build_data(
    fits: Mapping[str, LearnerFit], columns: pd.DataFrame, quantities: list[_Quantity]
) -> PopulationData:
    """Return arrays over quantities, participants and sets. Smaller grids are padded."""
    shape = (len(fits), max(len(fit.log_posterior) for fit in fits.values()))
    design = np.ones((len(quantities), len(fits), 1 + columns.shape[1]))
    for index, quantity in enumerate(quantities):
        scaled = (quantity.predictors - quantity.predictors.mean()) / quantity.predictors.std() / 2
        design[index, :, 1:] = scaled.reindex_like(columns).fillna(0).to_numpy(float)
    values = np.zeros((len(quantities), *shape))
    score, information, log_prior = np.zeros(shape), np.zeros(shape), np.full(shape, -1e6)
    for row, fit in enumerate(fits.values()):
        count = len(fit.log_posterior)
        score[row, :count] = fit.slope_score * quantities[0].spread
        information[row, :count] = fit.slope_information * quantities[0].spread ** 2
        log_prior[row, :count] = compute_log_prior(fit.grid, count)
        for index, quantity in enumerate(quantities[1:], start=1):
            if (axis := fit.grid.get(quantity.name)) is not None:
                axis = np.log2(axis) if quantity.scale == "log2" else axis
                values[index, row, :count] = (axis - quantity.center) / quantity.spread
    widths = np.array([quantity.width for quantity in quantities], float)
    return PopulationData(design, values, widths, score, information, log_prior)


def _summarize(chains: Doubles, divergence_count: int) -> dict[str, float]:
    import arviz

    median, low, high = np.quantile(chains, [0.5, 0.025, 0.975])
    r_hat, ess = float(arviz.rhat(chains)), float(arviz.ess(chains))
    return {
        "estimate": median,
        "ci_low": low,
        "ci_high": high,
        "probability_positive": float(np.mean(chains > 0)),
        "r_hat": r_hat,
        "ess": ess,
        "divergence_count": divergence_count,
        "converged": r_hat <= 1.01 and ess >= 400 and divergence_count == 0,
    }
