"""The station check, with a scripted assistant on a simulated screen and in the real window."""

import json
import shutil
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from rig.desktop import WindowDriver

from tempolearn.data import Study
from tempolearn.design.station import Station, load_station
from tempolearn.errors import UserError
from tempolearn.experiment.adapters.sound import NoSoundDeviceError
from tempolearn.experiment.check.station_check import check_station
from tempolearn.experiment.devices import Devices
from tempolearn.experiment.refresh import RefreshMeasurement
from tempolearn.stimuli.sounds import read_sound
from tempolearn.testing import Click, PressKey, SimulatedScreen, TypeText, get_scene_text

KEYS = ("f", "j", "space", "1", "2", "3", "4", "return")
STATION_TOML = "[screen]\nwidth_cm = 48\nrefresh_hz = 60"


class Assistant:
    def __init__(self, keys=KEYS, letters="", offset=0, answer="f"):
        self.keys, self.letters, self.offset, self.answer = keys, letters, offset, answer
        self.bars = []

    def react(self, scene):
        text, last = get_scene_text(scene), scene[-1]
        if text.startswith("Keys"):
            actions = [PressKey(0.1 * k, key) for k, key in enumerate(self.keys, start=1)]
            self.keys, letters, self.letters = (), self.letters, ""
            return actions + [TypeText(0.1, letters)] * bool(letters)
        if text.startswith("Mouse"):
            return [Click(0.1, last.x + self.offset, last.y)]
        if text.startswith("Size"):
            self.bars.append(last.drawable.width)
        return [PressKey(0.7, self.answer)] if text.startswith(("Size", "Sound")) else []


def run_check(
    tmp_path, assistant, station=STATION_TOML, frames_ms=(16.6, 16.7), sound="USB", **options
):
    screen = SimulatedScreen(assistant)
    screen.measure = lambda frames: RefreshMeasurement(
        np.resize(frames_ms, frames) / 1000, synchronised=True
    )

    @contextmanager
    def hardware(request):
        screen.sound = request.sound and read_sound(request.sound)
        if request.sound and isinstance(sound, NoSoundDeviceError):
            raise sound
        yield Devices(screen, screen, screen, metadata={"sound_device": request.sound and sound})

    (tmp_path / "station.toml").write_text(station, "utf-8")
    result = check_station(tmp_path / "station.toml", hardware=hardware, **options)
    return result.findings.set_index("check"), result.plot, screen


def test_check_passes_and_saves_result(tmp_path):
    assistant = Assistant(letters="fj")
    findings, plot, screen = run_check(tmp_path, assistant)
    assert findings["result"].tolist() == ["passed"] * 6 + ["skipped"]
    assert findings["detail"]["refresh"].startswith("60.06 Hz, with a jitter (SD) of 0.05 ms")
    assert assistant.bars == [15 / 48 * 1920]
    assert len(screen.sound_onsets) == 1
    saved = json.loads(plot.with_suffix(".json").read_bytes())
    assert saved["frame_intervals_ms"] == [16.6, 16.7] * 150
    assert Image.open(plot).width > 1000


def test_check_reports_every_fault_with_remedy(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda directory: SimpleNamespace(free=3e8))
    assistant = Assistant(
        keys=("f", "j", "space", "num_1", "3", "4", "num_enter"), offset=70, answer="j"
    )
    findings, *_ = run_check(tmp_path, assistant, frames_ms=(16.7,) * 8 + (33.4,), eyelink="on")
    assert set(findings["result"]) == {"failed"}
    expected = {
        "refresh": "11% of frames came early or late. Close other programs",
        "keys": "Never arrived: 2.",
        "mouse": "No click fell on the top left spot",
        "size": "The bar was not 15 cm long",
        "sound": "not heard through USB",
        "disk": "Free at least 500 MB",
        "tracker": "'on' is not a tracker's address",
    }
    assert [name for name, text in expected.items() if text not in findings["detail"][name]] == []


def test_check_detects_layout_refresh_rate_and_missing_output(tmp_path):
    findings, *_ = run_check(tmp_path, Assistant(letters="uh"), frames_ms=(8.33,), sound=None)
    assert "'f' has another letter" in findings["detail"]["keys"]
    assert "the station file says 60" in findings["detail"]["refresh"]
    assert "No output could be opened" in findings["detail"]["sound"]


def test_check_of_silent_study_validates_name_and_skips_sound(tmp_path):
    study = Study.create(tmp_path / "study", "context", sample={"stations": ["east", "west"]}).path
    with pytest.raises(UserError, match="named 'main', which is not among the stations"):
        run_check(tmp_path, Assistant(), study=study)
    findings, *_ = run_check(tmp_path, Assistant(), 'name = "East"', sound=None, study=study)
    assert "failed" not in set(findings["result"])


def test_check_without_study_plays_chime(tmp_path):
    *_, screen = run_check(tmp_path, Assistant())
    samples, rate_hz = screen.sound
    assert len(samples) / rate_hz == pytest.approx(0.75)
    first_note = samples[: rate_hz // 4]
    assert np.abs(np.fft.rfft(first_note)).argmax() * 4 == pytest.approx(523, abs=4)


def test_check_plays_sound_of_study(tmp_path):
    study = Study.create(tmp_path / "study", "mole")
    *_, screen = run_check(tmp_path, Assistant(), study=study.path)
    sound_path = study.definition.stimuli.find_files(study.settings, None)["laugh"]
    assert np.array_equal(screen.sound[0], read_sound(sound_path)[0])


def test_check_asks_for_configured_key_row(tmp_path):
    station = '[keys]\nrow = ["z", "x", "f", "n", "m"]'
    findings, *_ = run_check(tmp_path, Assistant(keys=(*KEYS, "z", "n", "m")), station)
    assert findings["detail"]["keys"].startswith("Never arrived: x.")


def test_unknown_sound_device_fails_only_sound_check(tmp_path):
    findings, *_ = run_check(
        tmp_path, Assistant(), sound=NoSoundDeviceError("no output matches 'hdmi'")
    )
    assert findings.index[findings["result"] == "failed"].tolist() == ["sound"]
    assert "no output matches 'hdmi'" in findings["detail"]["sound"]


def test_escape_stops_check(tmp_path):
    with pytest.raises(UserError, match="was stopped"):
        run_check(tmp_path, Assistant(keys=["escape"] * 3))


@pytest.mark.window
def test_command_creates_station_file_and_fails_without_vsync(desktop):
    desktop.add_null_sink()
    levels = desktop.record_sound()
    driver = WindowDriver(
        desktop, Assistant(keys=[*KEYS[:-1], "Return"]), "check", "--eyelink", "dummy"
    )
    assert driver.run() == 1, driver.output
    output, directory = driver.output, desktop.home / ".tempolearn"
    assert load_station(directory / "station.toml") == Station()
    assert "This station failed on: refresh." in output
    assert "pylink works in dummy mode" in output
    assert max(level for _, level in levels) > 1000
    assert len(list(directory.glob("checks/check_*.png"))) == 1
