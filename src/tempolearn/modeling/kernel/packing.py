"""Moving a torch module's weights into the kernel's tiles, and back."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from tempolearn.modeling.kernel import cells
from tempolearn.modeling.kernel.lanes import HEIGHT, WIDTH
from tempolearn.modeling.kernel.layers import Layer
from tempolearn.modeling.networks import Network

_CELLS = {"gru": cells.GRU, "rnn": cells.RNN, "feedforward": cells.FEEDFORWARD}
_CACHE_LINE = 64

Moments = list[tuple[np.ndarray, np.ndarray]]


def pack_network(
    network: Network, steps: int = 1, moments: Moments | None = None
) -> cells.PackedNetwork:
    """Copy the network for training, with buffers for `steps` between updates."""
    tiles = [_tile_matrix(_append_bias(layer)) for layer in _get_parameter_views(network)]
    moments = moments or [(_allocate_aligned(*t.shape), _allocate_aligned(*t.shape)) for t in tiles]
    return _assemble(network, network.hidden_size, tiles, moments, steps)


def pack_frozen(network: Network, unit_sets: Iterable[np.ndarray]) -> Iterator[cells.PackedNetwork]:
    """Yield a copy with only the hidden units of each of `unit_sets`. It cannot be trained."""
    entry, recurrent, readout = (
        np.ascontiguousarray(_append_bias(layer)) for layer in _get_parameter_views(network)
    )
    size = network.hidden_size
    unused = np.empty((0, 0, HEIGHT, WIDTH), np.float32)
    for units in unit_sets:
        gates = (np.arange(0, entry.shape[1], size)[:, None] + units).ravel()
        rows = np.append(units, size)  # The bias stays.
        selected = recurrent[rows] if len(recurrent) else recurrent
        matrices = (entry.take(gates, axis=1), selected.take(gates, axis=1), readout[rows])
        yield _assemble(network, len(units), map(_tile_matrix, matrices), [(unused, unused)] * 3, 1)


def _assemble(
    network: Network, size: int, tiles: Iterable[np.ndarray], moments: Moments, steps: int
) -> cells.PackedNetwork:
    gate_width = size * (3 if network.cell == "gru" else 1)
    shapes = ((network.input_size, gate_width), (size, gate_width), (size, network.output_size))
    layers = []
    for weights, (mean, square), (input_count, output_count) in zip(
        tiles, moments, shapes, strict=True
    ):
        inputs = _allocate_rows(steps, input_count + 1)
        inputs[:, input_count] = 1
        outputs, errors = (_allocate_rows(steps, output_count + WIDTH - 1) for _ in range(2))
        layers.append(Layer(weights, mean, square, inputs, outputs, errors))
    return cells.PackedNetwork(_CELLS[network.cell], size, _allocate_rows(1, size + 1), *layers)


def unpack_network(packed: cells.PackedNetwork, network: Network) -> Moments:
    """Write the weights into the module's own tensors, and return the optimiser's state."""
    layers = (packed.entry, packed.recurrent, packed.readout)
    for layer, (weight, bias) in zip(layers, _get_parameter_views(network), strict=True):
        if weight.size:
            tiles = layer.weights
            matrix = tiles.swapaxes(1, 2).reshape(len(tiles) * HEIGHT, -1)[:, : len(weight)]
            weight[:] = matrix[: weight.shape[1]].T
            bias[:] = matrix[weight.shape[1]]
    return [(layer.mean, layer.square) for layer in layers]


def _get_parameter_views(network: Network) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return views of the weight and bias of the entry, recurrent and readout layers."""
    arrays = {name: tensor.detach().numpy() for name, tensor in network.named_parameters()}
    if network.cell == "feedforward":
        empty = np.empty((network.hidden_size, 0), np.float32)
        hidden = [(arrays["hidden.weight"], arrays["hidden.bias"]), (empty, empty)]
    else:
        hidden = [
            (arrays[f"hidden.weight_{source}_l0"], arrays[f"hidden.bias_{source}_l0"])
            for source in ("ih", "hh")
        ]
    return [*hidden, (arrays["readout.weight"], arrays["readout.bias"])]


def _append_bias(layer: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    return np.column_stack(layer).T


def _tile_matrix(matrix: np.ndarray) -> np.ndarray:
    tile_rows, tile_columns = math.ceil(len(matrix) / HEIGHT), math.ceil(matrix.shape[1] / WIDTH)
    padded = np.zeros((tile_rows * HEIGHT, tile_columns * WIDTH), np.float32)
    padded[: len(matrix), : matrix.shape[1]] = matrix
    tiles = _allocate_aligned(tile_rows, tile_columns, HEIGHT, WIDTH)
    tiles[:] = padded.reshape(tile_rows, HEIGHT, tile_columns, WIDTH).swapaxes(1, 2)
    return tiles


def _allocate_rows(count: int, width: int) -> np.ndarray:
    return _allocate_aligned(count, math.ceil(width / WIDTH) * WIDTH)


def _allocate_aligned(*shape: int) -> np.ndarray:
    """Return zeros aligned to a cache line. Loading a vector across two lines costs double."""
    size = math.prod(shape)
    block = np.zeros(size + _CACHE_LINE, np.float32)
    start = -block.ctypes.data % _CACHE_LINE // block.itemsize
    return block[start : start + size].reshape(shape)
