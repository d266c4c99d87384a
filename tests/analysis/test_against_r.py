"""Agreement with R on frozen synthetic cohorts. reference/freeze.py writes the reference files."""

from functools import cache
from pathlib import Path

import pandas as pd
import pytest

from tempolearn.analysis.stats.results import build_results_table, select_results
from tempolearn.paradigms.context.analysis import afc_model, awareness_split, switches
from tempolearn.paradigms.context.analysis import scores as context_scores
from tempolearn.paradigms.context.analysis import statistics as context
from tempolearn.paradigms.mole.analysis import models, response_times
from tempolearn.paradigms.mole.analysis import scores as mole_scores
from tempolearn.paradigms.mole.analysis import statistics as mole

REFERENCE = Path(__file__).parent / "reference"
MOLE_COHORTS = ["mole_paper", "mole_null", "mole_small"]


def read_trials(cohort, task):
    return pd.read_csv(REFERENCE / cohort / f"{task}.csv.gz")


def compute_max_differences(results, cohort, file):
    """Return the maximum difference from R per column. A missing value counts as infinite.

    The difference of a statistic above 1 is relative, since it inherits the SE's relative error.
    """
    expected = pd.read_csv(REFERENCE / cohort / file)
    keys = [key for key in ("test", "group") if key in expected]
    expected, actual = expected.set_index(keys), build_results_table(results).set_index(keys)
    assert set(actual.index[actual["not_computed"] == ""]) == set(expected.index)
    differences = (actual.reindex_like(expected) - expected).abs().fillna(float("inf"))
    differences["statistic"] /= expected["statistic"].abs().clip(lower=1)
    return differences.where(expected.notna(), 0).max()


@cache
def fit_mixed_models(cohort):
    similarity = read_trials(cohort, "similarity")
    wordings = similarity.groupby("participant_id")["wording"].first()
    probes = models.select_probe_trials(read_trials(cohort, "prediction"))
    return models.fit_all_models(probes, models.select_similarity_trials(similarity, wordings))


def run_context_tests(cohort):
    afc = read_trials(cohort, "afc")
    scores = context_scores.compute_trial_scores(
        afc, context_scores.compute_mean_rt(read_trials(cohort, "learning")), 4
    )
    scores["condition"] = afc.groupby("participant_id")["condition"].first()
    return [
        *context.run_accuracy_tests(scores),
        *context.run_accuracy_anova(scores),
        *context.run_trend_tests(scores),
        *context.run_anticipation_anova(scores, "dependent"),
        *context.run_anticipation_anova(scores, "independent"),
        *context.run_confidence_tests(scores),
    ]


def run_mole_tests(cohort):
    tables = read_trials(cohort, "prediction"), read_trials(cohort, "similarity")
    scores = mole_scores.compute_trial_scores(*tables, range(5, 9))
    return [
        *mole.run_sensitivity_tests(scores),
        *mole.run_similarity_tests(scores),
        *mole.run_rule_tests(scores),
        *mole.run_correlation_tests(scores, 1 / 3),
    ]


@pytest.mark.parametrize("cohort", ["context_unequal", "context_one_condition"])
def test_context_tests_agree(cohort):
    differences = compute_max_differences(run_context_tests(cohort), cohort, "classical.csv")
    assert differences.max() < 1e-6, differences


def test_context_tests_beyond_the_paper_agree_with_three_contexts_and_conditions():
    afc, learning = (read_trials("context_further", task) for task in ("afc", "learning"))
    participants = afc.groupby("participant_id")[["condition", "noticed"]].first()
    rt = context_scores.compute_mean_rt(learning)
    scores = context_scores.compute_trial_scores(afc, rt, 2, contexts=("A", "B", "C")).join(
        [switches.compute_switch_costs(switches.select_switch_trials(learning, 5)), participants]
    )
    order = pd.CategoricalDtype(participants["condition"].unique())
    scores = scores.astype({"condition": order}).assign(aware=float("nan"))
    results = [
        *select_results(context.run_accuracy_tests(scores), "afc_?", "afc_independent"),
        *switches.run_switch_tests(scores),
        *awareness_split.run_awareness_split_tests(scores),
    ]
    differences = compute_max_differences(results, "context_further", "classical.csv")
    assert differences.max() < 1e-6, differences


def test_afc_model_agrees_with_lme4_and_emmeans():
    afc = read_trials("context_further", "afc")
    counts = afc_model.count_afc_trials(afc, afc.groupby("participant_id")["condition"].first())
    results = afc_model.run_afc_model_tests(counts)
    differences = compute_max_differences(results, "context_further", "mixed.csv")
    assert differences[["estimate", "se", "p", "p_adjusted"]].max() < 2e-3, differences
    assert differences[["statistic", "chi2"]].max() < 0.005, differences


def test_mole_rt_growth_agrees():
    tables = (read_trials("mole_further", task) for task in ("game", "prediction"))
    scores = response_times.compute_rt_growth(response_times.compute_rt_advantages(*tables, 8))
    results = response_times.run_rt_tests(scores)
    differences = compute_max_differences(results, "mole_further", "classical.csv")
    assert differences.max() < 1e-6, differences


@pytest.mark.parametrize("cohort", MOLE_COHORTS)
def test_mole_t_tests_and_correlations_agree(cohort):
    differences = compute_max_differences(run_mole_tests(cohort), cohort, "classical.csv")
    assert differences.max() < 1e-6, differences


@pytest.mark.parametrize("cohort", MOLE_COHORTS)
def test_mixed_models_agree_with_lme4_and_emmeans(cohort):
    differences = compute_max_differences(fit_mixed_models(cohort).results, cohort, "mixed.csv")
    assert differences[["estimate", "se", "model_se", "p", "p_adjusted"]].max() < 2e-3, differences
    assert differences[["statistic", "chi2"]].max() < 0.005, (
        differences
    )  # as far as they are printed


@pytest.mark.parametrize("cohort", MOLE_COHORTS)
def test_difference_from_default_lme4_is_within_its_convergence_error(cohort):
    results = select_results(fit_mixed_models(cohort).results, "paper_*")
    differences = compute_max_differences(results, cohort, "mixed_at_lme4_defaults.csv")
    default, converged = (
        pd.read_csv(REFERENCE / cohort / name, index_col="test")
        for name in ("mixed_at_lme4_defaults.csv", "mixed.csv")
    )
    for column in ("estimate", "se"):
        assert differences[column] < (default[column] - converged[column]).abs().max() + 3e-4


def test_the_reference_holds_singular_and_regular_fits():
    assert fit_mixed_models("mole_paper").models["paper_probe_high"].random_sd["game"] > 0.1
    singular = [r for r in fit_mixed_models("mole_null").results if r.note.startswith("Singular")]
    assert any("participant" in r.note for r in singular)
    assert any("game" in r.note for r in singular)
    models = fit_mixed_models("mole_paper").models
    assert models["probe_high_trial2_time"].estimates.random_rank == 2
    assert 1 < models["type"].estimates.random_rank < 5
