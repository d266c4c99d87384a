"""Opens a station's devices, and rejects those that cannot keep a session's timing."""

import ctypes
import gc
import platform
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib import import_module
from importlib.metadata import version
from math import atan, degrees
from typing import TYPE_CHECKING

from tempolearn.data.record_types import DeviceMetadata
from tempolearn.design.station import ScreenSettings
from tempolearn.errors import UserError
from tempolearn.experiment.adapters.sound import Loudspeaker, NoSoundDeviceError
from tempolearn.experiment.adapters.trigger_ports import open_trigger_port
from tempolearn.experiment.clock import get_reference_time
from tempolearn.experiment.devices import DeviceRequest, Devices, Speaker, Tracker

if TYPE_CHECKING:
    from tempolearn.experiment.adapters.window import Window

LIBRARIES = ("tempolearn", "psychopy", "psychtoolbox", "pyglet", "numpy", "pillow")
MAX_MEASUREMENT_ATTEMPTS = 3
DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE_V2 = -4


def set_dpi_awareness() -> None:
    """On Windows, use physical pixels whatever the display scaling. Call it before any window.

    Qt 6 requests the same mode, and `python.exe` none, so without this the screen's size would
    depend on whether the dialog was shown. Only the first request of a process has an effect.
    """
    if sys.platform == "win32":
        context = ctypes.c_void_p(DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE_V2)
        ctypes.windll.user32.SetProcessDpiAwarenessContext(context)


def require_display() -> None:
    """Raise `UserError` if there is no display, where importing PsychoPy fails and Qt aborts."""
    set_dpi_awareness()
    try:
        import_module("tempolearn.experiment.adapters.window")
    except Exception as error:
        # Matched by name, since pyglet defines this error on Linux alone.
        if type(error).__name__ != "NoSuchDisplayException":
            raise
        raise UserError(
            "There is no screen to open a window on. Run this at the desktop (X11)."
        ) from error


@contextmanager
def open_devices(request: DeviceRequest) -> Iterator[Devices]:
    """Open the requested devices. Each is closed even if closing another fails."""
    require_display()
    from tempolearn.experiment.adapters.inputs import WindowInputs
    from tempolearn.experiment.adapters.window import Window

    # `--eyelink` overrides the station file, and the record holds the address that was used.
    tracker_settings = request.station.tracker.model_copy(update={"address": request.eyelink})
    station = request.station.model_copy(update={"tracker": tracker_settings})
    metadata: DeviceMetadata = {
        "station": station.model_dump(mode="json"),
        **_get_software_versions(),
    }
    with ExitStack() as exit_stack:
        speaker, trigger_port = Speaker(), None
        if station.triggers.outputs:
            trigger_port = exit_stack.enter_context(closing(open_trigger_port(station.triggers)))
        if request.sound:
            try:
                speaker = exit_stack.enter_context(
                    closing(Loudspeaker(request.sound, station.sound, request.other_sounds))
                )
                metadata |= speaker.metadata
            except NoSoundDeviceError:
                # A pilot can run without sound, but not without a device that is named.
                if station.sound.device or not request.pilot:
                    raise
                metadata["sound_device"] = None
        window = exit_stack.enter_context(
            closing(Window(station.screen, request.windowed, request.font))
        )
        metadata |= _measure_timing(window, request) | _compute_geometry(
            window, station.screen, request.windowed
        )
        inputs = exit_stack.enter_context(closing(WindowInputs(window)))
        # Otherwise a full collection traverses all of PsychoPy's objects, for several frames.
        gc.freeze()
        exit_stack.callback(gc.unfreeze)
        tracker = _open_tracker(window, request)
        metadata |= inputs.metadata
        yield Devices(window, inputs, speaker, tracker, metadata, get_reference_time, trigger_port)


def _open_tracker(window: "Window", request: DeviceRequest) -> Tracker:
    if not request.eyelink:
        return Tracker()
    from tempolearn.experiment.adapters.eyelink import connect_tracker

    return connect_tracker(request.eyelink, window, request.eye_data_path)


def _measure_timing(window: "Window", request: DeviceRequest) -> DeviceMetadata:
    screen = request.station.screen
    strict = not (request.pilot or screen.virtual)
    # A desktop's animation on entering the full screen can distort a first measurement.
    for _ in range(MAX_MEASUREMENT_ATTEMPTS if strict else 1):
        refresh = window.measure(60 if strict else 20)
        if not (fault := refresh.describe_fault(screen.refresh_hz)):
            break
    if fault and strict:
        raise UserError(f"{fault} `tempolearn check` shows the details; --pilot runs regardless.")
    return {
        "refresh_hz": round(1 / window.period, 3),
        "measured_flip_hz": round(refresh.hz, 3),
        "refresh_jitter_ms": round(refresh.jitter_ms, 3),
        "vertical_sync": refresh.synchronised,
        "virtual_display": screen.virtual,
    }


def _compute_geometry(window: "Window", screen: ScreenSettings, windowed: bool) -> DeviceMetadata:
    canvas = window.canvas
    metadata: DeviceMetadata = {
        "size": [canvas.width, canvas.height],
        "windowed": windowed,
        "scale": canvas.scale,
    }
    if screen.width_cm and screen.distance_cm and not windowed:
        pixel_cm = canvas.scale * screen.width_cm / canvas.width
        metadata["layout_pixels_per_degree"] = round(
            1 / degrees(atan(pixel_cm / screen.distance_cm)), 2
        )
    return metadata


def _get_software_versions() -> DeviceMetadata:
    versions = {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}
    return {"system": platform.platform(), "versions": versions}
