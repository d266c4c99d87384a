"""The `NetworkAdapter` of the whack-a-mole paradigm."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd
from torch import nn

from tempolearn.design.schedule import Columns, Schedule
from tempolearn.modeling.adapter import (
    HIDDEN_STATE,
    NetworkAdapter,
    RngFactory,
    Tables,
    select_rows,
)
from tempolearn.modeling.networks import NetworkFactory
from tempolearn.paradigms.mole.design.network_settings import MoleNetwork
from tempolearn.paradigms.mole.design.rules import (
    FIRST_TRIALS,
    SECOND_TRIALS,
    build_game_trials,
    classify_congruence,
)
from tempolearn.paradigms.mole.design.settings import GAMES, HOLES, TRIALS_PER_GAME, MoleSettings
from tempolearn.paradigms.mole.modeling.learner import INPUTS, MoleLearner, Probes, group_by_game
from tempolearn.paradigms.mole.modeling.stored_games import UNSEEN, complete_games, infer_rules

TABLE_NAMES = ("game", "prediction", "similarity")
DRAWS_FOR_PROBABILITY = 100  # a probe's choice probability is the proportion correct


def _get_layer_sizes(settings: MoleSettings) -> tuple[int, int]:
    return INPUTS, HOLES


def _select_trials(schedule: Schedule, stored: Mapping[str, pd.DataFrame]) -> Tables:
    """Return the rules, and the games, probes and triads that the participant reached."""
    key = ["games_played", "trial"]
    trials = select_rows(stored["game"], key, required=["game", "location"])
    played = trials.drop_duplicates(["stage", "games_played"])
    played_index = pd.MultiIndex.from_frame(played[["stage", "games_played"]])

    def find_games(table: pd.DataFrame) -> np.ndarray:
        return played_index.get_indexer(pd.MultiIndex.from_frame(table[played_index.names]))

    games = np.full((len(played), 1 + TRIALS_PER_GAME), UNSEEN)
    games[:, 0] = played["game"]
    game_index, trial = find_games(trials), trials["trial"].to_numpy(int)
    games[game_index, trial] = trials["location"]
    participant_id = stored["game"]["participant_id"].iloc[0]
    rules = schedule.tables or infer_rules(games, participant_id)

    probes = select_rows(stored["prediction"], key, required=[])
    probes = probes[
        (find_games(probes) >= 0) & probes["trial"].isin([*FIRST_TRIALS, *SECOND_TRIALS])
    ]
    triads = select_rows(stored["similarity"], ["trial"], required=["reference", "left", "right"])
    # Without `target`, a choice and its accuracy identify it.
    other = triads["left"] + triads["right"] - triads["choice"]
    implied = triads["choice"].where(triads["correct"] == 1, other.where(triads["correct"] == 0))
    triads = triads.assign(target=triads["target"].fillna(implied)).dropna(subset="target")
    return {
        "games": rules["games"],
        "pairs": rules["pairs"],
        "played": {"games": games, "stage": played["stage"].to_numpy()},
        "game": {"row": trials["row"].to_numpy(), "step": game_index * TRIALS_PER_GAME + trial - 1},
        "prediction": {name: probes[name].to_numpy(int) for name in ("row", "stage", "trial")}
        | {
            "games_played": find_games(probes) + 1,
            "target": probes["target"].fillna(0).to_numpy(int),
        },
        "similarity": {
            name: triads[name].to_numpy(int)
            for name in ("row", "stage", "reference", "left", "right", "target")
        },
    }


def _train_network(
    settings: MoleNetwork,
    session: Tables,
    create_rng: RngFactory,
    factory: NetworkFactory | None,
) -> tuple[nn.Module, Tables]:
    """Return the trained network and its columns of each task.

    Before a test, it plays the participant's games so far and then more rounds by the same rules.
    For a later session it starts again, so those rounds never precede a participant's game.
    """
    extra_games = group_by_game(
        build_game_trials(
            session["games"], session["pairs"], settings.rounds, create_rng("more rounds")
        )
    )
    played = complete_games(session["played"]["games"], extra_games)
    if "is_known" in session["games"]:
        extra_games = extra_games[session["games"]["is_known"][extra_games[:, 0] - 1]]
    tests = {
        "prediction": partial(_predict, played, session["pairs"], create_rng("noise")),
        "similarity": partial(_run_similarity_task, create_rng("judgements")),
    }
    played_counts = {
        name: np.searchsorted(session["played"]["stage"], session[name]["stage"], side="right")
        for name in tests
    }
    answers: dict[str, list[Columns]] = {}
    for count in np.unique(np.concatenate([*played_counts.values(), [len(played)]])):
        games = np.concatenate(
            [played[:count], extra_games[: max(0, settings.rounds * GAMES - count)]]
        )
        learner = MoleLearner(settings, create_rng("weights"), factory)
        states: list[np.ndarray] = []
        outputs = learner.play(games, states, count)[:count]
        for name, run_test in tests.items():
            if (is_due := played_counts[name] == count).any():
                trials = {key: values[is_due] for key, values in session[name].items()}
                answers.setdefault(name, []).append(run_test(learner, trials))

    tables = {
        name: {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
        for name, parts in answers.items()
    }
    # A game's last location is never an input.
    padded = np.pad(states, [(0, 0), (0, 1), (0, 0)], constant_values=np.nan)
    steps = session["game"]["step"]
    tables["game"] = {
        "row": session["game"]["row"],
        "surprisal": learner.compute_surprisal(outputs, played)[steps],
        HIDDEN_STATE: padded.reshape(-1, padded.shape[2])[steps],
    }
    return learner.network, tables


def _predict(
    played: np.ndarray,
    pairs: Columns,
    rng: np.random.Generator,
    learner: MoleLearner,
    probes: Columns,
) -> Columns:
    settings = learner.settings
    (choices,) = learner.predict(
        Probes.from_table(played, probes), [settings.noise], DRAWS_FOR_PROBABILITY, rng
    )
    position = np.where(np.isin(probes["trial"], FIRST_TRIALS), 1, 2)[:, None]
    location = played[probes["games_played"] - 1, probes["trial"]]
    target = np.where(probes["target"] > 0, probes["target"], location)[:, None]
    stored_choices = choices[:, : settings.draws]
    return _expand_draws(
        probes["row"],
        (choices == target).mean(axis=1),
        choice=stored_choices,
        congruence=classify_congruence(pairs, position, target, stored_choices),
    )


def _run_similarity_task(
    rng: np.random.Generator, learner: MoleLearner, triads: Columns
) -> Columns:
    probability = learner.compute_similarity_choices(triads)
    correct = rng.random((len(probability), learner.settings.draws)) < probability[:, None]
    target = triads["target"][:, None]
    foil = (triads["left"] + triads["right"])[:, None] - target
    return _expand_draws(
        triads["row"],
        probability,
        choice=np.where(correct, target, foil),
        correct=correct.astype(int),
    )


def _expand_draws(rows: np.ndarray, probability: np.ndarray, **responses: np.ndarray) -> Columns:
    """Return a row for each draw of each trial, from `responses` shaped (trials, draws)."""
    draws = responses["choice"].shape[1]
    return {name: values.ravel() for name, values in responses.items()} | {
        "row": rows.repeat(draws),
        "draw": np.tile(np.arange(1, draws + 1), len(rows)),
        "choice_probability": probability.repeat(draws),
    }


NETWORK_ADAPTER = NetworkAdapter(
    TABLE_NAMES, _get_layer_sizes, _select_trials, _train_network, ("game", "location"), "round"
)
