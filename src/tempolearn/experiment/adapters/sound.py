"""The loudspeaker, kept open so that a sound starts without delay."""

import atexit
import re
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tempolearn.data.record_types import DeviceMetadata
from tempolearn.design.station import SoundSettings
from tempolearn.errors import UserError
from tempolearn.experiment.devices import Speaker
from tempolearn.stimuli.sounds import read_sound

# A stream that requests no samples for this long has failed. A buffer lasts about 40 ms.
STALL_TIMEOUT_S = 1.0
# At most this much of the time between two polls counts as a stall. During a longer gap the whole
# process may have been suspended, or a C library may have held the GIL that the callback needs.
MAX_POLL_INTERVAL_S = 0.1
# PortAudio blocks while a sound server is frozen, so closing and reopening run on a thread.
CALL_TIMEOUT_S = 1.0


class NoSoundDeviceError(UserError):
    def __init__(self, cause: object) -> None:
        super().__init__(
            f"No sound can be played ({cause}), and the study needs it. Plug in headphones "
            "or speakers, or correct [sound] device in the station file."
        )


class Loudspeaker(Speaker):
    """An output stream that plays silence between sounds, so that a failure is detected early."""

    def __init__(
        self, path: Path, settings: SoundSettings, other_paths: Iterable[Path] = ()
    ) -> None:
        self._main_path = path
        self._sources = {each: read_sound(each) for each in {path, *other_paths}}
        try:
            import sounddevice
        except OSError as error:
            raise NoSoundDeviceError(error) from error
        self._sounddevice, self._settings = sounddevice, settings
        self._stream: Any = None
        self._thread: threading.Thread | None = None
        self._failure: str | None = None
        self._requested_path: Path | None = None
        self._callback_count = 0
        try:
            device = _find_output_device(sounddevice, settings.device)
            latency_s = self._open_stream(device["index"])
        except (sounddevice.PortAudioError, ValueError) as error:
            self._close_stream()
            raise NoSoundDeviceError(
                error if settings.device else "there is no output device"
            ) from error
        self._name, self._host_api = device["name"], device["hostapi"]
        self.metadata: DeviceMetadata = {
            "sound_device": self._name,
            "sound_host_api": sounddevice.query_hostapis(self._host_api)["name"],
            "sound_latency": latency_s,
        }

    def play(self, path: Path | None = None) -> None:
        self._requested_path = path or self._main_path

    def get_failure(self) -> str | None:
        """Return why no sound can be played, or None. A failure lasts until `reconnect`."""
        if self._failure is None and not self._is_streaming():
            self._failure = f"the sound device '{self._name}' stopped"
        return self._failure

    def reconnect(self) -> bool:
        """Reopen the device that `metadata` names, and no other. Return whether it works.

        An attempt that outlasts `CALL_TIMEOUT_S` continues, and a later call returns its result.
        """
        if self._thread is None:
            self._failure = f"the sound device '{self._name}' is not available"
            self._start_thread(self._reopen_stream)
        if self._join_thread() and self._stream is not None:
            self._failure = None
        return self._failure is None

    def close(self) -> None:
        if self._join_thread():
            self._start_thread(self._close_stream)
        if not self._join_thread():
            # sounddevice would block on the same server when the process exits.
            atexit.unregister(self._sounddevice._exit_handler)

    def _start_thread(self, function: Callable[[], None]) -> None:
        self._thread = threading.Thread(target=function, daemon=True)
        self._thread.start()

    def _join_thread(self) -> bool:
        """Wait up to `CALL_TIMEOUT_S`, and return whether no PortAudio call is still running."""
        if self._thread is not None:
            self._thread.join(CALL_TIMEOUT_S)
            if not self._thread.is_alive():
                self._thread = None
        return self._thread is None

    def _reopen_stream(self) -> None:
        sounddevice = self._sounddevice
        self._close_stream()
        try:
            # PortAudio enumerates devices only when it is initialised.
            if sounddevice._initialized:
                sounddevice._terminate()
            sounddevice._initialize()
            for device in _list_output_devices(sounddevice):
                if (device["name"], device["hostapi"]) == (self._name, self._host_api):
                    self._open_stream(device["index"])
                    return
        except (sounddevice.PortAudioError, ValueError):
            self._close_stream()

    def _close_stream(self) -> None:
        stream, self._stream = self._stream, None
        if stream is not None:
            stream.close()

    def _open_stream(self, device_index: int) -> float:
        """Start the stream, and return its latency in seconds."""
        self._stream = self._sounddevice.OutputStream(
            device=device_index,
            channels=1,
            dtype="float32",
            latency=0.04,
            callback=self._fill_buffer,
        )
        self._samples_by_path = {}
        for path, (source, rate_hz) in self._sources.items():
            positions = np.arange(0, len(source), rate_hz / self._stream.samplerate)
            resampled = np.interp(positions, np.arange(len(source)), source)
            self._samples_by_path[path] = self._settings.volume * resampled
        self._samples = self._samples_by_path[self._main_path]
        self._position, self._requested_path = len(self._samples), None
        self._stall_s, self._last_poll_time = 0.0, time.monotonic()
        self._polled_callback_count = self._callback_count
        self._stream.start()
        return float(self._stream.latency)

    def _is_streaming(self) -> bool:
        """Some host APIs deactivate a lost stream. Others only stop calling the callback."""
        now, callback_count = time.monotonic(), self._callback_count
        if callback_count == self._polled_callback_count:
            self._stall_s += min(now - self._last_poll_time, MAX_POLL_INTERVAL_S)
        else:
            self._stall_s = 0.0
        self._last_poll_time, self._polled_callback_count = now, callback_count
        try:
            return bool(self._stream.active) and self._stall_s < STALL_TIMEOUT_S
        except self._sounddevice.PortAudioError:
            return False

    def _fill_buffer(self, buffer: NDArray[np.float32], frames: int, *_: Any) -> None:
        self._callback_count += 1
        if path := self._requested_path:
            self._samples, self._position = self._samples_by_path[path], 0
            self._requested_path = None
        part = self._samples[self._position : self._position + frames]
        buffer.fill(0)
        buffer[: len(part), 0] = part
        self._position += len(part)


def _list_output_devices(sounddevice: Any) -> list[Any]:
    return [device for device in sounddevice.query_devices() if device["max_output_channels"]]


def _find_output_device(sounddevice: Any, query: str) -> Any:
    """Return the output whose "name, host API" contains the words of `query`, in order.

    Windows lists each device once per host API, so only the matches of one API are compared: the
    default API if it has any. Raise ValueError if there is no match, or more than one.
    """
    if not (query := query.strip().lower()):
        return sounddevice.query_devices(None, "output")
    outputs, host_apis = _list_output_devices(sounddevice), sounddevice.query_hostapis()
    pattern = ".*".join(map(re.escape, query.split()))
    matches = [
        device
        for device in outputs
        if re.search(pattern, f"{device['name']}, {host_apis[device['hostapi']]['name']}".lower())
    ]
    if not matches:
        raise ValueError(f"no output matches '{query}'; the outputs are {_format_names(outputs)}")
    host_api = min(
        (device["hostapi"] for device in matches),
        key=lambda index: (index != sounddevice.default.hostapi, index),
    )
    matches = [device for device in matches if device["hostapi"] == host_api]
    matches = [device for device in matches if device["name"].lower() == query] or matches
    if len(matches) > 1:
        raise ValueError(f"'{query}' matches several outputs: {_format_names(matches)}")
    return matches[0]


def _format_names(devices: list[Any]) -> str:
    return ", ".join(dict.fromkeys(f"'{device['name']}'" for device in devices)) or "none"
