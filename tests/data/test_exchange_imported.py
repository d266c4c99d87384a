"""Merge, rename, withdrawal and export of imported data, which has no session records."""

import pandas as pd
import pytest
from data.bids_validator import list_validator_errors, read_all_text
from data.scripted import copy_study, edit_participant, get_cell, hash_files

from tempolearn.data import export_bids, merge_studies, rename_participant, withdraw_participant
from tempolearn.data.imported_writer import ImportedParticipant, write_imported_study
from tempolearn.design import default_settings
from tempolearn.errors import UserError

SESSIONS = [{"tasks": ["learning"]}, {"tasks": ["afc"]}]


def import_study(path, response_times, seed=1, **changes):
    """Import one participant for each item of `response_times`."""
    participants = [
        ImportedParticipant(
            participant_id,
            {
                "learning": pd.DataFrame({"object": [3, 7], "response_time": response_time}),
                "afc": pd.DataFrame({"correct": [1]}),
            },
            {"notes": f"secret of {participant_id}"},
        )
        for participant_id, response_time in response_times.items()
    ]
    settings = default_settings("context", seed).changed(**changes)
    return write_imported_study(path, settings, participants)


def list_actions(target, source):
    return merge_studies(target, source)["action"].tolist()


@pytest.mark.parametrize("sessions", [[], SESSIONS])
def test_merge_joins_separate_imports(tmp_path, sessions):
    target = import_study(tmp_path / "a", {"1": 0.1, "2": 0.2}, sessions=sessions)
    source = import_study(tmp_path / "b", {"2": 0.2, "3": 0.3}, seed=2, sessions=sessions)
    assert list_actions(target, source) == ["unchanged", "added"]
    edit_participant(source, "3", exclude=1)
    assert list_actions(target, source) == ["unchanged", "edited"]
    assert get_cell(target, "3", "exclude") == 1
    assert target.table("learning", "3")["response_time"].tolist() == [0.3, 0.3]
    assert target.find_altered_files().empty


def test_merge_rejects_one_id_with_different_data(tmp_path):
    with pytest.raises(UserError, match="sub-1 is in both"):
        merge_studies(
            import_study(tmp_path / "a", {"1": 0.1}), import_study(tmp_path / "b", {"1": 0.2})
        )


def test_merge_rejects_imported_with_recorded_data(study, tmp_path):
    with pytest.raises(UserError, match="the data is human in the first and imported"):
        merge_studies(study, import_study(tmp_path / "imported", {"1": 0.1}))


@pytest.mark.parametrize("name", ["checksums.json", "beh/task-learning_events.csv"])
def test_lost_file_is_named_and_restored(tmp_path, name):
    study = import_study(tmp_path / "study", {"1": 0.1})
    damaged = copy_study(study, tmp_path / "damaged")
    (path := damaged.get_files("1").get_path(name)).unlink()
    with pytest.raises(UserError, match=rf"(?s)are damaged.*{path.name}"):
        merge_studies(study, damaged)
    assert list_actions(damaged, study) == ["updated"]
    assert hash_files(damaged.path / "sub-1") == hash_files(study.path / "sub-1")


def test_merge_carries_rename_and_erasure(tmp_path):
    study = import_study(tmp_path / "study", {"1": 0.1, "2": 0.2}, sessions=SESSIONS)
    renamed, backup = (copy_study(study, tmp_path / name) for name in ("renamed", "backup"))
    assert rename_participant(renamed, "1", "10")["new"].tolist() == ["sub-10"]
    assert list_actions(study, renamed) == ["renamed", "unchanged"]
    assert study.table("learning", "10")["response_time"].tolist() == [0.1, 0.1]

    withdraw_participant(study, "10", erase=True)
    merge_studies(study, backup)
    merge_studies(backup, study)
    for directory in (study, backup):
        assert directory.participants()["participant_id"].tolist() == ["sub-2"]
        assert [path.name for path in directory.path.glob("sub-*")] == ["sub-2"]
        assert "secret of 1" not in read_all_text(directory.path)


def test_export_is_valid_without_stimuli_or_source_data(tmp_path):
    study = import_study(tmp_path / "study", {"1": 0.1}, sessions=SESSIONS)
    export_bids(study, dataset := tmp_path / "bids")
    assert list_validator_errors(dataset) == []
    trials = pd.read_csv(dataset / "sub-1/ses-1/beh/sub-1_ses-1_task-learning_events.tsv", sep="\t")
    assert trials[["object", "response_time"]].to_numpy().tolist() == [[3, 0.1], [7, 0.1]]
    assert not (dataset / "stimuli").exists() and not (dataset / "sourcedata").exists()
    assert "collected with other software" in (dataset / "README.md").read_text("utf-8")
    assert "secret" not in read_all_text(dataset)
