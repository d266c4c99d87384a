"""Trigger codes: what a session sends and saves, and the three kinds of port."""

import json
import os
import sys
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from rig.desktop import WindowDriver
from rig.participants import ContextParticipant, MoleParticipant
from rig.triggers import PseudoTerminal, TriggerScreen

from tempolearn.data import Study, export_bids
from tempolearn.data.trigger_codes import FIRST_STIMULUS_CODE
from tempolearn.design.station import TriggerSettings, load_station
from tempolearn.errors import UserError
from tempolearn.experiment.adapters.trigger_ports import open_trigger_port
from tempolearn.experiment.check.trigger_check import TEST_CODES, check_triggers
from tempolearn.experiment.frame_loop import FrameLoop
from tempolearn.testing import SimulatedCrash, SimulatedScreen, get_scene_text

FAST_TIMING = {"stimulus_ms": 300, "fixation_ms": 150, "ready_ms": 200}


@pytest.fixture
def pilot(tmp_path):
    study = Study.create(tmp_path / "study", "context", seed=1, timing=FAST_TIMING)
    return Study.open(study, pilot=True)


def create_participant():
    return ContextParticipant(max_response_time_s=0.3)


def list_names(study, screen):
    codes = Study.open(study).record("1").sittings[0]["trigger_codes"]
    names = {code: name for name, code in codes.items()}
    return [(time, names[code]) for time, code in screen.port.writes if code]


def test_each_stimulus_and_response_has_its_code(pilot, tmp_path):
    screen = TriggerScreen(create_participant())
    screen.run(pilot)
    pilot = Study.open(pilot)
    sent, learning = list_names(pilot, screen), pilot.table("learning")
    stimuli = [(time, name) for time, name in sent if name.startswith("learning/")]
    expected = "learning/" + learning["pair_type"] + "/position_" + learning["position"].astype(str)
    assert [name for _, name in stimuli] == expected.tolist()
    assert np.ptp([time for time, _ in stimuli] - learning["onset"]) < 1e-4

    responses = [(t, name) for t, name in sent if t > stimuli[0][0] and "response" in name]
    is_left = (learning["response"] == "x") == (pilot.record("1").factors["x_side"] == "left")
    times, names = zip(*responses[: len(learning)], strict=True)
    assert list(names) == [f"response/key_{2 - left}" for left in is_left]
    delays = np.subtract(times, [time for time, _ in stimuli]) - learning["response_time"]
    assert delays.between(-1e-4, screen.period + 1e-4).all()

    counts = {part: sum(part in name for _, name in sent) for part in ("choice_onset", "digit_")}
    # The scripted participant also presses a digit when the rating is confirmed.
    trial_count = len(pilot.table("afc"))
    assert counts == {"choice_onset": trial_count, "digit_": 2 * trial_count}
    assert not any(name.endswith(("other_key", "click")) for _, name in sent)

    export_bids(pilot, tmp_path / "bids")
    for root in (pilot.root, tmp_path / "bids"):
        sidecar = json.loads((root / "task-learning_events.json").read_bytes())
        levels = sidecar["trigger_code"]["Levels"]
        assert [levels[f"{code:.0f}"] for code in learning["trigger_code"]] == expected.tolist()


def test_response_on_the_frame_of_a_stimulus_does_not_overwrite_its_code(pilot):
    participant = create_participant()
    participant.random.uniform = lambda *_: 0.449
    screen = TriggerScreen(participant)
    screen.run(pilot, task="learning")
    writes = screen.port.writes
    assert min(np.diff([time for time, _ in writes])) > 0.99 * screen.period
    assert all(a == 0 or b == 0 or b > a for (_, a), (_, b) in pairwise(writes))
    assert sum(code in (1, 2) for _, code in writes) == len(Study.open(pilot).table("learning"))


def test_mouse_paradigm_has_a_code_per_row(tmp_path):
    pilot = Study.open(Study.create(tmp_path / "study", "mole", seed=1), pilot=True)
    screen = TriggerScreen(MoleParticipant())
    screen.run(pilot)
    pilot = Study.open(pilot)
    names = [name for _, name in list_names(pilot, screen)]
    tables = [pilot.table(name) for name in ("practice", "game", "prediction", "similarity")]
    rows = sorted(row for t in tables for row in zip(t["onset"], t["trigger_code"], strict=True))
    sent = [code for _, code in screen.port.writes if code >= FIRST_STIMULUS_CODE]
    assert sent == [code for _, code in rows]
    assert names.count("response/click") == len(rows)
    assert not any("other" in name for name in names)


@pytest.mark.parametrize("start", [103.0, 103.2], ids=["first", "second"])
def test_lost_port_pauses_until_it_is_back(pilot, start):
    screen = TriggerScreen(create_participant(), outage=(start, 110.0))
    verdict = screen.run(pilot, task="learning")
    assert "the trigger port failed (1)" in str(verdict)
    assert any("trigger signal" in get_scene_text(scene) for _, scene in screen.shown_scenes)
    learning = Study.open(pilot).table("learning")
    assert 1 <= learning["spoiled"].sum() <= 4
    sent = [code for _, code in screen.port.writes if code >= FIRST_STIMULUS_CODE]
    assert sent == learning["trigger_code"].tolist()


@pytest.mark.parametrize(
    "screen_types", [(TriggerScreen, SimulatedScreen), (SimulatedScreen, TriggerScreen)]
)
def test_resume_on_station_with_other_triggers_keeps_the_header(pilot, screen_types):
    with pytest.raises(SimulatedCrash):
        screen_types[0](create_participant(), crash_at=4).run(pilot, task="learning")
    screen_types[1](create_participant()).run(pilot, task="learning", resume=True)
    learning = Study.open(pilot).table("learning")
    assert len(learning) == Study.open(pilot).record("1").planned_rows["learning"]
    assert ("trigger_code" in learning) == (screen_types[0] is TriggerScreen)
    assert not list(pilot.root.rglob("*.before-sitting*"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('serial_port = "COM3"\nlsl_name = "x"', "only one of serial_port and lsl_name"),
        ('parallel_address = "LPT1"', 'expected "0x0378"'),
    ],
)
def test_invalid_trigger_settings_are_rejected(tmp_path, text, message):
    (tmp_path / "station.toml").write_text(f"[triggers]\n{text}", "utf-8")
    with pytest.raises(UserError, match=message):
        load_station(tmp_path / "station.toml")


def run_check(**settings):
    screen = SimulatedScreen(None)
    return check_triggers(FrameLoop(screen, screen), TriggerSettings(**settings))


def test_check_sends_each_bit_to_serial_port(tmp_path):
    terminal = PseudoTerminal()
    assert run_check(serial_port=terminal.path).result == "passed"
    terminal.close()
    assert tuple(code for _, code in terminal.received if code) == TEST_CODES
    finding = run_check(serial_port=str(tmp_path / "absent"))
    assert finding.result == "failed" and "cannot be opened" in finding.detail


def test_serial_port_reconnects_after_it_is_unplugged(tmp_path):
    def plug_in():
        reader, writer = os.openpty()
        link.unlink(missing_ok=True)
        link.symlink_to(os.ttyname(writer))
        os.close(writer)
        return reader

    link = tmp_path / "ttyUSB0"
    reader = plug_in()
    port = open_trigger_port(TriggerSettings(serial_port=str(link)))
    link.unlink()
    os.close(reader)
    assert not port.send(31) and "write failed" in port.get_failure()
    assert not port.reconnect()
    reader = plug_in()
    assert port.reconnect() and port.send(32)
    assert os.read(reader, 1) + os.read(reader, 1) == b"\0 "
    port.close()
    os.close(reader)


class FakeInpOutPort:
    """As PsychoPy's Windows port: nothing raises, and an address without a port reads 255."""

    writes = ()

    def __init__(self, address=0x0378):
        is_hex = isinstance(address, str) and address.startswith("0x")
        self.base = int(address, 16) if is_hex else address + 0

    def setData(self, data):
        FakeInpOutPort.writes += (data,)

    def readData(self):
        return self.writes[-1] if self.base == 0x378 else 255


@pytest.mark.parametrize(
    ("port_type", "address", "detail"),
    [
        (FakeInpOutPort, 0x378, "accepted"),
        (FakeInpOutPort, "0X0378", "accepted"),
        (FakeInpOutPort, "0x0278", "read 255 after 0"),
        (None, "0x0378", "no driver"),
    ],
)
def test_parallel_port(monkeypatch, port_type, address, detail):
    psychopy = SimpleNamespace(parallel=SimpleNamespace(ParallelPort=port_type))
    monkeypatch.setitem(sys.modules, "psychopy", psychopy)
    monkeypatch.setattr(FakeInpOutPort, "writes", ())
    assert detail in run_check(parallel_address=address).detail
    if detail == "accepted":
        assert FakeInpOutPort.writes == (0, *(v for code in TEST_CODES for v in (code, 0)), 0)


@pytest.mark.parametrize("subscription_poll", [5, np.inf])
def test_marker_stream_needs_a_recorder(monkeypatch, subscription_poll):
    outlets = []

    def create_info(name, type, channel_count, nominal_srate, channel_format, source_id):
        assert (type, nominal_srate, channel_format) == ("Markers", 0, "int32")
        return SimpleNamespace(channel_count=channel_count)

    class FakeOutlet:
        def __init__(self, info):
            self.info, self.samples, self.poll_count = info, [], 0
            outlets.append(self)

        def have_consumers(self):
            self.poll_count += 1
            return self.poll_count > subscription_poll

        def push_sample(self, x, timestamp=0.0, pushthrough=True):
            if len(x) != self.info.channel_count:
                raise ValueError("length of the sample must correspond to the channel count")
            self.samples += x

    pylsl = SimpleNamespace(StreamInfo=create_info, StreamOutlet=FakeOutlet)
    monkeypatch.setitem(sys.modules, "pylsl", pylsl)
    finding, (outlet,) = run_check(lsl_name="markers"), outlets
    if subscription_poll == 5:
        assert (finding.result, tuple(outlet.samples)) == ("passed", TEST_CODES)
    else:
        assert finding.result == "failed" and "no recorder" in finding.detail


def test_missing_pylsl_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pylsl", None)
    assert "[triggers]" in run_check(lsl_name="markers").detail


@pytest.mark.window
def test_real_window_sends_each_trial_to_serial_port(desktop, tmp_path):
    study = Study.create(
        tmp_path / "study",
        "context",
        design={"blocks": 2},
        timing=FAST_TIMING | {"stimulus_ms": 100, "fixation_ms": 100},
        sessions=[{"tasks": ["learning"]}],
    )
    terminal = PseudoTerminal()
    desktop.write_station_file(
        f'[screen]\nwindow_height = 270\n[triggers]\nserial_port = "{terminal.path}"'
    )
    arguments = ("run", study.path, "--pilot", "--windowed", "--participant", "1")
    WindowDriver(desktop, ContextParticipant(max_response_time_s=0.06), *arguments).finish()
    terminal.close()
    learning = Study.open(study, pilot=True).table("learning")
    codes = [code for _, code in terminal.received]
    assert [c for c in codes if c >= FIRST_STIMULUS_CODE] == learning["trigger_code"].tolist()
    assert codes.count(1) + codes.count(2) >= learning["response"].count() > 0
    assert codes[-1] == 0
