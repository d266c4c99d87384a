"""How soon the first frame comes beside a bare PsychoPy script, and our own work in each frame.

python benchmarks/frames.py        # on Linux without a screen: xvfb-run -s "-screen 0 1920x1080x24"
"""

import statistics
import subprocess
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

from tempolearn.data import Study

REPEAT_COUNT, FRAME_COUNT = 7, 600
PSYCHOPY_SCRIPT = """
import os, time
from psychopy import visual
window = visual.Window(fullscr=True, checkTiming={check})
visual.TextStim(window, "Welcome").draw()
window.flip()
print("frame", time.time(), flush=True)
os._exit(0)
"""
TEMPOLEARN_SCRIPT = """
import os, time
from tempolearn.cli import main
from tempolearn.experiment.adapters.window import Window
flip = Window.flip
def report_first_frame(window, scene):
    flip(window, scene)
    print("frame", time.time(), flush=True)
    os._exit(0)
Window.flip = report_first_frame
main()
"""


def measure_first_frame(script, *arguments):
    start = time.time()
    command = [sys.executable, "-c", script, *map(str, arguments)]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return float(output.split("frame")[-1].split()[0]) - start


def print_first_frame_times(studies):
    ids = count(1)
    runs = {
        "bare PsychoPy, defaults": lambda: [PSYCHOPY_SCRIPT.format(check=True)],
        "bare PsychoPy, no timing check": lambda: [PSYCHOPY_SCRIPT.format(check=False)],
    } | {
        f"run, {name}": lambda path=study.path: [
            TEMPOLEARN_SCRIPT,
            "run",
            path,
            "--pilot",
            "--participant",
            next(ids),
        ]
        for name, study in studies.items()
    }
    rounds = [
        {n: measure_first_frame(*run()) for n, run in runs.items()} for _ in range(REPEAT_COUNT)
    ]
    for name in runs:
        print(f"first frame, {name}: {statistics.median(times[name] for times in rounds):.2f} s")


class FrameLimitReached(Exception):
    pass


def print_frame_cpu_time(study, task):
    """Run the real task as on a synchronised screen, and leave out PsychoPy's drawing and flip."""
    from psychopy import visual

    from tempolearn.experiment import run_session
    from tempolearn.experiment.adapters.window import Window
    from tempolearn.experiment.session import Session

    cpu_times, start_time = [], [time.thread_time()]
    draw, flip, window_flip = visual.ImageStim.draw, visual.Window.flip, Window.flip

    def draw_and_time(stimulus):
        before = time.thread_time()
        draw(stimulus)
        start_time[0] += time.thread_time() - before

    def flip_and_time(win):
        cpu_times.append(time.thread_time() - start_time[0])
        flip(win)
        time.sleep(1 / 60 - time.time() % (1 / 60))
        if len(cpu_times) > 200 + FRAME_COUNT:
            raise FrameLimitReached
        start_time[0] = time.thread_time()
        return visual.window.logging.defaultClock.getTime()

    def flip_synchronised(window, scene):
        window._synchronised = True
        return window_flip(window, scene)

    visual.ImageStim.draw, visual.Window.flip, Window.flip = (
        draw_and_time,
        flip_and_time,
        flip_synchronised,
    )
    Session.wait_for_continue = lambda *_, **__: None
    try:
        run_session(study, "frames", pilot=True, task=task)
    except FrameLimitReached:
        ms = sorted(1000 * seconds for seconds in cpu_times[200:])
        mean, p99 = statistics.mean(ms), ms[int(0.99 * len(ms))]
        print(f"own work per frame, {task}: mean {mean:.2f} ms ({mean * 6:.1f}%), 99% {p99:.2f} ms")
    finally:
        visual.ImageStim.draw, visual.Window.flip, Window.flip = draw, flip, window_flip


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        studies = {name: Study.create(Path(directory, name), name) for name in ("context", "mole")}
        print_first_frame_times(studies)
        print_frame_cpu_time(studies["context"], "learning")
        print_frame_cpu_time(studies["mole"], "game")
