"""The gradient of each loss at the network's outputs."""

import math

import numpy as np

from tempolearn.modeling.kernel.compiling import jit_internal

CROSS_ENTROPY, SQUARED_ERROR, SOFTMAX_SQUARED_ERROR, COSINE = range(4)


@jit_internal
def _softmax(outputs: np.ndarray, probabilities: np.ndarray, size: int) -> None:
    largest, total = outputs[0], 0.0
    for k in range(size):
        largest = max(largest, outputs[k])
    for k in range(size):
        probabilities[k] = math.exp(outputs[k] - largest)
        total += probabilities[k]
    for k in range(size):
        probabilities[k] /= total


@jit_internal
def compute_output_errors(
    loss: int, outputs: np.ndarray, target: np.ndarray, weight: float, errors: np.ndarray
) -> None:
    """Fill `errors` for one step, which has this `weight` in the mean loss of its update."""
    size = len(target)
    if loss == CROSS_ENTROPY:
        _softmax(outputs, errors, size)
        for k in range(size):
            errors[k] = (errors[k] - target[k]) * weight
    elif loss == SQUARED_ERROR:
        for k in range(size):
            errors[k] = (outputs[k] - target[k]) * 2 * weight / size
    elif loss == SOFTMAX_SQUARED_ERROR:
        _softmax(outputs, errors, size)
        common = 0.0
        for k in range(size):
            common += errors[k] * (errors[k] - target[k])
        for k in range(size):
            errors[k] *= (errors[k] - target[k] - common) * 2 * weight / size
    else:
        product, output_square, target_square = 0.0, 1e-16, 1e-16  # torch's floor on a norm
        for k in range(size):
            product += outputs[k] * target[k]
            output_square += outputs[k] * outputs[k]
            target_square += target[k] * target[k]
        scale = weight / math.sqrt(output_square * target_square)
        for k in range(size):
            errors[k] = (outputs[k] * product / output_square - target[k]) * scale
