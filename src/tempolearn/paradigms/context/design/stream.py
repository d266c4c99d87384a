"""The order of pairs in the learning stream."""

from functools import lru_cache
from operator import add

import numpy as np

from tempolearn.design.schedule import Columns
from tempolearn.paradigms.context.design.design_settings import ContextDesign
from tempolearn.paradigms.context.design.runs import Indices


def build_stream(
    pairs: Columns,
    design: ContextDesign,
    run_contexts: Indices,
    run_lengths: Indices,
    rng: np.random.Generator,
) -> Columns:
    """Return the trials of the runs, with each pair as equally frequent as possible in each."""
    pair_count = design.structure.pair_count
    totals = np.zeros((design.contexts, pair_count), dtype=int)
    order: list[int] = []
    for context, length in zip(run_contexts.tolist(), run_lengths.tolist(), strict=True):
        repeats, remainder = divmod(length, pair_count)
        first_half, second_half = [repeats - repeats // 2] * pair_count, [repeats // 2] * pair_count
        if remainder:
            # The remainder is assigned to the pairs that this context has shown least.
            for pair in np.argsort(totals[context] + rng.random(pair_count))[:remainder].tolist():
                second_half[pair] += 1
        both_halves = list(map(add, first_half, second_half))
        totals[context] += both_halves
        # A single pair alone could be forced to repeat its predecessor.
        for counts in (first_half, second_half) if sum(second_half) != 1 else (both_halves,):
            order += _shuffle_without_repeats(counts, order[-1] if order else None, rng)
    trial = np.arange(2 * design.pairs)
    run = np.arange(design.runs).repeat(2 * run_lengths)
    row = np.array(order).repeat(2) + pair_count * run_contexts[run]
    return {
        "trial": trial + 1,
        "block": trial // (len(trial) // design.blocks) + 1,
        "run": run + 1,
        "context": pairs["context"][row],
        "pair": pairs["pair"][row],
        "pair_type": pairs["pair_type"][row],
        "position": trial % 2 + 1,
        "object": np.where(trial % 2, pairs["second"][row], pairs["first"][row]),
    }


def _shuffle_without_repeats(
    pair_counts: list[int], previous_pair: int | None, rng: np.random.Generator
) -> list[int]:
    """Return each pair `pair_counts` times, in random order without immediate repeats."""
    counts = pair_counts.copy()
    largest = max(counts)
    remaining = _list_by_rank(tuple(counts))
    order, previous = [], "" if previous_pair is None else chr(previous_pair)
    for draw in rng.random(len(remaining)).tolist():
        # A pair that is more than half of the remainder must be next, or it would repeat later.
        # `largest` is an upper bound until its exact value is needed.
        if 2 * largest > len(remaining) and 2 * (largest := max(counts)) > len(remaining):
            previous = chr(counts.index(largest))
        else:
            allowed = remaining.replace(previous, "")
            previous = allowed[int(draw * len(allowed))]
        remaining = remaining.replace(previous, "", 1)
        counts[pair := ord(previous)] -= 1
        order.append(pair)
    return order


@lru_cache(maxsize=256)
def _list_by_rank(counts: tuple[int, ...]) -> str:
    """Return a character per occurrence of a pair, since `str` methods are faster than loops."""
    return "".join(
        chr(pair) for rank in range(max(counts)) for pair, n in enumerate(counts) if n > rank
    )


def count_irregular_pairs(design: ContextDesign) -> int:
    return round(design.pairs * (1 - design.transition_probability))


def replace_second_objects(
    stream: Columns, pairs: Columns, design: ContextDesign, rng: np.random.Generator
) -> Columns:
    """Return `object` and `regular`, after some pairs get another second object of their context.

    Each pair of each context has nearly the same proportion replaced, by the others in turn.
    """
    objects, regular = stream["object"].copy(), np.ones(2 * design.pairs, dtype=int)
    pair_count = design.structure.pair_count
    context = np.unique(pairs["context"]).searchsorted(stream["context"][1::2])
    rows = context * pair_count + stream["pair"][1::2] - 1
    occurrences = np.bincount(rows, minlength=len(pairs["pair"]))
    quotas = occurrences * count_irregular_pairs(design) / design.pairs
    counts = np.floor(quotas).astype(int)
    by_remainder = np.lexsort((rng.random(len(quotas)), counts - quotas))
    counts[by_remainder[: count_irregular_pairs(design) - counts.sum()]] += 1
    for row, count in enumerate(counts.tolist()):
        trials = 2 * rng.permutation(np.flatnonzero(rows == row))[:count] + 1
        seconds = pairs["second"][pairs["context"] == pairs["context"][row]]
        objects[trials] = np.resize(rng.permutation(np.delete(seconds, row % pair_count)), count)
        regular[trials] = 0
    return {"object": objects, "regular": regular}
