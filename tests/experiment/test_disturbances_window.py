"""Suspension, clock steps, focus, held keys and lost sound in the real window."""

import signal
import time

import pandas as pd
import pytest
from rig.desktop import WindowDriver, wait_until
from rig.participants import ContextParticipant, MoleParticipant

from tempolearn.data import Study
from tempolearn.paradigms.context.tasks.displays import MarkedImage
from tempolearn.testing import get_scene_text

pytestmark = pytest.mark.window

TIMING = {"stimulus_ms": 400, "fixation_ms": 150, "ready_ms": 200}


def start_task(desktop, study, participant, task):
    arguments = ["run", study.path, "--pilot", "--participant", "1", "--task", task, "--windowed"]
    desktop.write_station_file("[screen]\nwindow_height = 360")
    return WindowDriver(desktop, participant, *arguments)


def wait_for_text(driver, text):
    count = len(driver.shown_scenes)
    exit_code = driver.run(
        until=lambda: any(text in get_scene_text(s) for _, s in driver.shown_scenes[count:])
    )
    assert exit_code is None, driver.output


def wait_for_stimuli(driver, count):
    def count_stimuli():
        return sum(
            any(isinstance(art, MarkedImage) for art, *_ in scene)
            for _, scene in driver.shown_scenes
        )

    expected = count_stimuli() + count
    assert driver.run(until=lambda: count_stimuli() >= expected) is None, driver.output


def get_interruptions(study, cause):
    entries = study.record("1").sittings[0]["interruptions"]
    return [entry for entry in entries if entry["cause"] == cause]


def test_suspension_clock_steps_and_focus_loss_spoil_their_trials(desktop, tmp_path):
    study = Study.create(tmp_path / "study", "context", 3, design={"blocks": 1}, timing=TIMING)
    pilot = Study.open(study, pilot=True)
    desktop.env["CLOCK_STEPS"] = "60 -3600"
    driver = start_task(desktop, study, ContextParticipant(max_response_time_s=0.15), "learning")

    wait_for_stimuli(driver, 3)
    driver.process.send_signal(signal.SIGSTOP)
    time.sleep(2.5)
    driver.process.send_signal(signal.SIGCONT)
    wait_for_text(driver, "Get ready")
    for _ in range(2):
        wait_for_stimuli(driver, 4)
        driver.process.send_signal(signal.SIGUSR1)

    wait_for_stimuli(driver, 4)
    desktop.focus_other_window()
    wait_for_text(driver, "Another window is active")
    desktop.run_xdotool("key", "f", "j", "Escape", "Escape", "Escape")
    time.sleep(0.5)
    driver.click(0, 0)
    driver.finish()

    trials = pd.read_csv(pilot.get_files("1").get_table_path(pilot.tables["learning"]))
    (focus_loss,) = get_interruptions(pilot, "focus_lost")
    steps = get_interruptions(pilot, "clock_step")
    suspension = max(get_interruptions(pilot, "stall"), key=lambda entry: entry["duration"])
    assert [step["duration"] for step in steps] == pytest.approx([60, -3600], abs=0.01)
    assert suspension["duration"] >= 2.5
    assert focus_loss["duration"] >= 0.5
    assert all(trials.spoiled[entry["trial"] - 1] for entry in (suspension, focus_loss, *steps))
    valid = trials[trials.spoiled == 0]
    assert len(valid) >= 5
    assert valid.response_time.dropna().between(0.04, 0.8).all()
    assert trials.onset.diff()[1:].between(0.2, 30).all()


def test_held_keys_act_on_one_screen_and_the_answer_can_be_edited(desktop, tmp_path):
    class IdlePerson:
        def react(self, scene):
            return []

    def hold_key(name, duration_s=1.2):
        desktop.run_xdotool("keydown", name, "sleep", duration_s, "keyup", name)

    study = Study.create(tmp_path / "study", "context", 3)
    driver = start_task(desktop, study, IdlePerson(), "awareness")
    wait_for_text(driver, "A few questions")
    hold_key("space", 0.8)
    wait_for_text(driver, "Did you notice")
    hold_key("f")
    wait_for_text(driver, "any patterns")
    driver.type_text("hello")
    hold_key("KP_Enter")
    wait_for_text(driver, "any rules")
    driver.type_text("wrong")
    hold_key("BackSpace")
    driver.type_text("xac")
    keys = "Left b Home Delete End dead_acute e x shift+BackSpace Return"
    desktop.run_xdotool("key", *keys.split())
    wait_for_text(driver, "That is the end")
    driver.press_key("space")
    driver.finish()
    answers = Study.open(study, pilot=True).table("awareness").answer
    assert list(answers) == ["yes", "hello", "abcé"]


def test_game_pauses_when_the_sound_server_ends_and_continues_when_it_is_back(desktop, tmp_path):
    design = {"practice_trials": 6}
    study = Study.create(tmp_path / "study", "mole", 3, pilot=design, timing={"gap_ms": 400})
    pilot, player = Study.open(study, pilot=True), MoleParticipant()
    sound_server = desktop.add_null_sink()
    driver = start_task(desktop, study, player, "practice")
    driver.run(until=lambda: player.target_count)
    sound_server.kill()
    wait_for_text(driver, "The sound has stopped working")
    desktop.add_null_sink()
    driver.finish()
    (loss,) = get_interruptions(pilot, "sound_lost")
    assert pilot.table("practice").spoiled[loss["trial"] - 1] == 1
    assert len(pilot.table("practice")) == 6


def test_window_that_opens_without_focus_says_so_and_then_continues(desktop, tmp_path):
    study = Study.create(tmp_path / "study", "context", 3)
    desktop.env["FOREGROUND_FILE"] = str(foreground := tmp_path / "foreground")
    driver = start_task(desktop, study, ContextParticipant(), "awareness")
    wait_for_text(driver, "Another window is active")
    foreground.touch()
    driver.finish()
    assert len(Study.open(study, pilot=True).table("awareness")) == 3


def test_keyboard_without_permission_gives_the_remedy(desktop, tmp_path):
    study = Study.create(tmp_path / "study", "context", 3)
    desktop.env["DENY_INPUT_MONITORING"] = "1"
    driver = start_task(desktop, study, ContextParticipant(), "awareness")
    assert driver.run() == 1
    assert "Privacy & Security > Input Monitoring" in driver.output
    assert "Traceback" not in driver.output
    assert Study.open(study, pilot=True).participants().empty


def test_verdict_of_a_dialog_session_waits_for_the_assistant(desktop, tmp_path):
    study = Study.create(tmp_path / "study", "context", 3)
    driver = WindowDriver(
        desktop, ContextParticipant(), "run", study.path, "--pilot", "--task", "awareness"
    )
    desktop.answer_dialog(("type", "007\r"))
    wait_for_text(driver, "That is the end")
    desktop.run_xdotool("key", "space", "Return", "Escape")
    deadline = time.time() + 1.5
    assert driver.run(until=lambda: time.time() > deadline) is None
    assert "usable" not in driver.output
    (window,) = desktop.find_windows()
    desktop.run_xdotool("key", "Escape", "Escape", "Escape")
    wait_until(lambda: set(desktop.find_windows()) - {window})
    desktop.answer_dialog(("key", "Escape", "sleep", 0.5))
    assert desktop.find_windows(), "A fourth Escape closed the verdict."
    desktop.run_xdotool("key", "Return")
    assert "sub-007 is not usable" in driver.finish()
