"""The effects of groups, sessions and covariates on any paradigm's outcome measures."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from tempolearn.analysis.analyzer import Analyzer
from tempolearn.analysis.scored_sample import Measure
from tempolearn.analysis.stats.classical import adjust_holm
from tempolearn.analysis.stats.factorial import LinearDesign, Term, code_levels, compute_contrasts
from tempolearn.analysis.stats.results import NotComputableError, Result
from tempolearn.analysis.study_scores import StudyScores
from tempolearn.design.study_settings import GROUP_COLUMN

MIN_LEVEL_SIZE = 2
MIN_CELL_SIZE = 3  # with fewer, a cell's variance leaves the tests almost no degrees of freedom


@dataclass(frozen=True)
class FactorModel:
    """The between-participant terms of one linear model, and those that it reports."""

    terms: list[Term]
    reported_terms: list[Term]
    covariates: tuple[str, ...] = ()


def has_factors(scores: StudyScores) -> bool:
    """Return whether the study has groups, several sessions or covariates."""
    return scores.groups is not None or bool(scores.by_session) or scores.covariates.shape[1] > 0


def run_factor_tests(analyzer: Analyzer[Any], scores: StudyScores) -> dict[str, list[Result]]:
    """Test each outcome measure. Return a Holm-corrected family of results for each effect.

    The keys are effects such as `group`, `group_x_session` or `age`, and a result's `test` is
    MEASURE_by_EFFECT. See `run_measure_tests` for the models.
    """
    if not has_factors(scores):
        return {}
    factors = pd.DataFrame({"condition": analyzer.get_conditions(scores.first.data)})
    if (groups := scores.groups) is not None:
        factors[GROUP_COLUMN] = groups
    families: dict[str, list[Result]] = {}
    for name, measure in analyzer.get_outcome_measures().items():
        outcomes = scores.pivot_sessions(name)
        if outcomes.notna().any(axis=None):
            for effect, result in run_measure_tests(outcomes, factors, scores.covariates, measure):
                families.setdefault(effect, []).append(replace(result, test=f"{name}_by_{effect}"))
    return {effect: adjust_holm(family) for effect, family in families.items()}


def run_measure_tests(
    outcomes: pd.DataFrame, factors: pd.DataFrame, covariates: pd.DataFrame, measure: Measure
) -> Iterator[tuple[str, Result]]:
    """Yield the name and the result of each effect on `outcomes`, participants × sessions.

    The first model crosses `factors`. The second adds all `covariates`, and gives their effects
    and the adjusted effects of the factors. A further model per covariate adds its interactions
    with the factors. Every term is tested on the mean over sessions and on the change between them.
    """
    factors, note = _select_factors(factors, outcomes.notna().all(axis=1))
    predictors = factors.join(covariates)
    is_usable = covariates[outcomes.notna().all(axis=1)].nunique() > 1
    for name in covariates.columns[~is_usable]:
        label = f"{measure.label}: the effect of {_format_predictor(name)}"
        result = Result("", kind="F", label=label, beyond_paper=True)
        yield _name_effect([name]), result.mark_not_computed("it is missing, or the same for all")
    for model in _list_models(list(factors), list(covariates.columns[is_usable])):
        used = _select_complete_rows(predictors[[*factors, *model.covariates]], outcomes)
        omitted = f"{len(outcomes) - len(used)} with a missing value or a unique level left out."
        template = Result(
            "",
            n=len(used),
            kind="F",
            unit="difference" if measure.unit == "proportion" else measure.unit,
            label=measure.label,
            note=" ".join(filter(None, [note, omitted * (len(used) < len(outcomes))])),
            beyond_paper=True,
        )
        yield from _test_model(model, used, outcomes.loc[used.index], template)


def _select_factors(factors: pd.DataFrame, has_score: pd.Series) -> tuple[pd.DataFrame, str]:
    """Drop `condition` if it has one level or leaves a small cell. Return a note in that case."""
    complete = _select_complete_rows(factors[has_score], factors[has_score])
    if complete["condition"].nunique() < 2:
        return factors.drop(columns="condition"), ""
    sizes = complete.groupby(list(complete), observed=True).size()
    if len(sizes) == complete.nunique().prod() and sizes.min() >= MIN_CELL_SIZE:
        return factors, ""
    note = f"Conditions are pooled, since a cell has fewer than {MIN_CELL_SIZE} participants."
    return factors.drop(columns="condition"), note


def _select_complete_rows(predictors: pd.DataFrame, outcomes: pd.DataFrame) -> pd.DataFrame:
    """Return the rows that have every value, and no level below `MIN_LEVEL_SIZE`."""
    rows = predictors[predictors.notna().all(axis=1) & outcomes.notna().all(axis=1)]
    for name in rows.select_dtypes(exclude="number"):
        level_indices = pd.factorize(rows[name])[0]
        rows = rows[np.bincount(level_indices)[level_indices] >= MIN_LEVEL_SIZE]
    return rows


def _list_models(factors: list[str], covariates: list[str]) -> list[FactorModel]:
    crossed = [term for size in range(len(factors) + 1) for term in combinations(factors, size)]
    models = [FactorModel(crossed, crossed)]
    if covariates:
        slopes: list[Term] = [(name,) for name in covariates]
        main_effects: list[Term] = [(name,) for name in factors]
        models.append(FactorModel(crossed + slopes, slopes + main_effects, tuple(covariates)))
        for name in covariates if factors else ():
            products: list[Term] = [(factor, name) for factor in factors]
            models.append(FactorModel(crossed + slopes + products, products, tuple(covariates)))
    return models


def _test_model(
    model: FactorModel, predictors: pd.DataFrame, outcomes: pd.DataFrame, template: Result
) -> Iterator[tuple[str, Result]]:
    values = outcomes.to_numpy(dtype=float)
    responses: dict[Term, np.ndarray] = {(): values.mean(axis=1, keepdims=True)}
    if values.shape[1] > 1:
        responses["session",] = values @ compute_contrasts(values.shape[1]) * np.sqrt(2)
    design, reason = None, ""
    try:
        design = _create_design(model, predictors)
    except NotComputableError as error:
        reason = str(error)
    # A covariate's levels may be private, so labels name only those of the design.
    levels = {
        str(name): list(pd.factorize(column, sort=True)[1])
        for name, column in predictors.drop(columns=list(model.covariates)).items()
    } | {"session": [f"session {number}" for number in outcomes]}
    for term in model.reported_terms:
        for within, response in responses.items():
            if not (names := [*term, *within]):
                continue
            is_adjusted = bool(model.covariates) and set(term).isdisjoint(model.covariates)
            label = _describe_effect(names, levels, predictors)
            if is_adjusted:
                label += f", adjusted for {', '.join(map(_format_predictor, model.covariates))},"
            result = replace(template, label=f"{template.label}: {label}")
            yield (
                _name_effect(names) + "_adjusted" * is_adjusted,
                design.test_term(response, term, result)
                if design
                else result.mark_not_computed(reason),
            )


def _create_design(model: FactorModel, predictors: pd.DataFrame) -> LinearDesign:
    if len(predictors) < 2:
        raise NotComputableError("too few participants to estimate the error")
    if GROUP_COLUMN in predictors and predictors[GROUP_COLUMN].nunique() < 2:
        raise NotComputableError(f"only one group has {MIN_LEVEL_SIZE} or more participants")
    codes, cell_indices = {}, np.zeros(len(predictors), dtype=int)
    for name, values in predictors.items():
        if pd.api.types.is_numeric_dtype(values):
            codes[str(name)] = (values - values.mean()).to_numpy(dtype=float)[:, None]
        else:
            codes[str(name)] = code_levels(values)
            if name not in model.covariates:
                cell_indices = cell_indices * len(values) + pd.factorize(values)[0]
    return LinearDesign.create(codes, model.terms, pd.factorize(cell_indices)[0])


def _describe_effect(
    names: Sequence[str], levels: Mapping[str, Sequence[str]], predictors: pd.DataFrame
) -> str:
    """Return text such as "the effect of group (adult minus child)"."""
    details = []
    for name in names:
        if name in predictors and pd.api.types.is_numeric_dtype(predictors[name]):
            details.append("per unit")
        elif name not in levels and predictors[name].nunique() == 2:
            details.append("second minus first level alphabetically")
        elif len(pair := levels.get(name, ())) == 2:
            details.append(f"{pair[1]} minus {pair[0]}")
    direction = f" ({'; '.join(details)})" if len(details) == len(names) else ""
    return f"the effect of {' × '.join(map(_format_predictor, names))}{direction}"


def _format_predictor(name: str) -> str:
    return "group" if name == GROUP_COLUMN else name.replace("_", " ")


def _name_effect(names: Sequence[str]) -> str:
    """Return a name such as group_x_session. A covariate named `group` is `covariate_group`."""
    aliases = {GROUP_COLUMN: "group", "group": "covariate_group"}
    return "_x_".join(aliases.get(name, format_identifier(name)) for name in names)


def format_identifier(name: str) -> str:
    """Return `name` with an underscore for each run of characters that a file name cannot have."""
    return re.sub(r"\W+", "_", name).strip("_")


def list_main_effects(covariates: Sequence[str]) -> list[str]:
    """Return the effects that the summary and the power curves show, where a study has them."""
    return ["group", "session", "group_x_session", *(_name_effect([name]) for name in covariates)]
