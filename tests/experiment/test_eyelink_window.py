"""The real pylink, in its dummy mode alone, with the real window."""

import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from rig.desktop import WindowDriver
from rig.participants import MoleParticipant

from tempolearn.data import Study

pytestmark = pytest.mark.window

# Dummy mode cannot calibrate, so this draws what a calibration would ask the graphics to draw.
DRAW_TARGET_SCRIPT = """
import json
import pylink
from PIL import ImageGrab
from psychopy import logging
from tempolearn.design.station import ScreenSettings
from tempolearn.experiment.adapters.window import Window
from tempolearn.experiment.adapters.eyelink_graphics import CalibrationScreens

window = Window(ScreenSettings(), windowed=False)
window.show_pointer(True)
screens = CalibrationScreens(pylink.EyeLink(None), window)
with screens.use_window():
    screens.graphics.setup_cal_display()
    screens.graphics.draw_cal_target(*screens.canvas.to_device(-480, 240))
    window.win.backend.GL.glFinish()
    ImageGrab.grab().save("target.png")
    screens.graphics.exit_cal_display()
print(json.dumps([window.win.units, window.win.mouseVisible, logging.console.level]))
"""


def test_dummy_mode_session_completes_and_is_recorded_as_dummy(desktop, tmp_path):
    pilot_design = {"rounds": 1, "games_per_round": 1, "practice_trials": 1, "similarity_trials": 7}
    timing = {"gap_ms": 30, "ready_ms": 100, "probe_delay_ms": 30}
    study = Study.create(tmp_path / "study", "mole", 3, pilot=pilot_design, timing=timing)
    arguments = ["run", study.path, "--pilot", "--participant", "1", "--eyelink", "dummy"]
    assert (
        "sub-1 is usable"
        in WindowDriver(desktop, MoleParticipant(lambda n: 0.03), *arguments).finish()
    )
    pilot = Study.open(study, pilot=True)
    tracker = pilot.record("1").sittings[0]["tracker"]
    assert (tracker["dummy"], tracker["problems"]) == (True, [])
    assert pilot.table("game")["response_time"].between(0, 3).sum() == 27


def test_calibration_target_uses_interest_area_coordinates(desktop, tmp_path):
    command = [sys.executable, "-c", DRAW_TARGET_SCRIPT]
    process = subprocess.run(command, env=desktop.env, cwd=tmp_path, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    rows, columns = np.nonzero(np.asarray(Image.open(tmp_path / "target.png").convert("L")) < 60)
    assert (columns.mean(), rows.mean()) == pytest.approx((200, 125), abs=1.5)
    state = next(line for line in process.stdout.splitlines() if line.startswith('["'))
    assert json.loads(state) == ["height", True, 40]
