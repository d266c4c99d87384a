"""Opening the real window, with the conditions of other systems and wrong station settings."""

import ctypes
import json
import subprocess
import sys
from types import SimpleNamespace

import pytest
from rig.desktop import VirtualDesktop

from tempolearn.experiment.adapters import hardware

# Puts PsychoPy's backend in the state that its macOS branch leaves it in. `swapBuffers` is real.
DISPLAY_LINK_SCRIPT = """
import json
from types import SimpleNamespace
from psychopy.visual.backends.pygletbackend import PygletBackend
from tempolearn.design.station import ScreenSettings
from tempolearn.experiment.adapters.window import Window

initialize = PygletBackend.__init__

def initialize_as_on_macos(backend, *arguments, **options):
    initialize(backend, *arguments, **options)
    handler = backend.refreshEventHandlerMacOS = SimpleNamespace(frameLock=None)
    if version >= 14:
        backend.winHandle.dispatch_events = lambda: setattr(handler, "frameLock", False)

PygletBackend.__init__ = initialize_as_on_macos
results = {}
for version in (13, 14):
    window = Window(ScreenSettings(), windowed=False)
    window.flip(())
    results[version] = hasattr(window.win.backend, "refreshEventHandlerMacOS")
    window.close()
print("RESULT", json.dumps(results))
"""

OPEN_DEVICES_SCRIPT = """
import json, sys
from pathlib import Path
from tempolearn.design.station import Station
from tempolearn.errors import UserError
from tempolearn.experiment.adapters.hardware import open_devices
from tempolearn.experiment.devices import DeviceRequest
from tempolearn.paradigms.mole.stimuli import ASSET_DIRECTORY

results, sound_path = [], ASSET_DIRECTORY / "laugh.wav"
for settings, windowed in json.loads(sys.argv[1]):
    request = DeviceRequest(Station(**settings), True, windowed, Path(), sound=sound_path)
    try:
        with open_devices(request) as devices:
            results.append(devices.metadata)
    except UserError as error:
        results.append(str(error))
print("RESULT", json.dumps(results))
"""


def run_script(desktop, script, *arguments):
    command = [sys.executable, "-c", script, *map(json.dumps, arguments)]
    process = subprocess.run(command, env=desktop.env, capture_output=True, text=True, timeout=120)
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout.partition("RESULT")[2].splitlines()[0])


@pytest.mark.window
def test_flip_waits_for_display_link_only_if_it_calls_back(desktop):
    assert run_script(desktop, DISPLAY_LINK_SCRIPT) == {"13": False, "14": True}


@pytest.mark.window
def test_station_setting_is_never_replaced_by_fallback(desktop):
    cases = [
        ({"screen": {"number": 2}}, False),
        ({"screen": {"window_height": 500}}, True),
        ({"sound": {"device": "headphones"}}, False),
        ({"tracker": {"address": "dummy"}}, False),
    ]
    number, height, sound, metadata = run_script(desktop, OPEN_DEVICES_SCRIPT, cases)
    assert "number = 2 in the station file, but this computer has 1 screen." in number
    assert "window of 889 × 500 pixels, but screen 1 has 800 × 450" in height
    assert "no output matches 'headphones'" in sound
    # The request named no tracker, as `--eyelink ""` does.
    assert metadata["station"]["tracker"] == {"address": ""}


@pytest.mark.window
def test_second_screen_opens_and_third_is_rejected(tmp_path, monkeypatch):
    start_process = subprocess.Popen

    def add_screen(command, **options):
        extra_arguments = ["-screen", "1", "640x360x24", "+xinerama"]
        return start_process(command + extra_arguments * (command[0] == "Xvfb"), **options)

    monkeypatch.setattr(subprocess, "Popen", add_screen)
    with VirtualDesktop(tmp_path) as desktop:
        cases = [({"screen": {"number": number}}, False) for number in (2, 3)]
        metadata, error = run_script(desktop, OPEN_DEVICES_SCRIPT, cases)
    assert metadata["size"] == [640, 360]
    assert "number = 3 in the station file, but this computer has 2 screens." in error


def test_windows_gets_qt_dpi_awareness_before_window_library_loads(monkeypatch):
    calls = []
    user32 = SimpleNamespace(SetProcessDpiAwarenessContext=lambda mode: calls.append(mode.value))
    monkeypatch.setattr(ctypes, "windll", SimpleNamespace(user32=user32), raising=False)
    monkeypatch.setattr(hardware, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(hardware, "import_module", calls.append)
    hardware.require_display()
    assert calls == [ctypes.c_void_p(-4).value, "tempolearn.experiment.adapters.window"]
