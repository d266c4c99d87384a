"""The linear models, reliability and trimming, against values from reference/factorial.R."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tempolearn.analysis import Analyzer, Measure, TrialData, sentence
from tempolearn.analysis.covariates import parse_covariate
from tempolearn.analysis.factor_tests import run_measure_tests
from tempolearn.analysis.reliability import build_reliability_table, estimate_reliability
from tempolearn.analysis.stats.factorial import LinearDesign, code_levels
from tempolearn.analysis.stats.results import Result
from tempolearn.analysis.study_scores import score_study
from tempolearn.analysis.trimming import find_outliers, trim_response_times
from tempolearn.design import default_settings
from tempolearn.errors import UserError

REFERENCE = Path(__file__).with_name("reference")
INPUT = pd.read_csv(REFERENCE / "factorial_input.csv")
FACTORS = INPUT[["condition", "participant_group"]]
SETTINGS = default_settings("context", 1)


def run_tests(outcomes, factors=FACTORS, covariates=()):
    rows = INPUT.loc[factors.index]
    values = rows[outcomes].set_axis(range(1, len(outcomes) + 1), axis=1)
    return dict(run_measure_tests(values, factors, rows[list(covariates)], Measure("Score")))


def test_effects_match_clubsandwich_and_car():
    results = run_tests(["y1", "y2", "y3"], covariates=["age", "hand"])
    expected = pd.read_csv(REFERENCE / "factorial_expected.csv", index_col="effect")
    for effect, row in expected.iterrows():
        assert [getattr(results[effect], name) for name in row.index] == pytest.approx(list(row))


def test_two_groups_match_welch_t_test():
    factors = FACTORS.query("participant_group != 'teen'").assign(condition="all")
    result = run_tests(["y1"], factors)["group"]
    actual = [result.statistic**0.5, result.df_error, result.p, result.ci_low, result.ci_high]
    assert actual == pytest.approx(
        [0.1863178853, 15.129783323, 0.85467066, -0.90190744, 1.07483051]
    )
    assert "group (child minus adult) was not significant, *b* = 0.09," in sentence(result)


def test_two_sessions_match_paired_t_test():
    result = run_tests(["y1", "y2"], FACTORS[["condition"]].assign(condition="all"))["session"]
    assert (result.estimate, result.p) == pytest.approx((0.969818181818, 0.001091950742))


def test_null_rate_holds_when_small_group_has_large_variance():
    groups = np.repeat([0, 1], [8, 40])
    design = LinearDesign.create({"g": code_levels(pd.Series(groups))}, [(), ("g",)], groups)
    cohorts = np.random.default_rng(1).normal(size=(2000, 48, 1)) * np.where(groups, 1, 4)[:, None]
    p = np.array([design.test_term(y, ("g",), Result("")).p for y in cohorts])
    assert (p < 0.05).mean() == pytest.approx(0.05, abs=0.012)


def test_sparse_designs_are_reduced_or_not_computed():
    results = run_tests(["y1"], FACTORS.drop(index=[0, 1]))
    assert list(results) == ["group"]
    assert "Conditions are pooled" in results["group"].note
    assert "only one group" in run_tests(["y1"], FACTORS[:14])["group"].not_computed
    covariates = pd.DataFrame({"empty": np.nan, "copy": FACTORS["condition"].eq("a") * 1.0})
    results = dict(run_measure_tests(INPUT[["y1"]], FACTORS, covariates, Measure("Score")))
    assert "missing" in results["empty"].not_computed
    assert "determined by the others" in results["copy"].not_computed
    assert not results["group"].not_computed


def test_reliability_of_given_halves_matches_r():
    halves = [(INPUT[["y2"]].to_numpy(), INPUT[["y3"]].to_numpy())]
    row = estimate_reliability(halves, np.zeros(44, dtype=int), ["y"]).loc["y"]
    expected = [0.06739615913, -0.41865745706, 0.49437736746]
    assert list(row[["reliability", "ci_low", "ci_high"]]) == pytest.approx(expected)
    cells = FACTORS.groupby(list(FACTORS)).ngroup().to_numpy()
    assert estimate_reliability(halves, cells, ["y"])["half_r"].item() == pytest.approx(0.06834969)


def test_split_half_reliability_recovers_alpha_despite_condition_and_trial_type_effects():
    rng, ids = np.random.default_rng(1), pd.Index(range(300), name="participant_id").astype(str)
    items = rng.normal(size=(300, 1)) + 3 * rng.normal(size=(300, 12))
    alpha = 12 / 11 * (1 - items.var(axis=0).sum() / items.sum(axis=1).var())
    conditions, kinds = np.arange(300) % 2, np.arange(12) % 2
    values = items + 20 * conditions[:, None] + 20 * kinds
    trials = pd.DataFrame(
        {"participant_id": ids.repeat(12), "kind": np.tile(kinds, 300), "value": values.ravel()}
    )

    def compute_scores(data):
        return data.get_trials("afc").groupby("participant_id")[["value"]].mean()

    analyzer = Analyzer({}, compute_scores, None, split_strata={"afc": ("kind",)})
    participants = pd.DataFrame({"condition": conditions.astype(str)}, ids)
    scores = score_study(
        analyzer, TrialData(SETTINGS, participants, {"afc": trials}, "human"), None
    )
    table = build_reliability_table(analyzer, scores, ["afc"])
    assert table["reliability"].item() == pytest.approx(alpha, abs=0.025)


@pytest.mark.parametrize("method", ["sd", "mad"])
def test_outliers_match_r(method):
    assert np.flatnonzero(find_outliers(INPUT["y1"], [np.zeros(44)], method, 2.5)).tolist() == [16]


@pytest.mark.parametrize(("method", "expected"), [("sd", [9]), ("mad", [8, 9])])
def test_trimming_uses_correct_trials_of_each_session(method, expected):
    times = [0.5, 0.52, 0.48, 0.5, 0.51, 0.49, 0.53, 0.47, 0.7, 2.0, 50.0]
    trials = pd.DataFrame(
        {
            "participant_id": "sub-1",
            "session": [1] * 11 + [2] * 3,
            "response_time": [*times, 2.0, 2.1, 2.2],
            "correct": [1] * 10 + [0] + [1] * 3,
        }
    )
    settings = SETTINGS.changed(analysis={"rt_trimming": method})
    trimmed = trim_response_times(settings, {"learning": trials})["learning"]
    assert np.flatnonzero(trimmed["response_time"].isna()).tolist() == expected


def test_covariate_cells_are_read_as_typed():
    numbers = parse_covariate(pd.Series([" 7,5", "8", "NA", None, "-"], dtype="str"), "x")
    assert numbers.dropna().to_dict() == {0: 7.5, 1: 8}
    levels = parse_covariate(pd.Series(["Mild ", "mild", "none", "#N/A"], dtype="str"), "x")
    assert levels.value_counts().to_dict() == {"mild": 2, "none": 1}


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["7", "8", "nine"], "2 has 'nine'"),
        (["1,200", "3.5"], "both decimal commas and decimal points"),
        (list("abcdefghijklm"), "13 different texts"),
    ],
)
def test_ambiguous_covariate_is_refused(cells, message):
    with pytest.raises(UserError, match=message):
        parse_covariate(pd.Series(cells, dtype="str"), "x")


@pytest.mark.parametrize(
    ("text", "message"),
    [("c = a - 2 * b", "sum to -1"), ("a - b", "must have the form"), ("c = f(a) - b", "form")],
)
def test_invalid_contrast_is_refused(text, message):
    with pytest.raises(UserError, match=message):
        SETTINGS.changed(analysis={"contrasts": [text]})
