"""A participant with two sessions, on a simulated screen."""

import re
import shutil
import time

import pytest
from rig.participants import ContextParticipant, MoleParticipant

from tempolearn.data import Study, merge_studies, study_status
from tempolearn.design import make_schedule
from tempolearn.design.station import Station
from tempolearn.errors import UserError
from tempolearn.experiment.participant_dialog import label_resumable_ids
from tempolearn.testing import SimulatedCrash, SimulatedScreen, get_scene_text

DESIGN = {"pairs": 20, "blocks": 2, "pairs_per_run": 5, "afc_trials": 6}
SESSIONS = [
    {"tasks": ["learning", "afc"]},
    {"tasks": ["awareness", "afc"], "min_delay_hours": 20, "max_delay_hours": 28},
]


@pytest.fixture
def study(tmp_path):
    """Return a study whose participant has completed the first session."""
    study = Study.create(tmp_path / "study", "context", 5, design=DESIGN, sessions=SESSIONS)
    assert SimulatedScreen(ContextParticipant()).run(study).next_session.number == 2
    return study


@pytest.fixture
def advance_clock(monkeypatch):
    get_time = time.time
    return lambda hours: monkeypatch.setattr(time, "time", lambda: get_time() + hours * 3600)


def test_next_session_is_offered_only_after_min_delay(study, advance_clock):
    assert label_resumable_ids(study) == {}
    with pytest.raises(UserError, match="cannot start yet"):
        SimulatedScreen(ContextParticipant()).run(study, resume=True)
    advance_clock(24)
    assert label_resumable_ids(study) == {"sub-1": "sub-1: session 2"}
    advance_clock(30)
    assert label_resumable_ids(study) == {"sub-1": "sub-1: session 2 (overdue)"}


def test_interrupted_second_session_runs_its_tasks_once_in_order(study, advance_clock):
    advance_clock(24)
    screen = SimulatedScreen(ContextParticipant(), crash_at=40)
    with pytest.raises(SimulatedCrash):
        screen.run(study, resume=True)
    assert "This is session 2 of 2." in get_scene_text(screen.shown_scenes[0][1])
    assert label_resumable_ids(study) == {"sub-1": "sub-1: unfinished"}
    verdict = SimulatedScreen(ContextParticipant()).run(study, resume=True)
    assert (verdict.complete, verdict.usable, verdict.next_session) == (True, True, None)

    afc = study.table("afc")
    assert list(afc.session) == [1] * 6 + [2] * 6
    assert list(afc.trial) == [1, 2, 3, 4, 5, 6] * 2
    assert set(afc.sitting[6:]) == {1, 2}
    log = study.get_files("1").locate_session(2).log.read_text("utf-8")
    assert re.findall(r"task (\w+) began", log) == ["awareness", "afc", "afc"]
    assert set(study.table("learning").session) == {1}
    assert study.table("practice").empty


def test_second_session_in_another_room_has_new_trials_on_the_same_pairs(tmp_path, advance_clock):
    sample = {"stations": ["east", "west"]}
    east = Study.create(
        tmp_path / "east", "context", 5, design=DESIGN, sessions=SESSIONS, sample=sample
    )
    west = shutil.copytree(east.path, tmp_path / "west")
    SimulatedScreen(ContextParticipant()).run(east, station=Station(name="east"))
    merge_studies(west, east)
    advance_clock(24)
    SimulatedScreen(ContextParticipant()).run(west, resume=True, station=Station(name="west"))
    merge_studies(east, west)

    study = Study.open(east)
    assert study_status(study).stations["usable"].tolist() == [1, 0]
    first, second = (study.schedule("1", session) for session in (1, 2))
    assert first.list_rows("pairs") == second.list_rows("pairs")
    assert first.list_rows("afc") != second.list_rows("afc")
    assert second.to_json() == make_schedule(study.settings, 1, session=2).to_json()
    assert list(study.table("afc", session=2)["target"]) == list(second.tables["afc"]["target"])


@pytest.mark.parametrize(
    ("paradigm", "design", "participant_type", "task"),
    [
        ("context", DESIGN, ContextParticipant, "learning"),
        ("mole", {"rounds": 1, "games_per_round": 1}, MoleParticipant, "game"),
    ],
)
def test_participant_keeps_the_slot_after_a_single_task(
    tmp_path, paradigm, design, participant_type, task
):
    study = Study.create(tmp_path, paradigm, 5, design=design)
    for participant_id in "12":
        verdict = SimulatedScreen(participant_type()).run(study, participant_id, task=task)
    assert "usable so far" in str(verdict)
    assert list(study.participants()["slot"]) == [1, 2]
    status = study_status(study)
    assert list(status.sessions["state"]) == ["paused"] * 2
    assert status.cells["usable"].sum() == 0


def test_skipping_a_main_task_frees_the_slot(tmp_path):
    study = Study.create(tmp_path, "context", 5, design=DESIGN)
    assert not SimulatedScreen(ContextParticipant()).run(study, task="afc").usable
    assert list(study_status(study).sessions["state"]) == ["unfinished"]


def test_task_of_another_session_is_rejected(study, advance_clock):
    advance_clock(24)
    with pytest.raises(UserError, match=r"learning is not a task .* awareness, afc"):
        SimulatedScreen(ContextParticipant()).run(study, task="learning", resume=True)
    assert label_resumable_ids(study) == {"sub-1": "sub-1: session 2"}


def test_clicks_are_saved_in_every_session(tmp_path):
    design = {"rounds": 1, "games_per_round": 1, "similarity_trials": 7}
    sessions = [{"tasks": ["game"]}, {"tasks": ["similarity"]}]
    study = Study.create(tmp_path / "study", "mole", 5, design=design, sessions=sessions)
    for resume in (False, True):
        verdict = SimulatedScreen(MoleParticipant()).run(study, resume=resume)
    assert verdict.usable
    click_counts = study.table("clicks").groupby("session").size().to_dict()
    assert click_counts == {1: 27 + len(study.table("prediction")), 2: 7}
