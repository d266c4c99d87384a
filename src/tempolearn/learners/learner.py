"""A learner's parameter grid and its surprisal."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tempolearn.errors import UserError
from tempolearn.learners.checks import check_name, check_number
from tempolearn.learners.events import Events, build_events
from tempolearn.learners.kernels import convert_to_bits
from tempolearn.learners.record import Grid, Learner, Predictor
from tempolearn.learners.stream import Stream, check_matrix_size

CUE_WEIGHTS = (0.0, 0.5, 1.0)
DEFAULT_CUE_WEIGHT = 0.5


def compute_log_prior(grid: Grid, set_count: int) -> NDArray[np.float64]:
    """Return each set's log prior. Sets with equal values share one equal part of the prior."""
    values = np.column_stack([np.zeros(set_count), *grid.values()])
    order = np.lexsort(values.T)
    group = np.cumsum(np.append(False, np.diff(values[order], axis=0).any(axis=1)))
    counts = np.bincount(group)
    return -np.log(counts[group] * len(counts))[np.argsort(order)]


def create_grid_learner(
    name: str, predict: Predictor, axes: Mapping[str, ArrayLike], defaults: Mapping[str, float]
) -> Learner:
    """Return a learner whose grid is every combination of the values in `axes`."""
    columns = np.meshgrid(*(np.asarray(axis, float) for axis in axes.values()), indexing="ij")
    grid = {key: column.ravel() for key, column in zip(axes, columns, strict=True)}
    return Learner(name, predict, grid, columns[0].size if axes else 1, defaults)


def adapt_to_stream(learner: Learner, stream: Stream) -> Learner:
    """Return `learner`, with the additional parameter `cue_weight` if `stream` has a cue."""
    if stream.cue is None or not learner.supports_cue:
        return learner
    grid = {name: np.tile(values, len(CUE_WEIGHTS)) for name, values in learner.grid.items()}
    return replace(
        learner,
        predict=partial(_predict_with_cue, learner.predict),
        grid={**grid, "cue_weight": np.repeat(CUE_WEIGHTS, learner.set_count)},
        set_count=learner.set_count * len(CUE_WEIGHTS),
        defaults={**(learner.defaults or {}), "cue_weight": DEFAULT_CUE_WEIGHT},
        supports_cue=False,
    )


def fix_parameters(learner: Learner, stream: Stream, values: Mapping[str, float]) -> Learner:
    """Return `learner` for `stream`, with one parameter set. Unused `values` are ignored."""
    learner = adapt_to_stream(learner, stream)
    defaults = {name: values[name] for name in learner.grid}
    return replace(
        learner, grid=_build_single_set(learner, defaults), set_count=1, defaults=defaults
    )


def evaluate_surprisal(
    learner: Learner, stream: Stream, parameters: Mapping[str, float] | None = None
) -> NDArray[np.float32]:
    """Return surprisal in bits, trials × sets, over the grid or for the one set `parameters`."""
    learner = adapt_to_stream(learner, stream)
    check_matrix_size(stream.trial_count, learner.set_count, "parameter sets")
    grid = learner.grid if parameters is None else _build_single_set(learner, parameters)
    probabilities = learner.predict(build_events(stream), grid)
    return convert_to_bits(np.ascontiguousarray(probabilities, np.float32))


def _build_single_set(learner: Learner, parameters: Mapping[str, float]) -> Grid:
    if learner.defaults is None:
        raise UserError(f"The learner '{learner.name}' is precomputed and accepts no parameters.")
    for name, value in parameters.items():
        check_name(f"{learner.name} parameter", name, learner.grid)
        check_number(name, value, learner.grid[name].min(), learner.grid[name].max())
    values = {**learner.defaults, **parameters}
    return {name: np.array([value], float) for name, value in values.items()}


def _predict_with_cue(predict: Predictor, events: Events, grid: Grid) -> NDArray[np.float32]:
    """Mix one learner that ignores the cue with a separate learner for each cue."""
    weights = np.unique(grid["cue_weight"])
    is_first_tile = grid["cue_weight"] == weights[0]
    inner_grid = {name: grid[name][is_first_tile] for name in grid if name != "cue_weight"}
    shared = predict(events, inner_grid)
    separate = np.empty_like(shared)
    for cue in np.unique(events.cue):
        indices = np.flatnonzero(events.cue == cue)
        separate[indices] = predict(events.select(indices), inner_grid)
    return np.hstack([(1 - weight) * shared + weight * separate for weight in weights.tolist()])
