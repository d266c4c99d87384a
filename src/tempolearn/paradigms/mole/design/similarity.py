"""The trials of the similarity task."""

from itertools import product
from typing import Any

import numpy as np

from tempolearn.design.schedule import (
    Columns,
    balance_sides_and_shuffle,
    build_trial_columns,
    draw_evenly,
)
from tempolearn.paradigms.mole.design.settings import GAMES

# Named for what differs from the reference game in the two options. The first is the target.
TRIAD_TYPES = (
    "same_vs_both",
    "same_vs_low",
    "same_vs_high",
    "high_vs_both",
    "low_vs_both",
    "low_vs_high",
)
TRIAL_TYPES = ("attention", *TRIAD_TYPES)
ATTENTION_CHECKS_PER_GAME = 2


def classify_rule_difference(games: Columns, reference: int, other: int) -> str:
    """Return the rules in which two games differ: same (neither), low, high or both."""
    high = games["high_rule"][reference - 1] != games["high_rule"][other - 1]
    low = games["low_rule"][reference - 1] != games["low_rule"][other - 1]
    return ("same", "low", "high", "both")[2 * int(high) + int(low)]


def build_similarity_trials(games: Columns, trial_count: int, rng: np.random.Generator) -> Columns:
    """Return `trial_count` of the 160 informative triads and attention checks, shuffled."""
    by_type: dict[str, list[dict[str, Any]]] = {trial_type: [] for trial_type in TRIAL_TYPES}
    for reference in range(1, GAMES + 1):
        others = [int(game) + 1 for game in rng.permutation(GAMES) if game + 1 != reference]
        differences = {game: classify_rule_difference(games, reference, game) for game in others}
        options = [("attention", reference, foil) for foil in others[:ATTENTION_CHECKS_PER_GAME]]
        options += [
            (f"{differences[a]}_vs_{differences[b]}", a, b) for a, b in product(others, others)
        ]
        for trial_type, target, foil in options:
            if trial_type in by_type:
                by_type[trial_type].append(
                    {
                        "trial_type": trial_type,
                        "reference": reference,
                        "target": target,
                        "foil": foil,
                    }
                )
    table = build_trial_columns(
        balance_sides_and_shuffle(draw_evenly(list(by_type.values()), trial_count, rng), rng)
    )
    on_left, other = table.pop("target_side") == "left", table.pop("foil")
    return table | {
        "left": np.where(on_left, table["target"], other),
        "right": np.where(on_left, other, table["target"]),
    }
