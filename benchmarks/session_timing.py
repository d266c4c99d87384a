"""A session at real speed in the real window, with input injected at known times (Linux, Xvfb).

python benchmarks/session_timing.py context    # full length: about an hour
python benchmarks/session_timing.py mole       # one round: about seven minutes
"""

import random
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from Xlib import XK, X, display
from Xlib.ext import xtest

from tempolearn.data import Study

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from rig.desktop import VirtualDesktop, WindowDriver
from rig.participants import ContextParticipant, MoleParticipant


class Injector(WindowDriver):
    """Sends instant taps and clicks straight to the X server, and notes when each left."""

    def __init__(self, desktop, *arguments):
        super().__init__(desktop, *arguments)
        self.server, self.injected = display.Display(desktop.env["DISPLAY"]), []

    def press_key(self, name):
        self.tap(X.KeyPress, X.KeyRelease, self.server.keysym_to_keycode(XK.string_to_keysym(name)))

    def click(self, x, y):
        device_x, device_y = self.to_screen_pixels(x, y)
        xtest.fake_input(self.server, X.MotionNotify, x=device_x, y=device_y)
        self.tap(X.ButtonPress, X.ButtonRelease, 1)

    def tap(self, press, release, code):
        xtest.fake_input(self.server, press, code)
        xtest.fake_input(self.server, release, code)
        self.injected.append(time.time())
        self.server.sync()


def print_summary(name, seconds):
    ms = np.asarray(seconds) * 1000
    worst, p99 = np.abs(ms).max(), np.percentile(np.abs(ms), 99)
    print(f"{name}: mean {ms.mean():.2f}, SD {ms.std():.2f}, 99% {p99:.2f}, worst {worst:.2f} ms")


def main(paradigm):
    directory = Path(tempfile.mkdtemp())
    if paradigm == "context":
        study, participant = (
            Study.create(directory / "study", paradigm),
            ContextParticipant(max_response_time_s=1.5),
        )
    else:
        study = Study.create(directory / "study", paradigm, design={"rounds": 1})
        participant = MoleParticipant(delays=lambda _: random.uniform(0.2, 1.0))
    memory = []
    # Software rendering cannot fill a larger screen with a game's scenery within one frame.
    size = (1920, 1080) if paradigm == "context" else (960, 540)
    with VirtualDesktop(directory / "home", size) as desktop:
        desktop.write_station_file("[screen]\nvirtual = true\n")
        if paradigm == "mole":
            desktop.add_null_sink()
        driver = Injector(desktop, participant, "run", study.path, "--participant", "001")
        process, start = psutil.Process(driver.process.pid), time.time()
        while driver.run(90, lambda: time.time() > start + 60 * (len(memory) + 1)) is None:
            memory.append(round(process.memory_info().rss / 1e6))
        print(driver.output.strip(), f"in {(time.time() - start) / 60:.1f} min: {directory}")

    study = Study.open(study.path)
    trials = study.table("learning" if paradigm == "context" else "game")
    start_unix_time = study.record("001").sittings[0]["unix_time"]
    response_times = (
        (start_unix_time + trials["onset"] + trials["response_time"]).dropna().to_numpy()
    )
    injected = np.array(driver.injected)
    print(f"{len(trials)} trials, {len(trials) - len(response_times)} responses lost")
    print_summary(
        "response time error",
        response_times - injected[np.abs(response_times[:, None] - injected).argmin(1)],
    )
    print_summary("onset error", trials["onset_error"])
    print(f"trials with a dropped frame: {(trials['dropped_frames'] > 0).sum()}")
    if paradigm == "context":
        lengths = trials.groupby("block")["onset"].agg(lambda onsets: onsets.max() - onsets.min())
        print_summary("drift over a block", lengths - 399 * 1.65)
        print(f"{len(study.table('afc'))} 2AFC trials")
    print("memory each minute, MB:", *memory)


if __name__ == "__main__":
    main(sys.argv[1])
