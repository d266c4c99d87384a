"""The regression against dense linear algebra, and fits against planted effects."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special, stats

from tempolearn.errors import UserError
from tempolearn.learners import (
    FitSettings,
    combine_evidence,
    compare_learners,
    compute_surprisal,
    create_precomputed_learner,
    create_stream,
    fit_cohort,
    fit_participant,
    run_recovery,
    score_choices,
)
from tempolearn.learners.baseline import Design, build_design
from tempolearn.learners.regression import NOISE_DECAYS, Regression


def test_evidence_matches_dense_marginal_likelihood():
    rng, count = np.random.default_rng(0), 80
    covariates = np.c_[np.ones(count), rng.normal(size=(count, 2))].astype(np.float32)
    bits = rng.normal(size=(count, 1)).astype(np.float32)
    outcome = (
        covariates[:, 1]
        + 0.2 * bits[:, 0]
        + np.convolve(rng.normal(size=82), [1, 1, 1], "valid") / 2
    )
    regression = Regression(Design(covariates, 0), outcome, np.arange(count), FitSettings())
    lags = np.subtract.outer(np.arange(count), np.arange(count)) - 1
    whitening = np.eye(count)
    for decay, weight in zip(NOISE_DECAYS, regression.noise_weights, strict=True):
        whitening -= weight * (1 - decay) * decay ** np.maximum(lags, 0) * (lags >= 0)
    x, y, s = whitening @ covariates, whitening @ outcome, whitening @ bits[:, 0]
    covariance = np.eye(count) + x @ np.diag([1e6, 1, 1]) @ x.T

    def compute_log_likelihood(matrix):
        residual_sum = y @ np.linalg.solve(matrix, y)
        return -(np.linalg.slogdet(matrix)[1] + (count - 1) * np.log(residual_sum)) / 2

    expected = compute_log_likelihood(covariance + 0.3**2 * np.outer(s, s))
    expected -= compute_log_likelihood(covariance)
    posterior = regression.compute_posterior(bits)
    assert regression.noise_weights[0] > 0.3
    assert posterior.two_sided_log_factor[0] == pytest.approx(expected, abs=1e-3)
    density = stats.norm(posterior.mean[0], posterior.sd[0])
    mass = density.sf(0)
    assert posterior.log_factor[0] == pytest.approx(expected + np.log(2 * mass), abs=1e-3)
    positive_mean = integrate.quad(lambda b: b * density.pdf(b), 0, 2)[0] / mass
    assert posterior.positive_mean[0] == pytest.approx(positive_mean)


def test_heldout_prediction_matches_ridge_refit():
    rng, count = np.random.default_rng(0), 200
    x = np.c_[np.ones(count), rng.normal(size=(count, 3))].astype(np.float32)
    outcome = x @ [0, 0.5, 0, 1] + rng.normal(size=count)
    regression = Regression(Design(x[:, :3], 0), outcome, np.arange(count), FitSettings())
    actual = regression.predict_heldout(np.ascontiguousarray(x[:, 3:]), np.zeros(1))
    fold = np.arange(29, 48)  # the second fold after 10 warm-up trials
    train_x, train_y = np.delete(x, fold, axis=0), np.delete(outcome, fold)
    penalty = np.diag([0, 1, 1, 0.3**-2])
    expected = x[fold] @ np.linalg.solve(train_x.T @ train_x + penalty, train_x.T @ train_y)
    np.testing.assert_allclose(actual[fold], expected, atol=1e-4)


def test_heldout_prediction_ignores_outcomes_of_its_fold(simulate_stream):
    stream = simulate_stream()
    stream = replace(stream, outcome=np.maximum(stream.outcome, 0.2))
    fold, outcome = slice(174, 288), stream.outcome.copy()
    outcome[fold] = 2 * outcome[fold][::-1]
    before, after = (
        fit_participant(s, ["bigram"]).learners["bigram"].predicted
        for s in (stream, replace(stream, outcome=outcome))
    )
    np.testing.assert_allclose(before[fold], after[fold], rtol=1e-3)
    assert not np.allclose(before[288:], after[288:], rtol=1e-2)


def test_planted_slope_and_parameter_are_recovered(simulate_stream):
    stream = simulate_stream(parameters={"half_life": 50}, noise_sd_ms=30)
    fits = fit_participant(stream).learners
    assert max(fits, key=lambda name: fits[name].log_evidence) == "bigram"
    assert fits["bigram"].slope == pytest.approx(20, rel=0.2)
    assert fits["bigram"].heldout_r2_gain > 0.1
    half_life = fits["bigram"].parameters["half_life"]
    assert 15 < half_life.ci_low < 50 < half_life.ci_high < 150


def test_negative_slope_is_reported_but_is_no_evidence(simulate_stream):
    fit = fit_participant(simulate_stream(ms_per_bit=-40), ["bigram"]).learners["bigram"]
    assert fit.slope_ci_high < 0
    assert fit.log_bayes_factor < 0


def test_no_learning_is_calibrated_under_skew_drift_and_practice(simulate_stream):
    noise = {"noise_shape": 0.8, "autocorrelation": 0.5, "drift_fraction": 0.3, "practice_ms": 800}
    streams = {str(seed): simulate_stream("baseline", seed, **noise) for seed in range(60)}
    fits = fit_cohort(streams, ["frequency", "bigram"]).tabulate_fits()
    assert set(compare_learners(fits).query("reference == 'baseline'")["winner"]) == {""}
    assert ((fits["slope_ci_low"] > 0) | (fits["slope_ci_high"] < 0)).sum() <= 12  # 6 expected
    assert (fits["log_bayes_factor"] > np.log(3)).sum() <= 6


def test_recency_effect_is_not_attributed_to_learning():
    rng = np.random.default_rng(0)
    stimuli = rng.integers(8, size=3000)
    lag = pd.Series(range(3000)).groupby(stimuli).diff().fillna(1)
    stream = create_stream(stimuli, np.exp(-0.7 + 0.05 * np.log(lag) + rng.normal(0, 0.1, 3000)))
    with_recency, without = (
        fit_participant(stream, ["frequency"], FitSettings(omitted_terms=terms)).learners
        for terms in ((), ("recency", "repetition"))
    )
    assert with_recency["frequency"].log_bayes_factor < 1
    assert without["frequency"].log_bayes_factor > 20


def test_baseline_columns_match_hand_calculation():
    stream = create_stream(
        list("aabaa"), [0.5, 0.5, None, 0.5, 0.5], correct=[0, 1, 0, 0, 1], block=[1, 1, 1, 1, 2]
    )
    settings = FitSettings(omitted_terms=("practice", "block_position"))
    expected = {
        "intercept": [1, 1, 1, 1, 1],
        "log_lag": [0, 0, 0, np.log(2) / 3, 0],
        "first_presentation": [1, 0, 1, 0, 0],
        "lag_2": [0, 0, 0, 1, 0],
        "lag_3": [0] * 5,
        "lag_4": [0] * 5,
        "repetition": [0, 1, 0, 0, 0],
        "previous_error": [0, 1, 0, 0, 0],
        "previous_miss": [0, 0, 0, 1, 0],
        "a": [1, 1, 0, 1, 1],
        "b": [0, 0, 1, 0, 0],
    }
    np.testing.assert_allclose(
        build_design(stream, settings).matrix.T, list(expected.values()), 1e-6
    )


def test_many_stimuli_with_few_trials_do_not_overfit():
    rng = np.random.default_rng(0)
    stream = create_stream(rng.permutation(450) % 150, rng.lognormal(-0.5, 0.2, 450))
    assert fit_participant(stream, []).learners["baseline"].heldout_r2 > -0.1


def test_excluded_trials_are_counted_and_have_no_influence(simulate_stream):
    def fit_with(excluded_time):
        source = simulate_stream(noise_sd_ms=50)
        outcome, index = source.outcome.copy(), np.arange(1200)
        outcome[100:105] = [excluded_time, excluded_time, np.nan, excluded_time / 100, 9]
        stream = create_stream(source.stimulus, outcome, correct=index != 100, spoiled=index == 101)
        return fit_cohort({"p": stream}, ["bigram"], FitSettings(max_response_time_s=5))

    cohort = fit_with(0.3)
    pd.testing.assert_frame_equal(cohort.tabulate_fits(), fit_with(3).tabulate_fits())
    assert cohort.tabulate_participants().filter(like="_count").iloc[0].tolist() == [1195] + [1] * 5
    excluded = cohort.tabulate_predictions("p")[100:105]
    assert list(excluded["status"]) == ["error", "spoiled", "miss", "anticipation", "outlier"]
    assert excluded["predicted_bigram"].isna().all()


def test_unusable_participants_get_a_note(simulate_stream):
    stream = simulate_stream()
    constant = replace(stream, outcome=np.full(1200, 0.5))
    cohort = fit_cohort({"a": simulate_stream(pair_count=10), "b": constant, "c": stream})
    assert list(cohort.tabulate_participants()["note"]) == [
        "20 trials are usable; at least 50 are required.",
        "The outcome is constant.",
        "",
    ]
    assert set(cohort.tabulate_fits()["participant_id"]) == {"c"}


def test_other_outcome_is_fitted_in_its_own_unit(simulate_stream):
    stream = simulate_stream()
    bits = compute_surprisal("bigram", stream, {})
    outcome = 3 * bits[:, 0] - 20 + np.random.default_rng(1).normal(0, 5, 1200)
    learners = [create_precomputed_learner("known", bits)]
    fit = fit_participant(replace(stream, outcome=outcome), learners, FitSettings("other"))
    assert fit.learners["known"].slope == pytest.approx(3, abs=0.5)
    assert fit.noise_sd == pytest.approx(np.hypot(5, 3 * bits.std()), rel=0.25)


def test_precomputed_learner_equals_its_source_in_a_pickling_map(simulate_stream):
    stream = simulate_stream()
    grid = fit_participant(stream, ["bigram"]).learners["bigram"].grid
    columns = [*range(64), 0, 0, 0]  # replicates must not add prior weight
    learner = create_precomputed_learner(
        "copy",
        compute_surprisal("bigram", stream)[:, columns],
        {name: values[columns] for name, values in grid.items()},
    )
    cohort = fit_cohort(
        {"p": stream},
        ["bigram"],
        individual_learners={"p": [learner]},
        map_function=lambda *arguments: map(*pickle.loads(pickle.dumps(arguments))),
    )
    fits = cohort.tabulate_fits().set_index("learner").drop(columns="participant_id")
    np.testing.assert_allclose(fits.loc["copy"], fits.loc["bigram"], atol=5e-3)


def test_choices_and_response_times_are_combined(simulate_stream):
    stream = simulate_stream(ms_per_bit=5)
    bits = compute_surprisal("bigram", stream)[:, [5, 40]]
    learner = create_precomputed_learner("networks", bits, {"bound": [0.2, 0.6]})
    fit = fit_participant(stream, [learner]).learners["networks"]
    probabilities = np.tile([[0.8, 0.5], [0.2, 0.5]], (5, 1, 1))
    chosen = [0, 0, 0, 1, -1]
    informed = special.expit(np.log(4) * np.array([[0.5], [1], [2], [4], [8]]))
    guess_rates = np.linspace(0.05, 0.95, 10)
    first = (1 - guess_rates) * informed + guess_rates / 2
    likelihood = np.array([np.mean(first**3 * (1 - first)), 0.5**4])
    joint = likelihood * np.exp(fit.log_posterior)
    estimate = combine_evidence(fit, probabilities, chosen)
    np.testing.assert_allclose(
        estimate.choices["bound"].probabilities, likelihood / likelihood.sum()
    )
    np.testing.assert_allclose(estimate.combined["bound"].probabilities, joint / joint.sum())
    score = score_choices(fit, probabilities, chosen)
    assert (score.choice_count, score.agreement) == (4, 0.75)
    assert score.log_bayes_factor == pytest.approx(np.log(joint.sum() / 0.5**4))


def test_simulated_noise_has_the_requested_moments(simulate_stream):
    settings = {"drift_fraction": 0, "practice_ms": 0, "stimulus_sd_ms": 0, "autocorrelation": 0.4}
    times = simulate_stream("baseline", pair_count=25_000, **settings).outcome * 1000
    assert (times.mean(), times.std()) == pytest.approx((650, 155), rel=0.02)
    assert stats.skew(times) == pytest.approx(1.32, abs=0.15)
    assert np.corrcoef(times[1:], times[:-1])[0, 1] == pytest.approx(0.4, abs=0.04)


def test_recovery_flags_identical_learners(simulate_stream):
    stream = simulate_stream()
    bits = compute_surprisal("bigram", stream, {})
    copies = [create_precomputed_learner(name, bits) for name in "ab"]
    recovery = run_recovery(
        {"p": stream}, ["latent_context", *copies], simulation_count=12, parameter_source="defaults"
    )
    pairs = recovery.tabulate_pairs().set_index(["first", "second"])
    assert pairs.loc[("a", "b"), "accuracy"] == 0.5
    assert list(pairs.index[~pairs["distinguishable"]]) == [("a", "b")]
    shares = recovery.tabulate_confusion().set_index(["generating_learner", "learner"])["share"]
    assert shares["a", "a"] == shares["a", "b"] > 0.35
    assert shares.groupby("generating_learner").sum().to_numpy() == pytest.approx(1)
    assert recovery.summarize_parameters()["coverage"].min() > 0.7


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: fit_participant(s, "bigram"), "must be a list"),
        (lambda s: fit_participant(s, ["bigram", "bigram"]), "different name"),
        (lambda s: fit_cohort({}), "at least one"),
        (lambda s: fit_cohort({"7": s}, [create_precomputed_learner("x", [[1]])]), "Participant 7"),
        (lambda s: FitSettings(omitted_terms=("recncy",)), "Did you mean 'recency'"),
        (lambda s: FitSettings(fold_count=1), "from 2 to 20"),
        (
            lambda s: fit_participant(create_stream(np.arange(30_000) % 1000, np.arange(30_000))),
            "exceeds the limit",
        ),
    ],
)
def test_invalid_input_is_rejected(simulate_stream, call, message):
    with pytest.raises(UserError, match=message):
        call(simulate_stream())
