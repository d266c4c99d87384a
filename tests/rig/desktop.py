"""A virtual display, and a driver that performs a scripted participant's actions on it."""

import heapq
import itertools
import math
import os
import pickle
import queue
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import ImageGrab

from tempolearn.testing import Click, Drag, PressKey, TypeText

TESTS_DIRECTORY = Path(__file__).parents[1]


def wait_until(condition, timeout_s=60):
    deadline = time.time() + timeout_s
    while not (result := condition()):
        assert time.time() < deadline, f"The condition was still false after {timeout_s} s."
        time.sleep(0.02)
    return result


class VirtualDesktop:
    """An Xvfb server with a temporary home directory, as a context manager."""

    def __init__(self, home, size=(800, 450)):
        self.home, self.size, self.processes = Path(home), size, []
        self._socket = None
        self.home.mkdir(parents=True, exist_ok=True)
        screen = f"{size[0]}x{size[1]}x24"
        self.server = subprocess.Popen(
            ["Xvfb", "-displayfd", "1", "-screen", "0", screen, "-nolisten", "tcp", "-noreset"],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.env = os.environ | {
            "DISPLAY": f":{int(self.server.stdout.readline())}",
            "HOME": str(self.home),
            "LC_ALL": "C.UTF-8",
            "PYTHONPATH": str(TESTS_DIRECTORY),
            "PULSE_SERVER": f"unix:{self.home}/no-sound-server",
        }
        # A layout that has é, as a French or Spanish participant's would.
        subprocess.run(["setxkbmap", "us", "-variant", "altgr-intl"], env=self.env, check=True)
        self.run_xdotool("mousemove", size[0] // 2, size[1] // 2)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()
            process.wait()
        self.server.terminate()
        self.server.communicate()

    def write_station_file(self, text):
        (self.home / ".tempolearn").mkdir(exist_ok=True)
        (self.home / ".tempolearn" / "station.toml").write_text(text, encoding="utf-8")

    def add_null_sink(self):
        """Start and return a sound server, whose sink `record_sound` can listen to.

        A later call reuses the socket, as a restarted server does.
        """
        self._socket = socket = self._socket or Path(tempfile.mkdtemp(prefix="pulse")) / "socket"
        self.env["PULSE_SERVER"] = f"unix:{socket}"
        modules = [
            f"module-native-protocol-unix auth-anonymous=1 socket={socket}",
            "module-null-sink sink_name=silence norewinds=1",
        ]
        command = ["pulseaudio", "-n", "--exit-idle-time=-1", "--disable-shm", "--use-pid-file=no"]
        command += [f"--load={module}" for module in modules]
        env = self.env | {"XDG_RUNTIME_DIR": str(socket.parent)}
        self.processes.append(subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL))
        wait_until(lambda: subprocess.run(["pactl", "info"], env=env, capture_output=True).stdout)
        return self.processes[-1]

    def record_sound(self):
        """Return a list to which (time, peak amplitude) of the sink is appended every 20 ms."""
        command = (
            "parec -d silence.monitor --format=s16le --channels=1 --rate=8000 --latency-msec=10"
        )
        recorder = subprocess.Popen(command.split(), env=self.env, stdout=subprocess.PIPE)
        self.processes.append(recorder)
        levels = []

        def read_levels():
            while len(chunk := recorder.stdout.read(320)) == 320:
                levels.append((time.time(), int(np.frombuffer(chunk, "<i2").max())))

        threading.Thread(target=read_levels, daemon=True).start()
        return levels

    def run_xdotool(self, *arguments):
        command = ["xdotool", *map(str, arguments)]
        return subprocess.run(command, env=self.env, capture_output=True, text=True).stdout

    def find_windows(self, title="tempolearn"):
        return self.run_xdotool("search", "--onlyvisible", "--name", f"^{title}$").split()

    def answer_dialog(self, *commands):
        """Wait for a dialog, focus it, and run each xdotool command."""
        wait_until(self.find_windows)
        time.sleep(0.5)
        self.run_xdotool("windowfocus", "--sync", self.find_windows()[0])
        for command in commands:
            self.run_xdotool(*command)

    def focus_other_window(self):
        """Give the focus to a small window of another process."""
        program = (
            "import pyglet; pyglet.options['shadow_window'] = False; "
            "window = pyglet.window.Window(20, 20, 'other'); "
            "window.on_key_press = lambda *_: None; pyglet.app.run()"
        )
        self.processes.append(subprocess.Popen([sys.executable, "-c", program], env=self.env))
        self.run_xdotool("windowfocus", "--sync", wait_until(lambda: self.find_windows("other"))[0])

    def take_screenshot(self):
        return ImageGrab.grab(xdisplay=self.env["DISPLAY"])

    def start_command(self, *arguments, module="tempolearn", **options):
        """Start `tempolearn` with these arguments. `read_output()` of the result is its output."""
        output = self.home / f"output-{len(self.processes)}.txt"
        with output.open("wb") as file:
            command = [sys.executable, "-m", module, *map(str, arguments)]
            options.setdefault("env", self.env)
            process = subprocess.Popen(command, stdout=file, stderr=file, **options)
        process.read_output = lambda: output.read_text(encoding="utf-8")
        self.processes.append(process)
        return process


@dataclass(frozen=True)
class KeyDown:
    """A key that goes down and stays down. Only the real window has key repeats."""

    delay_s: float
    name: str


@dataclass(frozen=True)
class KeyUp:
    delay_s: float
    name: str


class WindowDriver:
    """Runs the command, passes each scene to a scripted participant, and performs its actions."""

    def __init__(self, desktop, participant, *arguments):
        self.desktop, self.participant = desktop, participant
        self.shown_scenes = []
        self._messages, self._action_heap, self._counter = queue.Queue(), [], itertools.count()
        reader, writer = os.pipe()
        self.process = desktop.start_command(
            *arguments,
            module="rig.instrumented_command",
            env=desktop.env | {"SCENE_PIPE": str(writer)},
            pass_fds=[writer],
        )
        os.close(writer)
        threading.Thread(target=self._read_messages, args=[reader], daemon=True).start()

    def run(self, timeout_s=120, until=lambda: False):
        """Perform actions and return the command's exit code, or None as soon as `until()`."""
        deadline = time.time() + timeout_s
        while not until():
            assert time.time() < deadline, f"Still running after {timeout_s} s:\n{self.output}"
            due_time = self._action_heap[0][0] if self._action_heap else math.inf
            try:
                message = self._messages.get(timeout=max(0, min(0.02, due_time - time.time())))
            except queue.Empty:
                if due_time <= time.time():
                    self._perform_action(heapq.heappop(self._action_heap)[-1])
                continue
            if message is None:
                return self.process.wait()
            onset, self.canvas, scene = message
            self.shown_scenes.append((onset, scene))
            for action in self.participant.react(scene):
                entry = (onset + action.delay_s, next(self._counter), action)
                heapq.heappush(self._action_heap, entry)
        return None

    def finish(self, timeout_s=120):
        """Run until the command ends, assert that it succeeded, and return its output."""
        assert self.run(timeout_s) == 0, self.output
        return self.output

    @property
    def output(self):
        return self.process.read_output()

    def to_screen_pixels(self, x, y):
        """Convert a layout position to desktop pixels. The window is centred on the desktop."""
        left, top = self.canvas.to_device(x, y)
        width, height = self.desktop.size
        return (
            round(left + (width - self.canvas.width) / 2),
            round(top + (height - self.canvas.height) / 2),
        )

    def press_key(self, name):
        self.desktop.run_xdotool("key", "--delay", 0, name)

    def type_text(self, text):
        self.desktop.run_xdotool("type", "--delay", 12, text)

    def click(self, x, y):
        position = self.to_screen_pixels(x, y)
        self.desktop.run_xdotool("mousemove", *position, "mousedown", 1, "mouseup", 1)

    def drag(self, x, y, end_x, end_y):
        start, end = self.to_screen_pixels(x, y), self.to_screen_pixels(end_x, end_y)
        self.desktop.run_xdotool(
            "mousemove", *start, "mousedown", 1, "mousemove", *end, "mouseup", 1
        )

    def _read_messages(self, reader):
        with os.fdopen(reader, "rb") as pipe:
            while pipe.peek(1):
                self._messages.put(pickle.load(pipe))
        self._messages.put(None)

    def _perform_action(self, action):
        match action:
            case PressKey(name=name):
                self.press_key(name)
            case KeyDown(name=name):
                self.desktop.run_xdotool("keydown", name)
            case KeyUp(name=name):
                self.desktop.run_xdotool("keyup", name)
            case TypeText(text=text):
                self.type_text(text)
            case Click(x=x, y=y):
                self.click(x, y)
            case Drag(x=x, y=y, end_x=end_x, end_y=end_y):
                self.drag(x, y, end_x, end_y)
            case _:
                raise TypeError(f"{action!r} cannot be performed through xdotool.")
