"""Simulated response times with a known effect of surprisal."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import signal

from tempolearn.arguments import check_argument_types
from tempolearn.errors import UserError
from tempolearn.learners.builtin import compute_surprisal
from tempolearn.learners.checks import check_number
from tempolearn.learners.record import BASELINE, Learner
from tempolearn.learners.regression import Doubles
from tempolearn.learners.stream import Stream

DRIFT_AUTOCORRELATION = 0.99
MAX_MS_PER_BIT = 1000


@dataclass(frozen=True)
class SimulationSettings:
    """The model of simulated response times.

    Attributes
    ----------
    ms_per_bit
        The effect of surprisal.
    mean_ms
        The mean response time.
    noise_sd_ms
        The SD of the noise, which is a shifted lognormal variable.
    noise_shape
        The log SD of that variable. 0 is normal noise, and 0.4 gives a skewness of 1.3.
    autocorrelation
        The lag-1 autocorrelation of the fast component of the noise.
    drift_fraction
        The share of the noise variance that drifts over about 100 trials.
    practice_ms
        How much the response time falls over the stream, as a power function of the trial number.
    stimulus_sd_ms
        The SD of the mean response times of the stimuli.
    """

    ms_per_bit: float = 20.0
    mean_ms: float = 650.0
    noise_sd_ms: float = 155.0
    noise_shape: float = 0.4
    autocorrelation: float = 0.2
    drift_fraction: float = 0.05
    practice_ms: float = 100.0
    stimulus_sd_ms: float = 20.0

    def __post_init__(self) -> None:
        check_number("ms_per_bit", self.ms_per_bit, -MAX_MS_PER_BIT, MAX_MS_PER_BIT)
        check_number("mean_ms", self.mean_ms, 1)
        for name in ("noise_sd_ms", "practice_ms", "stimulus_sd_ms"):
            check_number(name, getattr(self, name), 0)
        check_number("noise_shape", self.noise_shape, 0, 2)
        check_number("autocorrelation", self.autocorrelation, -0.99, 0.99)
        check_number("drift_fraction", self.drift_fraction, 0, 1)


DEFAULT_SIMULATION_SETTINGS = SimulationSettings()


@check_argument_types
def simulate_response_times(
    learner: str | Learner,
    stream: Stream,
    rng: np.random.Generator,
    parameters: Mapping[str, float] | None = None,
    settings: SimulationSettings = DEFAULT_SIMULATION_SETTINGS,
) -> Doubles:
    """Return response times that rise linearly with a learner's surprisal.

    Parameters
    ----------
    learner
        A learner, the name of a built-in one, or "baseline" for no learning.
    stream
        The stimuli. Its outcomes are not used.
    rng
        The source of the noise.
    parameters
        The learner's parameters. Omitted ones take their defaults.
    settings
        The size of the effect and the noise.

    Returns
    -------
    numpy.ndarray
        Seconds, at least 0.001, for every trial.

    Raises
    ------
    UserError
        If a name is unknown or a value is out of range.
    """
    if learner != BASELINE:
        surprisal = compute_surprisal(learner, stream, parameters or {})[:, 0].astype(float)
    elif parameters:
        raise UserError(f"The baseline has no parameters; got {', '.join(parameters)}.")
    else:
        surprisal = np.zeros(stream.trial_count)
    return draw_response_times(surprisal, stream, rng, settings)


def draw_response_times(
    surprisal: Doubles, stream: Stream, rng: np.random.Generator, settings: SimulationSettings
) -> Doubles:
    """Return response times in seconds for one value of `surprisal` per trial."""
    count = stream.trial_count
    noise = np.sqrt(1 - settings.drift_fraction) * _draw_ar1(settings.autocorrelation, count, rng)
    noise += np.sqrt(settings.drift_fraction) * _draw_ar1(DRIFT_AUTOCORRELATION, count, rng)
    if shape := settings.noise_shape:
        noise = np.expm1(shape * noise - shape**2 / 2) / np.sqrt(np.expm1(shape**2))
    effects = (
        settings.ms_per_bit * surprisal
        + settings.practice_ms * np.arange(1, count + 1) ** -0.3
        + rng.normal(0, settings.stimulus_sd_ms, stream.stimulus_count)[stream.stimulus]
    )
    milliseconds = settings.mean_ms + effects - effects.mean() + settings.noise_sd_ms * noise
    return np.maximum(milliseconds, 1) / 1000


def _draw_ar1(autocorrelation: float, count: int, rng: np.random.Generator) -> Doubles:
    """Return a stationary AR(1) series with unit variance."""
    innovations = rng.standard_normal(count)
    innovations[1:] *= np.sqrt(1 - autocorrelation**2)
    return signal.lfilter([1], [1, -autocorrelation], innovations)
