"""The inputs and outputs of training, shared by both trainers and all paradigms."""

from dataclasses import dataclass
from math import inf
from numbers import Real
from typing import Literal, NamedTuple, get_args

import numpy as np

from tempolearn.errors import UserError
from tempolearn.modeling.arguments import parse_array, require_choice, require_integer

Loss = Literal["cross_entropy", "squared_error", "softmax_squared_error", "cosine"]
OptimiserName = Literal["adam", "rmsprop"]

# torch's Adam, and Keras's RMSprop, whose decay and epsilon differ from torch's.
MEAN_DECAY = 0.9
SQUARE_DECAY = {"adam": 0.999, "rmsprop": 0.9}
EPSILON = {"adam": 1e-8, "rmsprop": 1e-7}


@dataclass(frozen=True)
class Recipe:
    """A loss and an optimiser.

    Parameters
    ----------
    loss
        `cross_entropy`, `squared_error`, `softmax_squared_error` or `cosine`. It is averaged over
        the steps of one update.
    optimiser
        `adam` or `rmsprop`.
    learning_rate
        The optimiser's step size. 0 leaves the weights unchanged.
    """

    loss: Loss = "cross_entropy"
    optimiser: OptimiserName = "adam"
    learning_rate: float = 0.001

    def __post_init__(self) -> None:
        require_choice("loss", self.loss, get_args(Loss))
        require_choice("optimiser", self.optimiser, get_args(OptimiserName))
        rate = self.learning_rate
        if not isinstance(rate, Real) or not 0 <= rate < inf:
            raise UserError(f"learning_rate must be a finite number of at least 0; got {rate!r}.")


@dataclass(frozen=True)
class Lesson:
    """A training stream. Gradients are propagated back to the last update or reset.

    Parameters
    ----------
    inputs
        Shape (steps, input units).
    targets
        Shape (steps, output units). For cross-entropy, each row sums to 1.
    resets
        Shape (steps,). True where the state is zeroed before the step, as it must be at step 0.
    update_edges
        0, followed by the number of completed steps at each weight update.
    """

    inputs: np.ndarray
    targets: np.ndarray
    resets: np.ndarray
    update_edges: np.ndarray

    def __post_init__(self) -> None:
        arrays = _parse_stream(self.inputs, self.targets, self.resets)
        edges = parse_array("update_edges", self.update_edges, ("updates + 1",))
        step_count = len(arrays[0])
        is_increasing = len(edges) > 1 and (edges[1:] > edges[:-1]).all()
        if not is_increasing or edges[0] != 0 or edges[-1] != step_count or (edges % 1).any():
            raise UserError(
                f"update_edges must be integers that increase from 0 to the {step_count} steps."
            )
        for name, array in zip(("inputs", "targets", "resets"), arrays, strict=True):
            object.__setattr__(self, name, array)
        object.__setattr__(self, "update_edges", edges.astype(np.intp, copy=False))


class Trace(NamedTuple):
    """A network's activity at each step. In training, it precedes the update from that step."""

    outputs: np.ndarray
    hidden: np.ndarray


def truncated_lesson(
    inputs: np.ndarray, targets: np.ndarray, resets: np.ndarray, truncation: int = 1
) -> Lesson:
    """Return a `Lesson` for truncated backpropagation through time.

    Parameters
    ----------
    inputs, targets, resets
        As for `Lesson`.
    truncation
        The number of steps between updates, counted from each reset.

    Raises
    ------
    UserError
        If the arrays have inconsistent shapes or `truncation` is not a positive integer.
    """
    require_integer("truncation", truncation)
    resets = parse_array("resets", resets, ("steps",))
    step = np.arange(len(resets))
    since_reset = step - np.maximum.accumulate(np.where(resets, step, 0))
    return Lesson(
        inputs, targets, resets, np.append(step[since_reset % truncation == 0], len(step))
    )


def encode_one_hot(index: np.ndarray, size: int) -> np.ndarray:
    """Return `index` with a new last axis of `size` float32 indicators."""
    return np.eye(size, dtype=np.float32)[index]


def _parse_stream(
    inputs: np.ndarray, targets: np.ndarray, resets: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    inputs = parse_array("inputs", inputs, ("steps", "input units"))
    targets = parse_array("targets", targets, ("steps", "output units"))
    resets = parse_array("resets", resets, ("steps",))
    if not len(inputs) == len(targets) == len(resets):
        raise UserError(
            "inputs, targets and resets must have the same length; "
            f"got {len(inputs)}, {len(targets)} and {len(resets)}."
        )
    if not len(inputs):
        raise UserError("inputs must have at least one step.")
    if not resets[0]:
        raise UserError("resets[0] must be True.")
    for name, values in (("inputs", inputs), ("targets", targets)):
        if not np.isfinite(values).all():
            raise UserError(f"{name} must not contain NaN or infinity.")
    return inputs, targets, resets
