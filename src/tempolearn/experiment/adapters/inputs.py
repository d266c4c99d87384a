"""Keys, typing and the mouse, each event once and with the best time that the system gives."""

import sys
import time
from collections import deque
from contextlib import suppress
from typing import Any

from psychopy import event as psychopy_events
from psychopy import logging
from psychopy.hardware import keyboard
from psychopy.hardware.exceptions import DeviceNotConnectedError, ManagedDeviceError
from psychopy.tools import systemtools
from pyglet.window import key as pyglet_keys

from tempolearn.data.record_types import DeviceMetadata
from tempolearn.errors import UserError
from tempolearn.experiment.adapters.key_repeats import RepeatDetector
from tempolearn.experiment.adapters.window import Window
from tempolearn.experiment.devices import (
    ENTER,
    CloseEvent,
    EditAction,
    EditEvent,
    Event,
    KeyEvent,
    MouseEvent,
    TextEvent,
)

# How much sooner the system can stamp a click than the window can receive it.
STAMP_LEAD_S = 0.05
STAMP_WAIT_S = 0.003
BUTTON_CODES = (1, 2, 3)
EDIT_ACTIONS: dict[int, EditAction] = {
    pyglet_keys.MOTION_BACKSPACE: "backspace",
    pyglet_keys.MOTION_DELETE: "delete",
    pyglet_keys.MOTION_LEFT: "left",
    pyglet_keys.MOTION_RIGHT: "right",
    pyglet_keys.MOTION_UP: "up",
    pyglet_keys.MOTION_DOWN: "down",
    pyglet_keys.MOTION_BEGINNING_OF_LINE: "home",
    pyglet_keys.MOTION_END_OF_LINE: "end",
    pyglet_keys.MOTION_PREVIOUS_WORD: "previous_word",
    pyglet_keys.MOTION_NEXT_WORD: "next_word",
    pyglet_keys.MOTION_BEGINNING_OF_FILE: "text_start",
    pyglet_keys.MOTION_END_OF_FILE: "text_end",
}
REMEDIES = {
    "darwin": (
        "Allow the application that runs tempolearn (your terminal or editor) under System "
        "Settings > Privacy & Security > Input Monitoring, then quit and reopen it."
    ),
    "linux": "Install libjack-jackd2-0 and libportaudio2, and use an X11 session.",
    "win32": "Reinstall it with: pip install --force-reinstall psychtoolbox",
}


class WindowInputs:
    """Key times come from Psychtoolbox's queue, text and the pointer from the window's events."""

    def __init__(self, window: Window) -> None:
        self._window, self._handle = window, window.win.winHandle
        self._keyboard = _open_keyboard()
        self._held_presses: set[tuple[int, float]] = set()
        self._mice = _open_mouse_queues()
        self._stamps: deque[float] = deque()
        self._events: list[Event] = []
        self._last_poll = window.now()
        self._surrogate = ""
        self._repeats = RepeatDetector()
        # Without a window manager no focus event may ever arrive, so the focus is assumed at first.
        self._is_active = self._has_focus = True
        self._was_deactivated = False
        if sys.platform == "linux":
            _enable_dead_keys(self._handle)
            _enable_detectable_repeat(self._handle)
        self._handle.push_handlers(
            on_mouse_press=lambda x, y, *_: self._queue_mouse_event("press", x, y),
            on_mouse_drag=lambda x, y, *_: self._queue_mouse_event("drag", x, y),
            on_mouse_release=lambda x, y, *_: self._queue_mouse_event("release", x, y),
            on_text=self._on_text,
            on_text_motion=self._on_text_motion,
            on_text_motion_select=self._on_text_motion,
            on_key_press=self._on_key_press,
            on_key_release=lambda symbol, _: self._repeats.release_key(symbol),
            on_activate=self._on_activate,
            on_deactivate=self._on_deactivate,
            on_close=self._on_close,
        )
        self._handle.activate()

    @property
    def metadata(self) -> DeviceMetadata:
        return {"input_backend": self._keyboard.getBackend(), "stamped_mice": len(self._mice)}

    def poll(self) -> list[Event]:
        self._handle.dispatch_events()
        events, self._events = self._events, []
        # PsychoPy keeps its own copy of every key, which nothing else would ever clear.
        psychopy_events._keyBuffer.clear()
        now = self._window.now()
        self._read_stamps()
        for index, event in enumerate(events):
            if isinstance(event, MouseEvent) and event.action == "press":
                events[index] = self._assign_click_time(event)
        self._last_poll = now
        keys = self._read_keys()
        self._has_focus = self._is_active and not self._is_keyboard_muted()
        if self._was_deactivated or not self._has_focus:
            # On Linux, Psychtoolbox also delivers the keys that were typed in other windows.
            keys, self._was_deactivated = [], False
        return [*_order_event_times(events), *keys]

    def has_focus(self) -> bool:
        return self._has_focus

    def close(self) -> None:
        for mouse in self._mice:
            mouse.queue_stop()

    def _is_keyboard_muted(self) -> bool:
        """Return whether PsychoPy drops all keys because another process has the focus.

        It does on Windows and macOS, also for a window that never had the focus to lose.
        """
        return self._keyboard.device.muteOutsidePsychopy and not systemtools.isRegisteredApp()

    def _read_keys(self) -> list[KeyEvent]:
        # A held key is reported at its press and again at its release; a tap, only once.
        down = self._keyboard.getKeys(waitRelease=False)
        released = self._keyboard.getKeys(waitRelease=True)
        new = {(key.code, key.tDown): key for key in (*down, *released)}
        keys = [
            KeyEvent(key.tDown, key.name)
            for press, key in new.items()
            if press not in self._held_presses
        ]
        self._held_presses |= set(new)
        self._held_presses -= {(key.code, key.tDown) for key in released}
        return keys

    def _read_stamps(self) -> None:
        clock_zero = logging.defaultClock.getLastResetTime()
        for mouse in self._mice:
            while mouse.flush():
                stamp, _ = mouse.queue_get_event()
                if stamp["Pressed"] and stamp["Keycode"] in BUTTON_CODES:
                    self._stamps.append(stamp["Time"] - clock_zero)
        # A stamp is in the future after a backward step of the clock.
        earliest, latest = self._last_poll - STAMP_LEAD_S, self._window.now() + STAMP_LEAD_S
        self._stamps = deque(stamp for stamp in self._stamps if earliest <= stamp <= latest)

    def _assign_click_time(self, click: MouseEvent) -> MouseEvent:
        """Return `click` with the timestamp of the system's queue, or else an estimate."""
        if self._mice and not self._stamps:
            time.sleep(STAMP_WAIT_S)
            self._read_stamps()
        if self._stamps:
            return click._replace(time=self._stamps.popleft(), stamped=True)
        # A touch screen has no queue. The middle of the time since the last poll is unbiased.
        return click._replace(time=(self._last_poll + click.time) / 2)

    def _queue_mouse_event(self, action: Any, x: float, y: float) -> None:
        if action == "press" and not self._is_active:
            # Without a window manager, a click does not move the focus by itself.
            self._handle.activate()
        x, y = self._window.canvas.to_layout(x / self._handle.width, y / self._handle.height)
        self._events.append(MouseEvent(self._window.now(), action, float(x), float(y)))

    def _on_text(self, text: str) -> None:
        # Windows sends an emoji as two surrogates, neither of which can be encoded alone.
        text, self._surrogate = self._surrogate + text, ""
        if "\ud800" <= text[-1:] <= "\udbff":
            self._surrogate = text
        elif text not in ("\r", "\n"):
            character = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            self._events.append(
                TextEvent(self._window.now(), character, self._repeats.is_repeat(character))
            )

    def _on_text_motion(self, motion: int) -> None:
        if action := EDIT_ACTIONS.get(motion):
            self._events.append(
                EditEvent(self._window.now(), action, self._repeats.is_repeat(motion))
            )

    def _on_key_press(self, symbol: int, _modifiers: int) -> None:
        self._repeats.press_key(symbol)
        # Taken here and not from the text, where a held Enter would repeat into the next question.
        if symbol in (pyglet_keys.ENTER, pyglet_keys.NUM_ENTER):
            self._events.append(TextEvent(self._window.now(), ENTER))

    def _on_activate(self) -> None:
        self._is_active = True

    def _on_deactivate(self) -> None:
        self._is_active, self._was_deactivated = False, True
        # The keys that are down now are released in another window, which pyglet does not detect.
        self._repeats = RepeatDetector()
        if sys.platform == "linux":
            self._handle.pressed_keys.clear()

    def _on_close(self) -> bool:
        self._events.append(CloseEvent(self._window.now()))
        return True


def _order_event_times(events: list[Event]) -> list[Event]:
    """Clamp each unstamped event's time to that of the next, which may have been moved back."""
    for index in reversed(range(len(events) - 1)):
        if events[index].time > events[index + 1].time and not getattr(
            events[index], "stamped", False
        ):
            events[index] = events[index]._replace(time=events[index + 1].time)
    return events


def _enable_dead_keys(handle: Any) -> None:
    """pyglet joins ´ and e into é on its outer X window only, so keys must go to that one."""
    from pyglet.libs.x11 import xlib

    keys = xlib.KeyPressMask | xlib.KeyReleaseMask
    xlib.XSelectInput(handle._x_display, handle._view, handle._default_event_mask & ~keys)


def _enable_detectable_repeat(handle: Any) -> None:
    """Stop X11 from sending a release before each repeat of a held key.

    pyglet requests this for its first X connection only, and PsychoPy's window has another.
    """
    from pyglet.window.xlib import XkbSetDetectableAutoRepeat

    XkbSetDetectableAutoRepeat(handle._x_display, 1, None)


def _open_keyboard() -> Any:
    problem = "Key presses cannot be timed, because PsychoPy's ptb keyboard backend did not start."
    remedy = REMEDIES.get(sys.platform, "")
    try:
        device = keyboard.Keyboard(backend="ptb") if keyboard.havePTB else None
    except (OSError, ManagedDeviceError, DeviceNotConnectedError) as error:
        raise UserError(f"{problem} {remedy} PsychoPy reported: {error}") from error
    if device is None or device.getBackend() != "ptb":
        raise UserError(f"{problem} {remedy}")
    device.clearEvents()
    return device


def _open_mouse_queues() -> list[Any]:
    """Start a Psychtoolbox queue for each mouse that allows one."""
    from psychtoolbox import hid

    queues = []
    for device in hid.devices() if sys.platform == "darwin" else hid.devices(3):
        if (device["usagePageValue"], device["usageValue"]) == (1, 2):
            # Psychtoolbox raises plain exceptions. Such a mouse's clicks are timed by the frame.
            with suppress(Exception):
                queue = hid.Keyboard(device["index"])
                queue.queue_start()
                queues.append(queue)
    return queues
