"""Running a network with frozen weights: through the kernel if it fits, else through torch."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import numpy as np
import torch
from torch import nn

from tempolearn.errors import UserError
from tempolearn.modeling.arguments import parse_array, require_width
from tempolearn.modeling.autograd import call_network, to_array, to_tensor
from tempolearn.modeling.kernel import loops
from tempolearn.modeling.kernel.packing import pack_frozen
from tempolearn.modeling.lessons import Trace
from tempolearn.modeling.networks import Network, require_module
from tempolearn.modeling.training import is_kernel_compatible, to_kernel_array

_TORCH_BATCH_SIZE = 2048  # sequences at a time, which bounds memory


def respond(network: nn.Module, inputs: np.ndarray, lesion: np.ndarray | None = None) -> Trace:
    """Run a network with frozen weights, starting each sequence from the initial state.

    Parameters
    ----------
    network
        A module with the interface of `Network.forward`.
    inputs
        Shape (sequences, steps, input units). For a single sequence, pass `inputs[None]`.
    lesion
        The indices of the hidden units that are held at zero.

    Returns
    -------
    Trace
        `outputs` and `hidden`, each (sequences, steps, units). `hidden` omits lesioned units.

    Raises
    ------
    UserError
        If `inputs` or `lesion` does not fit `network`.
    """
    require_module(network)
    inputs = parse_array("inputs", inputs, ("sequences", "steps", "input units"))
    if not is_kernel_compatible(network):
        if lesion is not None:
            raise UserError("lesion needs an unaltered tempolearn Network on the CPU.")
        with _use_eval_mode(network):
            outputs, hidden, _ = call_network(network, to_tensor(network, inputs), None)
        return Trace(to_array(outputs), to_array(hidden))

    require_width(inputs, network.input_size, "inputs")
    units = _list_intact_units(network.hidden_size, np.arange(0) if lesion is None else lesion)
    (packed,) = pack_frozen(network, [units])
    by_step = to_kernel_array(inputs.swapaxes(0, 1)[:, :, None])
    outputs = np.empty((*by_step.shape[:3], network.output_size), np.float32)
    hidden = np.zeros((*by_step.shape[:2], packed.units), np.float32)
    for step in range(len(by_step)):
        hidden[step] = hidden[step - 1] if step else 0
        loops.advance_states(packed, hidden[step], by_step[step], outputs[step])
    return Trace(outputs[:, :, 0].swapaxes(0, 1), hidden.swapaxes(0, 1))


def compute_lesioned_outputs(
    network: Network, codes: np.ndarray, sequences: np.ndarray, lesions: Sequence[np.ndarray]
) -> np.ndarray:
    """Return the last outputs of `respond` for each lesion, as (lesions, sequences, units).

    `sequences` holds indices into the rows of `codes`. Those that start alike share those steps.
    """
    steps, node = [], np.zeros(len(sequences), int)
    for symbols in sequences.T:
        prefixes, node = np.unique(node * len(codes) + symbols, return_inverse=True)
        parents, last_symbols = np.divmod(prefixes, len(codes))
        steps.append((parents, to_kernel_array(codes[last_symbols, None])))
    last_outputs = []
    unit_sets = (_list_intact_units(network.hidden_size, lesion) for lesion in lesions)
    for packed in pack_frozen(network, unit_sets):
        states = np.zeros((1, packed.units), np.float32)
        for parents, inputs in steps:
            states = states[parents]
            outputs = np.empty((len(parents), 1, network.output_size), np.float32)
            loops.advance_states(packed, states, inputs, outputs)
        last_outputs.append(outputs[node, 0])
    return np.array(last_outputs)


def _list_intact_units(unit_count: int, lesion: np.ndarray) -> np.ndarray:
    try:
        return np.delete(np.arange(unit_count), lesion)
    except (IndexError, ValueError, TypeError) as error:
        raise UserError(
            f"lesion must hold integer indices from 0 to {unit_count - 1}; got {lesion!r}."
        ) from error


def create_probe_function(
    network: nn.Module, inputs: np.ndarray, sequence: np.ndarray, step: np.ndarray
) -> Callable[[np.ndarray], np.ndarray]:
    """Return a function that computes the outputs for variants of `inputs[sequence[n], step[n]]`.

    It takes (probes, variants, inputs) and returns (probes, variants, outputs).
    """
    if not is_kernel_compatible(network):
        return partial(_replay_sequences, network, inputs, sequence, step)
    (packed,) = pack_frozen(network, [np.arange(network.hidden_size)])
    output_size = network.output_size
    previous_states = respond(network, inputs).hidden[sequence, step - 1]
    previous_states[step == 0] = 0

    def probe(variants: np.ndarray) -> np.ndarray:
        if (len(variants), variants.shape[2]) != (len(step), inputs.shape[2]):
            raise UserError(f"Each of the {len(step)} probes needs variants as wide as an input.")
        outputs = np.empty((*variants.shape[:2], output_size), np.float32)
        loops.advance_states(packed, previous_states.copy(), to_kernel_array(variants), outputs)
        return outputs

    return probe


def _replay_sequences(
    network: nn.Module,
    inputs: np.ndarray,
    sequence: np.ndarray,
    step: np.ndarray,
    variants: np.ndarray,
) -> np.ndarray:
    """Run every variant from step 0, because the state of a user's module is opaque."""
    count = variants.shape[1]
    outputs: dict[int, np.ndarray] = {}
    for probe_step in np.unique(step):
        probes = np.flatnonzero(step == probe_step)
        size = max(1, _TORCH_BATCH_SIZE // count)
        for batch in np.split(probes, range(size, len(probes), size)):
            replays = np.repeat(inputs[sequence[batch], : probe_step + 1], count, axis=0)
            replays[:, -1] = variants[batch].reshape(len(replays), -1)
            last = respond(network, replays).outputs[:, -1].reshape(len(batch), count, -1).copy()
            outputs.update(zip(batch, last, strict=True))
    return np.stack([outputs[probe] for probe in range(len(step))])


@contextmanager
def _use_eval_mode(network: nn.Module) -> Iterator[None]:
    was_training = network.training
    network.eval()
    try:
        with torch.no_grad():
            yield
    finally:
        network.train(was_training)
