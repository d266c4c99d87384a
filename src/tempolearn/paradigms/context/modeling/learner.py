"""A network that learns one schedule's stream and then takes its 2AFC test."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import log_softmax
from torch import nn

from tempolearn.design.schedule import Columns
from tempolearn.errors import UserError
from tempolearn.modeling.arguments import (
    parse_array,
    require_columns,
    require_integer,
    require_rng,
    require_type,
)
from tempolearn.modeling.frozen import compute_lesioned_outputs, respond
from tempolearn.modeling.lessons import Lesson, Recipe, Trace, truncated_lesson
from tempolearn.modeling.networks import Network, NetworkFactory, build_seeded_module, init_uniform
from tempolearn.modeling.training import make_trainer
from tempolearn.paradigms.context.design.network_settings import ContextNetwork

INIT_BOUNDS = (0.08, 0.2, 0.4, 0.6, 0.8, 1.0, 1.2, 1.4)


@dataclass(frozen=True)
class Questions:
    """2AFC trials, with objects counted from 0.

    Attributes
    ----------
    shown
        Shape (trials, steps): the lead-in, then the cue.
    target, lure
        The correct and the incorrect option of each trial.
    """

    shown: np.ndarray
    target: np.ndarray
    lure: np.ndarray

    @classmethod
    def of(cls, afc: Columns) -> Self:
        """Return the trials of a table.

        Parameters
        ----------
        afc
            A table with `lead_in`, `cue`, `target` and `lure`, with objects counted from 1.
        """
        require_columns("afc", afc, ("lead_in", "cue", "target", "lure"))
        try:
            lead_in = np.array([text.split() for text in afc["lead_in"]], dtype=int)
        except ValueError as error:
            raise UserError(
                "Every lead_in must hold equally many object numbers, separated by spaces."
            ) from error
        shown = np.column_stack([lead_in, afc["cue"]])
        return cls(shown - 1, afc["target"] - 1, afc["lure"] - 1)

    def margins(self, evidence: np.ndarray) -> np.ndarray:
        """Return target minus lure on each trial.

        Parameters
        ----------
        evidence
            Shape (trials, objects).
        """
        trial = np.arange(len(self.target))
        return evidence[trial, self.target] - evidence[trial, self.lure]


class ContextLearner:
    """A network and its trainer for the context paradigm.

    Parameters
    ----------
    settings
        The `network` section of a context study's settings.
    objects
        The number of objects.
    rng
        The generator of the initial weights.
    factory
        Builds a user's module from the input and output sizes. By default, `Network`.
    features
        Shape (objects, features). By default, objects are one-hot.
    """

    def __init__(
        self,
        settings: ContextNetwork,
        objects: int,
        rng: np.random.Generator,
        factory: NetworkFactory | None = None,
        features: np.ndarray | None = None,
    ) -> None:
        require_type("settings", settings, ContextNetwork, "`settings.network` of a context study")
        require_integer("objects", objects)
        require_rng(rng)
        if features is not None:
            features = parse_array("features", features, ("objects", "features"))
            if len(features) != objects:
                raise UserError(f"features must have {objects} rows; got {len(features)}.")
        self.settings = settings
        self.codes = np.asarray(np.eye(objects) if features is None else features, np.float32)
        width = self.codes.shape[1]
        self.network: nn.Module
        if factory is not None:
            self.network = build_seeded_module(factory, width, width, rng)
        else:
            network = Network(width, width, settings.hidden_units, settings.cell)
            self.network = init_uniform(network, settings.init_bound, rng, settings.init_scope)
        recipe = Recipe(
            "cross_entropy" if features is None else "cosine", "adam", settings.learning_rate
        )
        self.trainer = make_trainer(self.network, recipe)
        # With features, the option nearer the output by cosine is chosen.
        self._directions = self.codes / np.linalg.norm(self.codes, axis=1, keepdims=True)

    def build_lesson(self, learning: Columns) -> Lesson:
        """Return the `Lesson` of predicting each next object, from a reset state in each block.

        Parameters
        ----------
        learning
            A schedule's `learning` table, with `object` and `block`.
        """
        require_columns("learning", learning, ("object", "block"))
        stream = self._encode_objects("learning", np.asarray(learning["object"]) - 1)
        block = learning["block"][:-1]
        resets = np.diff(block, prepend=0) != 0
        return truncated_lesson(stream[:-1], stream[1:], resets, self.settings.truncation)

    def learn(self, learning: Columns) -> Trace:
        """Train for the settings' epochs, and return the trace of the first.

        Parameters
        ----------
        learning
            A schedule's `learning` table, with `object` and `block`.
        """
        lesson = self.build_lesson(learning)
        trace = self.trainer.train(lesson)
        for _ in range(self.settings.epochs - 1):
            self.trainer.train(lesson)
        return trace

    def margins(self, questions: Questions, lesion: np.ndarray | None = None) -> np.ndarray:
        """Return target minus lure on each trial. With one-hot objects these are log odds.

        Parameters
        ----------
        questions
            The 2AFC trials.
        lesion
            The indices of the hidden units to silence.
        """
        require_type("questions", questions, Questions, "the result of Questions.of(afc)")
        inputs = self._encode_objects("questions", questions.shown)
        outputs = respond(self.network, inputs, lesion).outputs[:, -1]
        return questions.margins(outputs @ self._directions.T)

    def compute_lesion_margins(
        self, questions: Questions, lesions: Sequence[np.ndarray]
    ) -> np.ndarray:
        """Return `margins` with a row for each of `lesions`.

        Parameters
        ----------
        questions
            The 2AFC trials.
        lesions
            Arrays of indices of hidden units.
        """
        assert isinstance(self.network, Network), "Only the built-in network can be lesioned."
        outputs = compute_lesioned_outputs(self.network, self.codes, questions.shown, lesions)
        return np.array([questions.margins(each @ self._directions.T) for each in outputs])

    def compute_readout_lesion_margins(
        self, questions: Questions, lesions: Sequence[np.ndarray]
    ) -> np.ndarray:
        """Return a row of margins per lesion, whose units are zeroed only at the readout.

        Parameters
        ----------
        questions
            The 2AFC trials.
        lesions
            Arrays of indices of hidden units.
        """
        assert isinstance(self.network, Network), "Only the built-in network can be lesioned."
        inputs = self._encode_objects("questions", questions.shown)
        hidden = respond(self.network, inputs).hidden[:, -1]
        weight, bias = (each.detach().numpy() for each in self.network.readout.parameters())
        margins = []
        for lesion in lesions:
            outputs = np.delete(hidden, lesion, axis=1) @ np.delete(weight, lesion, axis=1).T + bias
            margins.append(questions.margins(outputs @ self._directions.T))
        return np.array(margins)

    def _encode_objects(self, name: str, indices: np.ndarray) -> np.ndarray:
        object_count = len(self.codes)
        if indices.dtype.kind not in "iu" or ((indices < 0) | (indices >= object_count)).any():
            raise UserError(f"The objects in {name} must be integers from 1 to {object_count}.")
        return self.codes[indices]


def choose_targets(margins: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return whether the target is chosen: if its margin is positive, and at random if it is 0."""
    return np.where(margins == 0, rng.random(margins.shape) < 0.5, margins > 0)


def compute_surprisal(outputs: np.ndarray, objects: np.ndarray) -> np.ndarray:
    """Return each object's surprisal in nats under the preceding prediction; NaN for the first."""
    nats = -log_softmax(outputs.astype(float), axis=1)[np.arange(len(outputs)), objects[1:] - 1]
    return np.append(np.nan, nats)
