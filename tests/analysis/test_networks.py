"""Comparisons with networks whose answers are set by the test, so that no training is needed."""

import numpy as np
import pandas as pd
import pytest

from tempolearn.analysis import analyze
from tempolearn.data import SimulatedSubject, write_simulated_study
from tempolearn.design import make_schedule
from tempolearn.errors import UserError

pytestmark = pytest.mark.usefixtures("skip_rendering")
STREAM_TABLES = {"context": "learning", "mole": "game"}


def write_networks(cohort, directory, settings=None, simulation=None):
    """Write networks whose surprisal is the RT in ms / 100, and half of whose draws are correct."""
    task, settings = STREAM_TABLES[cohort.paradigm], settings or cohort.settings
    subjects = []
    for participant_id, record in cohort.read_records().items():
        schedule = make_schedule(settings, record.slot)
        rt = cohort.table(task, [participant_id])["response_time"].to_numpy()
        tables = {task: schedule.tables[task] | {"surprisal": rt * 10}}
        if cohort.paradigm == "context":
            afc = schedule.tables["afc"]
            tables["afc"] = afc | {"choice": afc["target"], "correct": np.ones(len(afc["trial"]))}
        else:
            for name, answers in (
                ("prediction", [{"congruence": "congruent"}, {"congruence": "opposite"}]),
                ("similarity", [{"correct": 1}, {"correct": 0}]),
            ):
                planned = pd.DataFrame(schedule.tables[name]).assign(choice=1)
                tables[name] = pd.concat(
                    [planned.assign(draw=k + 1, **answer) for k, answer in enumerate(answers)]
                )
        subjects.append(SimulatedSubject(participant_id, schedule, tables, simulation or {}))
    return write_simulated_study(directory, settings, "model", subjects)


@pytest.mark.parametrize(
    ("paradigm", "n", "score", "value"),
    [("context", 5, "afc_dependent", 1), ("mole", 8, "similarity_same_vs_low", 0.5)],
)
def test_networks_alone_and_with_participants(
    copy_cohort, tmp_path, paradigm, n, score, value, read_page_text
):
    cohort = copy_cohort(paradigm, n)
    networks = write_networks(cohort, tmp_path / "networks")
    network_analysis = analyze(networks)
    assert (
        network_analysis.exclusions.empty and network_analysis.scores[score].tolist() == [value] * n
    )
    assert f"{n} networks analysed" in read_page_text(network_analysis.report)

    analysis = analyze(cohort, networks=networks.path)
    estimates = analysis.statistics.set_index("test")["estimate"]
    expected_difference = analysis.scores[score].mean() - value
    assert estimates[f"people_minus_networks_{score}"] == pytest.approx(expected_difference)
    assert estimates["surprisal_slope_adjusted"] == pytest.approx(100)
    assert (analysis.tables["network_scores"]["source"] == "model").all()

    generated_path, user_path = (
        analysis.report.parent / "tables" / name for name in ("network_scores.csv", "mine.csv")
    )
    user_path.touch()
    assert generated_path.exists()
    analyze(cohort)
    assert user_path.exists() and not generated_path.exists()


def test_likelihoods_are_summed_over_participants(copy_cohort, tmp_path, read_page_text):
    cohort = copy_cohort("context", 5)
    networks = write_networks(cohort, tmp_path / "networks")
    rows = [
        (participant_id, bound, log_likelihood)
        for participant_id in cohort.read_records()
        for bound, log_likelihood in ((0.08, -33), (0.6, -30))
    ]
    fits = pd.DataFrame(rows, columns=["participant_id", "init_bound", "log_likelihood"])
    (directory := networks.derivatives / "model").mkdir(parents=True)
    fits.assign(log_likelihood_guessing=-37).to_csv(
        directory / "init_bound_likelihood.csv", index=False
    )
    analysis = analyze(cohort, networks=networks)
    summary = analysis.tables["init_bound_likelihood"]
    assert summary[["gain", "below_best", "best_for"]].to_numpy().tolist() == [
        [20, 15, 0],
        [35, 0, 5],
    ]
    assert "init_bound_likelihood" in analysis.figures


def test_networks_of_other_trials_are_refused(copy_cohort, tmp_path):
    cohort = copy_cohort("context", 5)
    other_networks = write_networks(cohort, tmp_path / "networks", cohort.settings.changed(seed=6))
    with pytest.raises(UserError, match="had other trials"):
        analyze(cohort, networks=other_networks)
    with pytest.raises(UserError, match="does not hold networks"):
        analyze(cohort, networks=cohort)


def test_several_sets_are_named_and_corrected_together(copy_cohort, tmp_path, read_page_text):
    cohort = copy_cohort("mole", 8)
    sets = [
        write_networks(cohort, tmp_path / name, simulation=simulation)
        for name, simulation in {
            "a": {"network": {"cell": "gru", "hidden_units": 50}},
            "b": {"module": "Lstm 0123"},
        }.items()
    ]
    single = analyze(cohort, networks=sets[0]).statistics.set_index("test")
    result = analyze(cohort, networks=sets)
    rows = result.statistics[result.statistics["test"].str.startswith("people_minus_networks")]
    assert rows["group"].unique().tolist() == ["gru-50", "Lstm"]
    assert rows["estimate"].tolist() == single["estimate"][rows["test"]].tolist()
    assert rows["p_adjusted"].min() == pytest.approx(rows["p"].count() * rows["p"].min())
    counts = result.tables["network_scores"]["network_set"].value_counts()
    assert counts.to_dict() == {"gru-50": 8, "Lstm": 8}
    assert "Each of the 2 sets" in read_page_text(result.report)
