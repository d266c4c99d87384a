"""Every rule of the whack-a-mole design, checked on a finished schedule."""

from typing import Any

import numpy as np

from tempolearn.design.schedule import (
    Columns,
    Schedule,
    are_counts_balanced,
    are_sides_balanced,
    require_rules,
)
from tempolearn.paradigms.mole.design.probes import count_trial_2_probes
from tempolearn.paradigms.mole.design.rules import FIRST_TRIALS, SECOND_TRIALS
from tempolearn.paradigms.mole.design.settings import (
    GAMES,
    HOLES,
    TRIALS_PER_GAME,
    MoleDesign,
    MoleSettings,
)
from tempolearn.paradigms.mole.design.similarity import TRIAL_TYPES, classify_rule_difference


def audit_schedule(schedule: Schedule, settings: MoleSettings) -> None:
    """Raise an AuditError that names the rules which `schedule` violates."""
    design = settings.design
    tables = schedule.tables
    trial_count = design.rounds * design.games_per_round * TRIALS_PER_GAME
    require_rules({"each game has 27 trials": len(tables["game"]["trial"]) == trial_count})
    require_rules(
        _check_rule_assignment(tables["games"], tables["pairs"])
        | _check_games(tables["game"], tables["games"], tables["pairs"])
        | _check_probes(tables["prediction"], tables["game"], design)
        | _check_similarity(schedule, design)
    )


def _check_rule_assignment(games: Columns, pairs: Columns) -> dict[str, Any]:
    first, second = pairs["first"].reshape(2, 2, 2), pairs["second"].reshape(2, 2, 2)
    conditions = 2 * (games["high_rule"] - 1) + games["low_rule"] - 1
    return {
        "two games have each combination of rules": np.bincount(conditions, minlength=4) == 2,
        "each outer hole is in one pair": sorted([*first[0].flat, *second[0].flat])
        == list(range(1, HOLES)),
        "the low rule swaps second locations within each set": (first[0] == first[1])
        & (second[0] == second[1, :, ::-1]),
    }


def _check_games(trials: Columns, games: Columns, pairs: Columns) -> dict[str, Any]:
    location = trials["location"].reshape(-1, TRIALS_PER_GAME)
    game = trials["game"][::TRIALS_PER_GAME]
    high, low = games["high_rule"][game - 1, None], games["low_rule"][game - 1, None]
    first, second = location[:, FIRST_TRIALS - 1], location[:, SECOND_TRIALS - 1]
    set_by_hole, successor = np.zeros(HOLES, dtype=int), np.full((3, HOLES), -1)
    set_by_hole[pairs["first"]] = pairs["set"]
    successor[pairs["low_rule"], pairs["first"]] = pairs["second"]
    halves = first.reshape(-1, 4)
    outer = np.concatenate([FIRST_TRIALS, SECOND_TRIALS]) - 1
    return {
        "no game repeats before all have been played": [
            len(set(cycle)) == len(cycle)
            for cycle in np.split(game, range(GAMES, len(game), GAMES))
        ],
        "a game keeps its rules": (trials["high_rule"].reshape(location.shape) == high)
        & (trials["low_rule"].reshape(location.shape) == low),
        "the centre comes between pairs, thrice in the middle": np.delete(location, outer, 1) == 0,
        "the high rule says which set comes first": (set_by_hole[first[:, :4]] == high)
        & (set_by_hole[first[:, 4:]] == 3 - high),
        "the low rule says what follows": second == successor[low, first],
        "each half shows its two pairs twice": (halves == halves[:, :1]).sum(axis=1) == 2,
    }


def _check_probes(probes: Columns, trials: Columns, design: MoleDesign) -> dict[str, Any]:
    trial = probes["trial"]
    row = (probes["games_played"] - 1) * TRIALS_PER_GAME + trial - 1
    expected_counts = np.where(
        trials["round"] == design.rounds, design.last_round_probes, design.probes_per_game
    )
    per_game = np.bincount(probes["games_played"] - 1, minlength=trials["games_played"][-1])
    trial_2_counts = np.bincount(probes["round"][trial == 2] - 1, minlength=design.rounds)
    others = [*FIRST_TRIALS[1:], *SECOND_TRIALS]
    return {
        "each game has its number of probes": per_game == expected_counts[::TRIALS_PER_GAME],
        "no trial is probed twice": np.diff(row) > 0,
        "a probe asks for the coming outer location": (probes["target"] == trials["location"][row])
        & (probes["target"] > 0),
        "probes are labelled correctly": (probes["position"] == 2) == np.isin(trial, SECOND_TRIALS),
        "the configured proportion of probes is at trial 2": trial_2_counts
        == count_trial_2_probes(design),
        "the other probes are spread evenly": are_counts_balanced(
            np.sum(trial == other) for other in others
        ),
    }


def _check_similarity(schedule: Schedule, design: MoleDesign) -> dict[str, Any]:
    table, trials = schedule.tables["similarity"], schedule.list_rows("similarity")
    triads = {(trial["reference"], *sorted([trial["left"], trial["right"]])) for trial in trials}
    side = np.where(table["target"] == table["left"], "left", "right")
    return {
        "each triad comes once": len(triads) == len(trials) == design.similarity_trials,
        "each kind of triad comes": set(table["trial_type"]) == set(TRIAL_TYPES),
        "triads are labelled correctly": [
            trial["trial_type"] == _classify_triad(trial, schedule.tables["games"])
            for trial in trials
        ],
        "the target's side is balanced": [
            are_sides_balanced(side[table["trial_type"] == trial_type])
            for trial_type in TRIAL_TYPES
        ],
    }


def _classify_triad(trial: dict[str, Any], games: Columns) -> str:
    options = [trial["left"], trial["right"]]
    if trial["target"] not in options:
        return "no target"
    if trial["reference"] == trial["target"]:
        return "attention"
    options.sort(key=lambda game: game != trial["target"])
    return "_vs_".join(
        classify_rule_difference(games, trial["reference"], game) for game in options
    )
