"""The storage of scanner runs: a file and a clock origin per run, with repeated runs kept."""

import pandas as pd
import pytest

from tempolearn.data import export_bids, verdicts
from tempolearn.data.enrolment import enrol_participant
from tempolearn.data.tabular.writer import LineWriter

TRIAL_INTERVAL_S = 1.65
FIRST_ONSET_S = 2.0


def write_run(enrolment, task, origin_s, trials, replaces=None):
    number = enrolment.record.add_scanner_run(task, origin_s, replaces)
    enrolment.record.save(enrolment.files)
    table, writer = enrolment.study.tables[task], LineWriter()
    for index, row in enumerate(enrolment.schedule.list_rows(task)[trials]):
        row |= {"onset": origin_s + FIRST_ONSET_S + index * TRIAL_INTERVAL_S, "duration": 1.2}
        row |= {"response": row.get("marker"), "choice": row.get("target"), "correct": 1}
        row |= {"confidence": 3, "congruence": "congruent"}
        writer.add_row(enrolment.files.get_table_path(table, number), table, row)
    writer.close()


@pytest.fixture
def scanned_study(study):
    """sub-1 has four runs. Run 2 was aborted after 3 trials, and run 3 repeats it."""
    with enrol_participant(study, "1") as enrolment:
        enrolment.record.sittings.append({"unix_time": 0.0})
        write_run(enrolment, "learning", 10.0, slice(0, 10))
        write_run(enrolment, "learning", 100.0, slice(10, 13))
        write_run(enrolment, "learning", 200.0, slice(10, 20), replaces=2)
        write_run(enrolment, "afc", 300.0, slice(None))
        enrolment.conclude(complete=True)
    return study


def test_table_has_current_runs_with_their_origins(scanned_study):
    learning = scanned_study.table("learning")
    assert learning["trial"].tolist() == list(range(1, 21))
    assert learning["scanner_run"].tolist() == [1] * 10 + [3] * 10
    expected = [FIRST_ONSET_S + index * TRIAL_INTERVAL_S for index in range(10)] * 2
    assert learning["scanner_onset"].tolist() == pytest.approx(expected)
    assert not learning["spoiled"].any()
    assert verdicts(scanned_study)["usable"].item()
    assert scanned_study.find_altered_files().empty


def test_replaced_run_is_kept(scanned_study):
    learning = scanned_study.table("learning", include_replaced_runs=True)
    assert learning.groupby("scanner_run").size().to_dict() == {1: 10, 2: 3, 3: 10}
    assert "beh/task-learning_run-2_events.csv" in scanned_study.record("1").checksums


@pytest.mark.parametrize("kept_line_count", [None, 5], ids=["missing", "truncated"])
def test_damaged_run_invalidates_participant(scanned_study, kept_line_count):
    path = scanned_study.get_files("1").get_table_path(scanned_study.tables["learning"], 3)
    if kept_line_count:
        path.write_bytes(b"".join(path.read_bytes().splitlines(True)[:kept_line_count]))
    else:
        path.unlink()
    assert scanned_study.find_altered_files()["file"].tolist() == [f"sub-1/beh/{path.name}"]
    assert verdicts(scanned_study)["rule"].item() == "damaged"


def test_export_keeps_scanner_columns_of_current_runs(scanned_study, tmp_path):
    export_bids(scanned_study, tmp_path / "bids")
    trials = pd.read_csv(tmp_path / "bids/sub-1/beh/sub-1_task-learning_events.tsv", sep="\t")
    assert trials["scanner_run"].tolist() == [1] * 10 + [3] * 10
    assert trials["scanner_onset"][10] == FIRST_ONSET_S


def test_only_latest_run_of_task_can_be_replaced(scanned_study):
    with pytest.raises(ValueError, match="latest run of learning, 3; got 1"):
        scanned_study.record("1").add_scanner_run("learning", 400.0, replaces=1)
