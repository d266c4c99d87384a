"""The computations of `fit`: individual fits, choices, group statistics and recovery."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from joblib.externals.loky import get_reusable_executor

from tempolearn.analysis.fitting.group_statistics import (
    compare_learners,
    pivot_fits,
    select_models,
    summarize_slopes,
)
from tempolearn.analysis.fitting.inputs import ParticipantInput
from tempolearn.analysis.stats.classical import adjust_holm, t_test
from tempolearn.errors import UserError
from tempolearn.learners.choice_tables import AccuracyRow, ChoiceRow, score_session
from tempolearn.learners.fitting import fit_cohort
from tempolearn.learners.hierarchical import estimate_population
from tempolearn.learners.record import BASELINE, Learner
from tempolearn.learners.recovery import Recovery, run_recovery
from tempolearn.learners.results import CohortFit
from tempolearn.learners.settings import FitSettings
from tempolearn.learners.simulation import DEFAULT_SIMULATION_SETTINGS, MAX_MS_PER_BIT
from tempolearn.parallel import run_in_batches
from tempolearn.progress import track_progress

ALPHA = 0.05
MAX_BATCH_SIZE = 16


@dataclass(frozen=True)
class BatchMap:
    """A replacement for `map` that runs on `process_count` processes, or on `scheduler`."""

    process_count: int
    scheduler: str | None
    description: str = "Fitting"

    def __call__(self, function: Callable[..., Any], *columns: Iterable[Any]) -> list[Any]:
        calls = [partial(function, *arguments) for arguments in zip(*columns, strict=True)]
        size = min(1 + len(calls) // 32, MAX_BATCH_SIZE)
        batches = [calls[start : start + size] for start in range(0, len(calls), size)]
        finished = run_in_batches(batches, self.process_count, self.scheduler)
        results = dict(track_progress(finished, self.description, len(batches)))
        return [result for index in range(len(batches)) for result in results[index]]

    def release_processes(self) -> None:
        """End the worker processes, which would otherwise keep their memory for five minutes."""
        if self.process_count > 1 and self.scheduler is None:
            get_reusable_executor(reuse=True).shutdown()


@dataclass(frozen=True, eq=False)
class LearnerComparison:
    """The group statistics.

    `best` is the learner with the highest summed evidence, even if the baseline's is higher.
    `complete_ids` are the participants who have every learner, on whom that sum is taken.
    """

    fits: pd.DataFrame
    comparisons: pd.DataFrame
    slopes: pd.DataFrame
    selection: pd.DataFrame
    best: str
    complete_ids: pd.Index

    @property
    def names(self) -> list[str]:
        """The learners, without the baseline."""
        return list(self.slopes["learner"])

    def list_with_gain(self) -> list[str]:
        """Return the learners that exceed the baseline in held-out R²."""
        tests = self.comparisons[self.comparisons["reference"] == BASELINE]
        return list(tests.loc[tests["winner"] == tests["learner"], "learner"])

    def list_with_slope(self) -> list[str]:
        """Return the learners whose mean slope is significantly positive."""
        return list(self.slopes.loc[self.slopes["p_holm"] < ALPHA, "learner"])


@dataclass(frozen=True, eq=False)
class StudyRecovery:
    """Recovery on the study's sequences. `slope` and `noise_sd` are in the outcome's unit.

    `is_fitted_slope` is False if no slope was significant, so that a reference slope was used.
    """

    recovery: Recovery
    pairs: pd.DataFrame
    slope: float
    noise_sd: float
    is_fitted_slope: bool

    def build_tables(self) -> dict[str, pd.DataFrame]:
        """Return the tables of recovery, by file name."""
        return {
            "recovery_models": self.recovery.tabulate_confusion(),
            "recovery_pairs": self.pairs,
            "recovery_parameters": self.recovery.summarize_parameters(),
        }


def fit_inputs(
    inputs: Mapping[str, ParticipantInput],
    learners: Sequence[Learner],
    settings: FitSettings,
    batch_map: BatchMap,
) -> CohortFit:
    """Fit `learners` and each participant's networks."""
    streams = {key: value.stream for key, value in inputs.items()}
    networks = {key: value.networks for key, value in inputs.items()}
    return fit_cohort(
        streams, learners, settings, individual_learners=networks, map_function=batch_map
    )


def compare_cohort(cohort: CohortFit) -> LearnerComparison:
    """Return the group statistics. Raise `UserError` if no participant has every learner."""
    fits = cohort.tabulate_fits()
    selection = select_models(fits)
    evidence = pivot_fits(fits, "log_evidence").dropna().drop(columns=BASELINE)
    best = str(evidence.sum().idxmax())
    comparisons = compare_learners(fits, ALPHA)
    return LearnerComparison(
        fits, comparisons, summarize_slopes(fits), selection, best, evidence.index
    )


def predict_choices(
    inputs: Mapping[str, ParticipantInput],
    cohort: CohortFit,
    learners: Sequence[Learner],
    batch_map: BatchMap,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the tables `choices` and `choice_accuracy`, which are empty without choices."""
    predicting = [learner for learner in learners if learner.defaults is not None]
    participant_ids, arguments = [], []
    for participant_id, item in inputs.items():
        if fits := cohort.participants[participant_id].learners:
            for choices, precomputed in zip(item.choices, item.network_choices, strict=True):
                participant_ids.append(participant_id)
                arguments.append((choices, item.stream, fits, predicting, precomputed))
    results = []
    if arguments:
        batch_map = replace(batch_map, description="Predicting choices")
        results = batch_map(score_session, *zip(*arguments, strict=True))
    scores, accuracies = (
        pd.DataFrame(
            [
                (participant_id, *row)
                for participant_id, result in zip(participant_ids, results, strict=True)
                for row in result[index]
            ],
            columns=["participant_id", *names],
        )
        for index, names in enumerate((ChoiceRow._fields, AccuracyRow._fields))
    )
    return scores[scores["choice_count"] > 0], accuracies


def summarize_choices(scores: pd.DataFrame) -> pd.DataFrame:
    """Return a Holm-corrected t-test of agreement against chance, by session and learner."""
    rows = []
    for session, own in scores.groupby("session"):
        learners = own.groupby("learner", sort=False)
        tests = [t_test(s["agreement"], s["chance"].mean(), str(name)) for name, s in learners]
        rows += [
            (
                session,
                t.test,
                t.n,
                t.null_value,
                t.estimate,
                t.ci_low,
                t.ci_high,
                t.p_adjusted,
                mean,
            )
            for t, mean in zip(adjust_holm(tests), learners["log_bayes_factor"].mean(), strict=True)
        ]
    columns = ["session", "learner", "n", "chance", "agreement", "ci_low", "ci_high", "p_holm"]
    return pd.DataFrame(rows, columns=[*columns, "log_bayes_factor"])


def estimate_populations(
    cohort: CohortFit, names: Sequence[str], predictors: pd.DataFrame, seed: int, jobs: int
) -> tuple[pd.DataFrame, list[str]]:
    """Return the hierarchical estimates of each of `names`, and notes on what was omitted."""
    fitted_ids = [key for key, fit in cohort.participants.items() if fit.learners]
    predictors = predictors.loc[fitted_ids]
    constant = [name for name, values in predictors.items() if values.nunique() < 2]
    notes = [f"{name} is not a predictor, because it does not vary." for name in constant]
    table = predictors.drop(columns=constant).rename_axis("participant_id").reset_index()
    estimates = []
    for name in track_progress(names, "Estimating the population"):
        try:
            estimates.append(estimate_population(cohort, name, table, seed=seed, jobs=jobs))
        except UserError as error:
            notes.append(f"The population of {name} was not estimated. {error}")
    return pd.concat(estimates, ignore_index=True) if estimates else pd.DataFrame(), notes


def recover_learners(
    inputs: Mapping[str, ParticipantInput],
    cohort: CohortFit,
    comparison: LearnerComparison,
    learners: Sequence[Learner],
    settings: FitSettings,
    simulation_count: int,
    seed: int,
    batch_map: BatchMap,
) -> StudyRecovery:
    """Simulate and refit participants with the study's sequences, noise and best slope."""
    fits = [cohort.participants[key] for key in comparison.complete_ids]
    noise_sd = float(np.median([fit.noise_sd for fit in fits]))
    autocorrelation = float(np.median([fit.noise_autocorrelation for fit in fits]))
    simulation = replace(DEFAULT_SIMULATION_SETTINGS, autocorrelation=autocorrelation)
    scale = simulation.noise_sd_ms / noise_sd  # simulated ms per unit of the outcome
    if settings.outcome_type == "response_time":
        mean_s = np.median([fit.outcome[fit.trial_status == 0].mean() for fit in fits])
        simulation = replace(simulation, noise_sd_ms=noise_sd, mean_ms=1000 * float(mean_s))
        scale = 1.0
    if is_fitted_slope := comparison.best in comparison.list_with_slope():
        slope = comparison.slopes.set_index("learner").loc[comparison.best, "slope"]
        simulation = replace(simulation, ms_per_bit=min(scale * float(slope), MAX_MS_PER_BIT))
    recovery = run_recovery(
        {key: inputs[key].stream for key in comparison.complete_ids},
        learners,
        simulation_count=simulation_count,
        simulation_settings=simulation,
        fit_settings=settings,
        individual_learners={key: item.networks for key, item in inputs.items()},
        seed=seed,
        map_function=replace(batch_map, description="Simulating recovery"),
    )
    values = ["true", "estimate", "ci_low", "ci_high"]
    recovery.parameters.loc[recovery.parameters["parameter"] == "slope", values] /= scale
    pairs = recovery.tabulate_pairs(len(fits))
    return StudyRecovery(recovery, pairs, simulation.ms_per_bit / scale, noise_sd, is_fitted_slope)
