"""A network that plays whack-a-mole, predicts locations and judges the similarity of games."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special
from torch import nn

from tempolearn.design.schedule import Columns
from tempolearn.errors import UserError
from tempolearn.modeling.arguments import parse_array, require_columns, require_rng, require_type
from tempolearn.modeling.frozen import create_probe_function, respond
from tempolearn.modeling.lessons import Lesson, Recipe, encode_one_hot
from tempolearn.modeling.networks import (
    Network,
    NetworkFactory,
    build_seeded_module,
    init_like_keras,
)
from tempolearn.modeling.training import make_trainer
from tempolearn.paradigms.mole.design.network_settings import MoleNetwork
from tempolearn.paradigms.mole.design.settings import GAMES, HOLES, TRIALS_PER_GAME

INPUTS = GAMES + HOLES
STEPS = TRIALS_PER_GAME - 1  # each trial but the last predicts the next
GAME_BATCH_SIZE = 320  # bounds the memory of a long training
MIN_PROBABILITY = 0.001


def group_by_game(trials: Columns) -> np.ndarray:
    """Return a row per game played: the game number, then its 27 locations."""
    locations = trials["location"].reshape(-1, TRIALS_PER_GAME)
    return np.column_stack([trials["game"][::TRIALS_PER_GAME], locations])


def encode_games(games: np.ndarray) -> np.ndarray:
    """Return rows of `group_by_game` as (games, trials, 17): game units, then location units."""
    return encode_one_hot(games[:, :1] - 1, INPUTS) + encode_one_hot(GAMES + games[:, 1:], INPUTS)


def build_lesson(games: np.ndarray, games_per_update: int) -> Lesson:
    inputs, steps = encode_games(games), len(games) * STEPS
    return Lesson(
        inputs[:, :-1].reshape(steps, INPUTS),
        inputs[:, 1:, GAMES:].reshape(steps, HOLES),
        np.arange(steps) % STEPS == 0,
        np.append(np.arange(0, steps, STEPS * games_per_update), steps),
    )


@dataclass(frozen=True)
class Probes:
    """The positions of prediction probes. Identical repetitions of a game are stored once."""

    inputs: np.ndarray  # (distinct games, steps, 17)
    game: np.ndarray  # each probe's row in `inputs`
    step: np.ndarray  # the step whose output answers it

    @classmethod
    def from_table(cls, games: np.ndarray, prediction: Columns) -> Self:
        distinct, row = np.unique(
            games[prediction["games_played"] - 1], axis=0, return_inverse=True
        )
        return cls(encode_games(distinct)[:, :-1], row.ravel(), prediction["trial"] - 2)


class MoleLearner:
    """A network and its trainer for the whack-a-mole paradigm.

    Parameters
    ----------
    settings
        The `network` section of a mole study's settings.
    rng
        The generator of the initial weights.
    factory
        Builds a user's module from the input and output sizes. By default, `Network`.
    """

    def __init__(
        self, settings: MoleNetwork, rng: np.random.Generator, factory: NetworkFactory | None = None
    ) -> None:
        require_type("settings", settings, MoleNetwork, "`settings.network` of a mole study")
        require_rng(rng)
        self.settings = settings
        self.network: nn.Module
        if factory is not None:
            self.network = build_seeded_module(factory, INPUTS, HOLES, rng)
        else:
            network = Network(INPUTS, HOLES, settings.hidden_units, settings.cell)
            self.network = init_like_keras(network, rng)
        self._softmax = settings.output == "softmax"
        recipe = Recipe(
            "softmax_squared_error" if self._softmax else "squared_error",
            "rmsprop",
            settings.learning_rate,
        )
        self.trainer = make_trainer(self.network, recipe)

    def play(
        self, games: np.ndarray, states: list[np.ndarray] | None = None, state_count: int = 0
    ) -> np.ndarray:
        """Train on `games`, and return the outputs as (games, steps, holes).

        Parameters
        ----------
        games
            A row per game played: the game number, then its 27 locations.
        states, state_count
            The hidden states of the first `state_count` games, each (steps, units), are appended to
            `states`.
        """
        games = parse_array("games", games, ("games", "1 + trials"))
        if not (
            games.shape[1] == 1 + TRIALS_PER_GAME
            and games.dtype.kind in "iu"
            and ((games[:, 0] >= 1) & (games[:, 0] <= GAMES)).all()
            and ((games[:, 1:] >= 0) & (games[:, 1:] < HOLES)).all()
        ):
            raise UserError(
                f"Each row of games must hold a game from 1 to {GAMES}, followed by "
                f"{TRIALS_PER_GAME} integer locations from 0 to {HOLES - 1}."
            )
        outputs = np.empty((len(games), STEPS, HOLES), np.float32)
        for start in range(0, len(games), GAME_BATCH_SIZE):
            batch = slice(start, start + GAME_BATCH_SIZE)
            trace = self.trainer.train(build_lesson(games[batch], self.settings.games_per_update))
            outputs[batch] = trace.outputs.reshape(-1, STEPS, HOLES)
            if states is not None:
                by_game = trace.hidden.reshape(-1, STEPS, trace.hidden.shape[1])
                states.extend(by_game[: max(0, state_count - start)])
        return outputs

    def compute_surprisal(self, outputs: np.ndarray, games: np.ndarray) -> np.ndarray:
        """Return each trial's surprisal in nats from the outputs of `play`; NaN for the first.

        Squared error makes linear outputs estimate probabilities, but they may fall below zero,
        so they are floored and rescaled.

        Parameters
        ----------
        outputs
            The return value of `play`.
        games
            The argument of `play`.
        """
        outputs = outputs.astype(float)
        weights = np.maximum(
            special.softmax(outputs, axis=2) if self._softmax else outputs, MIN_PROBABILITY
        )
        p = np.take_along_axis(weights, games[:, 2:, None], axis=2)[:, :, 0] / weights.sum(axis=2)
        return np.column_stack([np.full(len(games), np.nan), -np.log(p)]).ravel()

    def predict(
        self, probes: Probes, noise_levels: Sequence[float], draws: int, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        """Yield the strongest outer location as (probes, draws), for each noise level.

        Every level scales the same draws, so that levels differ by nothing else.

        Parameters
        ----------
        probes
            The steps at which to predict.
        noise_levels
            SDs of the input noise.
        draws
            The number of noise samples per probe.
        rng
            The generator of the noise.
        """
        for outputs in self.compute_noisy_outputs(probes, noise_levels, draws, rng):
            yield outputs[:, :, 1:].argmax(axis=2) + 1

    def compute_noisy_outputs(
        self, probes: Probes, noise_levels: Sequence[float], draws: int, rng: np.random.Generator
    ) -> Iterable[np.ndarray]:
        """Return the outputs as (probes, draws, holes), for each noise level.

        Parameters
        ----------
        probes
            The steps at which to predict.
        noise_levels
            SDs of the input noise.
        draws
            The number of noise samples per probe.
        rng
            The generator of the noise.
        """
        at_probe = self.settings.noise_at == "probe"
        run_with_noise = self._run_noisy_probes if at_probe else self._run_noisy_games
        return run_with_noise(probes, noise_levels, draws, rng)

    def _limit_range(self, inputs: np.ndarray) -> np.ndarray:
        return inputs.clip(0, 1) if self.settings.noise_range == "clipped" else inputs

    def _run_noisy_probes(
        self, probes: Probes, levels: Sequence[float], draws: int, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        probe = create_probe_function(self.network, probes.inputs, probes.game, probes.step)
        clean = probes.inputs[probes.game, probes.step][:, None]
        noise = rng.standard_normal((len(clean), draws, INPUTS), dtype=np.float32)
        return (probe(self._limit_range(clean + np.float32(level) * noise)) for level in levels)

    def _run_noisy_games(
        self, probes: Probes, levels: Sequence[float], draws: int, rng: np.random.Generator
    ) -> np.ndarray:
        outputs = np.empty((len(levels), len(probes.step), draws, HOLES), np.float32)
        for step in np.unique(probes.step):
            is_at_step = probes.step == step
            clean = probes.inputs[probes.game[is_at_step], : step + 1]
            noise_steps = step + 1 if self.settings.noise_at == "every_step" else 1
            for draw in range(draws):
                noise = rng.standard_normal((len(clean), noise_steps, INPUTS), dtype=np.float32)
                for level, level_outputs in zip(levels, outputs, strict=True):
                    level_outputs[is_at_step, draw] = respond(
                        self.network, self._limit_range(clean + level * noise)
                    ).outputs[:, -1]
        return outputs

    def compute_similarity_choices(self, triads: Columns, step_count: int = 1) -> np.ndarray:
        """Return the probability of choosing each triad's target, from hidden correlations.

        Parameters
        ----------
        triads
            A table with the games `reference`, `target`, `left` and `right`.
        step_count
            A game's state is that after its unit alone was on for this many steps.
        """
        require_columns("triads", triads, ("reference", "target", "left", "right"))
        inputs = encode_one_hot(np.arange(GAMES), INPUTS)[:, None].repeat(step_count, axis=1)
        states = respond(self.network, inputs).hidden[:, -1]
        with np.errstate(invalid="ignore", divide="ignore"):  # constant states have r = 0
            r = np.nan_to_num(np.corrcoef(states))
        reference, target = triads["reference"] - 1, triads["target"] - 1
        foil = triads["left"] + triads["right"] - triads["target"] - 1
        return special.expit(
            (r[reference, target] - r[reference, foil]) / self.settings.temperature
        )
