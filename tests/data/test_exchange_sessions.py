"""Merge, rename, withdrawal and export in a study with several sessions."""

import json
import shutil

import pandas as pd
import pytest
from data.bids_validator import list_validator_errors, read_all_text
from data.scripted import copy_study, create_small_study, get_cell, hash_files, run_sitting

from tempolearn.data import export_bids, merge_studies, rename_participant, withdraw_participant
from tempolearn.errors import UserError

SESSIONS = [{"tasks": ["practice", "learning", "afc"]}, {"tasks": ["afc", "awareness"]}]


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    study = create_small_study(tmp_path_factory.mktemp("template") / "study", sessions=SESSIONS)
    run_sitting(study, "1")
    return study


@pytest.fixture
def study(template, tmp_path):
    """A study whose only participant has done the first session."""
    return copy_study(template, tmp_path / "study")


@pytest.fixture
def source(template, tmp_path):
    return copy_study(template, tmp_path / "source")


def list_actions(target, source):
    return merge_studies(target, source)["action"].tolist()


def hash_participant(study, participant_id="1"):
    return hash_files(study.get_files(participant_id).directory)


def test_merge_adds_second_session_from_other_station(study, source, template):
    run_sitting(source, "1", resume=True, stop_after=3)
    assert list_actions(study, source) == ["updated"]
    assert get_cell(study, "1", "status") == "incomplete"
    run_sitting(source, "1", resume=True)
    assert list_actions(study, source) == ["updated"]
    assert list_actions(study, template) == ["unchanged"]
    assert hash_participant(study) == hash_participant(source)
    assert [get_cell(study, "1", name) for name in ("status", "usable")] == ["complete", 1]


def test_merge_keeps_id_corrected_between_sessions(study, source):
    rename_participant(study, "1", "10")
    run_sitting(source, "1", resume=True)
    assert list_actions(study, source) == ["updated"]
    assert list_actions(source, study) == ["renamed"]
    assert hash_participant(study, "10") == hash_participant(source, "10")
    assert study.table("afc", "10")["session"].value_counts().to_dict() == {1: 6, 2: 6}
    assert study.find_altered_files().empty


def test_merge_rejects_second_session_run_at_both_stations(study, source):
    run_sitting(study, "1", resume=True)
    run_sitting(source, "1", resume=True)
    before = hash_files(study.path)
    with pytest.raises(UserError, match=r"(?s)Nothing was merged.*ses-2.*different data"):
        merge_studies(study, source)
    assert hash_files(study.path) == before


@pytest.mark.parametrize("session", [1, 2])
@pytest.mark.parametrize("is_directory_lost", [False, True])
def test_damaged_session_is_named_and_restored(study, source, session, is_directory_lost):
    run_sitting(source, "1", resume=True)
    merge_studies(study, source)
    files = study.get_files("1").locate_session(session)
    if is_directory_lost:
        shutil.rmtree(files.directory)
    else:
        files.record.write_bytes(b"")
    with pytest.raises(UserError, match=rf"(?s)are damaged.*ses-{session}"):
        merge_studies(source, study)
    assert list_actions(study, source) == ["updated"]
    assert hash_participant(study) == hash_participant(source)


def test_rename_changes_file_names_of_every_session(study):
    run_sitting(study, "1", resume=True)
    expected = study.table("afc").assign(participant_id="sub-7")
    rename_participant(study, "1", "7")
    pd.testing.assert_frame_equal(study.table("afc"), expected)
    assert not [name for name in hash_files(study.path) if "sub-1" in name]
    assert study.find_altered_files().empty


def test_rename_rejects_linked_session_directory(study, tmp_path):
    link = study.get_files("1").locate_session(1).directory
    link.symlink_to(link.rename(tmp_path / "elsewhere"), target_is_directory=True)
    with pytest.raises(UserError, match="ses-1 is a symbolic link"):
        rename_participant(study, "1", "7")


def test_erasure_between_sessions_reaches_second_session_and_its_copies(study, source):
    withdraw_participant(study, "1", erase=True)
    run_sitting(source, "1", resume=True)
    run_sitting(source, "2")
    rename_participant(source, "1", "10")
    directory, other_files = source.get_files("10").directory, hash_participant(source, "2")
    shutil.copytree(directory, source.path / "Copy of sub-10")
    shutil.copytree(directory / "ses-2", source.path / "old/ses-2")
    (source.path / "old/protocol.md").write_text("unrelated")

    assert list_actions(study, source) == ["note", "added"]
    assert "erased" in list_actions(source, study)
    assert "my cousin" not in read_all_text(source.path) + read_all_text(study.path)
    assert not [name for name in hash_files(source.path) if "sub-10" in name]
    assert hash_participant(source, "2") == other_files
    assert (source.path / "old/protocol.md").exists()


def test_export_writes_valid_session_directories(study, tmp_path):
    run_sitting(study, "1", resume=True)
    run_sitting(study, "2")
    participants = export_bids(study, dataset := tmp_path / "bids")
    assert list_validator_errors(dataset) == []
    assert participants["usable"].tolist() == [1, 0]
    for session in (1, 2):
        path = dataset / f"sub-1/ses-{session}/beh/sub-1_ses-{session}_task-afc_events.tsv"
        expected = study.table("afc", "1", session=session).iloc[:, 2:]
        exported = pd.read_csv(path, sep="\t").drop(columns="stim_file")
        pd.testing.assert_frame_equal(exported, expected, check_dtype=False)
    sessions = pd.read_csv(dataset / "sub-1/sub-1_sessions.tsv", sep="\t")
    assert sessions["session_id"].tolist() == ["ses-1", "ses-2"]
    assert sessions["delay_hours"][1] == study.record("1", 2).delay_hours
    assert not (dataset / "sub-2/ses-2").exists()
    record_path = dataset / "sourcedata/sub-1/ses-2/sub-1_ses-2_session.json"
    assert json.loads(record_path.read_text())["tasks"] == SESSIONS[1]["tasks"]
    text = read_all_text(dataset)
    assert not [secret for secret in ("my cousin", "unix_time", "2031-05") if secret in text]


def test_export_omits_only_participant_with_unreadable_second_record(study, tmp_path):
    run_sitting(study, "1", resume=True)
    run_sitting(study, "2")
    study.get_files("1").locate_session(2).record.write_bytes(b"")
    assert export_bids(study, tmp_path / "bids")["participant_id"].tolist() == ["sub-2"]
