"""Each built-in learner against a dense float64 implementation, and user-defined learners."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tempolearn.errors import UserError
from tempolearn.learners import (
    LEARNERS,
    builtin,
    compute_surprisal,
    create_precomputed_learner,
    create_stream,
    define_learner,
    predict_after_lead_ins,
    predict_within_stream,
)
from tempolearn.learners.kernels import convert_to_bits


def get_row(history, count, lag=1):
    return history[-lag] if len(history) >= lag else count


def define_counts(order):
    class Counts:
        def __init__(self, count, half_life, prior_count):
            self.table = np.zeros((count + 1,) * (order - 1) + (count,))
            self.count, self.decay, self.prior = count, 0.5 ** (1 / half_life), prior_count

        def get_counts(self, history):
            return self.table[tuple(get_row(history, self.count, lag) for lag in range(1, order))]

        def predict(self, history):
            return self.get_counts(history) + self.prior / self.count

        def update(self, history, stimulus):
            self.table *= self.decay
            self.get_counts(history)[stimulus] += 1

    return Counts


class Successor:
    def __init__(self, count, learning_rate, uniform_weight, discount=0):
        self.matrix = np.full((count + 1, count), 1 / count)
        self.count, self.rate = count, learning_rate
        self.weight, self.discount = uniform_weight, discount

    def predict(self, history):
        row = self.matrix[get_row(history, self.count)]
        return (1 - self.weight) * row + self.weight / self.count

    def update(self, history, stimulus):
        target = (1 - self.discount) * np.eye(self.count)[stimulus]
        target += self.discount * self.matrix[stimulus]
        row = self.matrix[get_row(history, self.count)]
        row += self.rate * (target - row)


class LatentContext:
    """Keeps each context's counts given that it is active and given that it is not."""

    def __init__(self, count, hazard, prior_count):
        self.active, self.inactive = np.zeros((2, count + 1, count, 6))
        self.belief = self.peak = np.eye(6)[0]
        self.count, self.hazard, self.prior = count, hazard, prior_count

    def compute_step(self, history):
        entry = np.r_[1, self.peak[:-1] ** 2 + 1e-6]
        transitions = (1 - self.hazard) * np.eye(6) + self.hazard * entry / entry.sum()
        pairs = self.belief[:, None] * transitions
        prior = pairs.sum(axis=0)
        stay, leave = np.diag(pairs) / prior, (self.belief - np.diag(pairs)) / (1 - prior)
        active = stay * self.active + (1 - stay) * self.inactive
        inactive = leave * self.active + (1 - leave) * self.inactive
        counts = active[get_row(history, self.count)] + self.prior / self.count
        return prior * counts / counts.sum(axis=0), active, inactive

    def predict(self, history):
        return self.compute_step(history)[0].sum(axis=1)

    def update(self, history, stimulus):
        joint, self.active, self.inactive = self.compute_step(history)
        self.active[get_row(history, self.count), stimulus] += 1
        self.belief = joint[stimulus] / joint[stimulus].sum()
        self.peak = np.maximum(self.peak, self.belief)


REFERENCES = {
    "frequency": define_counts(1),
    "bigram": define_counts(2),
    "trigram": define_counts(3),
    "delta_rule": Successor,
    "successor": Successor,
    "latent_context": LatentContext,
}
each_learner = pytest.mark.parametrize("name", LEARNERS)


def create_random_stream(trial_count=200, **columns):
    stimuli = np.random.default_rng(0).choice(5, trial_count, p=[0.4, 0.3, 0.2, 0.08, 0.02])
    block = np.arange(trial_count) // 70
    return create_stream(stimuli, block=block, stimulus_labels=range(5), **columns)


def get_parameters(name, column):
    return {key: values[column] for key, values in LEARNERS[name].grid.items()}


@each_learner
def test_surprisal_matches_dense_implementation(name):
    stream = create_random_stream()
    actual = compute_surprisal(name, stream)
    for column in (0, 13, actual.shape[1] - 1):
        reference = REFERENCES[name](5, **get_parameters(name, column))
        expected = []
        for index, stimulus in enumerate(stream.stimulus):
            history = stream.stimulus[index // 70 * 70 : index]
            weights = reference.predict(history)
            expected.append(-np.log2(weights[stimulus] / weights.sum()))
            reference.update(history, stimulus)
        np.testing.assert_allclose(actual[:, column], expected, atol=2e-3)


def test_bigram_matches_hand_calculation():
    bits = compute_surprisal("bigram", create_stream(list("abab")), {"half_life": 4})
    count = 0.5 ** (1 / 4)
    np.testing.assert_allclose(
        2.0 ** -bits[:, 0], [0.5, 0.5, 0.5, (count + 0.5) / (count + 1)], 1e-6
    )


@each_learner
@settings(max_examples=15)
@given(data=st.data())
def test_surprisal_is_causal_and_normalized(name, data):
    stimuli = st.lists(st.integers(0, 2), max_size=40)
    past, future = data.draw(stimuli), data.draw(stimuli)
    runs = [
        compute_surprisal(name, create_stream([*past, *rest], stimulus_labels=range(3)))
        for rest in ([0], [1], [2, *future])
    ]
    np.testing.assert_allclose(runs[0][: len(past)], runs[2][: len(past)], atol=1e-6)
    np.testing.assert_allclose(sum(2.0 ** -run[len(past)] for run in runs), 1, atol=1e-4)


# The class interface cannot express latent_context's frozen inference, which is tested separately.
@pytest.mark.parametrize(
    ("name", "frozen"),
    [(name, False) for name in LEARNERS] + [(name, True) for name in list(LEARNERS)[:-1]],
)
def test_lead_in_predictions_match_dense_implementation(name, frozen):
    stream, parameters = create_random_stream(80), get_parameters(name, 13)
    reference = define_learner("dense", REFERENCES[name], **{k: [v] for k, v in parameters.items()})
    trials = [[0, 1, 2], [], [3, 0]], [[0, 1], [2, 0], [4, 1]]
    actual = predict_after_lead_ins(name, stream, *trials, frozen=frozen)
    expected = predict_after_lead_ins(reference, stream, *trials, frozen=frozen)
    np.testing.assert_allclose(actual[..., 13], expected[..., 0], atol=1e-4)


@each_learner
def test_continued_learning_equals_longer_stream(name):
    stimuli = [0, 1, 2, 0, 1, 1, 2, 0]
    actual = predict_after_lead_ins(
        name, create_stream(stimuli), [[0, 2], [1, 0]], [[0, 1, 2]] * 2, frozen=False
    )
    longer = create_stream([*stimuli, 0, 2, 1, 0, 2], sequence=[0] * 8 + [1, 1, 2, 2, 2])
    np.testing.assert_allclose(actual[1, 2], 2.0 ** -compute_surprisal(name, longer)[-1], 1e-4)


@each_learner
def test_frozen_trials_do_not_depend_on_order(name):
    stream, lead_ins = create_random_stream(), [[0, 1, 2, 2], [3, 3, 2], [1]]
    forward = predict_after_lead_ins(name, stream, lead_ins, [[0, 1]] * 3)
    backward = predict_after_lead_ins(name, stream, lead_ins[::-1], [[0, 1]] * 3)
    np.testing.assert_allclose(forward, backward[::-1], atol=1e-6)


@each_learner
def test_probes_match_surprisal(name):
    stream, indices = create_random_stream(cue=np.arange(200) // 9 % 2), [150, 0, 70, 71, 150]
    actual = predict_within_stream(name, stream, indices, [range(5)] * 5)
    expected = 2.0 ** -compute_surprisal(name, stream)[indices]
    np.testing.assert_allclose(actual[range(5), stream.stimulus[indices]], expected, 1e-4)


def test_latent_context_infers_context_from_lead_in(simulate_stream):
    stream = simulate_stream()
    trials = [[0, 4, 1, 5, 2, 6, 3], [0, 5, 1, 6, 2, 7, 3]], [[7, 4], [4, 7]]
    learner = LEARNERS["latent_context"]
    column = np.flatnonzero((learner.grid["hazard"] == 0.016) & (learner.grid["prior_count"] == 1))
    assert predict_after_lead_ins(learner, stream, *trials)[:, 0, column].min() > 0.9
    assert predict_after_lead_ins("bigram", stream, *trials)[:, 0].min(axis=0).max() <= 0.5


def test_cue_weight_mixes_shared_and_separate_learners():
    cue = np.arange(200) // 10 % 2
    stream = create_random_stream(cue=cue)
    shared, mixed, separate = (
        2.0 ** -compute_surprisal("frequency", stream, {"cue_weight": w}) for w in (0, 0.25, 1)
    )
    subset = create_stream(stream.stimulus[cue == 1], stimulus_labels=range(5))
    expected = 2.0 ** -compute_surprisal("frequency", subset, {})
    np.testing.assert_allclose(separate[cue == 1], expected, 1e-5)
    expected = 2.0 ** -compute_surprisal("frequency", create_random_stream(), {})
    np.testing.assert_allclose(shared, expected, 1e-5)
    np.testing.assert_allclose(mixed, 0.75 * shared + 0.25 * separate, 1e-5)


@pytest.mark.parametrize("name", ["successor", "latent_context"])
def test_chunked_grid_equals_unchunked_grid(name, monkeypatch):
    expected = compute_surprisal(name, create_random_stream())
    monkeypatch.setattr(builtin, "MAX_STATE_BYTES", 6000)
    np.testing.assert_allclose(compute_surprisal(name, create_random_stream()), expected, atol=1e-5)


def test_trigram_over_500_stimuli_is_sparse():
    stream = create_stream(np.random.default_rng(0).permutation(5000) % 500)
    compute_surprisal("trigram", create_random_stream())
    tracemalloc.start()
    compute_surprisal("trigram", stream)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6  # one full float32 table is 500 MB


def test_function_learner_receives_past_stimuli():
    def count_stimuli(stimuli, count, prior):
        return np.bincount(stimuli, minlength=count) + prior

    learner, stream = define_learner("counts", count_stimuli, prior=[1]), create_stream(list("aab"))
    np.testing.assert_allclose(
        2.0 ** -compute_surprisal(learner, stream)[:, 0], [1 / 2, 2 / 3, 1 / 4], 1e-6
    )
    frozen = predict_after_lead_ins(learner, stream, [["b", "b"], ["a"]], [["a", "b"]] * 2)
    np.testing.assert_allclose(frozen[:, 0, 0], [3 / 7, 4 / 6], 1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: compute_surprisal("bigarm", s), "Did you mean 'bigram'"),
        (lambda s: compute_surprisal("bigram", s, {"halflife": 9}), "Did you mean 'half_life'"),
        (lambda s: compute_surprisal("bigram", s, {"half_life": 0}), "from 4 to 8192"),
        (lambda s: compute_surprisal("bigram", [0, 1]), "stream must be Stream"),
        (lambda s: compute_surprisal(define_learner("x", lambda *_: [1, -1]), s), "non-negative"),
        (lambda s: compute_surprisal(define_learner("x", lambda *_: [1]), s), r"shape \(2\)"),
        (lambda s: compute_surprisal(create_precomputed_learner("x", [[1]]), s), "for 1 trials"),
        (lambda s: create_precomputed_learner("x", [[np.nan]]), "NaN"),
        (lambda s: define_learner("baseline", print), "other than"),
        (lambda s: define_learner("x", dict), "predict and update"),
        (lambda s: predict_after_lead_ins("bigram", s, [[7]], [[0, 1]]), "unknown label"),
        (lambda s: predict_within_stream("bigram", s, [3], [[0, 1]]), "from 0 to 2"),
        (lambda s: create_stream([0, 1, None]), "missing or unknown label at index 2"),
        (lambda s: create_stream([0, 1], [0.5]), "must have 2 values"),
        (lambda s: create_stream([0, 1], ["fast", 1]), "array of numbers"),
        (lambda s: create_stream([0, 1], correct=[1, 2]), "from 0 to 1"),
        (lambda s: create_stream(range(1001)), "2 to 1,000 stimuli"),
        (lambda s: create_stream(np.arange(100_001) % 2), "100,000 trials"),
    ],
)
def test_invalid_input_is_rejected(call, message):
    with pytest.raises(UserError, match=message):
        call(create_stream([0, 1, 0]))


def test_bits_match_numpy_over_full_range():
    probabilities = np.r_[0, -1e-9, np.geomspace(1e-12, 1, 9998)].astype(np.float32).reshape(-1, 4)
    expected = -np.log2(np.maximum(probabilities.astype(float), 2.0**-30))
    np.testing.assert_allclose(convert_to_bits(probabilities), expected, rtol=1e-7, atol=3e-7)
