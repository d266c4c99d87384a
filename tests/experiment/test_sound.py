"""The loudspeaker, against Windows' device list and against a PulseAudio server that is killed."""

import select
import signal
import subprocess
import sys
from types import SimpleNamespace

import pytest
import sounddevice
from rig.desktop import wait_until

from tempolearn.design.station import SoundSettings
from tempolearn.experiment.adapters import sound
from tempolearn.experiment.adapters.sound import Loudspeaker, NoSoundDeviceError
from tempolearn.paradigms.mole.stimuli import ASSET_DIRECTORY

HOST_APIS = ["MME", "Windows DirectSound", "Windows WASAPI"]
OUTPUT_NAMES = ["Speakers (Realtek High Definition Audio)", "Headphones (USB)", "Speakers (USB)"]

# Evaluates each line of its input, since PortAudio reads PULSE_SERVER once per process.
SPEAKER_SCRIPT = """
import sys, time
from tempolearn.design.station import SoundSettings
from tempolearn.experiment.adapters.sound import Loudspeaker
from tempolearn.paradigms.mole.stimuli import ASSET_DIRECTORY

def poll_failure(duration_s):
    deadline = time.monotonic() + duration_s
    while not speaker.get_failure() and time.monotonic() < deadline:
        time.sleep(1 / 60)
    return speaker.get_failure()

speaker = Loudspeaker(ASSET_DIRECTORY / "laugh.wav", SoundSettings())
for line in sys.stdin:
    print(eval(line), flush=True)
speaker.close()
"""


@pytest.fixture
def windows_audio(monkeypatch):
    """List each output once per host API. MME cuts names to 31 characters."""
    audio = SimpleNamespace(names=list(OUTPUT_NAMES), streams=[])
    query_installed_devices = sounddevice.query_devices

    def query_devices(device=None, kind=None):
        entries = [
            (name[:31] if api == 0 else name, api) for api in range(3) for name in audio.names
        ]
        devices = [
            {"name": name, "index": index, "hostapi": api, "max_output_channels": 2}
            for index, (name, api) in enumerate(entries)
        ]
        if isinstance(device, str):
            return query_installed_devices(device, kind)
        return devices[0] if kind else devices

    def query_hostapis(index=None):
        host_apis = [{"name": name} for name in HOST_APIS]
        return host_apis if index is None else host_apis[index]

    def create_stream(**options):
        stream = SimpleNamespace(samplerate=48000, latency=0.04, active=True, options=options)
        stream.start = stream.close = lambda: None
        audio.streams.append(stream)
        return stream

    monkeypatch.setattr(sounddevice, "query_devices", query_devices)
    monkeypatch.setattr(sounddevice, "query_hostapis", query_hostapis)
    monkeypatch.setattr(sounddevice, "OutputStream", create_stream)
    monkeypatch.setattr(type(sounddevice.default), "hostapi", 0)
    return audio


def open_speaker(device):
    return Loudspeaker(ASSET_DIRECTORY / "laugh.wav", SoundSettings(device=device))


@pytest.mark.parametrize(
    ("query", "index", "host_api"),
    [
        ("headphones", 1, "MME"),
        ("Speakers (USB)", 2, "MME"),
        ("headphones wasapi", 7, "Windows WASAPI"),
        (OUTPUT_NAMES[0], 3, "Windows DirectSound"),
    ],
)
def test_device_listed_once_per_host_api_is_one_match(windows_audio, query, index, host_api):
    assert open_speaker(query).metadata["sound_host_api"] == host_api
    assert windows_audio.streams[0].options["device"] == index


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("usb", r"matches several outputs: 'Headphones \(USB\)', 'Speakers \(USB\)'\)"),
        ("hdmi", r"no output matches 'hdmi'; the outputs are .*'Headphones \(USB\)'"),
    ],
)
def test_ambiguous_or_unknown_device_lists_outputs(windows_audio, query, message):
    with pytest.raises(NoSoundDeviceError, match=message):
        open_speaker(query)


def test_reconnect_opens_only_recorded_device(windows_audio):
    speaker = open_speaker("")
    windows_audio.streams[0].active = False
    unplugged_name = windows_audio.names.pop(0)
    assert "Realtek" in speaker.get_failure()
    assert not speaker.reconnect()
    assert speaker.get_failure()
    windows_audio.names.append(unplugged_name)
    assert speaker.reconnect()
    assert speaker.get_failure() is None
    assert [stream.options["device"] for stream in windows_audio.streams] == [0, 2]


def test_stalled_callback_is_failure_but_suspended_process_is_not(windows_audio, monkeypatch):
    clock = SimpleNamespace(time=0.0, monotonic=lambda: clock.time)
    monkeypatch.setattr(sound, "time", clock)
    speaker = open_speaker("")
    clock.time += 120
    assert speaker.get_failure() is None
    while speaker.get_failure() is None and clock.time < 125:
        clock.time += 1 / 60
    assert clock.time == pytest.approx(121, abs=0.15)


@pytest.mark.window
def test_speaker_survives_killed_and_frozen_sound_server(desktop):
    desktop.add_null_sink()
    server = desktop.processes[-1]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    command = [sys.executable, "-c", SPEAKER_SCRIPT]
    process = subprocess.Popen(command, env=desktop.env, text=True, **pipes)
    desktop.processes.append(process)

    def evaluate(expression):
        print(expression, file=process.stdin, flush=True)
        assert select.select([process.stdout], [], [], 20)[0], f"{expression} timed out"
        return process.stdout.readline().strip()

    assert evaluate("poll_failure(1.5)") == "None"
    server.kill()
    server.wait()
    assert evaluate("poll_failure(5)").endswith("stopped")
    assert evaluate("speaker.reconnect()") == "False"

    runtime_directory = desktop.env["PULSE_SERVER"].removeprefix("unix:").rpartition("/")[0]
    env = desktop.env | {"XDG_RUNTIME_DIR": runtime_directory}
    server = subprocess.Popen(server.args, env=env, stderr=subprocess.DEVNULL)
    desktop.processes.append(server)
    wait_until(lambda: evaluate("speaker.reconnect()") == "True")
    levels = desktop.record_sound()
    wait_until(lambda: levels)
    assert evaluate("speaker.play() or poll_failure(1.5)") == "None"
    wait_until(lambda: max(level for _, level in levels) > 1000)

    server.send_signal(signal.SIGSTOP)
    assert evaluate("poll_failure(5)").endswith("stopped")
    assert evaluate("speaker.reconnect()") == "False"
    process.communicate(timeout=15)
    assert process.returncode == 0
