"""Hidden-state trajectories within a game, and their separation by rule."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform
from torch import nn

from tempolearn.design.schedule import Columns
from tempolearn.modeling.frozen import respond
from tempolearn.modeling.result_tables import build_long_table
from tempolearn.paradigms.mole.design.settings import GAMES
from tempolearn.paradigms.mole.modeling.learner import encode_games

# The paper does not specify which states of two games its contrast compares.
CONTRASTS = {"all_trials": "all pairs of trials", "same_trial": "matching trials"}


def compute_mean_states(network: nn.Module, games: np.ndarray) -> np.ndarray:
    """Return the mean hidden state as (8 games, trials, units), from rows of `group_by_game`."""
    distinct, counts = np.unique(games, axis=0, return_counts=True)
    weights = np.eye(GAMES)[distinct[:, 0] - 1].T * counts
    hidden = respond(network, encode_games(distinct)).hidden
    return np.tensordot(weights / weights.sum(axis=1, keepdims=True), hidden, axes=1)


def compute_state_distances(states: np.ndarray, rules: Columns) -> np.ndarray:
    """Return the Euclidean distances between all states, as a condensed matrix.

    Games are put in the order of their rules (H1L1, H1L2, H2L1, H2L2, two of each), so that the
    matrices of networks from different counterbalancing groups can be averaged.
    """
    order = np.lexsort([rules["low_rule"], rules["high_rule"]])
    return pdist(states[order].reshape(-1, states.shape[2]))


def compute_rule_separations(distances: np.ndarray) -> np.ndarray:
    """Return the separation of games by the low and the high rule, as (2 rules, `CONTRASTS`).

    A rule's separation is the distance of two games that differ in it, minus that of two
    different games that share it, averaged over whether they share the other rule.
    """
    square = squareform(distances)
    blocks = square.reshape(GAMES, len(square) // GAMES, GAMES, -1)
    between_games = np.stack(
        [blocks.mean(axis=(1, 3)), blocks.diagonal(axis1=1, axis2=3).mean(axis=2)]
    )
    first_game, second_game = np.triu_indices(GAMES, 1)
    differs = (first_game // 2) ^ (
        second_game // 2
    )  # 0 in neither rule, 1 in the low, 2 in the high, 3 in both
    same, low, high, both = (
        between_games[:, first_game, second_game][:, differs == kind].mean(axis=1)
        for kind in range(4)
    )
    return np.stack([low + both - same - high, high + both - same - low]) / 2


def scale_to_plane(distances: np.ndarray, seed: int) -> np.ndarray:
    """Return a two-dimensional metric scaling of `distances`, as (8 games, trials, 2)."""
    from sklearn.manifold import smacof

    points = smacof(squareform(distances), n_init=4, eps=1e-6, random_state=seed % 2**32)[0]
    return points.reshape(GAMES, -1, 2)


def build_separation_table(separations: np.ndarray, rounds: Sequence[int]) -> pd.DataFrame:
    """Return a row per network, round and contrast, from (networks, rounds, contrasts, rules)."""
    table = build_long_table(separations, ["low", "high"], round=rounds, compared=list(CONTRASTS))
    return table.assign(low_minus_high=table["low"] - table["high"])
