"""The context measures, on constructed activations and responses with known results."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import integrate, linalg, stats

from tempolearn.design import default_settings, make_schedule
from tempolearn.modeling.lessons import Trace, encode_one_hot
from tempolearn.paradigms.context.modeling import indices, observers, simulations
from tempolearn.paradigms.context.modeling.learner import (
    Questions,
    choose_targets,
    compute_surprisal,
)
from tempolearn.paradigms.context.modeling.likelihood import (
    compute_choice_likelihood,
    estimate_correct_probability,
)

CONTEXT = default_settings("context", 11)
PATTERNS = linalg.hadamard(64)[1:] / 8  # centred, of length 1, and uncorrelated


def test_context_f_matches_scipy_anova():
    hidden, in_b = np.random.default_rng(0).normal(size=(41, 6)), np.arange(41) < 17
    expected = stats.f_oneway(hidden[in_b], hidden[~in_b]).statistic
    np.testing.assert_allclose(indices.compute_context_f(hidden, in_b), expected)
    assert indices.compute_critical_f(400, 150) == pytest.approx(13.10, abs=0.005)


def test_sparse_index_uses_corrected_threshold():
    in_b = np.arange(400) >= 200
    hidden = np.tile(np.resize([-1.0, 1.0], (400, 1)), 150)
    # A shift of d gives F = 99.5 d². 12.9 is above the paper's threshold, but under the true one.
    hidden[in_b, :30] += (13.3 / 99.5) ** 0.5
    hidden[in_b, 30:60] += (12.9 / 99.5) ** 0.5
    hidden[:, -1] = 0.5
    assert indices.compute_sparse_index(indices.compute_context_f(hidden, in_b), 400) == 120 / 150


@pytest.mark.parametrize(("context", "expected"), [(0, 0), (1, 1), (2, 4)])
def test_distributed_index_equals_variance_ratio(context, expected):
    """With context c: within = (9 + c²) / (10 + c²), between = 9 / (10 + c²), the index c²."""
    cue, in_b, half = np.array(list(product(range(5), (0, 1), (0, 1)))).T
    hidden = 3 * PATTERNS[cue] + context * PATTERNS[5 + in_b] + PATTERNS[7 + np.arange(20)] + 0.3
    index = indices.compute_distributed_index(hidden, cue + 4, in_b == 1, half)
    assert index == pytest.approx(expected, abs=1e-9)


def test_indices_use_last_block_with_balanced_halves():
    learning = make_schedule(CONTEXT, 1).tables["learning"]
    step = np.arange(1599)
    in_b, late = (learning["context"] == "B")[:-1], step // 50 % 2
    noise = np.random.default_rng(1).normal(size=(1599, 64))

    def code(hidden):
        arguments = (Trace(None, hidden), learning, CONTEXT.design)
        distributed = simulations.measure_distributed_code(*arguments, "alternate", None)
        return *simulations.measure_unit_selectivity(*arguments), distributed

    objects = 30 * PATTERNS[learning["object"][:-1]] + noise
    _, sparse, distributed = code(objects + 50 * PATTERNS[20] * (in_b & (step < 1200))[:, None])
    assert sparse > 0.9
    assert abs(distributed) < 0.2
    f, _, distributed = code(objects + 20 * np.eye(64)[7] * in_b[:, None])
    assert f.argmax() == 7
    assert distributed > 10
    cues = np.arange(1200, 1599, 2)
    cells = 4 * learning["object"][cues] + 2 * in_b[cues] + late[cues]
    assert (pd.crosstab(cells, indices.split_halves(cells)) == 5).all(axis=None)


def test_switch_latency_follows_last_error():
    right = np.ones((4, 50), bool)
    right[1, 0] = right[2, [3, 20]] = right[3, 49] = False
    assert indices.compute_switch_latency(right).tolist() == [1, 2, 22, 51]

    learning = make_schedule(CONTEXT, 1).tables["learning"]
    outputs = encode_one_hot(learning["object"][1:] - 1, 11)
    outputs[[1, 3, 1599 - 2]] *= -1  # predictions from second items do not count
    outputs[400 + 2 * 7] *= -1  # the 8th pair of block 2's first run
    latencies = simulations.compute_block_latencies(Trace(outputs, None), learning, CONTEXT.design)
    assert latencies.tolist() == [1, (9 + 1 + 1 + 1) / 4, 1, 1]


def test_surprisal_scores_next_object():
    outputs = np.log([[0.5, 0.25, 0.25], [0.1, 0.1, 0.8]]) + 7
    np.testing.assert_allclose(
        compute_surprisal(outputs, np.array([1, 2, 3])), -np.log([np.nan, 0.25, 0.8])
    )


def test_only_ties_are_random():
    chosen = choose_targets(np.tile([1e-9, -1e-9, 0], (2000, 1)), np.random.default_rng(2)).mean(
        axis=0
    )
    np.testing.assert_allclose(chosen, [1, 0, 0.5], atol=0.04)


@pytest.mark.parametrize("objects", [10, 11])
def test_observer_accuracy_matches_expected_values(objects):
    for slot in range(1, 6):
        result = simulations.run_observers(CONTEXT.changed(design={"objects": objects}), slot)
        blind, last, bayesian = pd.DataFrame(result["accuracy"], columns=simulations.SCORES).iloc
        assert (blind.direct_a, blind.direct_b, blind.dependent) == (0.5, 0.5, pytest.approx(5 / 6))
        assert (last.direct_a, last.direct_b, last.indirect_a) == (0, 1, 0.5)
        assert (bayesian == 1).all()


def test_bayesian_observer_requires_lead_in():
    tables, rng = make_schedule(CONTEXT, 1).tables, np.random.default_rng(3)
    afc, questions = tables["afc"], Questions.of(tables["afc"])
    direct = afc["trial_type"] == "direct"
    for context, other in ("AB", "BA"):
        lead_in = Questions.of(afc).shown[afc["context"] == other][0, :6]
        questions.shown[afc["context"] == context, :6] = lead_in
    assert (
        observers.compute_observer_accuracy(tables["learning"], questions, 11, rng)[
            2, direct
        ].mean()
        < 0.2
    )


@pytest.mark.parametrize("context_count", [2, 3])
def test_forward_backward_matches_path_enumeration(context_count):
    likelihoods, rate = np.random.default_rng(4).random((context_count, 6)), 0.2
    paths = np.array(list(product(range(context_count), repeat=6)))
    joint = np.where(np.diff(paths), rate / (context_count - 1), 1 - rate).prod(axis=1)
    joint *= likelihoods[paths, range(6)].prod(axis=1) / context_count
    posterior, scales = np.empty_like(likelihoods), np.empty(6)
    observers.run_forward_backward(likelihoods, rate, posterior, scales)
    expected = [joint @ (paths == context) / joint.sum() for context in range(context_count)]
    np.testing.assert_allclose(posterior, expected)
    assert scales.prod() == pytest.approx(joint.sum())


@pytest.mark.parametrize("cell", ["gru", "rnn", "feedforward"])
def test_lesion_margins_match_separate_runs_and_torch(cell):
    settings = CONTEXT.changed(network={"cell": cell, "hidden_units": 20})
    schedule, learner, _ = simulations.prepare_simulation(settings, 1)
    questions = Questions.of(schedule.tables["afc"])
    lesions = [np.arange(0), np.array([7, 2]), np.arange(20)]
    np.testing.assert_array_equal(
        learner.compute_lesion_margins(questions, lesions),
        [learner.margins(questions, lesion) for lesion in lesions],
    )
    at_readout = learner.compute_readout_lesion_margins(questions, lesions)
    with torch.no_grad():
        learner.network.readout.weight[:, [7, 2]] = 0
        outputs = learner.network(torch.eye(11)[questions.shown])[0][:, -1].numpy()
    np.testing.assert_allclose(at_readout[1], questions.margins(outputs), atol=1e-5)


def test_likelihood_integrates_over_lapses():
    correct = np.arange(54) < 40
    fitted, lapse = compute_choice_likelihood(np.array([np.ones(54), np.full(54, 0.5)]), correct)
    exact = integrate.quad(lambda x: (1 - x / 2) ** 40 * (x / 2) ** 14, 0, 1, epsabs=0)[0]
    np.testing.assert_allclose(fitted, [np.log(exact), 54 * np.log(0.5)], atol=1e-3)
    assert lapse[0] == pytest.approx(2 * 14 / 54, abs=0.011)


def test_correct_probability_predicts_further_network():
    means = np.linspace(-2, 2, 9)
    margins = np.random.default_rng(5).normal(means, 2, size=(1, 4000, 9))
    np.testing.assert_allclose(
        estimate_correct_probability(margins)[0], stats.norm.cdf(means / 2), atol=0.02
    )
