"""The kernel's two entry points: learning from a stream, and one step with frozen weights."""

import numpy as np

from tempolearn.modeling.kernel.cells import PackedNetwork, backpropagate_state, compute_state
from tempolearn.modeling.kernel.compiling import jit_entry_point, jit_internal
from tempolearn.modeling.kernel.layers import Optimiser, backward, forward, update_weights
from tempolearn.modeling.kernel.losses import compute_output_errors


@jit_internal
def _copy_row(source: np.ndarray, target: np.ndarray) -> None:
    for k in range(min(len(source), len(target))):
        target[k] = source[k]


@jit_internal
def _clear_row(row: np.ndarray) -> None:
    for k in range(len(row)):
        row[k] = 0


@jit_entry_point
def train_stream(
    network: PackedNetwork,
    optimiser: Optimiser,
    loss: int,
    update_count: int,
    inputs: np.ndarray,
    targets: np.ndarray,
    resets: np.ndarray,
    update_edges: np.ndarray,
    outputs: np.ndarray,
    states: np.ndarray,
) -> None:
    """Train on a stream, filling `outputs` and `states` with their values before each update."""
    entry, recurrent, readout = network.entry, network.recurrent, network.readout
    state_errors = network.state_errors
    for window in range(len(update_edges) - 1):
        start = update_edges[window]
        steps = update_edges[window + 1] - start
        # A layer at a time, so that layers do not compete for the cache.
        for step in range(steps):
            _copy_row(inputs[start + step], entry.inputs[step])
            forward(entry, step)
        for step in range(steps):
            index = start + step
            if resets[index]:
                for unit in range(network.units):
                    recurrent.inputs[step, unit] = 0
            else:
                _copy_row(states[index - 1], recurrent.inputs[step])
            forward(recurrent, step)
            compute_state(network, step)
            _copy_row(readout.inputs[step], states[index])
        for step in range(steps):
            index = start + step
            forward(readout, step)
            _copy_row(readout.outputs[step], outputs[index])
            compute_output_errors(
                loss, outputs[index], targets[index], 1 / steps, readout.errors[step]
            )

        for step in range(steps - 1, -1, -1):
            backward(readout, step, state_errors)
            backpropagate_state(network, step)
            if step == 0 or resets[start + step]:
                _clear_row(state_errors[0])
            else:
                backward(recurrent, step, state_errors)

        count = update_count + window + 1
        update_weights(readout, steps, optimiser, count)
        update_weights(entry, steps, optimiser, count)
        update_weights(recurrent, steps, optimiser, count)


@jit_entry_point
def advance_states(
    network: PackedNetwork, states: np.ndarray, inputs: np.ndarray, outputs: np.ndarray
) -> None:
    """Try each of `inputs[n]` from `states[n]`, which then becomes the state after the last."""
    step = np.intp(0)  # a literal would compile every function a second time
    for n in range(len(states)):
        _copy_row(states[n], network.recurrent.inputs[step])
        forward(network.recurrent, step)
        for option in range(inputs.shape[1]):
            _copy_row(inputs[n, option], network.entry.inputs[step])
            forward(network.entry, step)
            compute_state(network, step)
            forward(network.readout, step)
            _copy_row(network.readout.outputs[step], outputs[n, option])
        _copy_row(network.readout.inputs[step], states[n])
