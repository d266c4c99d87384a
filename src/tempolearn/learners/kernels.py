"""Compiled recursions over trials.

Parameter sets are the last, contiguous axis of every array, so that each inner loop compiles to
SIMD instructions. Values below `FLUSH_LIMIT` are flushed, because subnormal arithmetic is slow.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

ZERO, ONE = np.float32(0), np.float32(1)
FLUSH_LIMIT = np.float32(1e-12)
MAX_BITS = 30
POWER_BITS = 6  # decay ** age is the product of two table rows, for the low and the high bits


def compile_kernel(function: Callable[..., Any]) -> Any:
    """Compile `function` on first use, and cache the result if a directory is writable."""
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:
        return numba.njit(**options)(function)


@compile_kernel
def run_decayed_counts(
    row: Integers,
    cell: Integers,
    clock: Integers,
    is_learned: Flags,
    decay: NDArray[np.float64],
    coefficients: Floats,
) -> Floats:
    """Return (a × count + b × total + c) / (d × total + e), where a to e are `coefficients`.

    `count` and `total` are the numbers of earlier learned events with the same `cell` and the same
    `row`, multiplied by `decay` at each step of `clock`. The decay is applied when a number is
    read, so an event takes constant time and only the cells that occur are stored.
    """
    set_count, mask = len(decay), (1 << POWER_BITS) - 1
    low = np.ones((mask + 1, set_count), np.float32)
    high = np.ones(((clock.max() >> POWER_BITS) + 1, set_count), np.float32)
    base, power = decay.copy(), np.ones(set_count)
    for table in (low, high):
        for index in range(1, len(table)):
            for s in range(set_count):
                power[s] = power[s] * base[s] if power[s] * base[s] > FLUSH_LIMIT else 0.0
                table[index, s] = power[s]
        for s in range(set_count):
            base[s], power[s] = power[s] * base[s], 1.0
    first_cell = row.max() + 1  # `stored` holds the rows' totals, then the cells' counts
    stored = np.zeros((first_cell + cell.max() + 1, set_count), np.float32)
    updated_at = np.zeros(len(stored), np.int64)
    current = np.empty((2, set_count), np.float32)
    result = np.empty((len(row), set_count), np.float32)
    for t in range(len(row)):
        for kind in range(2):
            key = first_cell + cell[t] if kind else row[t]
            age = clock[t] - updated_at[key]
            low_index, high_index = age & mask, age >> POWER_BITS
            for s in range(set_count):
                current[kind, s] = stored[key, s] * low[low_index, s] * high[high_index, s]
            if is_learned[t]:
                updated_at[key] = clock[t] + 1
                for s in range(set_count):
                    stored[key, s] = current[kind, s] * low[1, s] + ONE
        for s in range(set_count):
            total, count = current[0, s], current[1, s]
            numerator = coefficients[0, s] * count + coefficients[1, s] * total + coefficients[2, s]
            result[t, s] = numerator / (coefficients[3, s] * total + coefficients[4, s])
    return result


@compile_kernel
def run_successor(
    stimulus: Integers,
    previous: Integers,
    is_learned: Flags,
    stimulus_count: int,
    rate: Floats,
    discount: Floats,
) -> Floats:
    """Return each event's entry of a row-normalised successor matrix learned by TD(0)."""
    set_count = len(rate)
    width = stimulus_count * set_count
    matrix = np.full((stimulus_count + 1, width), 1 / stimulus_count, np.float32)
    retention, propagation = np.empty(width, np.float32), np.empty(width, np.float32)
    for i in range(width):
        retention[i] = ONE - rate[i % set_count]
        propagation[i] = rate[i % set_count] * discount[i % set_count]
    increment = rate * (ONE - discount)
    updated = np.empty(width, np.float32)
    result = np.empty((len(stimulus), set_count), np.float32)
    for t in range(len(stimulus)):
        row, following = matrix[previous[t]], matrix[stimulus[t]]
        cell = row[stimulus[t] * set_count :]
        for s in range(set_count):
            result[t, s] = cell[s]
        if is_learned[t]:
            for i in range(width):
                updated[i] = retention[i] * row[i] + propagation[i] * following[i]
            for i in range(width):
                row[i] = updated[i] if updated[i] > FLUSH_LIMIT else ZERO
            for s in range(set_count):
                cell[s] += increment[s]
    return result


@compile_kernel
def run_latent_context(
    stimulus: Integers,
    previous: Integers,
    is_frozen: Flags,
    is_query: Flags,
    stimulus_count: int,
    context_count: int,
    hazard: Floats,
    prior_count: Floats,
) -> Floats:
    """Return each event's probability under a sticky mixture of bigram tables.

    `inactive` holds a context's expected counts given that it is not the current one, and
    `inactive + excess` those given that it is. Each trial mixes the two linearly. `scale` and
    `transfer` accumulate that mixing for each row of the tables until the row is next updated.
    Frozen events must follow all learned ones.
    """
    set_count = len(hazard)
    width = context_count * set_count  # index: context * set_count + set
    row_count = stimulus_count + 1
    inactive = np.zeros((row_count, stimulus_count + 1, width), np.float32)  # last cell: row total
    excess = np.zeros((row_count, stimulus_count + 1, width), np.float32)
    scale, transfer = (
        np.ones((row_count, width), np.float32),
        np.zeros((row_count, width), np.float32),
    )
    vectors = np.zeros((12, width), np.float32)
    belief, frozen_belief, peak, usage = vectors[0], vectors[1], vectors[2], vectors[3]
    entry, joint, stay, leave = vectors[4], vectors[5], vectors[6], vectors[7]
    hazards, row_prior, cell_prior, total = vectors[8], vectors[9], vectors[10], vectors[11]
    for i in range(width):
        hazards[i], row_prior[i] = hazard[i % set_count], prior_count[i % set_count]
        cell_prior[i] = row_prior[i] / stimulus_count
        belief[i] = peak[i] = ONE if i < set_count else ZERO
        usage[i] = belief[i]
    opened = entry[set_count:]
    result = np.empty((len(stimulus), set_count), np.float32)

    def sum_over_contexts(values: Floats) -> None:
        """Write each set's sum over contexts to all of its entries in `total`."""
        for s in range(set_count):
            total[s] = values[s]
        for context in range(1, context_count):
            part = values[context * set_count :]
            for s in range(set_count):
                total[s] += part[s]
        for context in range(1, context_count):
            part = total[context * set_count :]
            for s in range(set_count):
                part[s] = total[s]

    for t in range(len(stimulus)):
        row, cell = previous[t], stimulus[t]
        # A context can be entered in proportion to the squared peak belief in the one before it.
        for s in range(set_count):
            entry[s] = ONE
        for i in range(width - set_count):
            opened[i] = peak[i] * peak[i] + np.float32(1e-6)
        sum_over_contexts(entry)
        for i in range(width):
            entry[i] *= hazards[i] / total[i]

        if is_frozen[t]:
            if row == stimulus_count:
                sum_over_contexts(usage)
                for i in range(width):
                    frozen_belief[i] = usage[i] / total[i]
            for i in range(width):
                joint[i] = (ONE - hazards[i]) * frozen_belief[i] + entry[i]
                stay[i] = belief[i]  # gives the unconditional expected counts
        else:
            for i in range(width):
                joint[i] = (ONE - hazards[i]) * belief[i] + entry[i]
            for i in range(width):
                stay[i] = (ONE - hazards[i] + entry[i]) * belief[i] / joint[i]
            for i in range(width):
                leave[i] = (hazards[i] - entry[i]) * belief[i] / (ONE - joint[i])
        for i in range(width):
            gain = transfer[row, i] + stay[i] * scale[row, i]
            count = inactive[row, cell, i] + gain * excess[row, cell, i]
            row_total = inactive[row, stimulus_count, i] + gain * excess[row, stimulus_count, i]
            joint[i] *= (count + cell_prior[i]) / (row_total + row_prior[i])
        sum_over_contexts(joint)
        for s in range(set_count):
            result[t, s] = total[s]

        if is_query[t]:
            continue
        if is_frozen[t]:
            for i in range(width):
                frozen_belief[i] = joint[i] / total[i]
            continue
        for i in range(width):
            belief[i] = joint[i] / total[i]
        for i in range(width):
            peak[i] = belief[i] if belief[i] > peak[i] else peak[i]
            usage[i] += belief[i]
        for other in range(row_count):
            for i in range(width):
                transfer[other, i] += leave[i] * scale[other, i]
            for i in range(width):
                scaled = scale[other, i] * (stay[i] - leave[i])
                scale[other, i] = scaled if scaled > FLUSH_LIMIT else ZERO
        # The current row is mixed now, so that the mixing does not apply to the new count.
        for column in range(stimulus_count + 1):
            for i in range(width):
                inactive[row, column, i] += transfer[row, i] * excess[row, column, i]
            for i in range(width):
                scaled = excess[row, column, i] * scale[row, i]
                excess[row, column, i] = scaled if scaled > FLUSH_LIMIT else ZERO
        for i in range(width):
            scale[row, i], transfer[row, i] = ONE, ZERO
        for column in (cell, stimulus_count):
            for i in range(width):
                excess[row, column, i] += ONE
    return result


@compile_kernel
def whiten_rows(values: Floats, rows: Integers, decays: Floats, weights: Floats) -> Floats:
    """Return `values[rows]` minus three weighted exponential averages of the preceding rows."""
    column_count = values.shape[1]
    result = np.empty((len(rows), column_count), np.float32)
    fast = np.zeros(column_count, np.float32)
    medium = np.zeros(column_count, np.float32)
    slow = np.zeros(column_count, np.float32)
    fast_rate, medium_rate, slow_rate = ONE - decays[0], ONE - decays[1], ONE - decays[2]
    fast_weight, medium_weight, slow_weight = weights[0], weights[1], weights[2]
    for t in range(len(rows)):
        source, target = values[rows[t]], result[t]
        for c in range(column_count):
            value = source[c] + FLUSH_LIMIT  # the averages of a zero column stay normal numbers
            target[c] = value - (
                fast_weight * fast[c] + medium_weight * medium[c] + slow_weight * slow[c]
            )
            fast[c] += fast_rate * (value - fast[c])
            medium[c] += medium_rate * (value - medium[c])
            slow[c] += slow_rate * (value - slow[c])
    return result


@compile_kernel
def convert_to_bits(probabilities: Floats) -> Floats:
    """Overwrite C-contiguous `probabilities` with their -log2, at most `MAX_BITS`, and return it.

    The exponent is read from the bit pattern, and the mantissa's logarithm is a series in
    z = (m - sqrt 2) / (m + sqrt 2). This is several times faster than `numpy.log` and a clip.
    """
    values = probabilities.reshape(-1)
    buffer = np.empty(1024, np.float32)  # the loop is not vectorised if it reads what it writes
    patterns = buffer.view(np.int32)
    root, factor = np.float32(np.sqrt(2) * 2**23), np.float32(2 / np.log(2))
    for start in range(0, len(values), len(buffer)):
        result = values[start : start + len(buffer)]
        for i in range(len(result)):
            buffer[i] = result[i]
        for i in range(len(result)):
            pattern = max(patterns[i], np.int32((127 - MAX_BITS) << 23))
            mantissa = np.float32(np.int32((pattern & 0x7FFFFF) | 0x800000))
            z = (mantissa - root) / (mantissa + root)
            square = z * z
            series = np.float32(1 / 3) + square * (np.float32(1 / 5) + square * np.float32(1 / 7))
            exponent_bits = np.float32(126.5) - np.float32(np.int32(pattern >> 23))
            result[i] = exponent_bits - factor * z * (ONE + square * series)
    return probabilities


@compile_kernel
def compute_products(data: Floats, values: Floats) -> NDArray[np.float64]:
    """Return a row of products with `values` per column of `data`, then its sums of squares.

    Partial sums are accumulated in float64, so that rounding error does not grow with the rows.
    Eight rows at a time save loads and stores, which beats BLAS on matrices this narrow.
    """
    column_count, set_count = data.shape[1], values.shape[1]
    result = np.zeros((column_count + 1, set_count))
    partial = np.zeros((column_count + 1, set_count), np.float32)
    for start in range(0, len(data), 512):
        stop = min(start + 512, len(data))
        unrolled_stop = stop - (stop - start) % 8
        for t in range(start, unrolled_stop, 8):
            x, y = data[t : t + 8], values[t : t + 8]
            for c in range(column_count):
                x0, x1, x2, x3 = x[0, c], x[1, c], x[2, c], x[3, c]
                x4, x5, x6, x7 = x[4, c], x[5, c], x[6, c], x[7, c]
                for s in range(set_count):
                    first = partial[c, s] + x0 * y[0, s] + x1 * y[1, s] + x2 * y[2, s]
                    second = first + x3 * y[3, s] + x4 * y[4, s] + x5 * y[5, s]
                    partial[c, s] = second + x6 * y[6, s] + x7 * y[7, s]
        for t in range(unrolled_stop, stop):
            for c in range(column_count):
                for s in range(set_count):
                    partial[c, s] += data[t, c] * values[t, s]
        for t in range(start, stop):
            for s in range(set_count):
                partial[column_count, s] += values[t, s] * values[t, s]
        for c in range(column_count + 1):
            for s in range(set_count):
                result[c, s] += partial[c, s]
                partial[c, s] = ZERO
    return result
