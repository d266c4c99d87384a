"""Rejection rates of a paradigm's tests over simulated cohorts."""

from collections.abc import Sequence
from math import ceil, isnan, nan
from typing import Any

import joblib
import numpy as np
import pandas as pd

from tempolearn.analysis.analyzer import Analyzer
from tempolearn.analysis.custom_scores import load_study_analyzer
from tempolearn.analysis.factor_tests import run_factor_tests
from tempolearn.analysis.scored_sample import CustomScore
from tempolearn.analysis.stats.classical import compute_wilson_interval
from tempolearn.analysis.stats.equivalence import CREDIBLE_MASS
from tempolearn.analysis.stats.results import Result
from tempolearn.analysis.study_scores import (
    StudyScores,
    run_fast_tests,
    run_subset_tests,
    score_study,
)
from tempolearn.analysis.trial_data import TrialData
from tempolearn.design.study_settings import StudySettings
from tempolearn.errors import UserError
from tempolearn.paradigm import get_paradigm
from tempolearn.progress import track_progress
from tempolearn.synthetic.cohort import Cohort
from tempolearn.synthetic.effects import Effects
from tempolearn.synthetic.procedure import (
    PlantedEffects,
    choose_planted_effects,
    plan_sessions,
    simulate_sessions,
)

MIN_SAMPLE_SIZE, MAX_SAMPLE_SIZE, MAX_SIZE_COUNT, MAX_COHORT_COUNT = 4, 2000, 30, 100_000
BATCHES_PER_JOB = 12
SUBSET_COLUMNS = ("participant_group", "session")
MIN_COHORTS_PER_JOB = 50  # starting a worker takes seconds


def estimate_rejection_rates(
    settings: StudySettings,
    effects: Effects | PlantedEffects,
    sizes: Sequence[int],
    cohorts: int,
    seed: int,
    jobs: int | None = None,
    custom_scores: Sequence[CustomScore] = (),
) -> pd.DataFrame:
    """Return `Power.table`. Each smaller sample is the first part of the largest one."""
    _check_arguments(sizes, cohorts, jobs)
    simulator = get_paradigm(settings.paradigm).load_simulator()
    planted = (
        effects
        if isinstance(effects, PlantedEffects)
        else choose_planted_effects(settings, effects)
    )
    for variant in planted.list_variants():
        simulator.check_power_effects(variant)
    slots = range(1, max(sizes) + 1)
    sessions = plan_sessions(settings, slots, table_names=simulator.power_table_names)
    jobs = min(jobs or joblib.cpu_count(), ceil(cohorts / MIN_COHORTS_PER_JOB))
    batches = np.array_split(np.arange(cohorts), min(cohorts, BATCHES_PER_JOB * jobs))
    batch_results = joblib.Parallel(jobs, return_as="generator")(
        joblib.delayed(_run_batch)(sessions, planted, sizes, seed, batch, custom_scores)
        for batch in batches
    )
    outcomes = pd.concat(
        track_progress(batch_results, f"Analysing {cohorts:,} cohorts", len(batches))
    )
    table = outcomes.groupby(["test", "group", "n"], sort=False).agg(
        power=("detected", "mean"),
        cohorts=("detected", "size"),
        not_computed=("failed", "sum"),
        mean_estimate=("estimate", "mean"),
        label=("label", "first"),
        **{name: (name, "first") for name in SUBSET_COLUMNS if outcomes[name].notna().any()},
    )
    low, high = compute_wilson_interval(table["power"], table["cohorts"])
    table.insert(1, "ci_low", low)
    table.insert(2, "ci_high", high)
    order = table.groupby(["test", "group"], sort=False).ngroup().argsort(kind="stable")
    return table.take(order).reset_index().assign(source="synthetic", simulated=1)


def _check_arguments(sizes: Sequence[int], cohorts: int, jobs: int | None) -> None:
    if (
        len(sizes) > MAX_SIZE_COUNT
        or not MIN_SAMPLE_SIZE <= min(sizes) <= max(sizes) <= MAX_SAMPLE_SIZE
    ):
        raise UserError(
            f"Give up to {MAX_SIZE_COUNT} sample sizes, each from {MIN_SAMPLE_SIZE} to "
            f"{MAX_SAMPLE_SIZE:,}; got {len(sizes):,} from {min(sizes):,} to {max(sizes):,}."
        )
    if not 1 <= cohorts <= MAX_COHORT_COUNT:
        raise UserError(
            f"The number of cohorts must be 1 to {MAX_COHORT_COUNT:,}, not {cohorts:,}."
        )
    if jobs is not None and jobs < 1:
        raise UserError(f"The number of jobs must be at least 1, not {jobs}.")


def _run_batch(
    cohorts: Sequence[Cohort],
    planted: PlantedEffects,
    sizes: Sequence[int],
    seed: int,
    cohort_indices: np.ndarray,
    custom_scores: Sequence[CustomScore],
) -> pd.DataFrame:
    rows, alpha = [], cohorts[0].settings.analysis.alpha
    analyzer = load_study_analyzer(cohorts[0].settings, custom_scores)
    for index in cohort_indices:
        scores = simulate_scores(analyzer, cohorts, planted, np.random.default_rng([seed, index]))
        rows += [
            (r.test, r.group, n, _is_detected(r, alpha), bool(r.not_computed), r.estimate, r.label,
             r.participant_group, r.session)
            for n in sizes
            for r in _test_first_participants(analyzer, scores, n)
        ]  # fmt: skip
    columns = ["test", "group", "n", "detected", "failed", "estimate", "label", *SUBSET_COLUMNS]
    return pd.DataFrame(rows, columns=columns).astype({"session": "Int64"})


def simulate_scores(
    analyzer: Analyzer[Any],
    cohorts: Sequence[Cohort],
    planted: PlantedEffects,
    rng: np.random.Generator,
) -> StudyScores:
    """Simulate and score one study, given the cohort of each session."""
    settings, participants = cohorts[0].settings, cohorts[0].participants
    simulator = get_paradigm(settings.paradigm).load_simulator()
    empty_tables: dict[str, pd.DataFrame] = {}  # for the tasks that no session has

    def respond(
        cohort: Cohort, effects: Effects, rng: np.random.Generator
    ) -> dict[str, pd.DataFrame]:
        tables = simulator.simulate_for_power(cohort, effects, rng)
        empty_tables.update({name: table.iloc[:0] for name, table in tables.items()})
        return tables

    simulated = simulate_sessions(cohorts, planted, rng, respond)
    data = TrialData(
        settings, participants, empty_tables | simulated.tables, "synthetic", fast=True
    )
    covariates = simulated.covariates.reindex(columns=list(settings.analysis.covariates))
    return score_study(analyzer, data, covariates)


def _test_first_participants(analyzer: Analyzer[Any], scores: StudyScores, n: int) -> list[Result]:
    scores = scores.select_participants(scores.first.scores.index[:n])
    return [
        *run_fast_tests(analyzer, scores.first),
        *(result for family in run_factor_tests(analyzer, scores).values() for result in family),
        *run_subset_tests(analyzer, scores),
    ]


def simulate_results(
    cohort: Cohort, effects: Effects, sizes: Sequence[int], rng: np.random.Generator
) -> tuple[pd.DataFrame, list[list[Result]]]:
    """Simulate one set of responses for the `cohort` of a one-session study, and test it.

    Returns
    -------
    scores : DataFrame
        One row per participant.
    results : list of list of Result
        For each `n` in `sizes`, the tests on the first `n` participants.
    """
    analyzer = load_study_analyzer(cohort.settings)
    planted = choose_planted_effects(cohort.settings, effects)
    scores = simulate_scores(analyzer, [cohort], planted, rng)
    return scores.first.scores, [_test_first_participants(analyzer, scores, n) for n in sizes]


def _is_detected(result: Result, alpha: float) -> bool:
    if isnan(result.p):
        return result.extras.get("rope_mass", nan) >= CREDIBLE_MASS
    return result.decisive_p < alpha
