"""The two rules, the trials that they generate, and the classification of predictions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tempolearn.design.schedule import Columns
from tempolearn.paradigms.mole.design.settings import GAMES, HOLES, TRIALS_PER_GAME

FIRST_TRIALS = np.array([2, 5, 8, 11, 16, 19, 22, 25])
SECOND_TRIALS = FIRST_TRIALS + 1


def assign_locations(rng: np.random.Generator) -> Columns:
    """Return each low rule's four pairs, two per set. Rule 2 swaps a set's second locations."""
    first, second = (rng.permutation(HOLES - 1) + 1).reshape(2, 4)
    return {
        "low_rule": np.repeat([1, 2], 4),
        "set": np.tile([1, 1, 2, 2], 2),
        "first": np.tile(first, 2),
        "second": np.concatenate([second, second[[1, 0, 3, 2]]]),
    }


def build_game_trials(
    games: Columns,
    pairs: Columns,
    rounds: int,
    rng: np.random.Generator,
    games_per_round: int = GAMES,
) -> Columns:
    """Return the trials of `rounds` rounds. High rule k puts set k in the first half of a game."""
    game_count = rounds * games_per_round
    order = rng.permuted(np.tile(np.arange(GAMES), (-(-game_count // GAMES), 1)), axis=1).ravel()[
        :game_count
    ]
    high, low = games["high_rule"][order], games["low_rule"][order]
    set_index = (high[:, None] - 1 + np.arange(2)) % 2
    pair_index = rng.permuted(np.tile([0, 0, 1, 1], (game_count, 2, 1)), axis=2)
    row = (4 * (low - 1)[:, None, None] + 2 * set_index[:, :, None] + pair_index).reshape(
        game_count, -1
    )
    location = np.zeros((game_count, TRIALS_PER_GAME), dtype=np.int64)
    location[:, FIRST_TRIALS - 1] = pairs["first"][row]
    location[:, SECOND_TRIALS - 1] = pairs["second"][row]
    per_game = {
        "round": np.arange(game_count) // games_per_round + 1,
        "game": order + 1,
        "games_played": np.arange(1, game_count + 1),
        "high_rule": high,
        "low_rule": low,
    }
    return {name: values.repeat(TRIALS_PER_GAME) for name, values in per_game.items()} | {
        "trial": np.tile(np.arange(1, TRIALS_PER_GAME + 1), game_count),
        "location": location.ravel(),
    }


def classify_congruence(
    pairs: Columns, position: Any, target: Any, choice: Any
) -> NDArray[np.str_]:
    """Classify predictions, given as scalars or as arrays that broadcast.

    At position 1 of a pair the high rule is tested: any hole of the target's set is congruent, and
    the rest are opposite. At position 2 the low rule is tested: the target is congruent, the
    hole that the other low rule would use is opposite, and the rest are neither.
    """
    set_by_hole, swapped = np.zeros((2, HOLES), dtype=int)
    set_by_hole[pairs["first"]] = set_by_hole[pairs["second"]] = pairs["set"]
    swapped[pairs["second"]] = np.roll(pairs["second"], 4)
    high = np.where(set_by_hole[choice] == set_by_hole[target], 0, 1)
    low = np.select([np.equal(choice, target), np.equal(choice, swapped[target])], [0, 1], 2)
    return np.array(["congruent", "opposite", "neither"])[
        np.where(np.equal(position, 1), high, low)
    ]
