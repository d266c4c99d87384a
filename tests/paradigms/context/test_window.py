"""The context study in the real window, through the real command, driven with xdotool."""

import time

import pandas as pd
import pytest
from rig.desktop import KeyDown, KeyUp, WindowDriver, wait_until
from rig.participants import TYPED, ContextParticipant

from tempolearn.data import Study
from tempolearn.paradigms.context.tasks.displays import MarkedImage

pytestmark = pytest.mark.window

FAST_TIMING = {"stimulus_ms": 300, "fixation_ms": 150, "ready_ms": 200}


class KeyHoldingParticipant(ContextParticipant):
    """Holds the key down from the third trial of the stream until the fourth is over."""

    def __init__(self):
        super().__init__(max_response_time_s=0.15)
        self.trial_count = 0

    def react(self, scene):
        actions = super().react(scene)
        if (
            isinstance(scene[0].drawable, MarkedImage)
            and "practice" not in scene[0].drawable.image.path.name
        ):
            self.trial_count += 1
            if self.trial_count == 3:
                return [KeyDown(0.05, actions[0].name), KeyUp(0.9, actions[0].name)]
            if self.trial_count == 4:
                return []
        return actions


def test_full_pilot_in_both_conditions_is_analysed_and_modelled(desktop, tmp_path):
    study = Study.create(
        tmp_path / "my stüdy", "context", 3, design={"blocks": 2}, timing=FAST_TIMING
    )
    desktop.write_station_file("[screen]\nwindow_height = 360")
    participants = {"007": KeyHoldingParticipant(), "008": KeyHoldingParticipant()}
    for (participant_id, participant), mode in zip(
        participants.items(), ([], ["--windowed"]), strict=True
    ):
        driver = WindowDriver(
            desktop,
            participant,
            "run",
            study.path,
            "--pilot",
            "--participant",
            participant_id,
            *mode,
        )
        assert f"sub-{participant_id} is usable" in driver.finish()

    pilot = Study.open(study, pilot=True)
    assert list(pilot.participants().condition) == ["unsignaled", "signaled"]
    for participant_id, participant in participants.items():
        trials = pilot.table("learning", [participant_id])
        assert list(trials.correct.fillna(-1)) == [1, 1, 1, -1] + [1] * 36
        assert trials.response_time.min() > 0.04
        assert trials.onset_error.notna().all()
        assert pilot.table("afc", [participant_id]).confidence.notna().sum() == 6
        assert list(pilot.table("awareness", [participant_id]).answer) == ["yes", TYPED, "=1+1"]
        pairs = (
            pilot.table("reconstruction", [participant_id])[["first", "second"]]
            .fillna(0)
            .to_numpy()
        )
        assert pairs.tolist() == [participant.bank[0:3:2], *[[0, 0]] * 18, [0, participant.bank[1]]]
        sitting = pilot.record(participant_id).sittings[0]
        assert (sitting["input_backend"], sitting["vertical_sync"]) == ("ptb", False)
    assert study.participants().empty

    networks = tmp_path / "networks"
    for command in (["model", "--out", networks], ["analyze", "--networks", networks]):
        process = desktop.start_command(*command, study.path, "--pilot")
        assert process.wait() == 0, process.read_output()
    assert list(Study.open(networks).table("learning").object) == list(
        pilot.table("learning").object
    )
    scores = pd.read_csv(pilot.derivatives / "analysis" / "scores.csv")
    assert set(scores.participant_id) == {"sub-007", "sub-008"}
    assert "sub-008" in (pilot.derivatives / "analysis" / "report.html").read_text(encoding="utf-8")


def test_onsets_follow_vertical_sync(desktop, tmp_path):
    study = Study.create(tmp_path / "study", "context", 3, design={"blocks": 1}, timing=FAST_TIMING)
    desktop.env["REFRESH_HZ"] = "75"
    command = ["run", study.path, "--pilot", "--participant", "1", "--task", "learning"]
    WindowDriver(desktop, ContextParticipant(max_response_time_s=0.15), *command).finish()
    pilot = Study.open(study, pilot=True)
    sitting, trials = pilot.record("1").sittings[0], pilot.table("learning")
    assert (sitting["vertical_sync"], sitting["refresh_hz"]) == (True, pytest.approx(75, abs=1))
    assert trials.onset_error.abs().median() < 0.5 / 75
    assert list(trials.correct) == [1] * 20


def test_accents_can_be_typed_with_dead_keys(desktop, tmp_path):
    study, participant = Study.create(tmp_path / "study", "context", 3), ContextParticipant()
    participant.answers = ["dead_acute e dead_diaeresis u Return", "Return Return"]
    command = ["run", study.path, "--pilot", "--participant", "1", "--task", "awareness"]
    driver = WindowDriver(desktop, participant, *command)
    driver.type_text = lambda keys: desktop.run_xdotool("key", *keys.split())
    driver.finish()
    assert list(Study.open(study, pilot=True).table("awareness").answer.dropna()) == ["yes", "éü"]


def test_real_session_rejects_display_without_vertical_sync(desktop, tmp_path):
    study = Study.create(tmp_path / "study", "context", 3)
    process = desktop.start_command("run", study.path, "--participant", "1")
    assert process.wait(60) == 1
    assert "Turn vertical sync on" in process.read_output()
    assert "Traceback" not in process.read_output()
    assert study.participants().empty


def test_dialog_starts_and_resumes_session(desktop, tmp_path):
    study = Study.create(tmp_path / "study", "context", 3, timing=FAST_TIMING)
    pilot = Study.open(study, pilot=True)

    driver = WindowDriver(
        desktop, ContextParticipant(max_response_time_s=0.15), "run", study.path, "--pilot"
    )
    # The first age is not a number, so the dialog stays open for a correction.
    desktop.answer_dialog(("type", "007\tAB\tx\r"), ("type", "\b23\t\t\t=sleepy\r"))
    driver.run(
        until=lambda: any(
            isinstance(scene[0].drawable, MarkedImage) for _, scene in driver.shown_scenes
        )
    )
    desktop.run_xdotool("key", "Escape", "Escape", "Escape")
    wait_until(lambda: "stopped" in pilot.get_files("007").log.read_text(encoding="utf-8"))
    time.sleep(1)
    desktop.answer_dialog(("key", "Return"))
    assert driver.process.wait(30) == 1
    row = pilot.participants().iloc[0]
    assert (row.participant_id, row.experimenter, row.age, row.notes) == (
        "sub-007",
        "AB",
        23,
        "=sleepy",
    )

    desktop.start_command("run", study.path, "--pilot")
    desktop.answer_dialog(("key", "alt+r"))
    wait_until(lambda: len(pilot.record("007").sittings) == 2)
    assert len(pilot.participants()) == 1
