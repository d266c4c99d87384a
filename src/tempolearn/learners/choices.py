"""Predicting choices from fitted learners, and combining choices with response times."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from tempolearn.arguments import check_argument_types
from tempolearn.errors import UserError
from tempolearn.learners.builtin import get_learner
from tempolearn.learners.checks import convert_to_codes, convert_to_floats
from tempolearn.learners.events import Events, build_events
from tempolearn.learners.kernels import MAX_BITS
from tempolearn.learners.learner import adapt_to_stream, compute_log_prior
from tempolearn.learners.posterior import ParameterEstimate, summarize_parameters
from tempolearn.learners.record import Learner
from tempolearn.learners.regression import Doubles
from tempolearn.learners.results import LearnerFit
from tempolearn.learners.stream import Stream, check_matrix_size, encode_labels

GUESS_RATES = np.linspace(0.05, 0.95, 10)
CHOICE_EXPONENTS = (0.5, 1.0, 2.0, 4.0, 8.0)


@dataclass(frozen=True, eq=False)
class ChoiceScore:
    """How well a learner that was fitted to response times predicts one participant's choices.

    Attributes
    ----------
    probabilities
        Trials × options, averaged over the posterior from response times.
    choice_count
        The number of answered trials, which the other attributes are computed from.
    agreement
        The share of choices of the most probable option. Tied options share the credit.
    mean_probability
        The mean probability of the chosen option.
    log_bayes_factor
        The log likelihood of the choices, averaged over choice rules, minus that of guessing.
    """

    probabilities: Doubles
    choice_count: int
    agreement: float
    mean_probability: float
    log_bayes_factor: float


@dataclass(frozen=True, eq=False)
class JointEstimate:
    """Each parameter's posterior, by parameter name.

    Attributes
    ----------
    response_times, choices
        From that source alone.
    combined
        From both sources.
    """

    response_times: Mapping[str, ParameterEstimate]
    choices: Mapping[str, ParameterEstimate]
    combined: Mapping[str, ParameterEstimate]


@check_argument_types
def predict_after_lead_ins(
    learner: str | Learner,
    stream: Stream,
    lead_ins: Sequence[Sequence[Any]],
    options: Sequence[Sequence[Any]],
    *,
    cues: Sequence[Any] | None = None,
    frozen: bool = True,
) -> Doubles:
    """Return the probability of each option on test trials that follow the stream.

    Parameters
    ----------
    learner
        A learner or the name of a built-in one.
    stream
        The trials that the learner learns from first.
    lead_ins
        For each test trial, the labels of the stimuli shown before the choice.
    options
        For each test trial, the labels of the options. All trials have equally many.
    cues
        Each test trial's cue. It is required if the stream has a cue.
    frozen
        True makes the test trials independent. False lets the learner learn from each lead-in.

    Returns
    -------
    numpy.ndarray
        Trials × options × parameter sets, normalised over the options.

    Raises
    ------
    UserError
        If a label is unknown, lengths differ, or the learner is precomputed.
    """
    learner = adapt_to_stream(get_learner(learner), stream)
    option_codes = _encode_options(stream, options)
    if len(lead_ins) != len(options) or (cues is not None and len(cues) != len(options)):
        raise UserError(f"lead_ins and cues must have {len(options)} trials, like options.")
    if stream.cue is None:
        cue_codes = np.zeros(len(options), np.int64)
    elif cues is None:
        raise UserError("cues is required, because the stream has a cue.")
    else:
        cue_codes = encode_labels("cues", cues, stream.cue_labels)

    # Each lead-in ends in a placeholder, which is replaced by the queries of its options.
    parts = [
        np.append(encode_labels(f"lead_ins[{index}]", lead_in, stream.stimulus_labels), 0)
        for index, lead_in in enumerate(lead_ins)
    ]
    lengths = np.array([len(part) for part in parts])
    stimulus = np.concatenate([stream.stimulus, *parts])
    choice_indices = stream.trial_count + np.cumsum(lengths) - 1
    is_shown = np.ones(len(stimulus), bool)
    is_shown[choice_indices] = False
    history_stop = np.cumsum(is_shown) - is_shown
    learning = build_events(stream)
    starts = np.repeat(history_stop[choice_indices] - (lengths - 1), lengths)
    events = Events(
        stimulus_count=stream.stimulus_count,
        shown=stimulus[is_shown],
        stimulus=stimulus,
        cue=np.r_[learning.cue, np.repeat(cue_codes, lengths)],
        is_frozen=(np.arange(len(stimulus)) >= stream.trial_count) & bool(frozen),
        is_query=~is_shown,
        history_start=np.r_[learning.history_start, starts],
        history_stop=history_stop,
    )
    return _query_options(learner, events, choice_indices, option_codes)


@check_argument_types
def predict_within_stream(
    learner: str | Learner,
    stream: Stream,
    trial_indices: ArrayLike,
    options: Sequence[Sequence[Any]],
) -> Doubles:
    """Return the probability of each option on probes that interrupt the stream.

    Parameters
    ----------
    learner
        A learner or the name of a built-in one.
    stream
        The trials. The learner has learned from those before each probe.
    trial_indices
        For each probe, the index (from 0) of the trial whose stimulus it asks for.
    options
        For each probe, the labels of the options. All probes have equally many.

    Returns
    -------
    numpy.ndarray
        Probes × options × parameter sets, normalised over the options.

    Raises
    ------
    UserError
        If a label is unknown, an index is out of range, or the learner is precomputed.
    """
    learner = adapt_to_stream(get_learner(learner), stream)
    option_codes = _encode_options(stream, options)
    indices = convert_to_codes(
        "trial_indices", trial_indices, (len(options),), 0, stream.trial_count - 1
    )
    return _query_options(learner, build_events(stream), indices, option_codes)


@check_argument_types
def score_choices(fit: LearnerFit, probabilities: ArrayLike, chosen: ArrayLike) -> ChoiceScore:
    """Score the choices of a participant under the posterior from their response times.

    Parameters
    ----------
    fit
        The learner's fit to this participant.
    probabilities
        Trials × options × parameter sets, as the two prediction functions return.
    chosen
        Each trial's index of the chosen option, or -1 if there was no response.

    Returns
    -------
    ChoiceScore

    Raises
    ------
    UserError
        If a shape does not match, or a probability or an index is invalid.
    """
    values, answered, indices = _check_choices(fit, probabilities, chosen)
    mean = values @ np.exp(fit.log_posterior)
    if not answered.size:
        return ChoiceScore(mean, 0, np.nan, np.nan, 0.0)
    is_best = np.isclose(mean, mean.max(axis=1, keepdims=True), rtol=1e-5, atol=0)
    log_likelihood = _compute_choice_log_likelihood(values[answered], indices)
    return ChoiceScore(
        probabilities=mean,
        choice_count=len(answered),
        agreement=float(np.mean(is_best[answered, indices] / is_best[answered].sum(axis=1))),
        mean_probability=float(mean[answered, indices].mean()),
        log_bayes_factor=float(
            special.logsumexp(fit.log_posterior + log_likelihood)
            + len(answered) * np.log(values.shape[1])
        ),
    )


@check_argument_types
def combine_evidence(fit: LearnerFit, probabilities: ArrayLike, chosen: ArrayLike) -> JointEstimate:
    """Estimate a learner's parameters from response times and choices together.

    The two likelihoods are multiplied for each parameter set. The guess rate and the exponent of
    the choice rule are integrated out, so a participant who guesses adds little evidence.

    Parameters
    ----------
    fit, probabilities, chosen
        As in `score_choices`. For a precomputed learner, the last axis of `probabilities` has the
        models in the order of the columns of its surprisal.

    Returns
    -------
    JointEstimate

    Raises
    ------
    UserError
        If a shape does not match, or a probability or an index is invalid.
    """
    values, answered, indices = _check_choices(fit, probabilities, chosen)
    log_likelihood = _compute_choice_log_likelihood(values[answered], indices)
    log_prior = compute_log_prior(fit.grid, len(fit.log_posterior))
    choices, combined = (
        summarize_parameters(fit.grid, special.softmax(log_weight + log_likelihood))
        for log_weight in (log_prior, fit.log_posterior)
    )
    return JointEstimate(fit.parameters, choices, combined)


def _encode_options(stream: Stream, options: Sequence[Sequence[Any]]) -> NDArray[np.int64]:
    lengths = {len(row) if np.ndim(row) else 0 for row in options}
    if len(lengths) != 1 or min(lengths) < 2:
        raise UserError(
            f"options must have rows of one length, at least 2; got lengths {sorted(lengths)}."
        )
    labels = stream.stimulus_labels
    return np.array([encode_labels(f"options[{i}]", row, labels) for i, row in enumerate(options)])


def _query_options(
    learner: Learner, events: Events, indices: NDArray[np.int64], options: NDArray[np.int64]
) -> Doubles:
    """Insert a query for each of `options` before the event at each of `indices`."""
    source = np.r_[np.repeat(indices, options.shape[1]), np.arange(len(events.stimulus))]
    check_matrix_size(len(source), learner.set_count, "parameter sets")
    order = np.argsort(source, kind="stable")
    expanded = replace(
        events.select(source),
        stimulus=np.r_[options.ravel(), events.stimulus],
        is_query=np.r_[np.ones(options.size, bool), events.is_query],
    )
    values = learner.predict(expanded.select(order), learner.grid)
    queried = values[np.argsort(order)[: options.size]].reshape(*options.shape, -1)
    return _normalize_options(queried.astype(float))


def _normalize_options(values: Doubles) -> Doubles:
    floored = np.maximum(values, 2.0**-MAX_BITS)
    return floored / floored.sum(axis=1, keepdims=True)


def _check_choices(
    fit: LearnerFit, probabilities: ArrayLike, chosen: ArrayLike
) -> tuple[Doubles, NDArray[np.int64], NDArray[np.int64]]:
    """Return the normalised probabilities, the answered trials and their chosen options."""
    values = convert_to_floats("probabilities", probabilities, (None, None, len(fit.log_posterior)))
    if not ((values >= 0) & (values <= 1)).all():
        raise UserError("probabilities must be from 0 to 1.")
    indices = convert_to_codes("chosen", chosen, (len(values),), -1, values.shape[1] - 1)
    answered = np.flatnonzero(indices >= 0)
    return _normalize_options(values), answered, indices[answered]


def _compute_choice_log_likelihood(values: Doubles, chosen: NDArray[np.int64]) -> Doubles:
    """Return each set's log likelihood, averaged over `GUESS_RATES` and `CHOICE_EXPONENTS`."""
    log_likelihoods = []
    for exponent in CHOICE_EXPONENTS:
        powers = values**exponent
        informed = powers[np.arange(len(chosen)), chosen] / powers.sum(axis=1)
        rates = GUESS_RATES[:, None, None]
        log_likelihoods.extend(np.log((1 - rates) * informed + rates / values.shape[1]).sum(axis=1))
    return special.logsumexp(log_likelihoods, axis=0) - np.log(len(log_likelihoods))
