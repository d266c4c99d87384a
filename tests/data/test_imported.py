"""Studies of imported data, which have no schedules and no session records."""

import pandas as pd
import pytest
from data.scripted import run_sitting

from tempolearn.data import (
    ImportedParticipant,
    rename_participant,
    study_status,
    verdicts,
    write_imported_study,
)
from tempolearn.data.provenance import compute_fingerprints
from tempolearn.design import default_settings
from tempolearn.errors import UserError

SETTINGS = default_settings("context", 1)
# The onsets restart, as in the files of several runs.
LEARNING = pd.DataFrame(
    {"object": [3, 1, 2, 1], "onset": [0, 2, 0, 2], "response": "x", "response_time": 0.5}
).assign(correct=1)


@pytest.fixture
def study(tmp_path):
    participants = [
        ImportedParticipant("1", {"learning": LEARNING}, {"age": 20}),
        ImportedParticipant("2", {"learning": LEARNING.assign(correct=0)}),
        ImportedParticipant("3", {}),
    ]
    return write_imported_study(tmp_path / "study", SETTINGS, participants)


def test_table_has_imported_values_and_missing_columns(study):
    learning = study.table("learning", "1")
    assert learning["object"].tolist() == [3, 1, 2, 1]
    assert learning["trial"].tolist() == [1, 2, 3, 4]
    assert learning["marker"].isna().all() and not learning["spoiled"].any()
    assert study.table("afc").empty
    assert study.participants()["age"][0] == 20


def test_inclusion_rules_apply_to_imported_tables(study):
    assert verdicts(study)["rule"].fillna("").tolist() == ["", "accuracy", "unfinished"]
    status = study_status(study)
    assert status.cells.to_numpy().tolist() == [["all", 1, 1, 0]]
    assert status.sessions["replaced_by"].isna().all()
    assert status.notes == ["Imported data, without schedules or session records."]


def test_record_schedule_and_run_name_the_cause(study):
    for function in (study.record, study.schedule, lambda name: run_sitting(study, name)):
        with pytest.raises(UserError, match="its data was imported"):
            function("1")


def test_changed_table_is_damage(study):
    path = study.get_files("1").get_table_path(study.tables["learning"])
    path.write_bytes(b"".join(path.read_bytes().splitlines(True)[:-1]))
    assert study.find_altered_files()["problem"].tolist() == ["altered"]
    assert verdicts(study)["rule"][0] == "damaged"


def test_fingerprint_survives_rename(study):
    expected = compute_fingerprints(study, {"learning": study.table("learning")}, ["sub-1"])
    rename_participant(study, "1", "9")
    actual = compute_fingerprints(study, {"learning": study.table("learning")}, ["sub-9"])
    assert actual["sub-9"] == expected["sub-1"]
    assert actual["sub-9"].tables["learning"].row_count == 4


def test_sessions_are_stored_in_directories(tmp_path):
    settings = SETTINGS.changed(sessions=[{"tasks": ["learning"]}] * 2)
    learning = LEARNING.assign(session=[1, 1, 2, 2], correct=[1, 1, 0, 0])
    participants = [ImportedParticipant("1", {"learning": learning})]
    study = write_imported_study(tmp_path / "study", settings, participants)
    trials = study.table("learning")[["session", "trial"]]
    assert trials.to_numpy().tolist() == [[1, 1], [1, 2], [2, 1], [2, 2]]
    assert verdicts(study)["reason"].item().startswith("session 2: 0.0% of answers correct")
    assert study.find_altered_files().empty


@pytest.mark.parametrize(
    ("participant", "message"),
    [
        (ImportedParticipant("A", {}), "sub-A twice"),
        (ImportedParticipant("b", {"lerning": LEARNING}), "Did you mean 'learning'"),
        (ImportedParticipant("b", {"learning": LEARNING.assign(date=1)}), "date"),
        (ImportedParticipant("b", {"learning": LEARNING.assign(response="q")}), "response is 'q'"),
        (ImportedParticipant("b", {}, {"age": 500}), "age is '500'"),
    ],
)
def test_invalid_input_writes_nothing(tmp_path, participant, message):
    with pytest.raises(UserError, match=message):
        write_imported_study(
            tmp_path / "study", SETTINGS, [ImportedParticipant("a", {}), participant]
        )
    assert not (tmp_path / "study").exists()
