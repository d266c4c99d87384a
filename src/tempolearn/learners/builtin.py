"""The built-in learners and their parameter grids."""

from collections.abc import Callable, Mapping
from functools import partial
from types import MappingProxyType

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from tempolearn.arguments import check_argument_types
from tempolearn.learners import kernels
from tempolearn.learners.checks import check_name
from tempolearn.learners.events import Events
from tempolearn.learners.kernels import Floats
from tempolearn.learners.learner import create_grid_learner, evaluate_surprisal
from tempolearn.learners.record import Grid, Learner
from tempolearn.learners.stream import Stream

CONTEXT_COUNT = 6
MAX_STATE_BYTES = 2**27  # dense learners evaluate their grid in chunks of about this size


def _predict_ngram(order: int, events: Events, grid: Grid) -> Floats:
    row = np.zeros_like(events.stimulus)
    for lag in range(1, order):
        row = row * (events.stimulus_count + 1) + events.get_previous(lag)
    clock: NDArray[np.int64] = np.cumsum(events.is_learned) - events.is_learned
    prior = grid["prior_count"]
    coefficients = (1, 0, prior / events.stimulus_count, 1, prior)
    return _count_transitions(events, row, clock, 0.5 ** (1 / grid["half_life"]), coefficients)


def _predict_delta_rule(events: Events, grid: Grid) -> Floats:
    """Use the closed form: a row is a count that decays by 1 - rate at each of its updates."""
    row, is_learned = events.get_previous(1), events.is_learned
    order = np.argsort(row.astype(np.int16), kind="stable")
    learned_before: NDArray[np.int64] = np.cumsum(is_learned[order]) - is_learned[order]
    clock = np.empty_like(row)
    clock[order] = learned_before  # advances only with the updates of an event's own row
    gain, chance = grid["learning_rate"] * (1 - grid["uniform_weight"]), 1 / events.stimulus_count
    coefficients = (gain, -gain * chance, chance, 0, 1)
    return _count_transitions(events, row, clock, 1 - grid["learning_rate"], coefficients)


def _predict_successor(events: Events, grid: Grid) -> Floats:
    run = partial(
        kernels.run_successor,
        events.stimulus,
        events.get_previous(1),
        events.is_learned,
        events.stimulus_count,
    )
    values = _run_in_chunks(run, events, 1, grid["learning_rate"], grid["discount"])
    values *= (1 - grid["uniform_weight"]).astype(np.float32)
    values += (grid["uniform_weight"] / events.stimulus_count).astype(np.float32)
    return values


def _predict_latent_context(events: Events, grid: Grid) -> Floats:
    run = partial(
        kernels.run_latent_context,
        events.stimulus,
        events.get_previous(1),
        events.is_frozen,
        events.is_query,
        events.stimulus_count,
        CONTEXT_COUNT,
    )
    return _run_in_chunks(run, events, 2 * CONTEXT_COUNT, grid["hazard"], grid["prior_count"])


def _count_transitions(
    events: Events,
    row: NDArray[np.int64],
    clock: NDArray[np.int64],
    decay: NDArray[np.float64],
    coefficients: tuple[ArrayLike, ...],
) -> Floats:
    """Number the rows and cells that occur, and run `run_decayed_counts` on them."""
    cell = row * events.stimulus_count + events.stimulus
    return kernels.run_decayed_counts(
        _renumber(row),
        _renumber(cell),
        clock,
        events.is_learned,
        decay,
        np.array(np.broadcast_arrays(*coefficients), np.float32),
    )


def _renumber(keys: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return equivalent keys that are below `len(keys)`, which bounds the size of their table."""
    return keys if keys.max() < len(keys) else pd.factorize(keys)[0]


def _run_in_chunks(
    run: Callable[..., Floats], events: Events, table_count: int, *columns: NDArray[np.float64]
) -> Floats:
    size = max(1, MAX_STATE_BYTES // (4 * table_count * (events.stimulus_count + 1) ** 2))
    chunks = [
        run(*(column[start : start + size].astype(np.float32) for column in columns))
        for start in range(0, len(columns[0]), size)
    ]
    return chunks[0] if len(chunks) == 1 else np.hstack(chunks)


_PRIOR_COUNTS = (0.25, 1, 4, 16)
_RATES = {"learning_rate": 0.64 / 2.0 ** np.arange(8)[::-1]}
_UNIFORM_WEIGHTS = {"uniform_weight": (0.01, 0.04, 0.16, 0.64)}
_RATE_DEFAULTS = {"learning_rate": 0.08, "uniform_weight": 0.04}

LEARNERS: Mapping[str, Learner] = MappingProxyType(
    {
        learner.name: learner
        for learner in (
            *(
                create_grid_learner(
                    name,
                    partial(_predict_ngram, order),
                    {"half_life": np.geomspace(4, 8192, 16).round(1), "prior_count": _PRIOR_COUNTS},
                    {"half_life": 100, "prior_count": 1},
                )
                for order, name in enumerate(("frequency", "bigram", "trigram"), start=1)
            ),
            create_grid_learner(
                "delta_rule", _predict_delta_rule, _RATES | _UNIFORM_WEIGHTS, _RATE_DEFAULTS
            ),
            create_grid_learner(
                "successor",
                _predict_successor,
                _RATES | {"discount": (0.2, 0.4, 0.6, 0.8)} | _UNIFORM_WEIGHTS,
                _RATE_DEFAULTS | {"discount": 0.6},
            ),
            create_grid_learner(
                "latent_context",
                _predict_latent_context,
                {"hazard": 0.002 * 2.0 ** np.arange(8), "prior_count": _PRIOR_COUNTS},
                {"hazard": 0.016, "prior_count": 1},
            ),
        )
    }
)


def get_learner(learner: str | Learner) -> Learner:
    """Return a built-in learner by name, or `learner` itself if it is a `Learner`.

    Parameters
    ----------
    learner
        A key of `LEARNERS`, or a learner.

    Returns
    -------
    Learner

    Raises
    ------
    UserError
        If the name is unknown.
    """
    if isinstance(learner, Learner):
        return learner
    check_name("learner", learner, LEARNERS)
    return LEARNERS[learner]


@check_argument_types
def compute_surprisal(
    learner: str | Learner, stream: Stream, parameters: Mapping[str, float] | None = None
) -> Floats:
    """Return -log2 of the probability that a learner gave each stimulus before seeing it.

    Parameters
    ----------
    learner
        A learner or the name of a built-in one.
    stream
        The trials. Responses are not used.
    parameters
        One parameter set within the range of the grid; omitted names take their defaults.
        None evaluates the whole grid.

    Returns
    -------
    numpy.ndarray
        Bits, at most 30, with a row per trial and a column per parameter set.

    Raises
    ------
    UserError
        If a name is unknown or a value is out of range.
    """
    return evaluate_surprisal(get_learner(learner), stream, parameters)
