"""Scores and contrasts that a user adds to a paradigm's own."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from tempolearn.analysis.analyzer import Analyzer
from tempolearn.analysis.scored_sample import CustomScore, Measure
from tempolearn.analysis.stats.classical import t_test
from tempolearn.analysis.stats.results import Result, Unit
from tempolearn.analysis.trial_data import TrialData
from tempolearn.design.analysis_settings import parse_contrast
from tempolearn.design.study_settings import StudySettings
from tempolearn.errors import UserError, format_suggestion
from tempolearn.paradigm import get_paradigm


def load_study_analyzer(
    settings: StudySettings, custom_scores: Sequence[CustomScore] = ()
) -> Analyzer[Any]:
    """Return the paradigm's analyzer with the study's measures, `custom_scores` and contrasts."""
    analyzer = get_paradigm(settings.paradigm).load_analyzer()
    analyzer = replace(
        analyzer,
        measures=analyzer.select_measures(settings)
        if analyzer.select_measures
        else analyzer.measures,
        custom_scores=tuple(custom_scores),
    )
    measures, added = {**analyzer.measures, **analyzer.get_outcome_measures()}, []
    for name, weights in map(parse_contrast, settings.analysis.contrasts):
        units = {measures[score].unit if score in measures else "" for score in weights}
        unit: Unit = units.pop() if len(units) == 1 else ""
        label = name.replace("_", " ")
        measure = Measure(
            label[0].upper() + label[1:], unit="difference" if unit == "proportion" else unit
        )
        added.append(CustomScore(name, measure, partial(_compute_contrast, weights)))
    return replace(analyzer, custom_scores=(*analyzer.custom_scores, *added))


def _compute_contrast(
    weights: Mapping[str, float], _data: TrialData[Any], scores: pd.DataFrame
) -> pd.Series:
    numeric = scores.select_dtypes("number")
    for name in weights:
        if name not in numeric:
            raise UserError(
                f"analysis.contrasts: '{name}' is not a score. "
                f"{format_suggestion(name, list(numeric))}"
            )
    return numeric[list(weights)].mul(list(weights.values())).sum(axis=1, skipna=False)


def run_custom_tests(
    analyzer: Analyzer[Any], data: TrialData[Any], scores: pd.DataFrame
) -> list[Result]:
    """Test each custom score against its measure's `chance`, in each condition."""
    if not analyzer.custom_scores:
        return []
    return [
        t_test(
            rows[score.name],
            score.measure.chance,
            f"custom_{score.name}",
            group=str(condition),
            label=score.measure.label,
            unit=score.measure.unit,
            beyond_paper=True,
        )
        for score in analyzer.custom_scores
        for condition, rows in scores.groupby(analyzer.get_conditions(data))
    ]
