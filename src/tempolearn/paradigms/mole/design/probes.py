"""The placement of prediction probes."""

from itertools import cycle

import numpy as np

from tempolearn.design.schedule import Columns
from tempolearn.paradigms.mole.design.rules import FIRST_TRIALS, SECOND_TRIALS
from tempolearn.paradigms.mole.design.settings import GAMES, TRIALS_PER_GAME, MoleDesign


def count_trial_2_probes(design: MoleDesign) -> list[int]:
    """Return the number of trial 2 probes per round: by default 8 in the last, 22 before it."""
    games, earlier_rounds = design.games_per_round, design.rounds - 1
    proportion = design.trial_2_share
    last = min(games, round(proportion * games * design.last_round_probes))
    total = round(proportion * games * (design.probe_count // games))
    earlier = min(total - last, games * earlier_rounds * min(design.probes_per_game, 1))
    return [(earlier + k) // earlier_rounds for k in range(earlier_rounds)] + [last]


def schedule_probes(trials: Columns, design: MoleDesign, rng: np.random.Generator) -> Columns:
    """Return the probes, each before the game trial whose location it asks for."""
    # The other probes follow a cycle that alternates second and first positions, so that
    # each round tests both rules and each trial number is used equally often.
    trial_cycle = np.empty(len(SECOND_TRIALS) + len(FIRST_TRIALS) - 1, dtype=int)
    trial_cycle[::2], trial_cycle[1::2] = (
        rng.permutation(SECOND_TRIALS),
        rng.permutation(FIRST_TRIALS[1:]),
    )
    other_trials = cycle(trial_cycle.tolist())
    games_by_round = trials["game"][::TRIALS_PER_GAME].reshape(design.rounds, -1)
    trial_2_counts = np.zeros(GAMES + 1)
    rows = []
    for round_index, (games, trial_2_count) in enumerate(
        zip(games_by_round, count_trial_2_probes(design), strict=True)
    ):
        is_last = round_index == design.rounds - 1
        probe_count = design.last_round_probes if is_last else design.probes_per_game
        game_order = np.argsort(trial_2_counts[games] + rng.random(len(games)))
        trial_2_counts[games[game_order[:trial_2_count]]] += 1
        for rank, game_index in enumerate(game_order):
            chosen = [2] if rank < trial_2_count else []
            chosen += [next(other_trials) for _ in range(probe_count - len(chosen))]
            start = (round_index * len(games) + game_index) * TRIALS_PER_GAME
            rows += [start + trial - 1 for trial in chosen]
    rows.sort()
    copied_columns = ("round", "game", "games_played", "high_rule", "low_rule", "trial")
    return {name: trials[name][rows] for name in copied_columns} | {
        "position": np.where(np.isin(trials["trial"][rows], FIRST_TRIALS), 1, 2),
        "target": trials["location"][rows],
    }
