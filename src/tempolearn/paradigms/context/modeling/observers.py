"""Reference observers, which count transitions and take the same 2AFC test as the networks."""

import numpy as np

from tempolearn.design.schedule import Columns
from tempolearn.modeling.kernel.compiling import jit_entry_point
from tempolearn.paradigms.context.modeling.learner import Questions

OBSERVERS = {
    "context_blind": "Blind to context",
    "last_context": "Last context only",
    "bayesian": "Infers the context",
}
PRIOR_COUNT = 0.1  # of each transition in each context
RESTART_COUNT, ITERATION_COUNT = 8, 30


def compute_observer_accuracy(
    learning: Columns, questions: Questions, object_count: int, rng: np.random.Generator
) -> np.ndarray:
    """Return each observer's probability of a correct choice per trial: 1, 0, or 0.5 for a tie."""
    stream, cue, context = learning["object"] - 1, questions.shown[:, -1], learning["context"]
    run_starts = np.flatnonzero(np.append(True, context[1:] != context[:-1]))
    context_count = max(2, len(np.unique(context[run_starts])))
    switch_rate = len(run_starts) / (len(stream) + 1)
    tables = infer_contexts(stream, object_count, context_count, switch_rate, rng)
    evidence = (
        _count_transitions(stream, object_count)[cue],
        _count_transitions(stream[run_starts[-1] :], object_count)[cue],
        _predict_next_object(tables, questions.shown),
    )
    return np.stack([(np.sign(questions.margins(each)) + 1) / 2 for each in evidence])


def infer_contexts(
    stream: np.ndarray,
    object_count: int,
    context_count: int,
    switch_rate: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """Fit a hidden Markov model without labels, and return each context's transition table.

    The observer knows only how many contexts there are and how often they switch. It takes the
    posterior mode under a Dirichlet prior, by expectation-maximisation from several starts.
    """
    fits = []
    cells = stream[:-1] * object_count + stream[1:]
    scales = np.empty(len(cells))
    for _ in range(RESTART_COUNT):
        cuts = np.sort(rng.random((context_count - 1, len(cells))), axis=0)
        posterior = np.diff(cuts, axis=0, prepend=0, append=1)
        for _ in range(ITERATION_COUNT):
            counts = [np.bincount(cells, weights, object_count**2) for weights in posterior]
            tables = PRIOR_COUNT + np.reshape(counts, (context_count, object_count, -1))
            tables /= tables.sum(axis=2, keepdims=True)
            likelihoods = tables.reshape(context_count, -1).take(cells, axis=1)
            run_forward_backward(likelihoods, switch_rate, posterior, scales)
        fits.append((np.log(scales).sum() + PRIOR_COUNT * np.log(tables).sum(), tables))
    return max(fits, key=lambda fit: fit[0])[1]


@jit_entry_point
def run_forward_backward(
    likelihoods: np.ndarray, switch_rate: float, posterior: np.ndarray, scales: np.ndarray
) -> None:
    """Fill in `posterior`, which is (contexts, steps), and each step's likelihood in `scales`.

    A switch leads to any other context with equal probability.
    """
    context_count, step_count = likelihoods.shape
    move = switch_rate / (context_count - 1)
    stay = 1 - switch_rate - move  # in excess of `move`
    for step in range(step_count):
        total = 0.0
        for k in range(context_count):
            prior = move + stay * posterior[k, step - 1] if step else 1 / context_count
            posterior[k, step] = prior * likelihoods[k, step]
            total += posterior[k, step]
        scales[step] = total
        for k in range(context_count):
            posterior[k, step] /= total
    for step in range(step_count - 2, -1, -1):
        total = 0.0
        for k in range(context_count):
            total += posterior[k, step + 1] / (move + stay * posterior[k, step])
        for k in range(context_count):
            ratio = posterior[k, step + 1] / (move + stay * posterior[k, step])
            posterior[k, step] *= move * total + stay * ratio


def _predict_next_object(tables: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """Return the next object's probabilities, weighting each context by its fit to `shown`."""
    belief = tables[:, shown[:, :-1], shown[:, 1:]].prod(axis=2)
    belief /= belief.sum(axis=0)
    return (belief[:, :, None] * tables[:, shown[:, -1]]).sum(axis=0)


def _count_transitions(stream: np.ndarray, object_count: int) -> np.ndarray:
    cells = stream[:-1] * object_count + stream[1:]
    return np.bincount(cells, minlength=object_count**2).reshape(object_count, object_count)
