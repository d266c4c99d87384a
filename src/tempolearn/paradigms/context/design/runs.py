"""The runs of the stream: their contexts, lengths and cues."""

import numpy as np
from numpy.typing import NDArray

from tempolearn.paradigms.context.design.design_settings import ContextDesign

Indices = NDArray[np.int64]
# Each pass redraws every length once. The distribution no longer changes after about five.
LENGTH_PASSES = 10


def draw_run_contexts(design: ContextDesign, rng: np.random.Generator) -> Indices:
    """Return each run's context: A, B, C and so on, then shuffled cycles without a repeat."""
    contexts = list(range(design.contexts))
    while len(contexts) < design.runs:
        cycle = rng.permutation(design.contexts).tolist()
        if cycle[0] != contexts[-1]:
            contexts += cycle
    return np.array(contexts[: design.runs])


def draw_run_lengths(design: ContextDesign, contexts: Indices, rng: np.random.Generator) -> Indices:
    """Return each run's number of pairs, such that blocks are equal and contexts nearly so."""
    (shortest, longest), run_count = design.run_length_range, design.runs // design.blocks
    length, remainder = divmod(design.pairs // design.blocks, run_count)
    lengths = np.tile(length + (np.arange(run_count) < remainder), (design.blocks, 1))
    if shortest == longest:
        return lengths.ravel()
    # Gibbs sampling of uniform lengths with a fixed sum: two runs of a block share their total.
    blocks, half = np.arange(design.blocks)[:, None], run_count // 2
    for _ in range(LENGTH_PASSES):
        order = rng.permuted(np.tile(np.arange(run_count), (design.blocks, 1)), axis=1)
        left, right = (blocks, order[:, :half]), (blocks, order[:, half : 2 * half])
        totals = lengths[left] + lengths[right]
        lengths[left] = rng.integers(
            np.maximum(shortest, totals - longest), np.minimum(longest, totals - shortest) + 1
        )
        lengths[right] = totals - lengths[left]
    _equalize_contexts(design, lengths, contexts.reshape(lengths.shape), rng)
    return lengths.ravel()


def list_balancing_transfers(design: ContextDesign, lengths: Indices, contexts: Indices) -> Indices:
    """Return each (block, source, destination) where moving a pair brings two contexts closer.

    `lengths` and `contexts` have a row per block and a column per run.
    """
    shortest, longest = design.run_length_range
    is_context = contexts[..., None] == np.arange(design.contexts)
    totals = (lengths[..., None] * is_context).sum(axis=(0, 1))
    can_shrink = (is_context & (lengths > shortest)[..., None]).any(axis=1)
    can_grow = (is_context & (lengths < longest)[..., None]).any(axis=1)
    return np.argwhere(can_shrink[:, :, None] & can_grow[:, None] & (totals[:, None] > totals + 1))


def _equalize_contexts(
    design: ContextDesign, lengths: Indices, contexts: Indices, rng: np.random.Generator
) -> None:
    shortest, longest = design.run_length_range
    while len(transfers := list_balancing_transfers(design, lengths, contexts)):
        block, source, destination = transfers[rng.integers(len(transfers))]
        row = lengths[block]
        for context, is_adjustable, step in (
            (source, row > shortest, -1),
            (destination, row < longest, 1),
        ):
            runs = np.flatnonzero((contexts[block] == context) & is_adjustable)
            row[runs[rng.integers(len(runs))]] += step


def count_invalid_runs(run_count: int, validity: float) -> int:
    return round(run_count * (1 - validity))


def draw_cued_contexts(
    contexts: Indices, context_count: int, validity: float, rng: np.random.Generator
) -> Indices:
    """Return the context whose cue each run shows. Invalid runs are spread evenly over contexts."""
    ranks = np.empty(len(contexts))
    for context in range(context_count):
        runs = np.flatnonzero(contexts == context)
        ranks[runs] = rng.permutation(len(runs)) + rng.random()
    invalid = np.argsort(ranks)[: count_invalid_runs(len(contexts), validity)]
    cued = contexts.copy()
    cued[invalid] = (cued[invalid] + rng.integers(1, context_count, len(invalid))) % context_count
    return cued
