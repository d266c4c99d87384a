"""The autograd trainer: stock torch, for any module, truncation length and device."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from tempolearn.errors import UserError
from tempolearn.modeling.arguments import require_type, require_width
from tempolearn.modeling.lessons import EPSILON, MEAN_DECAY, SQUARE_DECAY, Lesson, Recipe, Trace
from tempolearn.modeling.networks import Network, require_module

_LOSSES: dict[str, Callable[[torch.Tensor, torch.Tensor], torch.Tensor]] = {
    "cross_entropy": functional.cross_entropy,
    "squared_error": functional.mse_loss,
    "softmax_squared_error": lambda out, target: functional.mse_loss(out.softmax(-1), target),
    "cosine": lambda out, target: 1 - functional.cosine_similarity(out, target).mean(),
}


class AutogradTrainer:
    """Trains any module in place with torch. The optimiser's state persists between lessons.

    Parameters
    ----------
    network
        A module with the interface of `Network.forward`.
    recipe
        The loss and the optimiser.
    device
        The torch device to move `network` to. By default it is not moved.
    """

    def __init__(self, network: nn.Module, recipe: Recipe, device: str | None = None) -> None:
        require_module(network)
        require_type("recipe", recipe, Recipe, "a Recipe")
        if not any(parameter.requires_grad for parameter in network.parameters()):
            raise UserError("network has no trainable parameters.")
        try:
            self.network = network.to(device) if device else network
        except (RuntimeError, AssertionError, TypeError) as error:
            raise UserError(f"device {device!r} cannot be used: {error}") from error
        self.loss = _LOSSES[recipe.loss]
        rate, name = recipe.learning_rate, recipe.optimiser
        self.optimiser: torch.optim.Optimizer
        if name == "adam":
            decays = (MEAN_DECAY, SQUARE_DECAY[name])
            self.optimiser = torch.optim.Adam(network.parameters(), rate, decays, EPSILON[name])
        else:
            self.optimiser = torch.optim.RMSprop(
                network.parameters(), rate, SQUARE_DECAY[name], EPSILON[name]
            )

    def train(self, lesson: Lesson) -> Trace:
        """Train on `lesson`, and return each step's activity from before its update.

        Parameters
        ----------
        lesson
            The inputs, targets, resets and update boundaries.
        """
        require_type("lesson", lesson, Lesson, "a Lesson")
        self.network.train()
        inputs, targets = (to_tensor(self.network, x) for x in (lesson.inputs, lesson.targets))
        outputs, hidden, state = [], [], None
        for start, stop in pairwise(lesson.update_edges.tolist()):
            reset_steps = (start + 1 + np.flatnonzero(lesson.resets[start + 1 : stop])).tolist()
            segment_outputs = []
            for first, last in pairwise([start, *reset_steps, stop]):
                state = None if lesson.resets[first] else state
                output, activity, state = call_network(
                    self.network, inputs[None, first:last], state
                )
                segment_outputs.append(output[0])
                hidden.append(activity[0].detach())
            predicted = torch.cat(segment_outputs)
            if predicted.shape != targets[start:stop].shape:
                raise UserError(
                    f"The module has {predicted.shape[-1]} outputs, "
                    f"but the targets have {targets.shape[-1]}."
                )
            self.optimiser.zero_grad()
            self.loss(predicted, targets[start:stop]).backward()
            self.optimiser.step()
            outputs.append(predicted.detach())
            state = _detach_state(state)
        return Trace(to_array(torch.cat(outputs)), to_array(torch.cat(hidden)))


def call_network(network: nn.Module, inputs: torch.Tensor, state: Any) -> tuple[Any, Any, Any]:
    """Call `network`, which may be the user's, and validate its return value."""
    if isinstance(network, Network):
        require_width(inputs, network.input_size, "inputs")
    result = network(inputs, state)
    if not (
        isinstance(result, tuple)
        and len(result) == 3
        and all(
            isinstance(part, torch.Tensor) and part.shape[:-1] == inputs.shape[:-1]
            for part in result[:2]
        )
    ):
        raise UserError(
            f"{type(network).__name__}.forward(inputs, state) must return (outputs, hidden "
            "activity, state), the first two shaped (sequences, steps, units) like the inputs."
        )
    return result


def to_tensor(network: nn.Module, values: np.ndarray) -> torch.Tensor:
    parameter = next(network.parameters(), torch.empty(0))
    return torch.tensor(
        np.ascontiguousarray(values), dtype=parameter.dtype, device=parameter.device
    )


def to_array(values: torch.Tensor) -> np.ndarray:
    return values.detach().float().cpu().numpy()


def _detach_state(state: Any) -> Any:
    if isinstance(state, tuple | list):
        return tuple(_detach_state(part) for part in state)
    if isinstance(state, dict):
        return {name: _detach_state(part) for name, part in state.items()}
    return state.detach() if isinstance(state, torch.Tensor) else state
