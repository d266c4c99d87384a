"""Every later release must open, resume, extend and merge these studies. Never regenerate them.

`format_1.zip` has a study of each paradigm as tempolearn 0.1.0 wrote it, with scripted input:
sub-001 was interrupted and resumed, and sub-002 was interrupted.
"""

import json
import shutil
import tomllib
from pathlib import Path

import pytest
from data.scripted import copy_study, hash_files, run_sitting
from rig.participants import ContextParticipant, MoleParticipant

from tempolearn.data import (
    Study,
    export_bids,
    merge_studies,
    rename_participant,
    study_status,
    withdraw_participant,
)
from tempolearn.data.enrolment_checks import check_can_run
from tempolearn.data.format_version import mark_current_format
from tempolearn.design.station import ScreenSettings, Station
from tempolearn.errors import UserError
from tempolearn.synthetic import simulate
from tempolearn.testing import SimulatedScreen

ROW_COUNTS = {
    "context": {"learning": 27, "afc": 6, "awareness": 3, "reconstruction": 20, "moves": 8},
    "mole": {"game": 39, "prediction": 4, "similarity": 7, "clicks": 54},
}
VIRTUAL_STATION = Station(screen=ScreenSettings(virtual=True))


@pytest.fixture
def archive_directory(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format_1.zip"), tmp_path)
    return tmp_path


@pytest.fixture
def old_study(archive_directory):
    return Study.open(archive_directory / "context")


def read_format_version(study):
    return tomllib.loads((study.path / "study.toml").read_text("utf-8"))["format_version"]


@pytest.mark.parametrize(
    ("paradigm", "participant"), [("context", ContextParticipant), ("mole", MoleParticipant)]
)
def test_study_opens_resumes_and_exports(archive_directory, paradigm, participant):
    study = Study.open(archive_directory / paradigm)
    assert {name: len(study.table(name)) for name in ROW_COUNTS[paradigm]} == ROW_COUNTS[paradigm]
    status = study_status(study)
    assert status.sessions["state"].tolist() == ["usable", "unfinished"]
    assert status.notes == ["A rehearsal on a virtual display."]
    screen = SimulatedScreen(participant())
    assert screen.run(study, "002", resume=True, station=VIRTUAL_STATION).usable
    assert export_bids(study, archive_directory / "bids")["usable"].tolist() == [1, 1]


def test_values_are_unchanged(old_study):
    assert old_study.table("awareness")["answer"].tolist() == ["yes", "2*3*4 [b] café", "=1+1"]
    assert old_study.table("learning")["response_time"].sum() == pytest.approx(16.97385)


def test_record_has_paradigm_and_all_tasks(old_study):
    record = old_study.record("001")
    assert (record.paradigm, record.session) == ("context", None)
    assert record.tasks == ["practice", "learning", "afc", "awareness", "reconstruction"]


def test_added_setting_or_text_is_no_change(old_study):
    path = old_study.get_files("001").record
    record = json.loads(path.read_bytes())
    del record["settings"]["timing"]["ready_ms"]
    path.write_text(json.dumps(record), "utf-8")
    study, texts = Study.open(old_study.path), record["materials"]["instructions"]
    check_can_run(study, record["materials"] | {"instructions": texts | {"new": "Hello"}})
    with pytest.raises(UserError, match=r"instructions\.yes is not what it was"):
        check_can_run(study, record["materials"] | {"instructions": texts | {"yes": "Ja"}})


def test_unknown_record_keys_survive_load_and_save(old_study):
    files = old_study.get_files("001")
    stored = json.loads(files.record.read_bytes())
    stored["lab_note"] = {"cap": 56}
    stored["materials"]["video"] = {"intro": "abc"}
    stored["sittings"][0] |= {"amplifier": [1, 2], "tracker": {"model": "x"}}
    files.record.write_text(json.dumps(stored), "utf-8")
    old_study.record("001").save(files)
    saved = json.loads(files.record.read_bytes())
    assert {key: saved[key] for key in stored} == stored


def test_reading_changes_no_file(old_study, tmp_path):
    expected = hash_files(old_study.path)
    study_status(old_study)
    export_bids(old_study, tmp_path / "bids")
    assert hash_files(old_study.path) == expected


def test_extension_marks_format_2_and_keeps_raw_files(old_study):
    expected = {k: v for k, v in hash_files(old_study.path).items() if k.startswith("sub-")}
    assert run_sitting(old_study, "003", virtual_display=1).usable
    assert expected.items() <= hash_files(old_study.path).items()
    assert read_format_version(old_study) == 2
    study = Study.open(old_study.path)
    assert study.describe_changed_settings() == []
    assert study.find_altered_files().empty
    assert study.record("003").settings["format_version"] == 2


@pytest.mark.parametrize(
    "change",
    [
        lambda study: withdraw_participant(study, "001"),
        lambda study: rename_participant(study, "001", "101"),
        lambda study: run_sitting(Study.open(study, pilot=True), "p1"),
    ],
    ids=["withdraw", "rename", "pilot"],
)
def test_change_marks_format_2(old_study, change):
    change(old_study)
    assert read_format_version(old_study) == 2


@pytest.mark.parametrize("is_target_old", [True, False])
def test_format_1_and_format_2_copies_merge(old_study, tmp_path, is_target_old):
    new_study = copy_study(old_study, tmp_path / "new")
    run_sitting(new_study, "003", virtual_display=1)
    rename_participant(new_study, "002", "102")
    target, source = (old_study, new_study) if is_target_old else (new_study, old_study)
    expected = hash_files(source.path)
    merge_studies(target, source)
    assert hash_files(source.path) == expected
    assert read_format_version(target) == 2
    states = study_status(target).sessions.set_index("participant_id")["state"].to_dict()
    assert states == {"sub-001": "usable", "sub-102": "unfinished", "sub-003": "usable"}


def test_simulation_of_format_1_design_is_format_2(old_study, tmp_path):
    assert read_format_version(simulate(old_study, 1, tmp_path / "cohort")) == 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "# é: format_version = 1\r\nformat_version = 1 # 1\r\nseed = 1\r\n",
            "# é: format_version = 1\r\nformat_version = 2 # 1\r\nseed = 1\r\n",
        ),
        ('seed = 1\r Format_Version="1"\r', 'seed = 1\r Format_Version="2"\r'),
        ("seed = 1\r\n", "format_version = 2\r\nseed = 1\r\n"),
    ],
    ids=["comments", "retyped", "absent"],
)
def test_marking_keeps_other_bytes(tmp_path, encoding, text, expected):
    (path := tmp_path / "study.toml").write_bytes(text.encode(encoding))
    mark_current_format(tmp_path)
    assert path.read_bytes() == expected.encode(encoding)
