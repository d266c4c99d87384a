"""How likely a participant's 2AFC choices are if they came from a network with some init bound.

The participant is taken to be one more network of that bound, trained on the same stream, who
guesses on an unknown proportion of trials. Participants are far less accurate than networks, so
without these lapses the noisiest bound would always win.
"""

import numpy as np
from scipy import special

from tempolearn.data.candidate_networks import CandidateNetworks
from tempolearn.paradigms.context.design.network_settings import ContextNetwork
from tempolearn.paradigms.context.modeling.curriculum import Curriculum
from tempolearn.paradigms.context.modeling.learner import INIT_BOUNDS, ContextLearner

LAPSES = np.arange(0.01, 1, 0.02)  # a uniform prior


def train_by_bound(
    curriculum: Curriculum, settings: ContextNetwork, network_count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Train new networks. Return their surprisal and 2AFC margins as (bounds, networks, trials)."""
    scope = "all" if settings.init_scope == "none" else settings.init_scope
    surprisal, margins = [], []
    for bound in INIT_BOUNDS:
        bounded = settings.model_copy(update={"init_bound": bound, "init_scope": scope})
        for _ in range(network_count):
            record = curriculum.run(ContextLearner(bounded, curriculum.object_count, rng))
            surprisal.append(record.surprisal)
            margins.append(record.margins.astype(float))
    shape = (len(INIT_BOUNDS), network_count)
    return np.reshape(surprisal, (*shape, -1)), np.reshape(margins, (*shape, len(margins[0])))


def estimate_correct_probability(margins: np.ndarray) -> np.ndarray:
    """Return a further network's probability correct, from (bounds, networks, trials) margins.

    Margins are taken as normal over networks, with one variance for each bound. A single network
    gives no variance, so its own odds are used.
    """
    network_count, mean = margins.shape[1], margins.mean(axis=1)
    if network_count == 1:
        return special.expit(mean)
    variance = margins.var(axis=1, ddof=1).mean(axis=1, keepdims=True) * (1 + 1 / network_count)
    return special.ndtr(mean / np.sqrt(variance))


def create_candidates(
    rows: np.ndarray, surprisal: np.ndarray, choice_log_likelihood: np.ndarray
) -> CandidateNetworks:
    """Return the record of the bounds, from the surprisal that `train_by_bound` returns."""
    return CandidateNetworks(
        "init_bound",
        np.array(INIT_BOUNDS),
        rows,
        surprisal.transpose(2, 0, 1),
        choice_log_likelihood,
    )


def compute_choice_likelihood(
    correct_probability: np.ndarray, correct: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the log likelihood and most likely lapse rate for each row of probabilities.

    The likelihood is averaged over lapse rates, so it can be set against that of pure guessing.
    """
    choice_probability = np.where(correct, correct_probability, 1 - correct_probability)[:, None, :]
    by_lapse = np.log(choice_probability + LAPSES[:, None] * (0.5 - choice_probability)).sum(axis=2)
    return special.logsumexp(by_lapse, axis=1, b=1 / len(LAPSES)), LAPSES[by_lapse.argmax(axis=1)]
