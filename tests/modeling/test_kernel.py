"""The fused kernel against stock torch."""

import copy

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

from tempolearn.errors import UserError
from tempolearn.modeling import (
    AutogradTrainer,
    FusedTrainer,
    Lesson,
    Network,
    Recipe,
    load_network,
    make_trainer,
    respond,
    save_network,
    truncated_lesson,
)
from tempolearn.modeling.frozen import create_probe_function
from tempolearn.modeling.lessons import encode_one_hot
from tempolearn.modeling.networks import init_like_keras, init_uniform
from tempolearn.paradigms.mole.modeling.learner import build_lesson

CELLS = ["gru", "rnn", "feedforward"]
LOSSES = ["cross_entropy", "squared_error", "softmax_squared_error", "cosine"]


class Subclass(Network):
    """The same network, which the kernel leaves to torch."""


def create_network(inputs=5, outputs=4, units=20, cell="gru", bound=0.3, kind=Network):
    return init_uniform(kind(inputs, outputs, units, cell), bound, np.random.default_rng(1))


def flatten_weights(network):
    return torch.cat([p.detach().ravel() for p in network.parameters()]).numpy()


def create_lesson(steps, inputs=5, outputs=4, truncation=1):
    rng = np.random.default_rng(2)
    targets = encode_one_hot(rng.integers(outputs, size=steps), outputs)
    resets = np.arange(steps) % 11 == 0
    return truncated_lesson(rng.normal(size=(steps, inputs)), targets, resets, truncation)


def test_context_network_matches_torch_at_every_step():
    steps, tolerance = 1599, 2e-5
    objects = np.random.default_rng(3).integers(11, size=steps + 1)
    inputs, resets = encode_one_hot(objects, 11), np.arange(steps) % 400 == 0
    network_under_test = create_network(11, 11, 150, bound=0.08)
    reference = copy.deepcopy(network_under_test)
    trace = FusedTrainer(network_under_test, Recipe()).train(
        truncated_lesson(inputs[:-1], inputs[1:], resets)
    )

    adam = torch.optim.Adam(reference.parameters(), lr=0.001)
    for step in range(steps):
        if resets[step]:
            state = torch.zeros(1, 150)
        hidden, state = reference.hidden(torch.tensor(inputs[step : step + 1]), state.detach())
        logits = reference.readout(hidden)
        adam.zero_grad()
        nn.CrossEntropyLoss()(logits, torch.tensor(objects[step + 1 : step + 2])).backward()
        adam.step()
        assert abs(trace.outputs[step] - logits[0].detach().numpy()).max() < tolerance
        assert abs(trace.hidden[step] - hidden[0].detach().numpy()).max() < tolerance
    np.testing.assert_allclose(
        flatten_weights(network_under_test), flatten_weights(reference), atol=10 * tolerance
    )


@pytest.mark.parametrize(("bound", "steps"), [(0.6, 60), (1.4, 4)])
def test_kernel_rounding_error_is_comparable_to_torch(bound, steps):
    """Rounding errors grow here, in torch too: at 1.4 they reach 0.04 within 30 steps."""
    inputs = encode_one_hot(np.random.default_rng(3).integers(11, size=steps + 1), 11)
    lesson = truncated_lesson(inputs[:-1], inputs[1:], np.arange(steps) == 0)
    network = create_network(11, 11, 150, bound=bound)
    exact = AutogradTrainer(copy.deepcopy(network).double(), Recipe()).train(lesson).outputs
    fused, autograd = (
        np.median(abs(trainer(copy.deepcopy(network), Recipe()).train(lesson).outputs - exact))
        for trainer in (FusedTrainer, AutogradTrainer)
    )
    assert 0 < fused < 5 * autograd < 0.01


@pytest.mark.parametrize("games_per_update", [1, 8])
def test_mole_weights_match_torch_after_every_update(games_per_update):
    rng = np.random.default_rng(4)
    network_under_test = init_like_keras(Network(17, 9), rng)
    reference, start = copy.deepcopy(network_under_test), flatten_weights(network_under_test)
    trainer = FusedTrainer(network_under_test, Recipe("squared_error", "rmsprop"))
    rmsprop = torch.optim.RMSprop(reference.parameters(), lr=0.001, alpha=0.9, eps=1e-7)
    for _ in range(6):
        games = np.column_stack(
            [rng.integers(1, 9, games_per_update), rng.integers(9, size=(games_per_update, 27))]
        )
        trainer.train(build_lesson(games, games_per_update))
        inputs = torch.zeros(games_per_update, 27, 17)
        for row, (game, *locations) in enumerate(games):
            inputs[row, :, game - 1] = inputs[row, range(27), 8 + np.array(locations)] = 1
        rmsprop.zero_grad()
        nn.MSELoss()(reference(inputs[:, :-1])[0], inputs[:, 1:, 8:]).backward()
        rmsprop.step()
        np.testing.assert_allclose(
            flatten_weights(network_under_test), flatten_weights(reference), atol=2e-5
        )
    assert abs(flatten_weights(network_under_test) - start).max() > 0.01


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("cell", CELLS)
@settings(max_examples=8)
@given(
    units=st.sampled_from([1, 7, 8, 15, 16, 17, 32, 50]),
    inputs=st.integers(1, 20),
    outputs=st.integers(2, 20),
    truncation=st.sampled_from([1, 3, 100]),
    optimiser=st.sampled_from(["adam", "rmsprop"]),
)
def test_trainers_agree_for_any_shape(cell, loss, units, inputs, outputs, truncation, optimiser):
    network_under_test, lesson = (
        create_network(inputs, outputs, units, cell),
        create_lesson(24, inputs, outputs, truncation),
    )
    reference, recipe = copy.deepcopy(network_under_test), Recipe(loss, optimiser)
    fused, autograd = (
        FusedTrainer(network_under_test, recipe),
        AutogradTrainer(reference, recipe, device="cpu"),
    )
    for _ in range(2):  # the optimiser's state carries on
        for actual, expected in zip(fused.train(lesson), autograd.train(lesson), strict=True):
            np.testing.assert_allclose(actual, expected, atol=1e-4)
    np.testing.assert_allclose(
        flatten_weights(network_under_test), flatten_weights(reference), atol=1e-4
    )


def test_tanh_is_accurate_for_extreme_inputs():
    network = Network(1, 1, 1, "rnn")
    nn.utils.vector_to_parameters(torch.tensor([1.0, 0, 0, 0, 1, 0]), network.parameters())
    x = np.float32(np.outer([-1, 1], np.geomspace(1e-12, 1e6, 2000)).reshape(-1, 1, 1))
    np.testing.assert_allclose(respond(network, x).hidden, np.tanh(x.astype(float)), rtol=4e-7)


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("lesioned", [0, 5, 20])
def test_lesion_equals_zeroing_units(cell, lesioned):
    network, rng = create_network(cell=cell), np.random.default_rng(5)
    inputs, lesion = np.float32(rng.normal(size=(3, 7, 5))), rng.permutation(20)[:lesioned]
    outputs, state = respond(network, inputs, lesion).outputs, None
    with torch.no_grad():
        for step in range(7):
            hidden = network(torch.tensor(inputs[:, step : step + 1]), state)[1][:, 0]
            hidden[:, lesion] = 0
            state = hidden[None]
            np.testing.assert_allclose(outputs[:, step], network.readout(hidden), atol=1e-5)


def test_probe_function_matches_replay():
    rng = np.random.default_rng(6)
    where = (np.float32(rng.normal(size=(3, 6, 5))), np.array([2, 0, 2, 1]), np.array([0, 5, 3, 3]))
    variants = np.float32(rng.normal(size=(4, 2, 5)))
    fused, autograd = (
        create_probe_function(create_network(kind=kind), *where) for kind in (Network, Subclass)
    )
    for _ in range(2):
        np.testing.assert_allclose(fused(variants), autograd(variants), atol=1e-5)


def test_unsupported_modules_use_autograd():
    frozen, hooked, replaced = create_network(), create_network(), create_network()
    frozen.readout.weight.requires_grad_(False)
    hooked.readout.register_forward_hook(lambda _, __, output: output * 2)
    replaced.hidden = nn.GRU(5, 20, num_layers=2, batch_first=True)
    assert isinstance(make_trainer(create_network(), Recipe()), FusedTrainer)
    for network in (
        frozen,
        hooked,
        replaced,
        create_network().double(),
        create_network(kind=Subclass),
    ):
        assert isinstance(make_trainer(network, Recipe()), AutogradTrainer)
        with pytest.raises(UserError, match="AutogradTrainer"):
            FusedTrainer(network, Recipe())


def test_trainer_uses_weights_edited_between_lessons():
    network = create_network()
    trainer = FusedTrainer(network, Recipe())
    trainer.train(create_lesson(5))
    nn.init.zeros_(network.readout.weight)
    nn.init.constant_(network.readout.bias, 3)
    assert (trainer.train(create_lesson(5)).outputs[0] == 3).all()


def test_training_restores_denormal_mode():
    FusedTrainer(create_network(), Recipe()).train(create_lesson(5))
    assert np.float32(1e-30) * np.float32(1e-10) > 0


def test_trainer_rejects_mismatched_data():
    trainer, valid_lesson = FusedTrainer(create_network(), Recipe()), create_lesson(6)
    with pytest.raises(UserError, match=r"inputs must have 5 units .* got 9"):
        trainer.train(create_lesson(6, inputs=9))
    with pytest.raises(UserError, match=r"targets must have 4 units .* got 30"):
        trainer.train(create_lesson(6, outputs=30))
    with pytest.raises(UserError, match="increase from 0 to the 6 steps"):
        Lesson(valid_lesson.inputs, valid_lesson.targets, valid_lesson.resets, np.array([0, 9]))
    with pytest.raises(UserError, match=r"resets\[0\] must be True"):
        Lesson(
            valid_lesson.inputs,
            valid_lesson.targets,
            ~valid_lesson.resets,
            valid_lesson.update_edges,
        )
    with pytest.raises(UserError, match="adam, rmsprop"):
        Recipe(optimiser="sgd")


def test_a_module_that_answers_in_another_form_is_told_the_right_one():
    with pytest.raises(UserError, match=r"must return \(outputs, hidden"):
        AutogradTrainer(nn.GRU(5, 4, batch_first=True), Recipe()).train(create_lesson(3))


def test_truncation_counts_from_each_reset():
    assert create_lesson(24, truncation=5).update_edges.tolist() == [0, 5, 10, 11, 16, 21, 22, 24]


@pytest.mark.parametrize("cell", CELLS)
def test_save_and_load_round_trip(cell, tmp_path):
    network = create_network(cell=cell)
    save_network(network, tmp_path / "réseau 1.pt")
    loaded = load_network(tmp_path / "réseau 1.pt")
    assert loaded.cell == cell
    assert (flatten_weights(loaded) == flatten_weights(network)).all()


def test_initial_weights_have_expected_bounds():
    rng = np.random.default_rng(7)
    for scope, limits in {"all": (1, 1), "hidden": (1, 0.1), "none": (0.1, 0.1)}.items():
        network = init_uniform(Network(11, 11, 100), 1, rng, scope)
        for layer, limit in zip((network.hidden, network.readout), limits, strict=True):
            assert flatten_weights(layer).min() == pytest.approx(-limit, rel=0.01)
            assert flatten_weights(layer).max() == pytest.approx(limit, rel=0.01)
    gru = init_like_keras(Network(17, 9), rng).hidden.requires_grad_(False)
    np.testing.assert_allclose(gru.weight_hh_l0.T @ gru.weight_hh_l0, np.eye(150), atol=1e-5)
    assert gru.weight_ih_l0.max() == pytest.approx((6 / (17 + 450)) ** 0.5, rel=0.01)
    assert not gru.bias_hh_l0.any()
