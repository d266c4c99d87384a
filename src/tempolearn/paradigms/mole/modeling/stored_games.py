"""Recovering the rules, and the missing trials, of the games in a participant's stored table."""

import numpy as np

from tempolearn.errors import UserError
from tempolearn.modeling.adapter import Tables
from tempolearn.paradigms.mole.design.rules import FIRST_TRIALS, SECOND_TRIALS
from tempolearn.paradigms.mole.design.settings import GAMES, HOLES

UNSEEN = -1


def infer_rules(games: np.ndarray, participant_id: str) -> Tables:
    """Return the schedule tables `games` and `pairs` of imported rows of `group_by_game`.

    The first complete game defines rule 1 at both levels. `is_known` is false for a game number
    that was never played in full. Raise `UserError` if the locations do not follow such rules.
    """
    firsts, seconds = games[:, FIRST_TRIALS], games[:, SECOND_TRIALS]
    is_complete = (firsts != UNSEEN).all(axis=1) & (seconds != UNSEEN).all(axis=1)
    numbers, firsts, seconds = games[is_complete, 0], firsts[is_complete], seconds[is_complete]
    error = UserError(
        f"The game table of {participant_id} must hold a complete game, and its games must follow "
        f"the two rules, with pairs from trials {', '.join(map(str, FIRST_TRIALS))}. "
        "Check the columns game, games_played, trial and location."
    )
    if not len(numbers):
        raise error
    # The distinct pairs, in order of appearance: two from each half of the game.
    order = np.sort(np.unique(firsts[0], return_index=True)[1])
    first, second = firsts[0, order], seconds[0, order]
    if sorted([*first, *second]) != list(range(1, HOLES)):
        raise error
    second_by_rule = np.zeros((2, HOLES), int)
    second_by_rule[:, first] = second, second[[1, 0, 3, 2]]
    high_rule = np.where(np.isin(firsts[:, 0], first[:2]), 1, 2)
    low_rule = np.where(seconds[:, 0] == second_by_rule[0, firsts[:, 0]], 1, 2)
    rules = np.ones((2, GAMES), int)
    rules[:, numbers - 1] = high_rule, low_rule
    if (rules[:, numbers - 1] != [high_rule, low_rule]).any() or (
        seconds != second_by_rule[low_rule[:, None] - 1, firsts]
    ).any():
        raise error
    return {
        "games": {"high_rule": rules[0], "low_rule": rules[1]}
        | {"is_known": np.isin(np.arange(1, GAMES + 1), numbers)},
        "pairs": {
            "set": np.tile([1, 1, 2, 2], 2),
            "first": np.tile(first, 2),
            "second": second_by_rule[:, first].ravel(),
        },
    }


def complete_games(games: np.ndarray, examples: np.ndarray) -> np.ndarray:
    """Fill the `UNSEEN` locations of `games` from the most similar example of the same game."""
    completed = games.copy()
    for index in np.flatnonzero((games == UNSEEN).any(axis=1)):
        game = games[index]
        candidates = examples[examples[:, 0] == game[0]]
        example = candidates[(candidates == game).sum(axis=1).argmax()]
        completed[index] = np.where(game == UNSEEN, example, game)
    return completed
