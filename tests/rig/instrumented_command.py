"""The real command, which also sends each scene that the window shows to the test."""

import os
import pickle
import signal
import time
from pathlib import Path

from psychopy import logging
from psychopy.hardware import keyboard
from psychopy.tools import systemtools
from psychopy.visual.backends.pygletbackend import PygletBackend

from tempolearn.cli import main
from tempolearn.experiment.adapters import inputs
from tempolearn.experiment.adapters.window import Window


def report_scenes(pipe):
    flip, last_scene = Window.flip, [None]

    def flip_and_report(window, scene):
        onset = flip(window, scene)
        if scene is not last_scene[0]:
            last_scene[0] = scene
            pickle.dump((onset + time.time() - window.now(), window.canvas, scene), pipe)
            pipe.flush()
        return onset

    Window.flip = flip_and_report


def wait_for_refreshes(hz):
    """Make the buffer swap block as a monitor's does, which Xvfb's never will."""
    swap = PygletBackend.swapBuffers

    def swap_and_wait(*arguments):
        swap(*arguments)
        time.sleep(1 / hz - time.time() % (1 / hz))

    PygletBackend.swapBuffers = swap_and_wait


def step_clock_on_signal(steps):
    """On each SIGUSR1, shift flip times and input stamps alike, as setting the wall clock does."""

    def step_clock(*_):
        logging.defaultClock._timeAtLastReset -= steps.pop(0)

    signal.signal(signal.SIGUSR1, step_clock)


def mute_keyboard_until(path):
    """Drop keys as PsychoPy does on Windows and macOS without focus, until `path` exists."""
    initialize = keyboard.KeyboardDevice.__init__
    keyboard.KeyboardDevice.__init__ = lambda *arguments, **options: initialize(
        *arguments, **options, muteOutsidePsychopy=True
    )
    systemtools.isRegisteredApp = path.exists


def deny_input_monitoring():
    """Fail where Psychtoolbox does on a Mac without the Input Monitoring permission."""

    def create_queue(*_, **__):
        raise Exception("PsychHID: failed to create the event queue")

    keyboard.hid.Keyboard._create_queue = create_queue
    inputs.REMEDIES["linux"] = inputs.REMEDIES["darwin"]


if __name__ == "__main__":
    if steps := os.environ.get("CLOCK_STEPS"):
        step_clock_on_signal([float(step) for step in steps.split()])
    if foreground_file := os.environ.get("FOREGROUND_FILE"):
        mute_keyboard_until(Path(foreground_file))
    if os.environ.get("DENY_INPUT_MONITORING"):
        deny_input_monitoring()
    if hz := os.environ.get("REFRESH_HZ"):
        wait_for_refreshes(float(hz))
    report_scenes(os.fdopen(int(os.environ["SCENE_PIPE"]), "wb"))
    main()
