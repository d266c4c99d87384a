"""Trigger latency and frame work in the real window, and MNE epochs from an export.

python benchmarks/triggers.py latency    # Linux or macOS; without a screen, use xvfb-run
python benchmarks/triggers.py frames
python benchmarks/triggers.py epochs    # needs mne
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from rig.participants import ContextParticipant
from rig.triggers import RecordingPort, TriggerScreen

from tempolearn.data import Study, export_bids
from tempolearn.data.trigger_codes import FIRST_STIMULUS_CODE, assign_trigger_codes
from tempolearn.design.station import ScreenSettings, Station, TriggerSettings
from tempolearn.experiment import run_session
from tempolearn.experiment.devices import KeyEvent
from tempolearn.experiment.frame_loop import FrameLoop
from tempolearn.experiment.triggers import TriggerSender
from tempolearn.paradigm import get_paradigm
from tempolearn.testing import SimulatedScreen

# A separate process reads the port, so that its time stamps do not wait for the session's GIL.
READER_SCRIPT = """
import os, sys, time
while data := os.read(int(sys.argv[1]), 64):
    now = time.time()
    for code in data:
        print(now, code, flush=True)
"""
SAMPLE_RATE_HZ, EFFECT_UV, NOISE_UV = 1000, 2.0, 5.0


def measure_latency(directory):
    """Time each stimulus from the flip's time stamp to its byte at the port's other end."""
    from tempolearn.experiment.adapters.inputs import WindowInputs
    from tempolearn.experiment.adapters.window import Window

    timing = {"stimulus_ms": 80, "fixation_ms": 50, "ready_ms": 200}
    study = Study.create(
        directory / "study", "context", seed=1, timing=timing, pilot={"pairs_per_run": 10}
    )
    reader_fd, writer_fd = os.openpty()
    command = [sys.executable, "-c", READER_SCRIPT, str(reader_fd)]
    reader = subprocess.Popen(command, pass_fds=[reader_fd], stdout=subprocess.PIPE, text=True)
    flips, flip, poll, poll_counter = [], Window.flip, WindowInputs.poll, count()

    def flip_and_record(window, scene):
        flips.append((flip_time := flip(window, scene)) + time.time() - window.now())
        return flip_time

    def poll_with_space(inputs):
        is_due = next(poll_counter) % 30 == 0
        return poll(inputs) + [KeyEvent(inputs._window.now(), "space")] * is_due

    send_stimulus, onsets = TriggerSender.send_stimulus, []

    def send_and_record(sender):
        send_stimulus(sender)
        onsets.append(flips[-1])

    Window.flip, WindowInputs.poll = flip_and_record, poll_with_space
    TriggerSender.send_stimulus = send_and_record
    station = Station(
        screen=ScreenSettings(window_height=270),
        triggers=TriggerSettings(serial_port=os.ttyname(writer_fd)),
    )
    run_session(study, "1", pilot=True, windowed=True, task="learning", station=station)
    reader.terminate()
    times, codes = np.loadtxt(reader.stdout).T
    is_stimulus = codes >= FIRST_STIMULUS_CODE
    saved = Study.open(study, pilot=True).table("learning")["trigger_code"]
    assert codes[is_stimulus].tolist() == saved.tolist()
    median, high, maximum = np.percentile(1000 * (times[is_stimulus] - onsets), [50, 95, 100])
    print(
        f"{len(saved)} trials, each with its code. Flip to byte: median {median:.2f} ms, 95th "
        f"percentile {high:.2f} ms, maximum {maximum:.2f} ms. Load: {os.getloadavg()[0]:.1f}."
    )


def measure_frame_work(_directory):
    """Compare the frame loop's CPU time on a frame without a code, with triggers off and on."""
    codes, frame_count = assign_trigger_codes(get_paradigm("context").tasks), 50_000
    durations = {False: [], True: []}
    for has_triggers in [False, True] * 9:
        screen = SimulatedScreen(None)
        display = SimpleNamespace(now=screen.now, period=screen.period, flip=lambda _: 100.0)
        triggers = TriggerSender(RecordingPort(screen), codes) if has_triggers else None
        frame_loop = FrameLoop(display, screen, triggers=triggers)
        start = time.process_time()
        for _ in range(frame_count):
            frame_loop.refresh()
        durations[has_triggers].append(1e6 * (time.process_time() - start) / frame_count)
    print(f"Per frame: {min(durations[False]):.2f} µs off, {min(durations[True]):.2f} µs on.")


def recover_evoked_effect(directory):
    """Simulate an amplifier on a session's port, and epoch its recording by the export."""
    import mne

    study = Study.create(directory / "study", "context", seed=1, sessions=[{"tasks": ["learning"]}])
    screen = TriggerScreen(ContextParticipant())
    screen.run(study)
    export_bids(study, directory / "bids")
    trials = pd.read_csv(directory / "bids/sub-1/beh/sub-1_task-learning_events.tsv", sep="\t")
    sidecar = json.loads((directory / "bids/task-learning_events.json").read_bytes())
    event_id = {name: int(code) for code, name in sidecar["trigger_code"]["Levels"].items()}

    times, codes = np.array(screen.port.writes).T
    samples = np.round(times * SAMPLE_RATE_HZ).astype(int)
    stim = np.repeat([0, *codes], np.diff([0, *samples, samples[-1] + SAMPLE_RATE_HZ]))
    eeg = np.random.default_rng(1).normal(0, NOISE_UV, len(stim))
    # The effect follows the screen and the schedule, so it does not depend on the codes.
    onsets = np.array([onset for onset, scene in screen.shown_scenes if len(scene) == 5])
    plan = study.schedule("1").tables["learning"]
    for onset in onsets[(plan["pair_type"] == "dependent") & (plan["position"] == 2)]:
        eeg[round(onset * SAMPLE_RATE_HZ) + np.arange(300, 400)] += EFFECT_UV
    info = mne.create_info(["Cz", "STI 014"], SAMPLE_RATE_HZ, ["eeg", "stim"])
    mne.set_log_level("ERROR")
    raw = mne.io.RawArray([eeg * 1e-6, stim], info)

    events = mne.find_events(raw)
    events = events[np.isin(events[:, 2], trials["trigger_code"])]
    assert events[:, 2].tolist() == trials["trigger_code"].tolist()
    residuals_ms = 1000 * (events[:, 0] / SAMPLE_RATE_HZ - trials["onset"])
    epochs = mne.Epochs(raw, events, event_id, metadata=trials, on_missing="ignore")
    dependent, independent = (
        epochs[f"{name}/position_2"].average().get_data(tmin=0.3, tmax=0.4, units="uV").mean()
        for name in ("dependent", "independent")
    )
    print(
        f"{len(epochs.drop_bad())} epochs of {len(trials)} trials. Exported onsets match within "
        f"{np.ptp(residuals_ms):.1f} ms. Planted {EFFECT_UV} µV, and found "
        f"{dependent - independent:.2f}."
    )


if __name__ == "__main__":
    modes = {
        "latency": measure_latency,
        "frames": measure_frame_work,
        "epochs": recover_evoked_effect,
    }
    with tempfile.TemporaryDirectory() as temporary_directory:
        modes[sys.argv[1]](Path(temporary_directory))
