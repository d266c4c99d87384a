"""Fitting learners to participants."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import special

from tempolearn.arguments import check_argument_types
from tempolearn.errors import UserError
from tempolearn.learners.baseline import build_design, classify_trials
from tempolearn.learners.builtin import LEARNERS, get_learner
from tempolearn.learners.checks import check_type
from tempolearn.learners.learner import adapt_to_stream, compute_log_prior, evaluate_surprisal
from tempolearn.learners.posterior import compute_mixture_quantiles, summarize_parameters
from tempolearn.learners.record import BASELINE, Learner
from tempolearn.learners.regression import WARM_UP_FRACTION, Doubles, Regression
from tempolearn.learners.results import CohortFit, LearnerFit, ParticipantFit
from tempolearn.learners.settings import DEFAULT_FIT_SETTINGS, FitSettings
from tempolearn.learners.stream import Stream

MIN_FITTED_TRIALS = 50

LearnerList = Sequence[str | Learner]


@check_argument_types
def fit_participant(
    stream: Stream,
    learners: LearnerList = tuple(LEARNERS),
    settings: FitSettings = DEFAULT_FIT_SETTINGS,
) -> ParticipantFit:
    """Fit the baseline, and each learner's surprisal on top of it, to one participant.

    Parameters
    ----------
    stream
        The participant's trials. Learners learn from all of them, also from those not fitted.
    learners
        Learners or names of built-in ones. The default is all built-in learners.
    settings
        The selection of trials, the baseline and the folds.

    Returns
    -------
    ParticipantFit
        It has a `note` and no learners if under 50 trials are usable or the outcome is constant.

    Raises
    ------
    UserError
        If a learner is unknown or listed twice, or a size limit is exceeded.
    """
    adapted = [adapt_to_stream(learner, stream) for learner in resolve_learners(learners)]
    status = classify_trials(stream, settings)
    rows = np.flatnonzero(status == 0)
    observed = stream.outcome[rows]
    if len(rows) < MIN_FITTED_TRIALS:
        note = f"{len(rows)} trials are usable; at least {MIN_FITTED_TRIALS} are required."
        return ParticipantFit({}, stream.outcome, status, note=note)
    if np.ptp(observed[int(WARM_UP_FRACTION * len(rows)) :]) == 0:
        return ParticipantFit({}, stream.outcome, status, note="The outcome is constant.")

    is_time = settings.outcome_type == "response_time"
    modelled = np.log(observed) if is_time else observed
    mean, sd = modelled.mean(), modelled.std()
    outcome = (modelled - mean) / sd
    unit = 1000 * np.exp(mean) * sd if is_time else sd  # of the slope, at the geometric mean RT
    regression = Regression(build_design(stream, settings), outcome, rows, settings)

    def score(prediction: Doubles) -> float:
        heldout = outcome[regression.heldout]
        return float(1 - np.mean((heldout - prediction[regression.heldout]) ** 2) / heldout.var())

    def convert_to_outcome(prediction: Doubles) -> NDArray[np.float32]:
        values = np.full(stream.trial_count, np.nan, np.float32)
        values[rows] = np.exp(mean + sd * prediction) if is_time else mean + sd * prediction
        return values

    baseline = LearnerFit(
        log_evidence=regression.model.log_evidence - (len(rows) - 1) * float(np.log(sd)),
        log_bayes_factor=0.0,
        heldout_r2=score(regression.heldout_baseline),
        heldout_r2_gain=0.0,
        predicted=convert_to_outcome(regression.heldout_baseline),
    )
    fits = {BASELINE: baseline}
    for learner in adapted:
        log_prior = compute_log_prior(learner.grid, learner.set_count)
        surprisal = evaluate_surprisal(learner, stream)
        surprisal -= surprisal[:: 1 + len(surprisal) // 64].mean(axis=0)  # for float32 precision
        posterior = regression.compute_posterior(surprisal)
        log_joint = posterior.log_factor + log_prior
        log_factor = float(np.logaddexp.reduce(log_joint))
        prediction = regression.predict_heldout(surprisal, log_prior)
        weights = special.softmax(posterior.two_sided_log_factor + log_prior)
        means, sds = unit * posterior.mean, unit * posterior.sd
        slope, low, high = compute_mixture_quantiles(weights, means, sds).tolist()
        fits[learner.name] = LearnerFit(
            log_evidence=baseline.log_evidence + log_factor,
            log_bayes_factor=log_factor,
            heldout_r2=score(prediction),
            heldout_r2_gain=score(prediction) - baseline.heldout_r2,
            predicted=convert_to_outcome(prediction),
            slope=slope,
            slope_se=float(np.sqrt(weights @ (sds**2 + (means - weights @ means) ** 2))),
            slope_ci_low=low,
            slope_ci_high=high,
            parameters=summarize_parameters(learner.grid, np.exp(log_joint - log_factor)),
            grid=learner.grid,
            log_posterior=log_joint - log_factor,
            slope_score=posterior.score / unit,
            slope_information=posterior.information / unit**2,
        )
    residuals = regression.residuals
    errors = observed - convert_to_outcome(outcome - residuals)[rows]
    return ParticipantFit(
        fits,
        stream.outcome,
        status,
        noise_sd=float(errors.std() * (1000 if is_time else 1)),
        noise_autocorrelation=float(residuals[1:] @ residuals[:-1] / (residuals @ residuals)),
    )


@check_argument_types
def fit_cohort(
    streams: Mapping[str, Stream],
    learners: LearnerList = tuple(LEARNERS),
    settings: FitSettings = DEFAULT_FIT_SETTINGS,
    *,
    individual_learners: Mapping[str, Sequence[Learner]] | None = None,
    map_function: Callable[..., Iterable[ParticipantFit]] = map,
) -> CohortFit:
    """Apply `fit_participant` to each stream.

    Parameters
    ----------
    streams
        The streams by participant ID.
    learners, settings
        As in `fit_participant`.
    individual_learners
        Additional learners by participant ID, such as networks trained on each stream.
    map_function
        A replacement for `map` that keeps the order, such as the `map` of an executor.

    Returns
    -------
    CohortFit

    Raises
    ------
    UserError
        If `streams` is empty, or as in `fit_participant`, with the participant's ID.
    """
    check_streams(streams)
    shared, individual = resolve_learners(learners), individual_learners or {}
    lists = [[*shared, *individual.get(participant_id, ())] for participant_id in streams]
    fits = map_function(
        _fit_identified, list(streams), list(streams.values()), lists, [settings] * len(lists)
    )
    return CohortFit(dict(zip(streams, fits, strict=True)))


def check_streams(streams: Mapping[str, Stream]) -> None:
    """Raise `UserError` unless `streams` maps at least one ID to a `Stream`."""
    if not streams:
        raise UserError("streams must hold at least one participant.")
    for participant_id, stream in streams.items():
        check_type(f"streams[{participant_id!r}]", stream, Stream)


def resolve_learners(learners: LearnerList) -> list[Learner]:
    """Return the `Learner` of each name. `baseline` is skipped, because it is always fitted."""
    if isinstance(learners, str) or not isinstance(learners, Iterable):
        raise UserError(f"learners must be a list of learners or names; got {learners!r}.")
    resolved = [get_learner(learner) for learner in learners if learner != BASELINE]
    names = [learner.name for learner in resolved]
    if len(set(names)) < len(names):
        raise UserError(f"Each learner must have a different name; got {', '.join(names)}.")
    return resolved


def _fit_identified(
    participant_id: str, stream: Stream, learners: LearnerList, settings: FitSettings
) -> ParticipantFit:
    try:
        return fit_participant(stream, learners, settings)
    except UserError as error:
        raise UserError(f"Participant {participant_id}: {error}") from None
