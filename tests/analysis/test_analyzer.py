"""An analyzer with only the required attributes gets a full report, a comparison and power."""

from dataclasses import replace

import pandas as pd
import pytest

from tempolearn.analysis import (
    Analyzer,
    Measure,
    analyze,
    compute_subset_means,
    power,
    sentence,
    t_test,
)
from tempolearn.data import SimulatedSubject, write_simulated_study
from tempolearn.errors import UserError
from tempolearn.paradigms.context.analysis import afc_accuracy
from tempolearn.paradigms.context.analysis import analyzer as context_analyzer

pytestmark = pytest.mark.usefixtures("skip_rendering")


def compute_scores(data):
    trials = data.get_trials("learning")
    subsets = {position: trials["position"] == position for position in (1, 2)}
    means = compute_subset_means(trials, trials["response_time"] * 1000, subsets)
    return pd.DataFrame({"saving": means[1] - means[2], "accuracy": 1.0})


def run_tests(data, scores):
    return [t_test(scores["saving"], 0, "saving", label="The saving", unit="ms")]


def compute_curves(data):
    means = data.get_trials("learning").groupby(["participant_id", "block"])["response_time"].mean()
    return {"RT by block (s)": {"all trials": means.unstack()}}


MINIMAL_ANALYZER = Analyzer({"saving": Measure("Saving", unit="ms")}, compute_scores, run_tests)


@pytest.fixture
def set_analyzer(monkeypatch):
    def replace_analyzer(**changes):
        monkeypatch.setattr(context_analyzer, "ANALYZER", replace(MINIMAL_ANALYZER, **changes))

    return replace_analyzer


def test_defaults_give_full_report(copy_cohort, set_analyzer, read_page_text):
    set_analyzer(compute_curves=compute_curves)
    cohort = copy_cohort("context", 5)
    analysis = analyze(cohort)
    means = cohort.table("learning").pivot_table("response_time", "participant_id", "position")
    assert analysis.scores["saving"].tolist() == pytest.approx(list((means[1] - means[2]) * 1000))
    assert {"accuracy", "inclusion_accuracy", "x_side"} <= set(analysis.scores)
    assert list(analysis.figures) == ["inclusion", "measures", "curves"]
    text = read_page_text(analysis.report)
    assert text.partition("Robustness")[0].count("The saving") == 2  # in Summary and in Results
    for phrase in ("Data quality", "blocks = 3", "used t-tests", "sub-005", "RT by block (s)"):
        assert phrase in text
    assert "beyond the paper" not in text
    assert "beyond_paper" not in {*analysis.statistics, *analysis.tables["robustness"]}


def test_default_surprisal_model_recovers_slope(copy_cohort, set_analyzer, tmp_path):
    set_analyzer()
    cohort, subjects = copy_cohort("context", 5), []
    for participant_id in cohort.read_records():
        schedule = cohort.schedule(participant_id)
        rt = cohort.table("learning", participant_id)["response_time"].to_numpy()
        afc = schedule.tables["afc"]
        tables = {
            "learning": schedule.tables["learning"] | {"surprisal": rt * 10},
            "afc": afc | {"choice": afc["target"]},
        }
        subjects.append(SimulatedSubject(participant_id, schedule, tables))
    networks = write_simulated_study(tmp_path / "networks", cohort.settings, "model", subjects)
    estimates = analyze(cohort, networks=networks).statistics.set_index("test")["estimate"]
    assert estimates["surprisal_slope_adjusted"] == pytest.approx(100)


def test_power_calls_run_tests_in_fast_mode(copy_cohort, set_analyzer):
    calls = []

    def record_call(data, scores):
        calls.append((data.fast, len(scores), data.get_trials("afc")["participant_id"].nunique()))
        return run_tests(data, scores)

    set_analyzer(run_tests=record_call)
    result = power(copy_cohort("context", 5), [4, 6], cohorts=2, jobs=1)
    assert calls == [(True, 4, 4), (True, 6, 6)] * 2
    assert result.main_tests["test"].tolist() == ["saving"]
    assert result.figure.axes[0].get_legend_handles_labels()[1] == ["saving"]


@pytest.mark.parametrize(
    ("transform", "message"),
    [
        (lambda scores: scores["saving"], "must return a DataFrame; got Series"),
        (lambda scores: scores.reset_index(), "indexed by participant ID"),
        (lambda scores: scores.drop(columns="saving"), r"each measure; \['saving'\]"),
    ],
)
def test_invalid_scores_are_rejected(copy_cohort, set_analyzer, transform, message):
    set_analyzer(compute_scores=lambda data: transform(compute_scores(data)))
    with pytest.raises(UserError, match=message):
        analyze(copy_cohort("context", 5))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: analyze("study", networks=3), "networks must be"),
        (lambda: power("study", sizes=40), "sizes must be"),
        (lambda: afc_accuracy(pd.DataFrame({"correct": [1]})), "afc lacks the columns"),
        (lambda: Measure("RT", limits=(1, 1)), "low < high"),
        (lambda: sentence([]), "result must be a Result"),
        (lambda: compute_subset_means(pd.DataFrame({"a": [1]}), [1, 2], {}, ["a"]), "values must"),
    ],
)
def test_public_functions_reject_invalid_arguments(call, message):
    with pytest.raises(UserError, match=message):
        call()
