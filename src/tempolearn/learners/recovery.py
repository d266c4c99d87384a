"""Parameter and model recovery on given sequences."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, cycle, islice
from typing import Literal

import numpy as np
import pandas as pd

from tempolearn.arguments import check_argument_types
from tempolearn.errors import UserError
from tempolearn.learners.builtin import LEARNERS
from tempolearn.learners.checks import check_number
from tempolearn.learners.custom import create_precomputed_learner
from tempolearn.learners.fitting import (
    LearnerList,
    check_streams,
    fit_participant,
    resolve_learners,
)
from tempolearn.learners.learner import adapt_to_stream, compute_log_prior, evaluate_surprisal
from tempolearn.learners.record import BASELINE, Learner
from tempolearn.learners.settings import DEFAULT_FIT_SETTINGS, FitSettings
from tempolearn.learners.simulation import (
    DEFAULT_SIMULATION_SETTINGS,
    SimulationSettings,
    draw_response_times,
)
from tempolearn.learners.stream import Stream

MIN_PAIR_ACCURACY = 0.75
MIN_COHORT_ACCURACY = 0.95
COHORT_DRAW_COUNT = 1000
EVIDENCE_COLUMNS = ["simulation", "generating_learner", "learner", "log_evidence"]
PARAMETER_COLUMNS = ["simulation", "learner", "parameter", "true", "estimate", "ci_low", "ci_high"]

Rows = tuple[list[tuple], list[tuple]]


@dataclass(frozen=True, eq=False)
class Recovery:
    """Fits of simulated participants.

    Attributes
    ----------
    evidence
        `simulation`, `generating_learner`, the fitted `learner` and its `log_evidence`.
    parameters
        For the generating learner: `simulation`, `learner`, `parameter` (including `slope`), its
        `true` value, `estimate`, `ci_low` and `ci_high`.
    """

    evidence: pd.DataFrame
    parameters: pd.DataFrame

    def tabulate_confusion(self) -> pd.DataFrame:
        """Return the confusion matrix of model recovery, in long format.

        Returns
        -------
        pandas.DataFrame
            `generating_learner`, `learner` and `share`: the proportion of the generating learner's
            simulations in which `learner` has the highest evidence. A tie is divided equally.
        """
        wide = self._pivot_evidence()
        is_best = wide.eq(wide.max(axis=1), axis=0)
        credit = is_best.div(is_best.sum(axis=1), axis=0)
        shares = credit.groupby("generating_learner").mean().loc[list(wide.columns)]
        return shares.rename_axis("generating_learner").stack().rename("share").reset_index()

    def tabulate_pairs(self, cohort_size: int | None = None) -> pd.DataFrame:
        """Return how well each pair of learners can be distinguished in an individual.

        Parameters
        ----------
        cohort_size
            If given, the table also has `cohort_accuracy`: the probability, in the worse direction,
            that the generating learner has the higher summed evidence in that many participants. It
            comes from a Bayesian bootstrap of the simulations. `cohort_distinguishable` requires
            0.95.

        Returns
        -------
        pandas.DataFrame
            `first`, `second`, `first_accuracy` and `second_accuracy` (how often each has more
            evidence than the other on its own data; a tie counts half), their mean `accuracy`, and
            `distinguishable`, which requires 0.75 in both directions.
        """
        wide = self._pivot_evidence()

        def compute_accuracy(generating: str, other: str) -> float:
            own = wide.loc[generating]
            return float((np.sign(own[generating] - own[other]).mean() + 1) / 2)

        rows = [
            (first, second, compute_accuracy(first, second), compute_accuracy(second, first))
            for first, second in combinations(wide.columns, 2)
        ]
        table = pd.DataFrame(rows, columns=["first", "second", "first_accuracy", "second_accuracy"])
        both = table[["first_accuracy", "second_accuracy"]]
        table = table.assign(
            accuracy=both.mean(axis=1), distinguishable=both.min(axis=1) >= MIN_PAIR_ACCURACY
        )
        if cohort_size is None:
            return table
        check_number("cohort_size", cohort_size, 1, integer=True)

        def compute_cohort_accuracy(generating: str, other: str) -> float:
            differences = (wide[generating] - wide[other]).loc[generating].dropna().to_numpy()
            # One added loss prevents an accuracy of 1 when there are few simulations.
            differences = np.append(differences, -np.median(np.abs(differences)))
            rng = np.random.default_rng(0)
            weights = rng.dirichlet(np.ones(len(differences)), COHORT_DRAW_COUNT)
            totals = rng.multinomial(cohort_size, weights) @ differences
            return float((np.sign(totals).mean() + 1) / 2)

        accuracy = np.array(
            [
                min(compute_cohort_accuracy(first, second), compute_cohort_accuracy(second, first))
                for first, second in combinations(wide.columns, 2)
            ]
        )
        return table.assign(
            cohort_accuracy=accuracy, cohort_distinguishable=accuracy >= MIN_COHORT_ACCURACY
        )

    def summarize_parameters(self) -> pd.DataFrame:
        """Return the accuracy of parameter recovery, with a row per learner and parameter.

        Returns
        -------
        pandas.DataFrame
            `learner`, `parameter`, the number of simulations `n`, `rank_correlation` of the true
            and estimated values (NaN if either is constant), `median_error` (estimate minus true
            value) and `coverage`, the proportion of 95% intervals that contain the true value.
        """
        rows = []
        for labels, group in self.parameters.groupby(["learner", "parameter"], sort=False):
            true, estimate = group["true"], group["estimate"]
            varies = true.nunique() > 1 and estimate.nunique() > 1
            correlation = true.rank().corr(estimate.rank()) if varies else np.nan
            coverage = true.between(group["ci_low"], group["ci_high"]).mean()
            rows.append((*labels, len(group), correlation, (estimate - true).median(), coverage))
        columns = ["learner", "parameter", "n", "rank_correlation", "median_error", "coverage"]
        return pd.DataFrame(rows, columns=columns)

    def _pivot_evidence(self) -> pd.DataFrame:
        wide = self.evidence.pivot(
            index=["generating_learner", "simulation"], columns="learner", values="log_evidence"
        )
        return wide[self.evidence["learner"].unique()]


@check_argument_types
def run_recovery(
    streams: Mapping[str, Stream],
    learners: LearnerList = tuple(LEARNERS),
    *,
    simulation_count: int = 50,
    parameter_source: Literal["grid", "defaults"] = "grid",
    simulation_settings: SimulationSettings = DEFAULT_SIMULATION_SETTINGS,
    fit_settings: FitSettings = DEFAULT_FIT_SETTINGS,
    individual_learners: Mapping[str, Sequence[Learner]] | None = None,
    seed: int = 0,
    map_function: Callable[..., Iterable[Rows]] = map,
) -> Recovery:
    """Simulate participants from the baseline and from each learner, and fit all learners to them.

    Parameters
    ----------
    streams
        The sequences by participant ID, used in rotation. Their errors, spoiled trials and misses
        are kept, so that a simulation has as many usable trials as its participant.
    learners, individual_learners, map_function
        As in `fit_cohort`.
    simulation_count
        The number of simulated participants for each generating learner.
    parameter_source
        "grid" draws each participant's parameters from the prior. "defaults" uses the defaults of
        each learner that has them.
    simulation_settings, fit_settings
        The generating model and the fit.
    seed
        The seed. The result does not depend on `map_function`.

    Returns
    -------
    Recovery

    Raises
    ------
    UserError
        If an argument is invalid, or no stream has enough usable trials.
    """
    check_streams(streams)
    check_number("simulation_count", simulation_count, 1, 100_000, integer=True)
    check_number("seed", seed, 0, integer=True)
    shared, individual = resolve_learners(learners), individual_learners or {}
    participant_ids = list(islice(cycle(streams), simulation_count))
    # Only the evidence is used, which does not depend on the folds.
    fit_settings = replace(fit_settings, outcome_type="response_time", fold_count=2)
    results = list(
        map_function(
            partial(_run_simulation, parameter_source, simulation_settings, fit_settings, seed),
            range(simulation_count),
            [streams[key] for key in participant_ids],
            [[*shared, *individual.get(key, ())] for key in participant_ids],
        )
    )
    evidence = [row for rows, _ in results for row in rows]
    if not evidence:
        raise UserError("No stream has enough usable trials for recovery.")
    return Recovery(
        pd.DataFrame(evidence, columns=EVIDENCE_COLUMNS),
        pd.DataFrame([row for _, rows in results for row in rows], columns=PARAMETER_COLUMNS),
    )


def _run_simulation(
    parameter_source: str,
    simulation_settings: SimulationSettings,
    fit_settings: FitSettings,
    seed: int,
    index: int,
    stream: Stream,
    learners: Sequence[Learner],
) -> Rows:
    """Return the rows of both tables for one stream under every generating learner."""
    rng = np.random.default_rng([seed, index])
    is_miss = np.isnan(stream.outcome) & ~np.isnan(stream.outcome).all()
    generators = {BASELINE: (np.zeros(stream.trial_count), dict[str, float]())}
    evaluated = []  # Each learner runs once, and not again for every generating learner.
    for learner in (adapt_to_stream(learner, stream) for learner in learners):
        surprisal = evaluate_surprisal(learner, stream)
        evaluated.append(create_precomputed_learner(learner.name, surprisal, learner.grid))
        if parameter_source == "defaults" and learner.defaults is not None:
            column, values = 0, dict(learner.defaults)
            surprisal = evaluate_surprisal(learner, stream, values)
        else:
            prior = np.exp(compute_log_prior(learner.grid, learner.set_count))
            column = rng.choice(learner.set_count, p=prior)
            values = {name: axis[column] for name, axis in learner.grid.items()}
        generators[learner.name] = (surprisal[:, column].astype(float), values)

    evidence: list[tuple] = []
    parameters: list[tuple] = []
    for name, (bits, values) in generators.items():
        times = draw_response_times(bits, stream, rng, simulation_settings)
        simulated = replace(stream, outcome=np.where(is_miss, np.nan, times))
        fits = fit_participant(simulated, evaluated, fit_settings).learners
        evidence += [(index, name, other, fit.log_evidence) for other, fit in fits.items()]
        if name != BASELINE and fits:
            fit = fits[name]
            slope = (fit.slope, fit.slope_ci_low, fit.slope_ci_high)
            parameters.append((index, name, "slope", simulation_settings.ms_per_bit, *slope))
            parameters += [
                (index, name, key, values[key], value.estimate, value.ci_low, value.ci_high)
                for key, value in fit.parameters.items()
            ]
    return evidence, parameters
