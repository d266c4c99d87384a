"""Statistics that compare people with the networks that were trained on their trials."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from tempolearn.analysis.analyzer import Analyzer
from tempolearn.analysis.networks import Networks
from tempolearn.analysis.scored_sample import Measure, ScoredSample
from tempolearn.analysis.stats.classical import adjust_holm, correlation, estimate_mean, t_test
from tempolearn.analysis.stats.results import Result
from tempolearn.analysis.surprisal import compute_surprisal_slopes, create_default_surprisal_model
from tempolearn.analysis.trial_data import TrialData


@dataclass(frozen=True)
class SurprisalRegression:
    """Each participant's slopes of RT on surprisal, and the group's results."""

    covariate_description: str
    slopes: pd.DataFrame
    results: list[Result]


@dataclass(frozen=True)
class Comparison:
    """The measures of matched participants and networks, and the tests between them."""

    participant_scores: pd.DataFrame
    network_scores: pd.DataFrame
    differences: list[Result]
    correlations: list[Result]
    regression: SurprisalRegression | None
    """None if the paradigm has no `stream_columns`."""

    @property
    def results(self) -> list[Result]:
        """The rows to append to statistics.csv."""
        slope_results = self.regression.results if self.regression else []
        return [*self.differences, *self.correlations, *slope_results]

    def build_tables(self) -> dict[str, pd.DataFrame]:
        """Return the networks' scores and the slopes, by file name."""
        scores = self.network_scores.reset_index().assign(source="model", simulated=1)
        if not self.regression:
            return {"network_scores": scores}
        slopes = self.regression.slopes.add_suffix("_ms_per_nat").reset_index()
        return {"network_scores": scores, "surprisal_slopes": slopes}


def compare_with_networks(
    analyzer: Analyzer[Any], scored: ScoredSample[Any], networks: Networks
) -> Comparison:
    """Score the networks with the participants' `compute_scores`, and test them in pairs."""
    tables = {
        name: networks.read_table(name, scored.sample.table_sessions[name])
        for name in scored.sample.main_table_names
    }
    factors = scored.data.participants.loc[networks.ids]
    network_data = TrialData(scored.settings, factors, tables, "model")
    names = list(analyzer.measures)
    participant_scores = scored.all_scores.loc[networks.ids, names]
    network_scores = analyzer.score_participants(network_data)[names]
    measures = {k: m for k, m in analyzer.measures.items() if network_scores[k].notna().any()}
    return Comparison(
        participant_scores,
        network_scores,
        *run_paired_tests(participant_scores, network_scores, measures),
        _regress_on_surprisal(analyzer, scored, networks),
    )


def pool_results(comparisons: Mapping[str, Comparison]) -> list[Result]:
    """Return the results of several sets, with each set's name as `group`.

    Differences, correlations and slopes are each one Holm-corrected family over all sets.
    """
    differences: list[Result] = []
    correlations: list[Result] = []
    slopes: list[Result] = []
    for name, comparison in comparisons.items():
        differences += [replace(result, group=name) for result in comparison.differences]
        correlations += [replace(result, group=name) for result in comparison.correlations]
        if comparison.regression:
            slopes += [replace(result, group=name) for result in comparison.regression.results]
    tested = [result for result in slopes if result.kind == "t"]
    described = [result for result in slopes if result.kind != "t"]
    families = (differences, correlations, tested)
    return [result for family in families for result in adjust_holm(family)] + described


def run_paired_tests(
    participant_scores: pd.DataFrame, network_scores: pd.DataFrame, measures: Mapping[str, Measure]
) -> tuple[list[Result], list[Result]]:
    """Return the differences and the correlations, each a Holm-corrected family."""
    differences = [
        t_test(
            participant_scores[name] - network_scores[name],
            0,
            f"people_minus_networks_{name}",
            label=f"{measure.label}: people minus networks",
            unit="difference" if measure.unit == "proportion" else measure.unit,
        )
        for name, measure in measures.items()
    ]
    correlations = [
        correlation(
            participant_scores[name],
            network_scores[name],
            f"people_with_networks_{name}",
            label=f"{measure.label}: people and their networks",
        )
        for name, measure in measures.items()
    ]
    return adjust_holm(differences), adjust_holm(correlations)


def _regress_on_surprisal(
    analyzer: Analyzer[Any], scored: ScoredSample[Any], networks: Networks
) -> SurprisalRegression | None:
    study = scored.sample.study
    if (stream := study.definition.stream_columns) is None:
        return None
    trials = scored.data.get_trials(stream.table)
    trials = trials[trials["participant_id"].isin(networks.ids)].reset_index(drop=True)
    trials = trials.assign(surprisal=networks.read_surprisal(trials))
    model = analyzer.network_comparison.surprisal_model or create_default_surprisal_model(stream)
    slopes = compute_surprisal_slopes(trials, model.build_terms(trials, scored.settings))
    slopes = slopes.reindex(networks.ids)
    label = "The adjusted slope of RT on surprisal"
    results = [
        t_test(slopes["adjusted"], 0, "surprisal_slope_adjusted", label=label, unit="ms_per_nat"),
        estimate_mean(
            slopes["raw"], "surprisal_slope_raw", label="The raw slope", unit="ms_per_nat"
        ),
    ]
    return SurprisalRegression(model.covariate_description, slopes, results)
