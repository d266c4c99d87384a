"""An invalid argument of the public API raises a `UserError` that names the parameter."""

import numpy as np
import pytest
import torch

from tempolearn import modeling as api
from tempolearn.design import default_settings
from tempolearn.errors import UserError

NETWORK, RECIPE, RNG = api.Network(3, 3, 4), api.Recipe(), np.random.default_rng(0)
CONTEXT, MOLE = (default_settings(name, 1).network for name in ("context", "mole"))
LEARNER = api.ContextLearner(CONTEXT, 11, RNG)
STEPS, RESETS = np.eye(3), [True, False, False]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: api.model_study("in", "out", network={"cell": "rnn"}), r"^network .*\[network\]"),
        (lambda: api.model_study("in", "out", network=NETWORK), "^network .* instance of Network"),
        (lambda: api.model_study("in", "out", network=lambda size: None), "^network must"),
        (lambda: api.model_study("in", "out", api.Network), "^pilot must"),
        (lambda: api.model_study(None, "out"), "^study must"),
        (lambda: api.respond(NETWORK, STEPS), r"^inputs .* got shape \(3, 3\)"),
        (lambda: api.respond(NETWORK, "abc"), "^inputs must"),
        (lambda: api.respond(api.Network(2, 2).double(), STEPS[None]), "^inputs must have 2"),
        (lambda: api.respond(NETWORK, STEPS[None], [4]), "^lesion .* 0 to 3"),
        (lambda: api.respond(api.Network, STEPS[None]), "^network .* the class Network"),
        (lambda: api.Lesson(STEPS, STEPS[:2], RESETS, [0, 3]), "same length; got 3, 2 and 3"),
        (lambda: api.Lesson(STEPS, STEPS, RESETS, []), "^update_edges"),
        (lambda: api.Lesson(STEPS, STEPS, RESETS, [0, 0.5, 3]), "^update_edges"),
        (lambda: api.Lesson(STEPS * np.nan, STEPS, RESETS, [0, 3]), "^inputs .* NaN"),
        (lambda: api.truncated_lesson(STEPS, [0, 1, 2], RESETS), "^targets must"),
        (lambda: api.truncated_lesson(STEPS, STEPS, RESETS, 1.5), "^truncation must"),
        (lambda: api.Recipe(loss="mse"), "^loss must"),
        (lambda: api.Recipe(learning_rate=-1), "^learning_rate must"),
        (lambda: api.Network(3, 3, 0), "^hidden_size must"),
        (lambda: api.Network(3, 3, cell="lstm"), "^cell must"),
        (lambda: api.make_trainer(None, RECIPE), "^network must"),
        (lambda: api.make_trainer(NETWORK, "adam"), "^recipe must"),
        (lambda: api.make_trainer(NETWORK, RECIPE).train(STEPS), "^lesson must"),
        (lambda: api.AutogradTrainer(NETWORK, RECIPE, "invalid"), "^device"),
        (lambda: api.save_network("weights.pt", NETWORK), "^network must"),
        (lambda: api.save_network(NETWORK, "missing/weights.pt"), "^path"),
        (lambda: api.load_network("missing.pt"), "^path"),
        (lambda: api.load_network(__file__), "^path"),
        (lambda: api.ContextLearner(MOLE, 11, RNG), "^settings must"),
        (lambda: api.ContextLearner(CONTEXT, 11, 1), "^rng must"),
        (lambda: api.ContextLearner(CONTEXT, 11, RNG, lambda a, b: None), "value of factory"),
        (lambda: api.ContextLearner(CONTEXT, 11, RNG, features=STEPS), "^features must"),
        (lambda: LEARNER.learn({"object": [1, 2]}), "^learning lacks .* block"),
        (lambda: LEARNER.learn({"object": [0, 1], "block": [1, 1]}), "learning .* 1 to 11"),
        (lambda: LEARNER.margins({}), "^questions must"),
        (lambda: api.Questions.of(None), "^afc must"),
        (lambda: api.MoleLearner(MOLE, RNG).play(STEPS), "row of games"),
        (lambda: api.reproduce_context("out", features=[[1]]), ": features must"),
        (lambda: api.reproduce_context("out", 10), ": only must"),
        (lambda: api.reproduce_mole(None), ": out must"),
        (lambda: api.reproduce_mole("out", models=2.5), ": models must"),
        (lambda: api.reproduce_mole("out", network=api.Network), ": network must"),
        (lambda: api.reproduce_mole("out", people=3), ": people must"),
        (lambda: api.reproduce_mole("out", jobs="2"), ": jobs must"),
    ],
)
def test_error_names_parameter(call, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match=message):
        call()
    assert not any(tmp_path.iterdir())


def test_lists_and_tensors_are_accepted_as_arrays():
    expected = api.respond(NETWORK, STEPS[None]).outputs
    for inputs in ([STEPS.tolist()], torch.eye(3)[None]):
        np.testing.assert_array_equal(api.respond(NETWORK, inputs).outputs, expected)
