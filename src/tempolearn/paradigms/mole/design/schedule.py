"""A participant's rules, games, probes and similarity trials."""

from functools import partial
from itertools import product

import numpy as np

from tempolearn.design.schedule import Columns, Factors, Schedule, create_rng
from tempolearn.paradigm import RngFactory
from tempolearn.paradigms.mole.design.groups import get_rule_conditions
from tempolearn.paradigms.mole.design.probes import schedule_probes
from tempolearn.paradigms.mole.design.rules import assign_locations, build_game_trials
from tempolearn.paradigms.mole.design.settings import GAMES, HOLES, MoleSettings
from tempolearn.paradigms.mole.design.similarity import build_similarity_trials


def list_factor_combinations(settings: MoleSettings) -> list[Factors]:
    """Return one cycle of groups and wordings. The wording alternates, and shifts on each pass."""
    wordings = sorted(settings.design.wordings)
    return [
        {
            "condition": f"group{index + 1:02}-wording{wording}",
            "group": index + 1,
            "wording": wording,
        }
        for shift, index in product(range(len(wordings)), range(settings.design.groups))
        for wording in [wordings[(index + shift) % len(wordings)]]
    ]


def build_schedule_tables(
    settings: MoleSettings, slot: int, factors: Factors
) -> dict[str, Columns]:
    """Tables: `games`, `pairs`, `practice`, `game`, `prediction` and `similarity`."""
    design, rng = settings.design, partial(create_rng, settings.seed, slot)
    high, low = np.divmod(get_rule_conditions(design.groups)[int(factors["group"]) - 1], 2)
    games = {"game": np.arange(1, GAMES + 1), "high_rule": high + 1, "low_rule": low + 1}
    tables = {"games": games, "pairs": assign_locations(rng("locations"))}
    return tables | draw_trials(settings, Schedule(slot, factors, tables), rng)


def draw_trials(settings: MoleSettings, schedule: Schedule, rng: RngFactory) -> dict[str, Columns]:
    """Return new `practice`, `game`, `prediction` and `similarity` tables on the same rules."""
    design, games, pairs = settings.design, schedule.tables["games"], schedule.tables["pairs"]
    trials = build_game_trials(games, pairs, design.rounds, rng("games"), design.games_per_round)
    return {
        "practice": {
            "trial": np.arange(1, design.practice_trials + 1),
            "location": rng("practice").integers(HOLES, size=design.practice_trials),
        },
        "game": trials,
        "prediction": schedule_probes(trials, design, rng("probes")),
        "similarity": build_similarity_trials(games, design.similarity_trials, rng("similarity")),
    }
