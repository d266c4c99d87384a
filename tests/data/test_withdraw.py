"""A withdrawal is permanent, and an erasure leaves no trace in the study directory."""

import json
import shutil

import pytest
from data.crashes import record_crash_states
from data.scripted import copy_study, edit_participant, get_cell, hash_files, run_sitting
from typer.testing import CliRunner

from tempolearn.cli import app
from tempolearn.data import (
    Study,
    export_bids,
    merge_studies,
    rename_participant,
    study_status,
    withdraw_participant,
)
from tempolearn.data.enrolment import enrol_participant
from tempolearn.data.participants_file import write_participants
from tempolearn.errors import UserError

SECRET = "has epilepsy"


def list_ids(study):
    return study.participants()["participant_id"].tolist()


def find_files_containing(directory, text):
    encodings = [text.encode(), text.encode("utf-16-le")]
    return [
        path.relative_to(directory).as_posix()
        for path in sorted(directory.rglob("*"))
        if path.is_file() and any(encoded in path.read_bytes() for encoded in encodings)
    ]


@pytest.mark.parametrize("erase", [False, True])
def test_withdrawn_participant_is_in_no_table_or_export(study, tmp_path, erase):
    run_sitting(study, "1")
    run_sitting(study, "2")
    result = withdraw_participant(study, "SUB-1", erase=erase)
    assert (result.participant_id, result.erased, result.notes) == ("sub-1", erase, [])
    assert study.get_files("1").directory.exists() != erase
    everyone = study.participants(include_withdrawn=True)
    write_participants(study.root, study.paradigm, everyone.assign(exclude=0, exclude_reason=None))

    assert list_ids(study) == list(study.read_records()) == ["sub-2"]
    assert set(study.table("learning")["participant_id"]) == {"sub-2"}
    export_bids(study, tmp_path / "bids", include=["excluded", "notes"])
    assert not (tmp_path / "bids/sub-1").exists()
    assert find_files_containing(tmp_path / "bids", "sub-1") == []


@pytest.mark.parametrize("erase", [False, True])
def test_withdrawal_frees_the_slot_but_not_the_id(study, erase):
    run_sitting(study, "a", stop_after=28)
    withdraw_participant(study, "a", erase=erase)
    for resume in (False, True):
        with pytest.raises(UserError, match="has withdrawn"):
            run_sitting(study, "A", resume=resume)
    run_sitting(study, "b")
    assert get_cell(study, "b", "slot") == 10001
    with pytest.raises(UserError, match="has withdrawn"):
        rename_participant(study, "b", "a")


def test_rename_keeps_withdrawal(study):
    run_sitting(study, "1")
    withdraw_participant(study, "1")
    rename_participant(study, "1", "2")
    assert list_ids(study) == []
    assert withdraw_participant(study, "1", erase=True).erased
    assert not list(study.path.glob("sub-*"))
    assert withdraw_participant(study, "2").erased


@pytest.mark.parametrize("erase", [False, True])
@pytest.mark.parametrize("withdrawn_in", ["study", "source"])
def test_no_merge_undoes_withdrawal(study, source_study, tmp_path, erase, withdrawn_in):
    run_sitting(source_study, "1", notes=SECRET)
    run_sitting(source_study, "2")
    merge_studies(study, source_study)
    backup = copy_study(source_study, tmp_path / "backup")
    first, second = (study, source_study) if withdrawn_in == "study" else (source_study, study)
    rename_participant(second, "1", "10")
    withdraw_participant(first, "1", erase=erase)

    merge_studies(first, [second, backup])
    report = merge_studies(second, [backup, first])
    assert ("erased" if erase else "withdrawn") in report["action"].tolist()
    for directory in (first, second):
        merge_studies(directory, backup)
        assert list_ids(directory) == ["sub-2"]
        expected = [] if erase else ["participants.csv"]
        assert find_files_containing(directory.path, SECRET) == expected
    assert backup.get_files("1").directory.exists()


def test_erasure_spares_other_participant_with_same_id(study, source_study):
    run_sitting(study, "1")
    run_sitting(source_study, "1", notes="someone else")
    withdraw_participant(study, "1", erase=True)
    with pytest.raises(UserError, match="ID of another participant, who has withdrawn"):
        merge_studies(study, source_study)
    merge_studies(source_study, study)
    assert get_cell(source_study, "1", "notes") == "someone else"
    rename_participant(source_study, "1", "2")
    merge_studies(study, source_study)
    assert list_ids(study) == ["sub-2"]


def test_refused_merge_still_applies_withdrawal(study, source_study):
    run_sitting(source_study, "1")
    merge_studies(study, source_study)
    withdraw_participant(source_study, "1")
    run_sitting(study, "2")
    run_sitting(source_study, "2")
    with pytest.raises(UserError, match=r"(?s)sub-2 is in both.*sub-1 has withdrawn"):
        merge_studies(study, source_study)
    assert list_ids(study) == ["sub-2"]


def test_erase_removes_every_trace_and_keeps_other_rows(study):
    run_sitting(study, "070", notes=SECRET)
    run_sitting(study, "2", notes="müde")
    edit_participant(study, "070", diagnosis=SECRET)
    root, session_id = study.path, study.record("070").session_id
    text = (root / "participants.csv").read_text("utf-8-sig")
    rename_participant(study, "070", "1")
    event = {"participant_id": "sub-070", "other": "E:", "action": "edited"}
    event["detail"] = f"notes was empty and is now '{SECRET}'."
    log = {"merges": [{"time": "2027-01-02T10:00:00+01:00", "changes": [event]}]}
    leftovers = {
        "merges.json": json.dumps(log | {"rows": {session_id: [{"notes": SECRET}]}}).encode(),
        "participants (conflicted copy).csv": text.encode("cp1252"),
        "old/participants.csv.bak": text.encode("utf-16"),
        ".participants.csv.4711.draft": text.encode(),
        ".pending/staging/participants.csv": text.encode(),
        "derivatives/.analysis.partial/new/report.html": SECRET.encode(),
        "derivatives/analysis/report.html": SECRET.encode(),
        "derivatives/analysis/tables/typed_answers.csv": f"sub-1,{SECRET}".encode(),
        "derivatives/notes.R": b"# unrelated",
        "payments.csv": b"participant_id,euro\nsub-1,10\n",
    }
    for name, content in leftovers.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    (study.get_files("1").directory / ".hidden").write_text(SECRET)
    shutil.copytree(study.get_files("1").directory, root / "sub-1 copy")
    other_files = hash_files(study.get_files("2").directory)

    result = withdraw_participant(study, "1", erase=True)
    assert find_files_containing(root, SECRET) == find_files_containing(root, "sub-070") == []
    assert find_files_containing(root, "sub-1") == ["payments.csv", "withdrawals.json"]
    assert find_files_containing(root, "my cousin") == ["sub-2/beh/sub-2_task-awareness_beh.csv"]
    assert len(result.notes) == 1 and "payments.csv is your own file" in result.notes[0]
    header, _, other_row = text.splitlines(keepends=True)
    copy = root / "participants (conflicted copy).csv"
    assert copy.read_bytes() == (header + other_row).encode("cp1252")
    assert hash_files(study.get_files("2").directory) == other_files
    assert (root / "derivatives/notes.R").exists()


def test_erase_names_link_target_and_keeps_it(study, tmp_path):
    run_sitting(study, "1")
    (videos := tmp_path / "videos").mkdir()
    (videos / "face.mp4").write_bytes(b"video")
    (study.get_files("1").directory / "video").symlink_to(videos, target_is_directory=True)
    (note,) = withdraw_participant(study, "1", erase=True).notes
    assert str(videos) in note and (videos / "face.mp4").exists()


@pytest.mark.parametrize("damage", ["record", "directory"])
def test_damaged_participant_can_be_erased_for_good(study, source_study, damage):
    run_sitting(source_study, "1", notes=SECRET)
    merge_studies(study, source_study)
    if damage == "record":
        study.get_files("1").record.write_bytes(b"")
    else:
        shutil.rmtree(study.get_files("1").directory)
    withdraw_participant(study, "1", erase=True)
    merge_studies(study, source_study)
    merge_studies(source_study, study)
    for directory in (study, source_study):
        assert find_files_containing(directory.path, SECRET) == []
        assert not directory.get_files("1").directory.exists()


def test_crash_at_any_step_leaves_participant_whole_or_erased(study, tmp_path):
    run_sitting(study, "1", notes=SECRET)
    shutil.copy(study.path / "participants.csv", study.path / "participants backup.csv")
    before = hash_files(study.get_files("1").directory)
    with record_crash_states(study.path, tmp_path, ("replace", "rmdir", "unlink")) as crashes:
        withdraw_participant(study, "1", erase=True)
    outcomes = []
    for crash in map(Study.open, crashes):
        outcomes.append(is_erased := (crash.path / "withdrawals.json").exists())
        if is_erased:
            assert find_files_containing(crash.path, SECRET) == []
            assert find_files_containing(crash.path, "my cousin") == []
        else:
            assert hash_files(crash.get_files("1").directory) == before
            assert get_cell(crash, "1", "notes") == SECRET
    assert outcomes == sorted(outcomes) and set(outcomes) == {False, True}


def test_withdraw_rejects_unknown_id_and_running_session(study):
    with enrol_participant(study, "1"):
        before = hash_files(study.path)
        for participant_id, message in {"2": "has no sub-2", "1": "is running"}.items():
            with pytest.raises(UserError, match=message):
                withdraw_participant(study, participant_id, erase=True)
        assert hash_files(study.path) == before


def test_malformed_withdrawals_file_is_an_error(study):
    run_sitting(study, "1")
    withdraw_participant(study, "1")
    (study.path / "withdrawals.json").write_bytes(b"")
    with pytest.raises(UserError, match=r"withdrawals\.json cannot be read"):
        study_status(study)


def test_command_erases_pilot_only_and_names_its_limits(study):
    pilot = Study.open(study, pilot=True)
    run_sitting(study, "1")
    run_sitting(pilot, "1")
    arguments = ["withdraw", str(study.path), "1", "--erase", "--pilot"]
    output = CliRunner().invoke(app, arguments, catch_exceptions=False).output
    assert "sub-1 has withdrawn. Their data is erased." in output and "other rooms" in output
    assert (list_ids(study), list_ids(pilot)) == (["sub-1"], [])


def test_erase_names_files_in_directory_shared_with_other_participant(study):
    (directory := study.path / "records").mkdir()
    for participant_id in ("1", "2"):
        run_sitting(study, participant_id)
        shutil.copy(study.get_files(participant_id).record, directory)
    (note,) = withdraw_participant(study, "1", erase=True).notes
    assert "sub-1_session.json is your own file" in note
    assert (directory / "sub-2_session.json").exists()
