"""The EyeLink adapter in real sessions, against a strict fake of pylink. No link is opened."""

import os
import re
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from rig.participants import ContextParticipant, MoleParticipant

from tempolearn.data import Study, study_status
from tempolearn.design.station import Station
from tempolearn.errors import UserError
from tempolearn.experiment import run_session
from tempolearn.experiment.adapters import eyelink, eyelink_download
from tempolearn.experiment.adapters.eyelink_queue import MessageQueue
from tempolearn.experiment.check.measurements import check_tracker
from tempolearn.experiment.devices import Devices
from tempolearn.experiment.viewer_messages import sanitize_message
from tempolearn.testing import SimulatedCrash, SimulatedScreen

# Reserved for documentation, and only ever given to the fake.
ADDRESS = "192.0.2.1"


class FakeHost:
    """A fake of pylink and its tracker, which records every violation of their rules.

    Violations are recorded rather than raised, since the adapter survives any exception.
    """

    ESC_KEY, TRIAL_OK, ABORT_EXPT = 27, 0, 3
    # The download's child process imports this package, and never the real pylink.
    __file__ = str(Path(__file__).parent / "fake_download" / "pylink" / "__init__.py")

    def __init__(self, directory):
        self.directory, self.graphics, self.send_times = directory, None, []
        self.screen, self.message_duration_s = None, 0
        self.files, self.calls, self.violations = {}, [], []
        self.open_file, self.connected, self.drift_answers = None, False, []
        self.before = lambda name, *arguments: None

    def EyeLink(self, address):
        self.before("connect")
        if self.get_fault() == "unreachable":
            self.calls.append("failed connect")
            raise RuntimeError(f"Could not connect to tracker at {address}")
        self.connected, self.mode, self.ready, self.in_trial = True, "online", set(), False
        self.calls.append(f"connect {address}")
        return self

    def get_fault(self):
        path = self.directory / "fault"
        return path.read_text() if path.exists() else ""

    def set_fault(self, fault):
        (self.directory / "fault").write_text(fault)

    def _call(self, name, *arguments, **rules):
        rules["main_thread"] = threading.current_thread() is threading.main_thread()
        self.before(name, *arguments)
        if not self.connected:
            raise RuntimeError("link terminated")
        self.calls.append(name)
        self.violations += [
            f"{name}{arguments}: {rule}" for rule, holds in rules.items() if not holds
        ]

    def openDataFile(self, name):
        short = re.fullmatch(r"\w{1,8}\.EDF", name, re.ASCII)
        self._call("open", name, short=short, new=name not in self.files)
        self.open_file = self.files[name] = []
        return 0

    def setOfflineMode(self):
        self._call("offline")
        self.mode = "offline"

    def sendCommand(self, text):
        self._call("command", text, offline=self.mode == "offline")
        self.ready.add(text.split()[0])

    def sendMessage(self, text):
        opens, closes = text.startswith("TRIALID"), text.startswith("TRIAL_RESULT")
        self._call(
            "message",
            text,
            plain=text.isascii() and text.isprintable() and len(text) < 120,
            file=self.open_file is not None,
            recording=self.mode == "recording" or text.startswith("DISPLAY_COORDS"),
            paired=self.in_trial != opens or not (opens or closes or text.startswith("!V")),
        )
        self.in_trial = opens or (self.in_trial and not closes)
        self.open_file.append(text)
        with (self.directory / next(reversed(self.files))).open("a", newline="") as file:
            file.write(f"{text}\n")
        if self.screen:
            self.send_times.append(self.screen.time)
            # pylink holds the GIL, so the frame loop loses this time.
            self.screen.time += self.message_duration_s
        return 0

    def openGraphicsEx(self, graphics):
        if self.graphics:
            raise RuntimeError("Call closeGraphics() before calling openGraphicsEx()")
        self.graphics = graphics
        self.ready.add("graphics")

    def doTrackerSetup(self):
        prepared = {"graphics", "screen_pixel_coords", "file_event_filter"} <= self.ready
        self._call("calibrate", prepared=prepared, idle=self.mode != "recording")
        self.ready.add("calibrated")

    def doDriftCorrect(self, x, y, draw, allow_setup):
        self._call(
            "drift", centre=(x, y) == (960, 540), setup=allow_setup, idle=self.mode != "recording"
        )
        self.mode = "online"
        result = self.drift_answers.pop(0) if self.drift_answers else 0
        if isinstance(result, RuntimeError):
            raise result
        return result

    def startRecording(self, file_samples, file_events, link_samples, link_events):
        rules = {"calibrated": "calibrated" in self.ready, "saved": file_samples and file_events}
        self._call("start", offline=self.mode == "offline", **rules)
        self.mode = "recording"
        return 0

    def isRecording(self):
        self._call("ask")
        return 0 if self.mode == "recording" else -1

    def stopRecording(self):
        self._call("stop", between_trials=not self.in_trial)
        self.mode = "online"

    def pumpDelay(self, milliseconds):
        self.calls.append(f"wait {milliseconds}")

    def closeDataFile(self):
        self._call("close file", offline=self.mode == "offline")
        self.open_file = None

    def close(self):
        self.calls.append("disconnect")
        self.connected = False

    def closeGraphics(self):
        self.graphics = None

    def isConnected(self):
        return int(self.connected)

    def breakPressed(self):
        return 0

    def getTrackerVersionString(self):
        return "EYELINK CL 5.15"

    def getCalibrationMessage(self):
        return "validation_result: 0.4 0.9"

    def list_steps(self):
        return [
            call for call in self.calls if call not in ("message", "command", "ask", "wait 100")
        ]


class FakeScreens:
    def __init__(self, link, window):
        self.graphics, self.canvas = object(), window.canvas

    @contextmanager
    def use_window(self):
        yield


@pytest.fixture(autouse=True)
def host(monkeypatch, tmp_path_factory):
    """Used by every test here, so that the real pylink can never be given the address."""
    host, graphics = (
        FakeHost(tmp_path_factory.mktemp("host")),
        SimpleNamespace(CalibrationScreens=FakeScreens),
    )
    monkeypatch.setitem(sys.modules, "pylink", host)
    monkeypatch.setitem(sys.modules, f"{eyelink.__name__}_graphics", graphics)
    monkeypatch.setenv("FAKE_HOST_DIRECTORY", str(host.directory))
    yield host
    assert host.violations == []


def create_pilot_study(tmp_path, paradigm="context"):
    design = {"blocks": 3, "pairs": 600} if paradigm == "context" else {}
    return Study.open(Study.create(tmp_path / "étude", paradigm, 4, design=design), pilot=True)


def run_tracked_session(study, *, crash_at=None, killed=False, resume=False):
    participant = ContextParticipant() if study.paradigm == "context" else MoleParticipant()
    screen = sys.modules["pylink"].screen = SimulatedScreen(participant)
    screen.crash_at = crash_at

    @contextmanager
    def hardware(request):
        tracker = eyelink.connect_tracker(request.eyelink, screen, request.eye_data_path)
        if killed:
            tracker.finish = sys.modules["pylink"].closeGraphics
        yield Devices(screen, screen, screen, tracker)

    return run_session(
        study, "1", resume=resume, eyelink=ADDRESS, station=Station(), hardware=hardware
    )


def read_tracker_trials(study, sitting=1):
    text = study.get_files("1").get_eye_data_path(sitting).read_text("ascii")
    return re.findall(r"^TRIALID (.*?)\n(.*?)^TRIAL_RESULT (\d)", text, re.MULTILINE | re.DOTALL)


def parse_variables(body):
    return dict(re.findall(r"!V TRIAL_VAR (\S+) (\S+)\n", body))


def record_block(tracker, label):
    tracker.start_recording(label)
    tracker.start_trial(f"{label} 1", [])
    tracker.end_trial({})
    tracker.stop_recording()


def test_context_session_calls_tracker_in_required_order(host, tmp_path):
    study, host.drift_answers = create_pilot_study(tmp_path), [RuntimeError("Escape key pressed")]
    assert str(run_tracked_session(study)) == "sub-1 is usable."
    block = ["offline", "start", "stop"]
    assert host.list_steps() == [
        *(f"connect {ADDRESS}", "offline", "open", "calibrate", *block),
        *("drift", "drift", *block),
        *("drift", *block) * 2,
        *("offline", "wait 500", "close file", "disconnect"),
    ]
    assert (
        study.get_files("1")
        .get_eye_data_path(1)
        .read_text("ascii")
        .startswith("DISPLAY_COORDS 0 0 1919 1079")
    )
    assert len(study.record("1").sittings[0]["tracker"]["calibrations"]) == 2
    assert "eyetrack/run-1_eyetrack.edf" in study.record("1").checksums

    # 350 pixels wide and 300 from the centre, counted from the top left.
    rectangles = {"up": "785 65 1135 415", "right": "1085 365 1435 715"}
    rectangles |= {"down": "785 665 1135 1015", "left": "485 365 835 715"}
    trials, rows = read_tracker_trials(study), study.table("learning")
    assert len(trials) == len(rows) + len(study.table("afc")) == 66
    for (label, body, result), row in zip(trials, rows.itertuples(), strict=False):
        assert (label, result) == (f"learning {row.trial}", "0")
        assert f"!V IAREA RECTANGLE 1 {rectangles[row.location]} object" in body
        assert re.findall(r"^\d+ (\w+)", body, re.MULTILINE) == ["onset", "offset", "response"]
        sent = parse_variables(body)
        assert (sent["object"], sent["correct"]) == (str(row.object), "1")
        assert float(sent["response_time"]) == row.response_time


def test_every_mole_table_row_is_tracker_trial(tmp_path):
    study = create_pilot_study(tmp_path, "mole")
    run_tracked_session(study)
    sent = [
        (parse_variables(body)["task"], body.count("IAREA"))
        for _, body, _ in read_tracker_trials(study)
    ]
    for task, table, areas in [
        ("practice", "practice", 9),
        ("game", "game", 9),
        ("probe", "prediction", 9),
        ("similarity", "similarity", 3),
    ]:
        assert sent.count((task, areas)) == len(study.table(table)) > 0


def test_message_is_prefixed_with_event_age(host, tmp_path):
    screen = SimulatedScreen(None)
    tracker = eyelink.connect_tracker(ADDRESS, screen, tmp_path / "eye.edf")
    tracker.mark("click", 99)
    tracker.calibrate()
    tracker.start_recording("block")
    tracker.mark("click", screen.now() - 0.0171)
    tracker.finish()
    assert (tmp_path / "eye.edf").read_text("ascii").splitlines()[1:] == ["BLOCK block", "17 click"]
    assert sanitize_message("50% café\n" + "x" * 200) == "50_ caf__" + "x" * 101


def test_abort_downloads_edf_and_resume_opens_new_edf(host, tmp_path):
    study = create_pilot_study(tmp_path)
    with pytest.raises(SimulatedCrash):
        run_tracked_session(study, crash_at=30)
    assert host.list_steps()[-5:] == ["stop", "offline", "wait 500", "close file", "disconnect"]
    assert read_tracker_trials(study)[-1][2] == str(FakeHost.ABORT_EXPT)
    run_tracked_session(study, resume=True)
    finished = [trial for k in (1, 2) for trial in read_tracker_trials(study, k) if trial[2] == "0"]
    assert (len(finished), len(host.files)) == (66, 2)


def test_resume_downloads_edf_of_killed_process(host, tmp_path):
    study = create_pilot_study(tmp_path)
    with pytest.raises(SimulatedCrash):
        run_tracked_session(study, crash_at=30, killed=True)
    assert (
        f"on the tracker's host computer, as {next(iter(host.files))}"
        in study_status(study).notes[1]
    )
    run_tracked_session(study, resume=True)
    assert len(read_tracker_trials(study, 1)) > 5
    assert study_status(study).notes == ["Pilot data."]


def disconnect_once(host, trigger, fault=""):
    """Drop the link at the first call whose name or argument is `trigger`."""

    def disconnect(*call):
        if trigger in call:
            host.connected, host.before = False, lambda *_: None
            host.set_fault(fault)

    host.before = disconnect


@pytest.mark.parametrize("trigger", ["calibrate", "TRIALID learning 7", "drift", "stop"])
def test_permanently_lost_tracker_costs_no_behavioural_data(host, tmp_path, trigger):
    study = create_pilot_study(tmp_path)
    disconnect_once(host, trigger, "unreachable")
    verdict = run_tracked_session(study)
    assert (verdict.usable, len(study.table("learning")), len(study.table("afc"))) == (True, 60, 6)
    assert str(verdict).count("The tracker was lost") == 1
    assert (f"Copy {next(iter(host.files))} from" in str(verdict)) == (trigger != "calibrate")
    assert not study.get_files("1").get_eye_data_path(1).exists()
    unrecorded_blocks = study.record("1").sittings[0]["tracker"]["unrecorded_blocks"]
    assert len(unrecorded_blocks) == (4 if trigger == "calibrate" else 3)
    assert host.calls.count("failed connect") == len(unrecorded_blocks)


@pytest.mark.parametrize(("trigger", "trial_count"), [("TRIALID learning 7", 6), ("drift", 20)])
def test_lost_tracker_reconnects_into_new_edf_at_next_break(host, tmp_path, trigger, trial_count):
    study = create_pilot_study(tmp_path)
    disconnect_once(host, trigger)
    assert "The tracker was reconnected before block 2." in run_tracked_session(study).warnings
    first_path, second_path = sorted(study.get_files("1").get_eye_data_path(1).parent.iterdir())
    assert second_path.name == "sub-1_run-1_eyetrack_part-2.edf"
    assert first_path.read_text().count("TRIALID") == trial_count
    assert second_path.read_text().startswith("DISPLAY_COORDS 0 0 1919 1079\nBLOCK block 2\n")
    assert second_path.read_text().count("TRIAL_RESULT 0") == 46
    record = study.record("1")
    assert record.sittings[0]["tracker"]["reconnections"] == [
        {"first_block": "block 2", "host_file": list(host.files)[1], "part": 2}
    ]
    assert len(record.sittings[0]["tracker"]["calibrations"]) == 2
    assert "eyetrack/run-1_eyetrack_part-2.edf" in record.checksums


def test_link_lost_during_break_loses_no_block(host, tmp_path):
    tracker = eyelink.connect_tracker(ADDRESS, SimulatedScreen(None), tmp_path / "eye.edf")
    tracker.calibrate()
    for label in ("first", "second", "third"):
        record_block(tracker, label)
        host.connected = False
        tracker.check_drift()
    assert tracker.finish()["unrecorded_blocks"] == []
    blocks = {path.name: re.findall("BLOCK (.*)", path.read_text()) for path in tmp_path.iterdir()}
    assert blocks == {
        "eye.edf": ["first"],
        "eye_part-2.edf": ["second"],
        "eye_part-3.edf": ["third"],
    }


@pytest.mark.parametrize(
    ("result", "drift_count", "problem_count"),
    [
        (RuntimeError("Escape key pressed"), 2, 0),
        (FakeHost.ESC_KEY, 2, 0),
        (RuntimeError("Invalid tracker mode"), 1, 1),
    ],
)
def test_only_escape_repeats_drift_check(host, tmp_path, result, drift_count, problem_count):
    tracker = eyelink.connect_tracker(ADDRESS, SimulatedScreen(None), tmp_path / "eye.edf")
    tracker.calibrate()
    host.drift_answers = [result]
    tracker.check_drift()
    assert len(tracker.finish()["problems"]) == problem_count
    assert host.calls.count("drift") == drift_count


@pytest.mark.parametrize("paradigm", ["context", "mole"])
def test_slow_messages_drop_no_frame_and_trialid_precedes_onset(host, tmp_path, paradigm):
    study, host.message_duration_s = create_pilot_study(tmp_path, paradigm), 0.002
    run_tracked_session(study)
    table = study.table("learning" if paradigm == "context" else "game")
    assert table["dropped_frames"].sum() == 0
    assert table["onset_error"].abs().max() < 0.5 / 60 + 1e-4

    flip_times = np.array([flip_time for flip_time, _ in host.screen.shown_scenes])
    (messages,) = host.files.values()
    leads_s = []
    for text, send_time in zip(messages[::-1], host.send_times[::-1], strict=False):
        if match := re.fullmatch(r"(\d+) onset", text):
            onset = send_time - int(match[1]) / 1000
            assert np.abs(flip_times - onset).min() < 0.00051
        elif text.startswith("TRIALID"):
            leads_s.append(onset - send_time)
    assert len(leads_s) == len(read_tracker_trials(study)) > 50
    assert 0 < min(leads_s) <= max(leads_s) < 1 / 60 + 0.001


def test_queue_keeps_to_host_rate_limit():
    send_times = []
    queue = MessageQueue(lambda text: send_times.append(time.monotonic()), time.monotonic)
    for index in range(100):
        queue.append(f"message {index}")
    queue.send_batch()
    assert 1 <= len(send_times) <= 4
    queue.flush()
    assert len(send_times) == 100
    assert send_times[-1] - send_times[0] > 0.035


def test_recording_stopped_at_host_is_reported_and_next_block_records(host, tmp_path):
    answers = iter([-1])
    study, host.isRecording = create_pilot_study(tmp_path), lambda: next(answers, 0)
    assert run_tracked_session(study).warnings == (
        "The tracker failed in block 1: the recording stopped early (code -1).",
    )
    assert len(read_tracker_trials(study)) == 66


def finish_with_fault(host, output_directory, fault):
    tracker = eyelink.connect_tracker(ADDRESS, SimulatedScreen(None), output_directory / "eye.edf")
    record_block(tracker, "block")
    host.set_fault(fault)
    return tracker.finish()["problems"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("hang", "no data arrived for 2 s, after 10 bytes"),
        ("truncated", "received 10 bytes"),
        ("empty", "received 0 bytes"),
        ("error", "Data transfer aborted"),
    ],
)
def test_failed_transfer_leaves_no_edf_and_is_retried(host, tmp_path, monkeypatch, fault, cause):
    monkeypatch.setattr(eyelink_download, "STALL_TIMEOUT_S", 2)
    (problem,) = finish_with_fault(host, tmp_path, fault)
    assert cause in problem
    assert f"Copy {next(iter(host.files))} from the tracker's host computer" in problem
    assert [path.name for path in tmp_path.iterdir()] == ["eye.on-host.txt"]
    with pytest.raises(ProcessLookupError):
        os.kill(int((host.directory / "pid").read_text()), 0)

    host.set_fault("")
    eyelink.connect_tracker(ADDRESS, SimulatedScreen(None), tmp_path / "resumed.edf").finish()
    assert [path.name for path in tmp_path.iterdir()] == ["eye.edf"]
    assert (tmp_path / "eye.edf").read_text().endswith("TRIAL_RESULT 0\n")


def test_slow_transfer_outlasts_stall_timeout(host, tmp_path, monkeypatch):
    monkeypatch.setattr(eyelink_download, "STALL_TIMEOUT_S", 2)
    assert finish_with_fault(host, tmp_path, "slow") == []
    assert (tmp_path / "eye.edf").read_text().splitlines() == next(iter(host.files.values()))


def test_transfer_keeps_video_files(host, tmp_path):
    assert finish_with_fault(host, tmp_path, "video") == []
    assert sorted(path.name for path in tmp_path.iterdir()) == ["eye.edf", "eye_scene.avi"]


def test_unusable_tracker_aborts_enrolment(host, tmp_path):
    study, host.openDataFile = create_pilot_study(tmp_path), lambda name: -1
    with pytest.raises(UserError, match=f"at {ADDRESS} cannot be used: no file could be opened"):
        run_tracked_session(study)
    assert study.participants().empty
    assert not host.connected


@pytest.mark.parametrize("address", ["", "yes", "1.2.3"])
def test_invalid_address_opens_no_connection(host, tmp_path, address):
    with pytest.raises(UserError, match="is not a tracker's address"):
        eyelink.connect_tracker(address, None, tmp_path / "eye.edf")
    assert host.calls == []


def test_missing_pylink_names_extra(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "pylink", None)
    with pytest.raises(UserError, match="'eyelink' extra"):
        eyelink.connect_tracker("dummy", None, tmp_path / "eye.edf")


def test_station_check_records_and_downloads_edf(host):
    assert check_tracker(ADDRESS, SimulatedScreen(None)).result == "passed"
    assert {"calibrate", "start", "disconnect"} <= set(host.calls)
    host.startRecording = lambda *_: 5
    assert "the recording did not start" in check_tracker(ADDRESS, SimulatedScreen(None)).detail
