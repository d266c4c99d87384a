"""The analyses beyond the paper, and the reports of designs other than the paper's."""

import numpy as np
import pandas as pd
import pytest

from tempolearn.analysis import analyze, export_ratings
from tempolearn.analysis.power_simulation import simulate_results
from tempolearn.analysis.stats.results import find_result
from tempolearn.design import default_settings
from tempolearn.paradigms.context.analysis.afc_model import count_afc_trials, run_afc_model_tests
from tempolearn.paradigms.context.analysis.published import select_published
from tempolearn.paradigms.context.analysis.switches import select_switch_trials
from tempolearn.synthetic import choose_effects
from tempolearn.synthetic.cohort import plan_cohort

SETTINGS = default_settings("context", 3).changed(design={"pairs": 160, "pairs_per_run": 20})
TONE = {"condition": "tone", "cue": {"type": "tone"}}


@pytest.fixture(scope="module")
def cohort():
    return plan_cohort(SETTINGS, range(1, 61))


def run_simulated_tests(cohort, **changes):
    effects = choose_effects("context", "paper", changes)
    return simulate_results(cohort, effects, [len(cohort)], np.random.default_rng(1))[1][0]


def test_switch_windows_stop_at_breaks_interruptions_and_half_a_run():
    # Each run is (context, block, sitting, pairs).
    runs = [("A", 1, 1, 10), ("B", 1, 1, 5), ("A", 2, 1, 6), ("B", 2, 2, 6), ("C", 2, 2, 6)]
    rows = [run[:3] for run in runs for _ in range(2 * run[3])]
    learning = pd.DataFrame(rows, columns=["context", "block", "sitting"])
    learning = learning.assign(
        participant_id="sub-1", trial=learning.index + 1, correct=1, response_time=0.5
    )
    learning["position"] = learning.index % 2 + 1
    trials = select_switch_trials(learning, 3)
    assert trials["trial"].tolist() == [*range(15, 25), *range(49, 61)]
    assert trials["offset"].tolist()[::2] == [-3, -2, -1, 1, 2, -3, -2, -1, 1, 2, 3]
    half = select_switch_trials(learning[learning["trial"] % 4 < 2], 3)
    assert half["offset"].equals(trials["offset"][half.index]) and len(half) == len(trials) // 2
    assert select_switch_trials(learning[:0], 3).empty
    assert select_switch_trials(learning.assign(trial=np.nan), 3).empty  # as in imported data


def test_planted_switch_cost_is_recovered_on_dependent_pairs_only(cohort):
    null, planted = run_simulated_tests(cohort), run_simulated_tests(cohort, switch_cost=100)
    for test, expected in (("switch_cost_dependent", 100), ("switch_cost_independent", 0)):
        before, after = (find_result(each, test, "signaled") for each in (null, planted))
        assert after.estimate - before.estimate == pytest.approx(expected, abs=2)
        assert after.beyond_paper
    assert find_result(planted, "switch_cost_dependent", "signaled").p < 0.001
    assert not find_result(planted, "afc_direct", "signaled").beyond_paper


def test_afc_model_recovers_accuracy_and_a_condition_effect(cohort):
    results = run_simulated_tests(cohort, direct=0.55, indirect=0.75, signal_benefit=0.2)
    for name, expected in (("direct", 0.55), ("indirect", 0.75)):
        probability = find_result(results, f"mixed_afc_{name}").extras["probability"]
        assert probability == pytest.approx(expected, abs=0.05)
    for test in ("type", "condition", "interaction"):
        assert find_result(results, f"mixed_afc_{test}_lrt").p < 0.001


def test_afc_model_requires_two_participants_in_each_condition(cohort):
    conditions = cohort.participants["condition"][:3]
    afc = cohort.tables["afc"].query("participant_id in @conditions.index")
    counts = count_afc_trials(afc.assign(correct=afc["trial"] % 3 > 0), conditions)
    assert all("at least 2" in result.not_computed for result in run_afc_model_tests(counts))


@pytest.mark.usefixtures("mock_figures")
def test_planted_explicit_knowledge_separates_aware_from_unaware(copy_cohort):
    changes = {"aware_knowledge": 0.8, "aware": 0.5, "direct": 0.5, "signal_benefit": 0}
    study = copy_cohort("context", 40, changes, design={"conditions": ["signaled"]})
    statistics = analyze(study).statistics.set_index("test")
    difference = statistics.loc["noticed_difference_afc_direct"]
    assert difference["p"] < 0.01 and difference["beyond_paper"] == 1
    # Two thirds of those who say yes are aware, and they gain 0.8 × 0.5.
    assert difference["ci_low"] < 2 / 3 * 0.4 < difference["ci_high"]
    assert statistics.loc["not_noticed_afc_direct", "estimate"] == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(
    ("changes", "groups"),
    [
        ({}, {"unsignaled", "signaled", "all"}),
        ({"design": {"conditions": ["signaled"]}}, {"signaled"}),
        ({"cue": {"type": "tone"}}, {"unsignaled"}),
        ({"design": {"conditions": ["unsignaled", "tone"]}, "overrides": [TONE]}, {"unsignaled"}),
        ({"design": {"pairs_per_run": [10, 30]}}, set()),
        ({"design": {"contexts": 3, "pairs": 240}}, set()),
    ],
)
def test_published_values_apply_only_to_the_papers_conditions(changes, groups):
    assert {group for _, group in select_published(SETTINGS.changed(**changes))} == groups


@pytest.mark.usefixtures("skip_rendering")
def test_report_covers_every_context_and_condition(copy_cohort, read_page_text):
    design = {"contexts": 3, "pairs": 180, "conditions": ["tone", "unsignaled", "signaled"]}
    analysis = analyze(copy_cohort("context", 12, design=design, overrides=[TONE]))
    statistics, text = analysis.statistics, read_page_text(analysis.report)
    holm = statistics.query("adjustment == 'Holm' and group == 'tone'")
    assert holm["test"].tolist() == ["afc_A", "afc_B", "afc_C", "afc_independent"]
    equivalence = statistics.query("test == 'equivalence'").set_index("group")["estimate"]
    means = analysis.scores.groupby("condition")["afc_dependent"].mean()
    assert len(equivalence) == 3
    assert equivalence["tone minus signaled"] == pytest.approx(
        means["tone"] - means["signaled"], abs=0.02
    )
    assert "Published" not in text and "83.3%" not in text
    positions = [text.index(phrase) for phrase in ("Dependent trials", "Accuracy on direct-conf")]
    assert positions[0] < positions[1] < text.index("Accuracy on dependent trials")
    panels = analysis.figures["afc_accuracy"].axes
    assert [ax.get_title().split()[0] for ax in panels] == ["Unsignaled", "Signaled", "Tone"]


def test_ratings_use_the_first_session_with_awareness_questions(copy_cohort):
    sessions = [{"tasks": ["learning"]}, {"tasks": ["awareness"]}, {"tasks": ["awareness"]}]
    path, _ = export_ratings(copy_cohort("context", 2, sessions=sessions), csv=True)
    assert pd.read_csv(path)["patterns"].str.contains("simulated").tolist() == [True, True]
