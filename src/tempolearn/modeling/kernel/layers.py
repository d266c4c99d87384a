"""A fully connected layer: forward, backward, and its gradient fused with the optimiser's step.

Weights are stored in tiles of 8 inputs by 16 outputs, in the order that all three passes read.
The bias is the weight of one more input that is always 1.
"""

import math
from typing import NamedTuple

import numpy as np

from tempolearn.modeling.kernel.compiling import jit_inline, jit_internal
from tempolearn.modeling.kernel.lanes import (
    BAND,
    HEIGHT,
    WIDTH,
    add_row_sums,
    add_rows,
    broadcast_band,
    broadcast_tile,
    load,
    load_band,
    prefetch,
    sqrt,
    store,
)

ADAM, RMSPROP = range(2)
PREFETCH_DISTANCE = 3  # tiles


class Layer(NamedTuple):
    weights: np.ndarray  # (input tiles, output tiles, HEIGHT, WIDTH)
    mean: np.ndarray  # the optimiser's running mean of the gradient, tiled alike
    square: np.ndarray  # and of its square
    inputs: np.ndarray  # a row for each step since the last update
    outputs: np.ndarray
    errors: np.ndarray  # the gradient of the loss at the outputs


class Optimiser(NamedTuple):
    kind: int
    learning_rate: float
    mean_decay: float
    square_decay: float
    epsilon: float


@jit_inline
def _get_serpentine_index(k: int, size: int, iteration: int) -> int:
    """Alternate the direction, so that each pass starts on the tiles that are still cached."""
    return size - 1 - k if iteration % 2 else k


@jit_internal
def forward(layer: Layer, step: int) -> None:
    weights, outputs = layer.weights, layer.outputs
    for column in range(outputs.shape[1]):
        outputs[step, column] = 0
    for k in range(len(weights)):
        i = _get_serpentine_index(k, len(weights), step)
        inputs = broadcast_tile(layer.inputs, step, i * HEIGHT)
        for j in range(weights.shape[1]):
            prefetch(weights, i, j + PREFETCH_DISTANCE)
            total = add_rows(load(outputs, step, j * WIDTH), load(weights, i, j) * inputs)
            store(outputs, step, j * WIDTH, total)


@jit_internal
def backward(layer: Layer, step: int, input_errors: np.ndarray) -> None:
    """Add the gradient at the layer's inputs to the single row of `input_errors`."""
    weights, errors = layer.weights, layer.errors
    for k in range(len(weights)):
        i = _get_serpentine_index(k, len(weights), step)
        total = load(weights, i, 0) * load(errors, step, 0)
        for j in range(1, weights.shape[1]):
            prefetch(weights, i, j + PREFETCH_DISTANCE)
            total = total + load(weights, i, j) * load(errors, step, j * WIDTH)
        add_row_sums(input_errors, 0, i * HEIGHT, total)


@jit_internal
def update_weights(layer: Layer, steps: int, optimiser: Optimiser, count: int) -> None:
    """Make update number `count` from the first `steps` rows. No gradient is ever stored."""
    weights, means, squares, inputs, _, errors = layer
    kind, rate, mean_decay, square_decay, epsilon = optimiser
    if kind == ADAM:  # both bias corrections fold into these two numbers
        root = math.sqrt(1 - square_decay ** float(count))
        rate *= root / (1 - mean_decay ** float(count))
        epsilon *= root

    for k in range(len(weights)):
        i = _get_serpentine_index(k, len(weights), count)
        for j in range(weights.shape[1]):
            weight, mean, square = weights[i, j], means[i, j], squares[i, j]
            for row in range(0, HEIGHT, BAND):
                source, target = i * HEIGHT + row, j * WIDTH
                gradient = broadcast_band(inputs, 0, source) * load(errors, 0, target)
                for t in range(1, steps):
                    gradient = gradient + broadcast_band(inputs, t, source) * load(
                        errors, t, target
                    )
                decayed = load_band(square, row, 0) * square_decay
                power = decayed + gradient * gradient * (1 - square_decay)
                store(square, row, 0, power)
                if kind == ADAM:
                    gradient = load_band(mean, row, 0) * mean_decay + gradient * (1 - mean_decay)
                    store(mean, row, 0, gradient)
                change = gradient / (sqrt(power) + epsilon) * rate
                store(weight, row, 0, load_band(weight, row, 0) - change)
