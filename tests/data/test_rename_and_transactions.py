"""Renaming, and what an interruption of a rename or a merge leaves behind."""

import os

import pandas as pd
import pytest
from data.crashes import record_crash_states
from data.scripted import edit_participant, hash_files, run_sitting

from tempolearn.data import Study, merge_studies, rename_participant, transactions
from tempolearn.data.enrolment import enrol_participant
from tempolearn.errors import UserError


def test_rename_changes_only_the_id_and_records_it(study):
    run_sitting(study, "070", notes="typo")
    before = study.table("learning")
    id_changes = rename_participant(study, "SUB-070", "007")
    assert id_changes[["old", "new"]].to_numpy().tolist() == [["sub-070", "sub-007"]]
    assert study.record("007").id_changes == id_changes.to_dict("records")
    pd.testing.assert_frame_equal(study.table("learning"), before.assign(participant_id="sub-007"))
    assert study.find_altered_files().empty
    assert not [name for name in hash_files(study.path) if "070" in name]


def test_renamed_session_resumes_under_new_id(study):
    run_sitting(study, "a", stop_after=5)
    rename_participant(study, "a", "A")
    assert str(run_sitting(study, "A", resume=True)) == "sub-A is usable."


def test_rejected_rename_changes_nothing(study):
    run_sitting(study, "a")
    with enrol_participant(study, "b"):
        before = hash_files(study.path)
        errors = {("c", "d"): "no session", ("b", "A"): "in use", ("b", "c"): "is running"}
        for ids, reason in (errors | {("a", "a/b"): "cannot be a participant ID"}).items():
            with pytest.raises(UserError, match=reason):
                rename_participant(study, *ids)
        assert hash_files(study.path) == before


def hash_visible_files(directory):
    return {name: digest for name, digest in hash_files(directory).items() if name[0] != "."}


@pytest.mark.parametrize("command", ["merge", "rename"])
def test_crash_at_any_step_leaves_old_or_new_state(study, source_study, tmp_path, command):
    run_sitting(source_study, "1", stop_after=5)
    merge_studies(study, source_study)
    run_sitting(source_study, "1", resume=True)
    rename_participant(source_study, "1", "2")
    run_sitting(source_study, "1", stop_after=1)
    before = hash_visible_files(study.path)
    with record_crash_states(study.path, tmp_path, ("rename", "replace", "rmdir")) as crashes:
        if command == "merge":
            merge_studies(study, source_study)
        else:
            rename_participant(study, "1", "3")
    outcomes = [hash_visible_files(Study.open(crash).path) for crash in crashes]
    committed_count = outcomes.count(hash_visible_files(study.path))
    assert 2 < committed_count < len(outcomes) - 2
    assert outcomes[:-committed_count] == [before] * (len(outcomes) - committed_count)
    for crash in crashes[-committed_count - 2 : -committed_count]:
        merge_studies(crash, source_study)
        assert not (crash / transactions.PENDING_DIRECTORY).exists()
        assert Study.open(crash).participants()["participant_id"].tolist() == ["sub-2", "sub-1"]


def test_locked_participants_file_aborts_merge(study, source_study, monkeypatch):
    run_sitting(source_study, "1")
    before, replace = hash_files(study.path), os.replace

    def replace_unless_locked(source, target):
        if target == study.path / "participants.csv":
            raise PermissionError
        replace(source, target)

    monkeypatch.setattr(os, "replace", replace_unless_locked)
    with pytest.raises(UserError, match="open in another program"):
        merge_studies(study, source_study)
    assert hash_files(study.path) == before


def test_concurrent_edit_aborts_merge_and_is_kept(study, source_study, monkeypatch):
    run_sitting(study, "1")
    run_sitting(source_study, "2")
    monkeypatch.setattr(
        os, "fsync", lambda _: (monkeypatch.undo(), edit_participant(study, "1", age=40))
    )
    with pytest.raises(UserError, match="has just been changed"):
        merge_studies(study, source_study)
    assert study.participants()["age"].tolist() == [40]


@pytest.mark.parametrize("command", ["merge", "rename"])
def test_replaced_directory_keeps_hidden_files_and_links(study, source_study, tmp_path, command):
    run_sitting(source_study, "1", stop_after=5)
    merge_studies(study, source_study)
    directory, videos = study.get_files("1").directory, tmp_path / "videos"
    for path in (videos / "face.mp4", directory / ".notes", directory / ".git/.keep"):
        path.parent.mkdir(exist_ok=True)
        path.write_text(path.name)
    (directory / "empty").mkdir()
    links = {"video": videos, "clip.mp4": videos / "face.mp4", "broken": tmp_path / "absent"}
    for name, target in links.items():
        (directory / name).symlink_to(target, target_is_directory=target.is_dir())
    if command == "merge":
        run_sitting(source_study, "1", resume=True)
        assert merge_studies(study, source_study)["action"].tolist() == ["updated"]
    else:
        rename_participant(study, "1", "2")
        directory = study.get_files("2").directory
    assert {name: (directory / name).resolve() for name in links} == links
    assert (directory / ".notes").read_text() == ".notes"
    assert (directory / ".git/.keep").exists() and (directory / "empty").is_dir()
    assert (videos / "face.mp4").exists()


def test_rename_rejects_linked_data_directory(study, tmp_path):
    run_sitting(study, "1")
    link = study.get_files("1").directory / "beh"
    link.symlink_to(link.rename(tmp_path / "elsewhere"), target_is_directory=True)
    assert study.find_altered_files().empty
    with pytest.raises(UserError, match="beh is a symbolic link"):
        rename_participant(study, "1", "2")
    assert len(study.table("learning", ["1"])) == 20


def test_checksums_cover_any_depth_and_omit_partial_recordings(study):
    run_sitting(study, "1")
    files = study.get_files("1")
    stored = set(study.record("1").checksums)
    (files.directory / "eyetrack/raw").mkdir(parents=True)
    for name in ("eyetrack/raw/run-1.edf", "eyetrack/run-1.draft.edf"):
        files.get_path(name).write_bytes(b"edf")
    (files.directory / "eyetrack/.draft.edf").write_bytes(b"edf")
    assert set(files.compute_checksums()) - stored == {"eyetrack/raw/run-1.edf"}
