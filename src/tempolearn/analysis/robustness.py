"""The main conclusions under other choices of exclusion and response time trimming."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tempolearn.analysis.analyzer import Analyzer
from tempolearn.analysis.factor_tests import run_factor_tests
from tempolearn.analysis.sample import Sample
from tempolearn.analysis.stats.results import Result, find_result
from tempolearn.analysis.study_scores import ScoredTrials, StudyScores, run_fast_tests, score_study
from tempolearn.analysis.trial_data import TrialData
from tempolearn.analysis.trimming import find_outliers, format_trimming
from tempolearn.design.study_settings import GROUP_COLUMN, StudySettings

AS_REPORTED = "as reported"
STRICT_QUANTILE = 0.1
OUTLIER_LIMIT_SD = 2.5
TRIMMING_LIMIT = 2.5
RESULT_COLUMNS = ["test", "group", "label", "n", "estimate", "unit", "p", "p_adjusted"]


def build_robustness_table(
    analyzer: Analyzer[Any],
    sample: Sample,
    data: TrialData[Any],
    scores: StudyScores,
    conclusions: Sequence[Result],
) -> pd.DataFrame:
    """Return a row per choice of exclusion, choice of trimming, and conclusion.

    `data` holds everyone's untrimmed trials, and `scores` their scores as reported. `agrees` is 1
    if a result is significant in the same direction as reported, or if neither is significant.
    """
    alpha, rows = data.settings.analysis.alpha, []
    if not conclusions:
        return pd.DataFrame()
    included_ids = sample.included.index
    data = replace(data, study=None, fast=True)
    exclusions = list_exclusion_choices(analyzer, sample, scores)
    reported_results = _run_exclusion_choices(
        analyzer, scores, exclusions, conclusions, conclusions
    )
    for trimming, settings in list_trimming_choices(sample).items():
        by_exclusion = reported_results
        if settings is not data.settings:
            trimmed_data = replace(data, settings=settings)
            trimmed = score_study(
                analyzer, trimmed_data, scores.covariates, list(scores.first.scores)
            )
            results = _run_tests(analyzer, trimmed.select_participants(included_ids), conclusions)
            if [r.p for r in results] != [r.p for r in conclusions]:  # Otherwise none uses RTs.
                by_exclusion = _run_exclusion_choices(
                    analyzer, trimmed, exclusions, conclusions, results
                )
        for exclusion, each in by_exclusion.items():
            for result, reported in zip(each, conclusions, strict=True):
                decisions = [_decide(result, alpha), _decide(reported, alpha)]
                values = [getattr(replace(result, label=reported.label), n) for n in RESULT_COLUMNS]
                agrees = np.nan if np.isnan(result.p) else float(decisions[0] == decisions[1])
                rows.append([exclusion, trimming, *values, int(decisions[0] != 0), agrees])
    columns = ["exclusion", "trimming", *RESULT_COLUMNS, "significant", "agrees"]
    return pd.DataFrame(rows, columns=columns).astype({"agrees": "Int64"})


def list_trimming_choices(sample: Sample) -> dict[str, StudySettings]:
    """Return the settings of each choice of trimming by label, starting with the study's own."""
    settings = sample.study.settings
    choices = {format_trimming(settings.analysis): settings}
    for method in ("none", "sd", "mad") if sample.study.definition.stream_columns else ():
        update = {"rt_trimming": method, "rt_trimming_limit": TRIMMING_LIMIT}
        options = settings.analysis.model_copy(update=update)
        choices.setdefault(
            format_trimming(options), settings.model_copy(update={"analysis": options})
        )
    return choices


def list_exclusion_choices(
    analyzer: Analyzer[Any], sample: Sample, scores: StudyScores
) -> dict[str, pd.Index]:
    """Return the participants whom each choice of exclusion keeps, by label."""
    ids, rules = sample.included.index, sample.study.definition.inclusion_rules
    choices = {AS_REPORTED: ids}
    if rules:
        choices["no performance rule"] = sample.finished_ids
    if rules and len((measures := sample.measures.filter(items=list(rules.measure_labels))).T):
        limits = [getattr(sample.study.settings.inclusion, name) for name in measures]
        margins = (measures.loc[ids] - limits).abs()
        choices["stricter rules"] = ids[~margins.lt(margins.quantile(STRICT_QUANTILE)).any(axis=1)]
    data = scores.first.data.select_participants(ids)
    factors = [
        analyzer.get_conditions(data),
        *dict(data.participants.filter([GROUP_COLUMN])).values(),
    ]
    keys = [pd.factorize(values)[0] for values in factors]
    is_outlier = np.zeros(len(ids), dtype=bool)
    for name in analyzer.get_outcome_measures():
        for _, values in scores.pivot_sessions(name).loc[ids].items():
            is_outlier |= find_outliers(values.astype(float), keys, "sd", OUTLIER_LIMIT_SD)
    return choices | {"no outlying scores": ids[~is_outlier]}


def _run_exclusion_choices(
    analyzer: Analyzer[Any],
    scores: StudyScores,
    exclusions: Mapping[str, pd.Index],
    conclusions: Sequence[Result],
    included_results: Sequence[Result],
) -> dict[str, Sequence[Result]]:
    """Return the results under each exclusion, given those of the included participants."""
    by_ids = {tuple(exclusions[AS_REPORTED]): included_results}
    for ids in exclusions.values():
        if tuple(ids) not in by_ids:
            by_ids[tuple(ids)] = _run_tests(analyzer, scores.select_participants(ids), conclusions)
    return {label: by_ids[tuple(ids)] for label, ids in exclusions.items()}


def _run_tests(
    analyzer: Analyzer[Any], scores: StudyScores, conclusions: Sequence[Result]
) -> list[Result]:
    """Return the result of each test in `conclusions` on `scores`."""
    data = replace(scores.first.data, requested_tests=frozenset(r.test for r in conclusions))
    results = run_fast_tests(analyzer, ScoredTrials(data, scores.first.scores))
    results += [r for family in run_factor_tests(analyzer, scores).values() for r in family]
    return [find_result(results, each.test, each.group) for each in conclusions]


def _decide(result: Result, alpha: float) -> int:
    """Return 0 if `result` is not significant, -1 if it is below its null value, and else 1."""
    if not result.decisive_p < alpha:
        return 0
    return -1 if result.estimate < np.nan_to_num(result.null_value) else 1
