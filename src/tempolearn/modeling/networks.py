"""The built-in network as a torch module: initialisation, saving and loading."""

import pickle
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO, Any, Literal, get_args

import numpy as np
import torch
from torch import nn

from tempolearn.errors import UserError
from tempolearn.modeling.arguments import (
    parse_path,
    require_choice,
    require_factory,
    require_integer,
    require_type,
)

Cell = Literal["gru", "rnn", "feedforward"]

NetworkFactory = Callable[[int, int], nn.Module]
"""Builds a module from its input and output sizes. `Network.forward` defines the interface."""


class Network(nn.Module):
    """One hidden layer (`hidden`) and a linear `readout`.

    The hidden layer is a GRU, a plain tanh RNN, or rectified units without memory.

    Parameters
    ----------
    input_size, output_size, hidden_size
        The number of units in each layer.
    cell
        `gru`, `rnn` or `feedforward`.
    """

    def __init__(
        self, input_size: int, output_size: int, hidden_size: int = 150, cell: Cell = "gru"
    ) -> None:
        super().__init__()
        require_integer("input_size", input_size)
        require_integer("output_size", output_size)
        require_integer("hidden_size", hidden_size)
        require_choice("cell", cell, get_args(Cell))
        input_size, output_size, hidden_size = int(input_size), int(output_size), int(hidden_size)
        self.input_size, self.output_size = input_size, output_size
        self.hidden_size, self.cell = hidden_size, cell
        self.hidden: nn.Module
        if cell == "feedforward":
            self.hidden = nn.Linear(input_size, hidden_size)
        else:
            layer = nn.GRU if cell == "gru" else nn.RNN
            self.hidden = layer(input_size, hidden_size, batch_first=True)
        self.readout = nn.Linear(hidden_size, output_size)

    def forward(
        self, inputs: torch.Tensor, state: Any = None
    ) -> tuple[torch.Tensor, torch.Tensor, Any]:
        """Return the outputs, the hidden activity and the next state.

        Any module that does the same can be trained and tested instead of this one.

        Parameters
        ----------
        inputs
            Shape (sequences, steps, units), which the outputs and the hidden activity also have.
        state
            The state that an earlier call returned, or None for the initial state.
        """
        if self.cell == "feedforward":
            activity = torch.relu(self.hidden(inputs))
        else:
            activity, state = self.hidden(inputs, state)
        return self.readout(activity), activity, state


def init_uniform(
    network: Network,
    bound: float,
    rng: np.random.Generator,
    scope: Literal["all", "hidden", "none"] = "all",
) -> Network:
    """Draw weights and biases from ±bound. Outside `scope`, use torch's own bounds."""
    for name, parameter in network.named_parameters():
        in_hidden = name.startswith("hidden.")
        if scope == "all" or (scope == "hidden" and in_hidden):
            limit = bound
        elif in_hidden and network.cell == "feedforward":
            limit = network.input_size**-0.5
        else:
            limit = network.hidden_size**-0.5
        values = rng.random(parameter.shape, dtype=np.float32)
        parameter.detach().numpy()[:] = (2 * values - 1) * limit
    return network


def init_like_keras(network: Network, rng: np.random.Generator) -> Network:
    """Set Glorot input and output weights, orthogonal recurrent weights and zero biases."""
    for name, parameter in network.named_parameters():
        values = parameter.detach().numpy()
        if "bias" in name:
            values[:] = 0
        elif "weight_hh" in name:
            q, r = np.linalg.qr(rng.standard_normal(values.shape))
            values[:] = q * np.sign(np.diag(r))
        else:
            values[:] = rng.uniform(-1, 1, values.shape) * np.sqrt(6 / sum(values.shape))
    return network


def require_module(network: object) -> None:
    """Raise `UserError` unless the parameter `network` is a torch module."""
    require_type("network", network, nn.Module, "an instance of torch.nn.Module")


def build_seeded_module(
    factory: NetworkFactory,
    input_size: int,
    output_size: int,
    rng: np.random.Generator,
    parameter_name: str = "factory",
) -> nn.Module:
    """Seed torch's global generator, which also fixes any dropout, and call `factory`."""
    require_factory(parameter_name, factory)
    torch.manual_seed(int(rng.integers(2**63)))
    module = factory(input_size, output_size)
    require_type(f"The return value of {parameter_name}", module, nn.Module, "a torch module")
    return module


def save_network(network: nn.Module, path: str | Path | IO[bytes]) -> None:
    """Write a module's `state_dict`, which `torch.load` and `load_network` read.

    Parameters
    ----------
    network
        Any torch module.
    path
        A path, or a binary file.

    Raises
    ------
    UserError
        If `network` is not a module or `path` cannot be written.
    """
    require_module(network)
    if not hasattr(path, "write"):
        path = parse_path("path", path)
    try:
        torch.save(network.state_dict(), path)
    except (OSError, RuntimeError) as error:
        raise UserError(f"path {path} cannot be written: {error}") from error


def load_network(path: str | Path) -> Network:
    """Rebuild a saved `Network`, inferring its sizes and cell from the shapes of the weights.

    Parameters
    ----------
    path
        A file that `save_network` or `model_study` wrote.

    Raises
    ------
    UserError
        If `path` is missing, unreadable, or holds the weights of another kind of module.
    """
    if not hasattr(path, "read") and not parse_path("path", path).is_file():
        raise UserError(f"path {path} is not a file.")
    try:
        weights = torch.load(path, map_location="cpu", weights_only=True)
    except (OSError, RuntimeError, EOFError, LookupError, ValueError, pickle.PickleError) as error:
        raise UserError(f"path {path} is not a readable file of torch weights.") from error
    require_type(f"The content of path {path}", weights, Mapping, "a state_dict")
    mismatch = UserError(f"path {path} holds another kind of module. Use its load_state_dict.")
    entry = weights.get("hidden.weight_ih_l0", weights.get("hidden.weight"))
    if entry is None or "readout.weight" not in weights:
        raise mismatch
    output_size, hidden_size = weights["readout.weight"].shape
    cell: Cell = "rnn" if len(entry) == hidden_size else "gru"
    network = Network(
        entry.shape[1],
        output_size,
        hidden_size,
        "feedforward" if "hidden.weight" in weights else cell,
    )
    try:
        network.load_state_dict(weights)
    except RuntimeError as error:
        raise mismatch from error
    return network
