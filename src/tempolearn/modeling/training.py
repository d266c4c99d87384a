"""The fused trainer, and the choice between it and the autograd trainer."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeGuard

import numpy as np
import torch
from torch import nn

from tempolearn.errors import UserError
from tempolearn.modeling.arguments import require_type, require_width
from tempolearn.modeling.autograd import AutogradTrainer
from tempolearn.modeling.kernel import layers, loops, losses
from tempolearn.modeling.kernel.packing import Moments, pack_network, unpack_network
from tempolearn.modeling.lessons import EPSILON, MEAN_DECAY, SQUARE_DECAY, Lesson, Recipe, Trace
from tempolearn.modeling.networks import Network, require_module

_OPTIMISERS = {"adam": layers.ADAM, "rmsprop": layers.RMSPROP}
_LOSSES = {
    "cross_entropy": losses.CROSS_ENTROPY,
    "squared_error": losses.SQUARED_ERROR,
    "softmax_squared_error": losses.SOFTMAX_SQUARED_ERROR,
    "cosine": losses.COSINE,
}


class FusedTrainer:
    """Trains a `Network` in place with the kernel. The optimiser's state persists between lessons.

    Parameters
    ----------
    network
        An unaltered float32 `Network` on the CPU.
    recipe
        The loss and the optimiser.
    """

    def __init__(self, network: Network, recipe: Recipe) -> None:
        require_module(network)
        require_type("recipe", recipe, Recipe, "a Recipe")
        if not is_kernel_compatible(network):
            raise UserError(
                "network must be an unaltered float32 Network on the CPU. "
                "Use AutogradTrainer for this module."
            )
        self.network = network
        name = recipe.optimiser
        self._optimiser = layers.Optimiser(
            _OPTIMISERS[name],
            float(recipe.learning_rate),
            MEAN_DECAY,
            SQUARE_DECAY[name],
            EPSILON[name],
        )
        self._loss = _LOSSES[recipe.loss]
        self._moments: Moments | None = None
        self._update_count = 0

    def train(self, lesson: Lesson) -> Trace:
        """Train on `lesson`, and return each step's activity from before its update.

        Parameters
        ----------
        lesson
            The inputs, targets, resets and update boundaries.
        """
        require_type("lesson", lesson, Lesson, "a Lesson")
        network, steps = self.network, len(lesson.inputs)
        require_width(lesson.inputs, network.input_size, "inputs")
        require_width(lesson.targets, network.output_size, "targets")
        packed = pack_network(network, int(np.diff(lesson.update_edges).max()), self._moments)
        trace = Trace(
            np.empty((steps, network.output_size), np.float32),
            np.empty((steps, network.hidden_size), np.float32),
        )
        stream = (
            to_kernel_array(lesson.inputs),
            to_kernel_array(lesson.targets),
            to_kernel_array(lesson.resets, np.bool_),
        )
        run_kernel = partial(
            loops.train_stream, packed, self._optimiser, self._loss, self._update_count, *stream
        )
        edges = to_kernel_array(lesson.update_edges, np.intp)
        if not loops.train_stream.signatures:  # the compiler itself must run with denormals
            run_kernel(edges[:1], *trace)
        with _flush_denormals():
            run_kernel(edges, *trace)
        self._moments = unpack_network(packed, network)
        self._update_count += len(lesson.update_edges) - 1
        return trace


Trainer = FusedTrainer | AutogradTrainer


def make_trainer(network: nn.Module, recipe: Recipe) -> Trainer:
    """Return a `FusedTrainer` if the kernel supports `network`, and else an `AutogradTrainer`.

    Parameters
    ----------
    network
        A module with the interface of `Network.forward`. It is trained in place.
    recipe
        The loss and the optimiser.
    """
    if is_kernel_compatible(network):
        return FusedTrainer(network, recipe)
    return AutogradTrainer(network, recipe)


def is_kernel_compatible(network: nn.Module) -> TypeGuard[Network]:
    """Return False for what the kernel ignores: subclasses, hooks, replaced or frozen layers."""
    if type(network) is not Network:
        return False
    hidden = {"gru": nn.GRU, "rnn": nn.RNN, "feedforward": nn.Linear}[network.cell]
    parameters = list(network.parameters())
    return (
        (type(network.hidden), type(network.readout)) == (hidden, nn.Linear)
        and len(parameters) == (4 if hidden is nn.Linear else 6)
        and network.readout.weight.shape == (network.output_size, network.hidden_size)
        and parameters[0].shape[1] == network.input_size
        and getattr(network.hidden, "nonlinearity", "tanh") == "tanh"
        and all(p.is_cpu and p.dtype == torch.float32 and p.requires_grad for p in parameters)
        and not any(p._backward_hooks for p in parameters)
        and not any(
            part._forward_hooks or part._forward_pre_hooks or part._backward_hooks
            for part in network.modules()
        )
    )


def to_kernel_array(values: np.ndarray, dtype: Any = np.float32) -> np.ndarray:
    """Return `values` in the memory layout that the kernel is compiled for."""
    return np.require(values, dtype, ["C_CONTIGUOUS", "WRITEABLE"])


@contextmanager
def _flush_denormals() -> Iterator[None]:
    """Flush denormals, which are slow, and which the moments of an inactive unit decay to."""
    was_enabled = bool(np.float32(1e-30) * np.float32(1e-10) == 0)
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(was_enabled)
