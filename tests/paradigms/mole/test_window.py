"""Whack-a-mole in the real window, through the real command, driven with xdotool."""

import time

import numpy as np
import pytest
from rig.desktop import WindowDriver, wait_until
from rig.participants import MoleParticipant

from tempolearn.data import Study
from tempolearn.paradigms.mole.tasks.board import HOLE_POSITIONS
from tempolearn.testing import Click

pytestmark = pytest.mark.window

ONE_GAME = {"rounds": 1, "games_per_round": 1, "practice_trials": 2, "similarity_trials": 7}


class ScreenshotParticipant(MoleParticipant):
    """Gets each target's onset from the scene, and its location from a screenshot."""

    def react(self, scene):
        previous_count, actions = self.target_count, super().react(scene)
        if self.target_count == previous_count or self.delays(self.target_count) is None:
            return actions
        pixels = np.asarray(self.driver.desktop.take_screenshot(), dtype=float)
        centres = (self.driver.to_screen_pixels(*position) for position in HOLE_POSITIONS)
        brightness = [pixels[y - 12 : y + 12, x - 12 : x + 12].mean() for x, y in centres]
        return [*actions[:-1], Click(actions[-1].delay_s, *HOLE_POSITIONS[np.argmax(brightness)])]


def test_full_pilot_records_every_outcome_and_plays_the_laugh(desktop, tmp_path):
    study = Study.create(tmp_path / "study", "mole", 3, pilot=ONE_GAME, timing={"gap_ms": 200})
    pilot = Study.open(study, pilot=True)
    desktop.add_null_sink()
    levels = desktop.record_sound()
    # Targets 1 and 2 are the practice game's.
    participant = ScreenshotParticipant(
        delays=lambda n: {7: 1.2, 19: None}.get(n, 0.15),
        predict=lambda game, locations: pilot.schedule("007").list_rows("game")[len(locations)][
            "location"
        ],
        misclick=lambda n: n == 5,
    )
    participant.driver = WindowDriver(
        desktop, participant, "run", study.path, "--pilot", "--participant", "007"
    )
    assert "sub-007 is usable" in participant.driver.finish()

    trials, probes, clicks = (pilot.table(name) for name in ("game", "prediction", "clicks"))
    assert list(trials.trial[trials.hit == 0]) == [5, 17]
    assert trials.response_time[4] == pytest.approx(1.3, abs=0.1)
    assert list(trials.trial[trials.response_time.isna()]) == [17]
    assert list(trials.trial[trials.misclicks > 0]) == [3]
    assert (trials.points.sum(), list(probes.points)) == (25 * 25, [750] * 3)
    assert set(probes.congruence) == {"congruent"}
    misclick = clicks[(clicks.phase == "target") & clicks.hole.isna()].iloc[0]
    assert (misclick.trial, misclick.x, misclick.y) == pytest.approx((3, -600, 400), abs=3)
    assert len(clicks) == 2 + 26 + 1 + 3 + 7
    triads = pilot.table("similarity")
    assert list(triads.choice) == list(
        triads.right.where(triads.right == triads.reference, triads.left)
    )

    sound_times = np.array([when for when, amplitude in levels if amplitude > 500])
    laugh_onsets = (
        sound_times[np.diff(sound_times, prepend=0) > 0.5]
        - pilot.record("007").sittings[0]["unix_time"]
    )
    assert list(laugh_onsets) == pytest.approx(list(trials.onset[trials.hit == 0] + 1.05), abs=0.25)


def test_instant_clicks_are_recorded_with_their_timestamps(desktop, tmp_path):
    timing = {"target_ms": 3000, "ready_ms": 100}
    study = Study.create(tmp_path / "study", "mole", 3, pilot=ONE_GAME, timing=timing)
    pilot, participant = Study.open(study, pilot=True), MoleParticipant(lambda n: None)
    driver = WindowDriver(
        desktop, participant, "run", study.path, "--pilot", "--participant", "1", "--task", "game"
    )
    driver.run(until=lambda: participant.target_count)

    before = time.time()
    driver.click(*HOLE_POSITIONS[0])
    after = time.time()
    wait_until(lambda: len(pilot.table("game")))
    first, start_time = pilot.table("game").iloc[0], pilot.record("1").sittings[0]["unix_time"]
    assert before < start_time + first.onset + first.response_time < after + 0.005

    desktop.run_xdotool("mousemove", 20, 20, "click", "--repeat", 200, "--delay", 3, 1)
    wait_until(lambda: len(pilot.table("clicks")) >= 201)
    time.sleep(0.3)
    clicks = pilot.table("clicks")
    assert (len(clicks), clicks.stamped.sum(), clicks.onset.is_monotonic_increasing) == (
        201,
        201,
        True,
    )
    assert pilot.record("1").sittings[0]["sound_device"] is None


def test_real_session_requires_sound(desktop, tmp_path):
    study = Study.create(tmp_path / "study", "mole", 3)
    desktop.write_station_file("[screen]\nvirtual = true")
    process = desktop.start_command("run", study.path, "--participant", "1")
    assert process.wait(60) == 1
    assert "No sound can be played" in process.read_output()
    assert study.participants().empty
