"""Data collection at two stations, through the command line."""

import pytest
from data.scripted import copy_study, create_small_study, edit_participant, run_sitting
from typer.testing import CliRunner

from tempolearn.cli import app
from tempolearn.data import Study, study_status, verdicts
from tempolearn.data.enrolment import enrol_participant
from tempolearn.errors import UserError
from tempolearn.experiment.participant_dialog import label_resumable_ids


def run_command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


@pytest.mark.parametrize(
    ("paradigm", "target_count", "cells"), [("context", 10, 2), ("mole", 32, 32)]
)
def test_two_stations_end_with_balanced_cells(tmp_path, paradigm, target_count, cells):
    sample = {"participants": target_count, "stations": ["east", "west"]}
    study = create_small_study(tmp_path / "étude", paradigm, sample=sample)
    east, west = (copy_study(study, tmp_path / f"room {name}") for name in ("east", "west"))

    run_sitting(east, "101", station="east")
    run_sitting(east, "102", station="east", careless=True)
    run_sitting(east, "103", station="east", stop_after=9)
    run_sitting(west, "201", station="west", stop_after=4)
    run_sitting(west, "202", station="west")
    assert "3 added" in run_command("merge", study.path, east.path, west.path)
    assert f"2 usable of {target_count} wanted, {target_count - 2} still" in run_command(
        "status", study.path
    )

    assert run_sitting(east, "103", station="east", resume=True).usable
    edit_participant(west, "202", exclude=1, exclude_reason="fire alarm")
    with pytest.raises(UserError, match="already finished"):
        run_sitting(east, "101", station="east")
    run_sitting(west, "101", station="west")
    for copy, name, first in ((east, "east", 110), (west, "west", 210)):
        needed = study_status(copy).stations.set_index("station").loc[name, "needed"]
        for number in range(first, first + needed):
            run_sitting(copy, str(number), station=name)

    with pytest.raises(UserError, match="sub-101 is in both"):
        run_command("merge", study.path, east.path, west.path)
    assert run_command("rename", west.path, "101", "203") == "sub-101 is now sub-203.\n"
    merged = run_command("merge", study.path, east.path, west.path)
    assert "1 updated" in merged
    assert "sub-202 exclude was 0 and is now 1." in merged

    results = verdicts(study).set_index("participant_id")
    assert (
        results.query("usable")["condition"].value_counts().tolist()
        == [target_count // cells] * cells
    )
    assert sorted(results.query("not usable").index) == ["sub-102", "sub-201", "sub-202"]
    assert study.participants()["slot"].is_unique
    assert study.find_altered_files().empty
    assert study_status(study).stations["usable"].tolist() == [target_count // 2] * 2
    output = run_command("status", study.path)
    assert f"{target_count} usable of {target_count} wanted, 0 still needed" in output
    assert "fire alarm; replaced by sub-203" in output


def test_status_gives_states_without_outcomes(study):
    run_sitting(study, "ok", station="main")
    run_sitting(study, "careless", careless=True)
    run_sitting(study, "crashed", stop_after=7)
    with enrol_participant(study, "now"):
        status, output = study_status(study), run_command("status", study.path)
    assert status.sessions["state"].tolist() == ["usable", "excluded", "unfinished", "running"]
    assert status.cells.to_numpy().tolist() == [["signaled", 50, 0, 50], ["unsignaled", 50, 1, 49]]
    assert "sub-careless (signaled): 0.0% of answers correct" in output
    assert "sub-crashed (signaled): unfinished: 5 of 20 learning trials" in output
    assert not any(word in output.lower() for word in ("afc", "confidence", "response_time"))


def test_status_reports_cells_that_contradict_data(study):
    run_sitting(study, "1")
    run_sitting(study, "2")
    edit_participant(study, "1", usable=0)
    edit_participant(study, "2", status="incomplete", usable=None)
    status = study_status(study)
    assert "sub-1 has usable = 0 in participants.csv, but the data gives 1" in status.notes[0]
    assert "sub-2 is usable, but the session is not marked complete" in status.notes[1]


def test_participant_with_finished_main_tasks_is_usable_and_keeps_slot(study):
    run_sitting(study, "early", stop_after=27)
    run_sitting(study, "late", stop_after=28)
    run_sitting(study, "careless", stop_after=28, careless=True)
    run_sitting(study, "next")
    sessions = study_status(study).sessions
    assert sessions["state"].tolist() == ["unfinished", "usable", "excluded", "usable"]
    assert sessions["reason"][0] == "unfinished: 5 of 6 afc trials"
    assert study.participants()["slot"].tolist() == [1, 10001, 2, 10002]
    assert run_sitting(study, "late", resume=True).complete


def test_status_of_empty_study(study):
    assert "0 usable of 100 wanted, 100 still needed" in run_command("status", study.path)
    assert "Pilot data" in run_command("status", study.path, "--pilot")


def test_dialog_marks_next_session_of_unusable_participant(tmp_path):
    sessions = [{"tasks": ["learning"]}, {"tasks": ["afc"]}]
    study = create_small_study(tmp_path / "study", sessions=sessions)
    run_sitting(study, "good")
    run_sitting(study, "careless", careless=True)
    assert label_resumable_ids(Study.open(study)) == {
        "sub-good": "sub-good: session 2",
        "sub-careless": "sub-careless: session 2 (not usable: accuracy)",
    }
