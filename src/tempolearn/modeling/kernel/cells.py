"""The hidden layer's cells and their gradients, 16 units at a time, with torch's equations."""

from typing import Any, NamedTuple

import numpy as np

from tempolearn.modeling.kernel.compiling import jit_inline, jit_internal
from tempolearn.modeling.kernel.lanes import (
    WIDTH,
    load,
    maximum,
    minimum,
    power_of_two,
    rint,
    splice,
    store,
    where_positive,
)
from tempolearn.modeling.kernel.layers import Layer

GRU, RNN, FEEDFORWARD = range(3)


class PackedNetwork(NamedTuple):
    """A network as the kernel sees it. The new state is `readout.inputs`."""

    cell: int
    units: int
    state_errors: np.ndarray  # one row: the gradient on its way back through time
    entry: Layer
    recurrent: Layer
    readout: Layer


@jit_inline
def _expm1(x: Any) -> Any:
    """exp(x) - 1 to float32 rounding: a power of two times a series in the remainder."""
    x = minimum(maximum(x, -80.0), 80.0)
    exponent = rint(x * 1.4426950408889634)
    r = x - exponent * 0.693359375 + exponent * 2.1219444005469057e-4  # ln 2, in two parts
    series = 1 / 24 + r * (1 / 120 + r * (1 / 720 + r * (1 / 5040)))
    series = r + r * r * (1 / 2 + r * (1 / 6 + r * series))
    scale = power_of_two(exponent)
    return scale * series + (scale - 1.0)


@jit_inline
def _sigmoid(x: Any) -> Any:
    return 1.0 / (2.0 + _expm1(0.0 - x))


@jit_inline
def _tanh(x: Any) -> Any:
    expm1_2x = _expm1(x + x)
    return expm1_2x / (expm1_2x + 2.0)


@jit_inline
def _compute_gates(entry: np.ndarray, recurrent: np.ndarray, step: int, j: int, units: int) -> Any:
    reset = _sigmoid(load(entry, step, j) + load(recurrent, step, j))
    update = _sigmoid(load(entry, step, units + j) + load(recurrent, step, units + j))
    recurrent_term = load(recurrent, step, 2 * units + j)
    return (
        reset,
        update,
        recurrent_term,
        _tanh(load(entry, step, 2 * units + j) + reset * recurrent_term),
    )


@jit_inline
def _store_partial(array: np.ndarray, step: int, j: int, count: int, value: Any) -> None:
    """Store no more than `count` floats, since the next gate or the bias input comes after."""
    store(array, step, j, value if count >= WIDTH else splice(count, value, load(array, step, j)))


@jit_internal
def compute_state(network: PackedNetwork, step: int) -> None:
    """Compute the new state from the outputs of the entry and recurrent layers."""
    units, entry, recurrent = network.units, network.entry.outputs, network.recurrent.outputs
    for j in range(0, units, WIDTH):
        if network.cell == GRU:
            _, update, _, candidate = _compute_gates(entry, recurrent, step, j, units)
            state = candidate + update * (load(network.recurrent.inputs, step, j) - candidate)
        elif network.cell == RNN:
            state = _tanh(load(entry, step, j) + load(recurrent, step, j))
        else:
            state = maximum(load(entry, step, j), 0.0)
        _store_partial(network.readout.inputs, step, j, units - j, state)


@jit_internal
def backpropagate_state(network: PackedNetwork, step: int) -> None:
    """Pass `state_errors` to both layers' errors, leaving what reaches the old state directly."""
    units, entry, recurrent = network.units, network.entry, network.recurrent
    for j in range(0, units, WIDTH):
        error, remaining = load(network.state_errors, 0, j), units - j
        if network.cell == GRU:
            reset, update, recurrent_term, candidate = _compute_gates(
                entry.outputs, recurrent.outputs, step, j, units
            )
            candidate_error = error * (1.0 - update) * (1.0 - candidate * candidate)
            update_error = (
                error * (load(recurrent.inputs, step, j) - candidate) * (1.0 - update) * update
            )
            first_gate_error = candidate_error * recurrent_term * (1.0 - reset) * reset
            _store_partial(entry.errors, step, units + j, remaining, update_error)
            _store_partial(recurrent.errors, step, units + j, remaining, update_error)
            _store_partial(entry.errors, step, 2 * units + j, remaining, candidate_error)
            _store_partial(
                recurrent.errors, step, 2 * units + j, remaining, candidate_error * reset
            )
            direct = error * update
        else:
            state = load(network.readout.inputs, step, j)
            is_rnn = network.cell == RNN
            first_gate_error = (
                error * (1.0 - state * state) if is_rnn else where_positive(state, error)
            )
            direct = error * 0.0
        _store_partial(entry.errors, step, j, remaining, first_gate_error)
        _store_partial(recurrent.errors, step, j, remaining, first_gate_error)
        store(network.state_errors, 0, j, direct)
