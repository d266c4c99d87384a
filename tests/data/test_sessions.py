"""Studies in which each participant has several sessions."""

import shutil

import pandas as pd
import pytest
from data.scripted import (
    copy_study,
    create_small_study,
    edit_participant,
    get_cell,
    hash_files,
    run_sitting,
)

from tempolearn.data import (
    SimulatedSubject,
    Study,
    merge_studies,
    study_status,
    verdicts,
    write_simulated_study,
)
from tempolearn.data.enrolment import enrol_participant
from tempolearn.data.enrolment_checks import list_resumable_ids
from tempolearn.design import make_schedule
from tempolearn.errors import UserError

SESSIONS = [
    {"tasks": ["practice", "learning", "afc"]},
    {"tasks": ["afc", "awareness"], "min_delay_hours": 20, "max_delay_hours": 28},
]


@pytest.fixture
def study(tmp_path):
    """A study of two sessions, in which sub-1 has just finished the first."""
    study = create_small_study(tmp_path / "study", sessions=SESSIONS)
    run_sitting(study, "1")
    return Study.open(study.path)


def backdate_first_session(study, hours):
    record = study.record("1")
    record.ended_unix_time -= hours * 3600
    record.save(study.get_files("1"))


def run_second_session(study, delay_hours=24, **options):
    backdate_first_session(study, delay_hours)
    return run_sitting(study, "1", resume=True, **options)


def get_states(study):
    return study_status(study).sessions["state"].tolist()


def test_each_session_has_directory_record_and_checksums(study):
    first_files = hash_files(study.path / "sub-1" / "ses-1" / "beh")
    verdict = run_second_session(study)
    assert (verdict.usable, verdict.next_session, verdict.warnings) == (True, None, ())
    assert sorted(hash_files(study.path / "sub-1" / "ses-2")) == [
        "beh/sub-1_ses-2_task-afc_events.csv",
        "beh/sub-1_ses-2_task-awareness_beh.csv",
        "sub-1_ses-2_log.txt",
        "sub-1_ses-2_schedule.json",
        "sub-1_ses-2_session.json",
    ]
    assert hash_files(study.path / "sub-1" / "ses-1" / "beh") == first_files
    first, second = study.record("1"), study.record("1", 2)
    assert (second.session, second.tasks) == (2, ["afc", "awareness"])
    assert (second.session_id, second.slot) == (first.session_id, first.slot)
    assert second.delay_hours == pytest.approx(24, abs=0.1)
    assert len(second.checksums) == 3
    assert get_cell(study, "1", "status") == "complete"
    assert study.find_altered_files().empty


def test_table_has_session_column(study):
    run_sitting(study, "2")
    run_second_session(study)
    afc = study.table("afc")
    assert list(afc)[:2] == ["participant_id", "session"]
    assert afc[["participant_id", "session"]].to_numpy().tolist() == (
        [["sub-1", 1]] * 6 + [["sub-1", 2]] * 6 + [["sub-2", 1]] * 6
    )
    assert len(study.table("afc", session=2)) == 6
    with pytest.raises(UserError, match="from 1 to 2; got 3"):
        study.table("afc", session=3)
    with pytest.raises(UserError, match="sub-2 has no session 2"):
        study.record("2", 2)


def test_single_task_list_keeps_flat_paths(tmp_path):
    study = create_small_study(tmp_path / "s", sessions=[{"tasks": ["Learning"]}])
    assert run_sitting(study, "1").usable
    assert (study.path / "sub-1" / "beh" / "sub-1_task-learning_events.csv").exists()
    assert "session" not in study.table("learning")


@pytest.mark.parametrize(("hours", "state"), [(19, "waiting"), (21, "due"), (29, "overdue")])
def test_participant_keeps_slot_between_sessions(study, hours, state):
    backdate_first_session(study, hours)
    status = study_status(study)
    assert status.sessions["state"].tolist() == [state]
    assert status.cells["usable"].sum() == 0
    assert status.notes[0].startswith("Session 2 of sub-1 is due from")
    assert list_resumable_ids(study) == ([] if state == "waiting" else ["sub-1"])
    assert "sub-2 is usable so far.\nSession 2 is due from" in str(run_sitting(study, "2"))
    assert study.record("2").slot == 2


def test_failed_rule_or_exclusion_frees_slot_between_sessions(study):
    edit_participant(study, "1", exclude=1)
    verdict = run_sitting(study, "2", careless=True)
    assert not verdict.usable and verdict.reason.startswith("session 1: 0.0% of answers correct")
    run_sitting(study, "3")
    assert study.participants()["slot"].tolist() == [1, 10001, 20001]


def test_early_session_is_rejected(study):
    with pytest.raises(UserError, match=r"Session 2 of sub-1 cannot start yet.*is 20\."):
        run_second_session(study, delay_hours=19)
    assert not (study.path / "sub-1" / "ses-2").exists()


def test_pilot_does_not_wait(study):
    pilot = Study.open(study, pilot=True)
    run_sitting(pilot, "p")
    assert run_sitting(pilot, "p", resume=True).complete
    assert set(Study.open(pilot).table("afc")["session"]) == {1, 2}


def test_late_session_runs_and_is_reported(study):
    verdict = run_second_session(study, delay_hours=30)
    assert verdict.usable and "began 30.0 hours after" in verdict.warnings[0]
    assert study_status(study).notes == list(verdict.warnings)


def test_interrupted_second_session_resumes(study):
    run_second_session(study, stop_after=2)
    assert verdicts(study)["reason"].tolist() == ["session 2: unfinished: 2 of 6 afc trials"]
    assert run_sitting(study, "1", resume=True).usable
    assert study.table("afc", session=2)["sitting"].tolist() == [1, 1, 2, 2, 2, 2]


def test_failed_start_removes_only_new_session(study):
    backdate_first_session(study, 24)
    expected = hash_files(study.path / "sub-1")
    with pytest.raises(RuntimeError), enrol_participant(study, "1", resume=True):
        raise RuntimeError
    assert hash_files(study.path / "sub-1") == expected
    assert get_states(study) == ["due"]


def test_second_session_at_other_station_is_merged(study, tmp_path):
    backdate_first_session(study, 24)
    source = copy_study(study, tmp_path / "source")
    run_sitting(source, "1", resume=True)
    merge_studies(study, source)
    assert hash_files(study.path / "sub-1") == hash_files(source.path / "sub-1")
    assert get_states(study) == ["usable"]


@pytest.mark.parametrize(
    ("name", "problem", "state"),
    [
        ("ses-1/beh/sub-1_ses-1_task-learning_events.csv", "missing", "damaged"),
        ("ses-2/beh/sub-1_ses-2_task-afc_events.csv", "missing", "usable"),
        ("ses-2/sub-1_ses-2_session.json", "missing", "damaged"),
        ("ses-2", "missing", "damaged"),
    ],
)
def test_damage_is_found_in_each_session(study, name, problem, state):
    run_second_session(study)
    path = study.path / "sub-1" / name
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert study.find_altered_files().to_numpy().tolist() == [["sub-1", f"sub-1/{name}", problem]]
    assert get_states(study) == [state]


def test_checksums_cover_nested_files(study):
    backdate_first_session(study, 24)
    with enrol_participant(study, "1", resume=True) as enrolment:
        path = enrolment.files.get_path("eeg/raw/recording.bin")
        path.parent.mkdir(parents=True)
        path.write_bytes(b"1")
    run_sitting(study, "1", resume=True)
    path.write_bytes(b"2")
    expected = "sub-1/ses-2/eeg/raw/sub-1_ses-2_recording.bin"
    assert study.find_altered_files()["file"].tolist() == [expected]


def test_simulated_writer_splits_tables_by_session(study, tmp_path):
    schedule = make_schedule(study.settings, 1)
    learning, afc = (study.table(name).drop(columns="session") for name in ("learning", "afc"))

    def write_study(afc):
        subject = SimulatedSubject("1", schedule, {"learning": learning, "afc": afc})
        return write_simulated_study(tmp_path / "out", study.settings, "synthetic", [subject])

    with pytest.raises(UserError, match=r"afc table needs a session column.*\[1, 2\]"):
        write_study(afc)
    cohort = write_study(pd.concat([afc.assign(session=1), afc.assign(session=2, correct=0)]))
    assert cohort.table("afc").groupby("session")["correct"].mean().tolist() == [1, 0]
    assert cohort.find_altered_files().empty
    assert get_states(cohort) == ["usable"]


def test_sessions_can_be_appended_to_settings_file(tmp_path):
    study = create_small_study(tmp_path / "s")
    with (study.path / "study.toml").open("a", encoding="utf-8") as file:
        file.write('[[sessions]]\nTasks = ["learning"]\n[[sessions]]\ntasks = "afc"\n')
    assert [s.tasks for s in Study.open(study).settings.sessions] == [("learning",), ("afc",)]


@pytest.mark.parametrize(
    ("sessions", "message"),
    [
        ([{"tasks": ["lerning"]}], "Did you mean 'learning'"),
        ([{"tasks": []}], "sessions.tasks"),
        ([{"tasks": ["afc", "afc"]}], "only once"),
        ([{"tasks": ["afc"], "min_delay_hours": 1}], "first session cannot"),
        ([SESSIONS[0], SESSIONS[1] | {"max_delay_hours": 5}], "less than min_delay_hours = 20"),
        ([SESSIONS[0], SESSIONS[1] | {"max_delay": 5}], "Did you mean 'max_delay_hours'"),
    ],
)
def test_invalid_sessions_are_rejected(tmp_path, sessions, message):
    with pytest.raises(UserError, match=message):
        create_small_study(tmp_path / "s", sessions=sessions)
    assert not (tmp_path / "s" / "study.toml").exists()
