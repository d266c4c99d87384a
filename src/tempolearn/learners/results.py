"""The results of fits, as records and as tidy tables."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tempolearn.learners.baseline import TRIAL_STATUSES
from tempolearn.learners.checks import check_name
from tempolearn.learners.posterior import ParameterEstimate
from tempolearn.learners.record import Grid

SCORE_COLUMNS = (
    "log_evidence",
    "log_bayes_factor",
    "heldout_r2",
    "heldout_r2_gain",
    "slope",
    "slope_se",
    "slope_ci_low",
    "slope_ci_high",
)


@dataclass(frozen=True, eq=False)
class LearnerFit:
    """One learner fitted to one participant. The baseline has NaN slopes and no parameters.

    Attributes
    ----------
    log_evidence, log_bayes_factor
        The log marginal likelihood in nats, and its difference from the baseline's.
    heldout_r2, heldout_r2_gain
        The cross-validated R² of log RT, and its difference from the baseline's.
    predicted
        Each trial's held-out prediction in the unit of the outcome. It is NaN for excluded trials
        and for the first 5% of fitted trials, which are never held out.
    slope, slope_se, slope_ci_low, slope_ci_high
        The posterior median, SD and 95% interval of the effect of surprisal, in ms per bit.
    parameters
        Each parameter's marginal posterior.
    grid, log_posterior
        The parameter sets, and the log posterior probability of each.
    slope_score, slope_information
        For each set, the log likelihood ratio of a slope b is score × b - information × b² / 2.
    """

    log_evidence: float
    log_bayes_factor: float
    heldout_r2: float
    heldout_r2_gain: float
    predicted: NDArray[np.float32]
    slope: float = np.nan
    slope_se: float = np.nan
    slope_ci_low: float = np.nan
    slope_ci_high: float = np.nan
    parameters: Mapping[str, ParameterEstimate] = field(default_factory=dict)
    grid: Grid = field(default_factory=dict)
    log_posterior: NDArray[np.float64] = field(default_factory=lambda: np.zeros(1))
    slope_score: NDArray[np.float64] = field(default_factory=lambda: np.zeros(1))
    slope_information: NDArray[np.float64] = field(default_factory=lambda: np.zeros(1))


@dataclass(frozen=True, eq=False)
class ParticipantFit:
    """All learners fitted to one participant.

    Attributes
    ----------
    learners
        The fits by name, `baseline` first. It is empty if the participant could not be fitted.
    outcome, trial_status
        Each trial's outcome, and its index in `TRIAL_STATUSES`.
    noise_sd, noise_autocorrelation
        The SD (in ms for RTs) and the lag-1 autocorrelation of the baseline's residuals.
    note
        Why the participant could not be fitted, or "".
    """

    learners: Mapping[str, LearnerFit]
    outcome: NDArray[np.float64]
    trial_status: NDArray[np.int8]
    noise_sd: float = np.nan
    noise_autocorrelation: float = np.nan
    note: str = ""


@dataclass(frozen=True, eq=False)
class CohortFit:
    """The fits of several participants.

    Attributes
    ----------
    participants
        Each `ParticipantFit`, by participant ID.
    """

    participants: Mapping[str, ParticipantFit]

    def tabulate_fits(self) -> pd.DataFrame:
        """Return a row per participant and learner.

        Returns
        -------
        pandas.DataFrame
            `participant_id`, `learner` and the scalar fields of `LearnerFit`.
        """
        rows = [
            (participant_id, name, *(getattr(fit, column) for column in SCORE_COLUMNS))
            for participant_id, participant in self.participants.items()
            for name, fit in participant.learners.items()
        ]
        return pd.DataFrame(rows, columns=["participant_id", "learner", *SCORE_COLUMNS])

    def tabulate_parameters(self) -> pd.DataFrame:
        """Return a row per participant, learner and parameter.

        Returns
        -------
        pandas.DataFrame
            `participant_id`, `learner`, `parameter`, `estimate`, `ci_low` and `ci_high`.
        """
        rows = [
            (participant_id, name, parameter, value.estimate, value.ci_low, value.ci_high)
            for participant_id, participant in self.participants.items()
            for name, fit in participant.learners.items()
            for parameter, value in fit.parameters.items()
        ]
        columns = ["participant_id", "learner", "parameter", "estimate", "ci_low", "ci_high"]
        return pd.DataFrame(rows, columns=columns)

    def tabulate_participants(self) -> pd.DataFrame:
        """Return a row per participant, including those who could not be fitted.

        Returns
        -------
        pandas.DataFrame
            `participant_id`, a `<status>_count` for each of `TRIAL_STATUSES`, `noise_sd`,
            `noise_autocorrelation` and `note`.
        """
        rows = [
            (
                participant_id,
                *np.bincount(fit.trial_status, minlength=len(TRIAL_STATUSES)),
                fit.noise_sd,
                fit.noise_autocorrelation,
                fit.note,
            )
            for participant_id, fit in self.participants.items()
        ]
        counts = [f"{status}_count" for status in TRIAL_STATUSES]
        columns = ["participant_id", *counts, "noise_sd", "noise_autocorrelation", "note"]
        return pd.DataFrame(rows, columns=columns)

    def tabulate_predictions(self, participant_id: str) -> pd.DataFrame:
        """Return one participant's observed and predicted outcomes.

        Parameters
        ----------
        participant_id
            A key of `participants`.

        Returns
        -------
        pandas.DataFrame
            `trial` (from 1), `status`, `observed` and each `predicted_<learner>`.
        """
        check_name("participant", participant_id, self.participants)
        fit = self.participants[participant_id]
        return pd.DataFrame(
            {
                "trial": np.arange(1, len(fit.outcome) + 1),
                "status": pd.Categorical.from_codes(fit.trial_status, TRIAL_STATUSES),
                "observed": fit.outcome,
                **{f"predicted_{name}": value.predicted for name, value in fit.learners.items()},
            }
        )
