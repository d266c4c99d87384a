"""The per-network tasks of each part of the whack-a-mole paper."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from tempolearn.design.factory import make_schedule
from tempolearn.design.schedule import Columns, create_rng
from tempolearn.modeling.sweep import Arrays
from tempolearn.paradigms.mole.design.probes import schedule_probes
from tempolearn.paradigms.mole.design.rules import build_game_trials, classify_congruence
from tempolearn.paradigms.mole.design.settings import GAMES, HOLES, MoleSettings
from tempolearn.paradigms.mole.design.similarity import TRIAD_TYPES
from tempolearn.paradigms.mole.modeling.learner import MoleLearner, Probes, group_by_game
from tempolearn.paradigms.mole.modeling.trajectories import (
    compute_mean_states,
    compute_state_distances,
)

SCORES = ("low_sensitivity", "high_sensitivity", *TRIAD_TYPES)
NOISE_GRID = (0.01, *(tenths / 10 for tenths in range(1, 21)), 10.0)
MAX_TRAINING_ROUNDS = 240
TEST_ROUNDS = 800


class NetworkSimulation:
    """A slot's network, with its training rounds and its held-out test rounds."""

    def __init__(self, settings: MoleSettings, slot: int, test_rounds: int = TEST_ROUNDS) -> None:
        self.settings, self.test_rounds = settings, test_rounds
        self.rng = partial(create_rng, settings.seed, slot)
        self.tables = make_schedule(settings, slot, audit=False).tables
        self.learner = MoleLearner(settings.network, self.rng("weights"))
        # Every part draws as many rounds, so that a slot is the same network in all of them.
        rounds = max(MAX_TRAINING_ROUNDS, settings.network.rounds)
        self._games, self._played = group_by_game(self._draw_trials(rounds, "more rounds")), 0

    def _draw_trials(self, rounds: int, purpose: str) -> Columns:
        return build_game_trials(
            self.tables["games"], self.tables["pairs"], rounds, self.rng(purpose)
        )

    def train_until(self, round_: int) -> None:
        self.learner.play(self._games[self._played : round_ * GAMES])
        self._played = round_ * GAMES

    @cached_property
    def test_trials(self) -> Columns:
        return self._draw_trials(self.test_rounds, "test rounds")

    @cached_property
    def probes(self) -> tuple[Columns, Probes]:
        """Probes scheduled as for participants. The high rule is scored at trial 2 only."""
        design = self.settings.design.model_copy(update={"rounds": self.test_rounds})
        table = schedule_probes(self.test_trials, design, self.rng("test probes"))
        is_scored = (table["position"] == 2) | (table["trial"] == 2)
        table = {name: column[is_scored] for name, column in table.items()}
        return table, Probes.from_table(group_by_game(self.test_trials), table)

    def measure_sensitivity(self, noise_levels: Sequence[float]) -> np.ndarray:
        """Return the low and high sensitivity at each noise level."""
        table, probes = self.probes
        choices = self.learner.predict(
            probes, noise_levels, self.settings.network.draws, self.rng("noise")
        )
        return np.array([score_sensitivity(self.tables["pairs"], table, each) for each in choices])

    def measure_similarity(self, step_count: int = 1) -> np.ndarray:
        """Return the accuracy on each of `TRIAD_TYPES`: a row from sampling, and one expected."""
        triads, draws = self.tables["similarity"], self.settings.network.draws
        expected = self.learner.compute_similarity_choices(triads, step_count)
        sampled = self.rng("judgements").binomial(draws, expected) / draws
        membership = triads["trial_type"][:, None] == np.array(TRIAD_TYPES)
        return np.stack([sampled, expected]) @ membership / membership.sum(axis=0)

    def compute_scores(self) -> np.ndarray:
        """Return `SCORES` from sampled choices, followed by the expected similarity scores."""
        sensitivity = self.measure_sensitivity([self.settings.network.noise])
        return np.append(sensitivity, self.measure_similarity())

    def measure_distances(self) -> np.ndarray:
        """Return the distances between the mean hidden states of the test rounds."""
        states = compute_mean_states(self.learner.network, group_by_game(self.test_trials))
        return compute_state_distances(states, self.tables["games"])


def score_sensitivity(pairs: Columns, probes: Columns, choices: np.ndarray) -> tuple[float, float]:
    """Return congruent minus opposite (probes, draws) choices at second and first locations."""
    position, target, choice = np.ogrid[:3, :HOLES, :HOLES]
    congruence = classify_congruence(pairs, position, target, choice)
    signs = (congruence == "congruent").astype(np.int8) - (congruence == "opposite")
    signs[:, :, 0] = 0  # Neither rule predicts the centre.
    scored = signs[probes["position"][:, None], probes["target"][:, None], choices]
    return scored[probes["position"] == 2].mean(), scored[probes["position"] == 1].mean()


def train_and_test(
    settings: MoleSettings, slot: int, rounds: Sequence[int], test_rounds: int = TEST_ROUNDS
) -> Arrays:
    """Return the scores after each of `rounds`."""
    simulation, scores = NetworkSimulation(settings, slot, test_rounds), []
    for round_ in rounds:
        simulation.train_until(round_)
        scores.append(simulation.compute_scores())
    return {"scores": np.array(scores)}


def sweep_noise_levels(settings: MoleSettings, slot: int, test_rounds: int = TEST_ROUNDS) -> Arrays:
    simulation = NetworkSimulation(settings, slot, test_rounds)
    simulation.train_until(settings.network.rounds)
    return {"sensitivity": simulation.measure_sensitivity(NOISE_GRID)}


def measure_trajectories(settings: MoleSettings, slot: int, rounds: Sequence[int]) -> Arrays:
    """Return the distances between mean hidden states after each of `rounds`."""
    simulation, distances = NetworkSimulation(settings, slot), []
    for round_ in rounds:
        simulation.train_until(round_)
        distances.append(simulation.measure_distances())
    return {"distances": np.array(distances, np.float32)}
