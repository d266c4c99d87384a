"""Measures of context coding in a hidden layer, and of latency after a context switch."""

import numpy as np
from scipy import special

ALPHA = 0.05


def compute_context_f(hidden: np.ndarray, is_context_b: np.ndarray) -> np.ndarray:
    """Return each unit's one-way F for context, from (samples, units). A constant unit gets 0."""
    a, b = hidden[~is_context_b].astype(float), hidden[is_context_b].astype(float)
    between = (a.mean(axis=0) - b.mean(axis=0)) ** 2 * len(a) * len(b) / len(hidden)
    within = (a.var(axis=0) * len(a) + b.var(axis=0) * len(b)) / (len(hidden) - 2)
    return np.divide(between, within, out=np.where(between > 0, np.inf, 0), where=within > 0)


def compute_critical_f(sample_count: int, unit_count: int) -> float:
    """Return the critical F for context, Bonferroni-corrected for `unit_count` tests."""
    return float(special.fdtri(1, sample_count - 2, 1 - ALPHA / unit_count))


def compute_sparse_index(f: np.ndarray, sample_count: int) -> float:
    """Return the proportion of units whose activity does not differ between the contexts."""
    return float(np.mean(f <= compute_critical_f(sample_count, len(f))))


def split_halves(cells: np.ndarray) -> np.ndarray:
    """Assign the samples of each cell alternately to half 0 and half 1."""
    order = np.argsort(cells, kind="stable")
    half = np.empty(len(cells), dtype=int)
    half[order] = np.arange(len(cells)) % 2
    return half


def compute_distributed_index(
    hidden: np.ndarray, cue: np.ndarray, is_context_b: np.ndarray, half: np.ndarray
) -> float:
    """Return the mean over cues of (within - between) / (1 - within).

    Within and between are correlations of a cue's mean pattern in one half of the samples with
    its mean pattern in the other half, in the same context and in the other context.
    """
    cues, cue_index = np.unique(cue, return_inverse=True)
    membership = np.eye(4 * len(cues))[4 * cue_index + 2 * half + is_context_b]
    patterns = membership.T @ hidden  # sums, which correlate as means do
    patterns -= patterns.mean(axis=1, keepdims=True)
    with np.errstate(invalid="ignore", divide="ignore"):  # identical halves have no index
        patterns /= np.linalg.norm(patterns, axis=1, keepdims=True)
        first, second = patterns.reshape(len(cues), 2, 2, -1).swapaxes(0, 1)
        r = first @ second.swapaxes(1, 2)
        within, between = (r[:, 0, 0] + r[:, 1, 1]) / 2, (r[:, 0, 1] + r[:, 1, 0]) / 2
        return float(np.mean((within - between) / (1 - within)))


def compute_switch_latency(is_correct: np.ndarray) -> np.ndarray:
    """Return the 1-based position from which each run of (runs, pairs) has no error.

    A run whose last prediction is wrong gets its length plus 1.
    """
    positions = np.arange(1, is_correct.shape[1] + 1)
    return np.where(is_correct, 0, positions).max(axis=1) + 1
