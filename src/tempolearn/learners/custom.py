"""Learners from a user's function or class, and from precomputed surprisal."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tempolearn.arguments import check_argument_types
from tempolearn.errors import UserError
from tempolearn.learners.checks import convert_to_floats
from tempolearn.learners.events import Events
from tempolearn.learners.kernels import Floats
from tempolearn.learners.learner import create_grid_learner
from tempolearn.learners.record import Grid, Learner


@check_argument_types
def define_learner(name: str, model: Callable[..., Any], /, **axes: ArrayLike) -> Learner:
    """Make a learner from a function or a class. Either is given past stimuli only.

    Stimuli are integers from 0 to `stimulus_count - 1`. A prediction is one non-negative weight per
    stimulus, which is normalised to probabilities.

    Parameters
    ----------
    name
        The learner's name in results.
    model
        A function `model(stimuli, stimulus_count, **parameters)` that predicts from all earlier
        stimuli. Or a class that is constructed as `model(stimulus_count, **parameters)` and has
        `predict(history)` and `update(history, stimulus)`, where `history` holds the stimuli since
        the sequence last restarted. `predict` must not change the instance.
    **axes
        Each parameter's values. Every combination is evaluated.

    Returns
    -------
    Learner

    Raises
    ------
    UserError
        If `model` has neither form, or an axis is empty or not finite.
    """
    is_class = isinstance(model, type)
    if not callable(model) or (is_class and not {"predict", "update"} <= set(dir(model))):
        raise UserError(
            f"model must be a function, or a class with predict and update; got {model!r}."
        )
    values = {key: np.unique(_convert_parameter(key, axis, None)) for key, axis in axes.items()}
    defaults = {key: float(axis[len(axis) // 2]) for key, axis in values.items()}
    learner = create_grid_learner(name, partial(_run_model, name, model), values, defaults)
    return replace(learner, supports_cue=is_class)


@check_argument_types
def create_precomputed_learner(
    name: str, surprisal: ArrayLike, parameters: Mapping[str, ArrayLike] | None = None
) -> Learner:
    """Make a learner from the surprisal of a set of models on one participant's stream.

    Parameters
    ----------
    name
        The learner's name in results.
    surprisal
        Bits, with a row per trial and a column per model. It must come from past stimuli only.
    parameters
        For each parameter, its value in each column. Columns may share values, as networks that
        differ only in their seed do.

    Returns
    -------
    Learner

    Raises
    ------
    UserError
        If `surprisal` is empty, negative or NaN, or a shape is wrong.
    """
    bits = convert_to_floats("surprisal", surprisal, (None, None))
    if not bits.size or not (bits >= -1e-6).all():
        raise UserError("surprisal must not be empty, negative or NaN.")
    set_count = bits.shape[1]
    grid = {key: _convert_parameter(key, v, set_count) for key, v in (parameters or {}).items()}
    predict = partial(_copy_probabilities, name, np.exp2(-bits).astype(np.float32, order="C"))
    return Learner(name, predict, grid, set_count, defaults=None, supports_cue=False)


def _convert_parameter(name: str, values: ArrayLike, length: int | None) -> np.ndarray:
    array = convert_to_floats(name, values, (length,))
    if not array.size or not np.isfinite(array).all():
        raise UserError(f"{name} must hold at least one value, all finite; got {array.tolist()}.")
    return array


def _copy_probabilities(name: str, probabilities: Floats, events: Events, grid: Grid) -> Floats:
    if events.is_query.any():
        raise UserError(
            f"The learner '{name}' is precomputed and cannot predict choices. "
            "Pass the models' own choice probabilities to score_choices or combine_evidence."
        )
    if len(events.stimulus) != len(probabilities):
        raise UserError(
            f"The learner '{name}' has surprisal for {len(probabilities)} trials; "
            f"the stream has {len(events.stimulus)}."
        )
    return probabilities.copy()


def _run_model(name: str, model: Callable[..., Any], events: Events, grid: Grid) -> Floats:
    sets = [dict(zip(grid, row, strict=True)) for row in zip(*grid.values(), strict=True)] or [{}]
    shown = events.shown.copy()
    shown.flags.writeable = False
    count, is_learned = events.stimulus_count, events.is_learned
    result = np.empty((len(events.stimulus), len(sets)), np.float32)
    for column, parameters in enumerate(sets):
        instance = model(count, **parameters) if isinstance(model, type) else None
        for index, stimulus in enumerate(events.stimulus.tolist()):
            history = shown[events.history_start[index] : events.history_stop[index]]
            if instance is not None:
                weights = instance.predict(history)
            elif events.is_frozen[index]:
                weights = model(np.r_[shown[: is_learned.sum()], history], count, **parameters)
            else:
                weights = model(shown[: events.history_stop[index]], count, **parameters)
            weights = convert_to_floats(f"The prediction of '{name}'", weights, (count,))
            total = weights.sum()
            if not (0 < total < np.inf and weights.min() >= 0):
                raise UserError(
                    f"The prediction of '{name}' must be finite, non-negative and not all zero; "
                    f"got {weights} at index {index}."
                )
            result[index, column] = weights[stimulus] / total
            if instance is not None and is_learned[index]:
                instance.update(history, stimulus)
    return result
