"""What the core gives a paradigm that declares only its tasks: keys, tracker and photodiode."""

import json
import shutil
from dataclasses import replace

import pandas as pd
import pytest
from rig.participants import ContextParticipant

from tempolearn.data import Study
from tempolearn.data.enrolment import Enrolment
from tempolearn.design.station import KeySettings, ScreenSettings, Station, load_station
from tempolearn.errors import UserError
from tempolearn.experiment import Area, SceneItem, Text, Tracker, run
from tempolearn.experiment.frame_loop import PATCHES
from tempolearn.testing import PressKey, SimulatedCrash, SimulatedScreen, get_scene_text
from tempolearn.testing.simulated_screen import FONT

DESIGN = {"pairs": 20, "blocks": 2, "pairs_per_run": 5, "afc_trials": 6}
TIMEOUT_S, INTERVAL_S = 1.0, 0.5


def run_four_key_task(session):
    """Ask for each response key in turn, with a break before trial 21."""
    deadline = session.frame_loop.clock.get_time() + INTERVAL_S
    for trial in session.list_remaining_trials("learning"):
        if trial["trial"] == 21:
            session.show_instructions("resumed")
        target = session.response_keys[trial["trial"] % 4]
        scene = (SceneItem(Text(f"press {target}")),)
        onset = session.start_trial(scene, deadline, [Area("target", 0, 0, 100, 100)])
        key = session.wait_for_response(onset, TIMEOUT_S)
        cells = key and {"correct": key.name == target, "response_time": key.time - onset}
        session.end_trial("learning", trial | {"response": "x" if key else None} | (cells or {}))
        deadline = session.frame_loop.show(()) + INTERVAL_S


class KeyPresser:
    """Presses a key that is no response key, and then the target key after `delay_s`."""

    def __init__(self, delay_s=0.3):
        self.delay_s = delay_s

    def react(self, scene):
        text = get_scene_text(scene)
        if text.startswith("press "):
            return [PressKey(0.1, "q"), PressKey(self.delay_s, text.removeprefix("press "))]
        return [PressKey(0.1, "space")] if text else []


class LoggingTracker(Tracker):
    def __init__(self):
        self.calls, self.variables = [], []

    def calibrate(self):
        self.calls.append("calibrate")

    def check_drift(self):
        self.calls.append("drift")

    def start_recording(self, label):
        self.calls.append(f"start {label}")

    def stop_recording(self):
        self.calls.append("stop")

    def start_trial(self, label, areas):
        self.calls.append(f"{label} {areas[0].name}")

    def mark(self, event, time):
        self.calls.append(event)

    def end_trial(self, variables):
        self.calls.append("end")
        self.variables.append(variables)


def replace_tasks(monkeypatch, study, task):
    """Make `task` the only task of the sessions of `study`."""
    paradigm = replace(study.definition, tasks=(task,))
    monkeypatch.setattr(run, "get_study_paradigm", lambda _: paradigm)
    monkeypatch.setattr(Enrolment, "tasks", [task])


@pytest.fixture
def study(tmp_path):
    return Study.create(tmp_path / "study", "context", 5, design=DESIGN)


@pytest.fixture
def four_key_study(study, monkeypatch):
    """Return a study whose only task is `run_four_key_task`."""
    task = replace(study.definition.tasks[1], run_task=run_four_key_task, response_key_count=4)
    replace_tasks(monkeypatch, study, task)
    return study


@pytest.mark.parametrize("row", [("d", "f", "j", "k"), ("1", "2", "3", "4", "5")])
def test_task_gets_first_keys_of_station_row(four_key_study, row):
    screen = SimulatedScreen(KeyPresser())
    screen.run(four_key_study, task="learning", station=Station(keys=KeySettings(row=row)))
    assert {event.name for event in screen.sent_events} == {*row[:4], "q", "space", "escape"}
    trials = four_key_study.table("learning")
    assert list(trials.correct) == [1] * 40
    assert list(trials.response_time) == [0.3] * 40


def test_number_pad_digit_counts_as_digit(four_key_study):
    class NumberPadPresser(KeyPresser):
        def react(self, scene):
            return [
                replace(key, name=f"num_{key.name}") if key.name.isdigit() else key
                for key in super().react(scene)
            ]

    station = Station(keys=KeySettings(row=("1", "2", "3", "4")))
    SimulatedScreen(NumberPadPresser()).run(four_key_study, station=station)
    assert list(four_key_study.table("learning").correct) == [1] * 40


def test_run_session_rejects_argument_of_wrong_type(study):
    with pytest.raises(UserError, match="participant must be str or None; got int 7"):
        SimulatedScreen(KeyPresser()).run(study, 7)


def test_short_key_row_is_rejected_before_enrolment(four_key_study):
    station = Station(keys=KeySettings(row=("a", "b", "c")))
    with pytest.raises(UserError, match=r"needs 4 response keys.* lists 3"):
        SimulatedScreen(KeyPresser()).run(four_key_study, station=station)
    assert four_key_study.participants().empty


@pytest.mark.parametrize(
    ("row", "message"), [('["a", "A "]', "'a' is listed 2 times"), ('["space"]', "'space' cannot")]
)
def test_invalid_key_row_is_rejected(tmp_path, row, message):
    (tmp_path / "station.toml").write_text(f"[keys]\nrow = {row}", "utf-8")
    with pytest.raises(UserError, match=message):
        load_station(tmp_path / "station.toml")


def test_key_row_accepts_unquoted_digits(tmp_path):
    (tmp_path / "station.toml").write_text("[keys]\nrow = [1, 2, 3, 4]", "utf-8")
    assert load_station(tmp_path / "station.toml").keys.row == ("1", "2", "3", "4")


@pytest.mark.parametrize(("delay_s", "response_count"), [(0.999, 40), (1.001, 0)])
def test_response_window_ends_at_timeout(four_key_study, delay_s, response_count):
    SimulatedScreen(KeyPresser(delay_s)).run(four_key_study, task="learning")
    assert four_key_study.table("learning").response_time.count() == response_count


def test_start_trial_records_each_block_and_trial(four_key_study):
    tracker = LoggingTracker()
    SimulatedScreen(KeyPresser(), tracker=tracker).run(four_key_study, task="learning")

    def list_calls(first_trial):
        trial_calls = [
            call
            for number in range(first_trial, first_trial + 20)
            for call in (f"learning {number} target", "onset", "response", "end")
        ]
        return [f"start learning from trial {first_trial}", *trial_calls, "stop"]

    assert tracker.calls == ["calibrate", *list_calls(1), "drift", *list_calls(21)]
    assert tracker.variables[0]["response_time"] == pytest.approx(0.3)
    assert "onset" not in tracker.variables[0]


def test_first_stimulus_waits_after_calibration(four_key_study):
    tracker = Tracker()
    screen = SimulatedScreen(KeyPresser(), tracker=tracker)
    tracker.calibrate = lambda: setattr(screen, "time", screen.time + 90)
    screen.run(four_key_study, task="learning")
    # The reader would flag every trial, since this task does not keep the context study's pace.
    path = four_key_study.get_files("1").get_table_path(four_key_study.tables["learning"])
    trial = pd.read_csv(path).iloc[0]
    assert trial.onset == pytest.approx(91, abs=0.04)
    assert (trial.spoiled, trial.dropped_frames) == (0, 0)
    assert abs(trial.onset_error) < 0.01


def test_start_trial_lights_photodiode_and_fills_timing_columns(four_key_study):
    screen = SimulatedScreen(KeyPresser(), stalls={0.6: 0.11})
    station = Station(screen=ScreenSettings(photodiode=True))
    screen.run(four_key_study, task="learning", station=station)
    lit_times = [
        time - 100 for time, scene in screen.shown_scenes if scene[-1].drawable == PATCHES[True]
    ]
    trials = four_key_study.table("learning")
    assert list(trials.onset) == pytest.approx(lit_times, abs=1e-4)
    assert list(trials.duration) == pytest.approx([0.3] * 40, abs=0.02)
    assert list(trials.dropped_frames) == [6] + [0] * 39


def test_saved_trials_include_earlier_sittings(study, monkeypatch):
    def run_and_list(session):
        run_four_key_task(session)
        rows.extend(session.list_saved_trials("learning"))

    rows, task = [], replace(study.definition.tasks[1], run_task=run_and_list, response_key_count=4)
    replace_tasks(monkeypatch, study, task)
    with pytest.raises(SimulatedCrash):
        SimulatedScreen(KeyPresser(delay_s=1.2), crash_at=8).run(study)
    SimulatedScreen(KeyPresser()).run(study, resume=True)
    assert [row["trial"] for row in rows] == list(range(1, 41))
    assert [row["correct"] for row in rows] == [None] * 5 + [1] * 35
    assert [row["onset"] for row in rows] == pytest.approx(
        list(study.table("learning").onset), abs=1e-5
    )


def test_default_welcome_shows_welcome_text(four_key_study):
    screen = SimulatedScreen(KeyPresser())
    screen.run(four_key_study)
    assert get_scene_text(screen.shown_scenes[0][1]).startswith("Welcome\n")


@pytest.fixture
def font_study(tmp_path):
    study = Study.create(tmp_path / "study", "context", 5, design=DESIGN, stimuli={"font": "a.ttf"})
    shutil.copy(FONT, study.path / "a.ttf")
    return study


def run_awareness(study, participant_id):
    return SimulatedScreen(ContextParticipant()).run(study.path, participant_id, task="awareness")


def test_changed_font_is_rejected(font_study):
    run_awareness(font_study, "1")
    shutil.copy(FONT.with_name("DejaVuSerif.ttf"), font_study.path / "a.ttf")
    with pytest.raises(UserError, match=r"font\.checksum"):
        run_awareness(font_study, "2")


def test_first_session_without_font_checksum_is_no_change(font_study):
    run_awareness(font_study, "1")
    path = font_study.get_files("1").record
    record = json.loads(path.read_bytes())
    del record["materials"]["font"]
    path.write_text(json.dumps(record), "utf-8")
    run_awareness(font_study, "2")
    assert len(font_study.table("awareness")) == 6


def test_missing_font_is_rejected_by_name(font_study):
    (font_study.path / "a.ttf").unlink()
    with pytest.raises(UserError, match=r"a\.ttf"):
        run_awareness(font_study, "1")
