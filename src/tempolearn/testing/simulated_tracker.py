"""A simulated screen whose sessions drive the real EyeLink adapter, through a fake of pylink."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from tempolearn.experiment.adapters.eyelink import EyeLink
from tempolearn.experiment.devices import DeviceRequest, Devices
from tempolearn.testing.scripted_input import ScriptedParticipant
from tempolearn.testing.simulated_gaze import SimulatedEye, TrackerLog, write_simulated_recording
from tempolearn.testing.simulated_screen import START_TIME, SimulatedScreen

# The tracker's clock counts from the start of its computer, and runs slightly fast.
CLOCK_OFFSET_MS, CLOCK_DRIFT = 4_000_000, 50e-6


class SimulatedTrackerScreen(SimulatedScreen):
    """A `SimulatedScreen` that saves an ASC recording, marked as simulated, with each sitting.

    Parameters
    ----------
    participant
        As in `SimulatedScreen`.
    eye
        The gaze to record around the session's real messages.
    link_losses
        Seconds from the start at which the link is lost. It is restored at the next block.
    **options
        Keywords of `SimulatedScreen`.

    Attributes
    ----------
    logs
        By the path of each recording, the messages from which it was written.
    """

    def __init__(
        self,
        participant: ScriptedParticipant,
        eye: SimulatedEye,
        link_losses: Sequence[float] = (),
        **options: Any,
    ) -> None:
        super().__init__(participant, **options)
        self.eye, self.link_losses = eye, link_losses
        self.logs: dict[Path, TrackerLog] = {}

    @contextmanager
    def _open_devices(self, request: DeviceRequest) -> Iterator[Devices]:
        path = request.eye_data_path
        pylink = SimpleNamespace(
            EyeLink=lambda address: _SimulatedLink(self, path.with_suffix(".asc")),
            pumpDelay=lambda delay_ms: setattr(self, "time", self.time + delay_ms / 1000),
            openGraphicsEx=lambda graphics: None,
            closeGraphics=lambda: None,
            TRIAL_OK=0,
            ABORT_EXPT=3,
        )
        screens = SimpleNamespace(canvas=self.canvas, graphics=None)
        # Without an address, the adapter neither calibrates nor downloads.
        tracker = EyeLink(pylink, None, lambda link: screens, self.now, path)
        with super()._open_devices(request) as devices:
            metadata = devices.metadata.copy()
            metadata["station"] = request.station.model_dump(mode="json")
            yield replace(devices, tracker=tracker, metadata=metadata)


class _SimulatedLink:
    """One link and its file. The methods in camel case are pylink's."""

    def __init__(self, screen: SimulatedTrackerScreen, first_path: Path) -> None:
        self._screen, self._first_path, self._log = screen, first_path, TrackerLog()
        losses = (START_TIME + delay_s for delay_s in screen.link_losses)
        self._loss_time = min((time for time in losses if time > screen.time), default=None)
        self._block_start_ms: int | None = None

    def isConnected(self) -> bool:
        return self._loss_time is None or self._screen.time < self._loss_time

    def sendMessage(self, text: str) -> int:
        self._require_link()
        self._log.messages.append((self._get_time_ms(), text))
        return 0

    def startRecording(self, *options: int) -> int:
        self._require_link()
        self._block_start_ms = self._get_time_ms()
        return 0

    def stopRecording(self) -> None:
        if self._block_start_ms is not None:
            self._log.blocks.append((self._block_start_ms, self._get_time_ms() + 1))
        self._block_start_ms = None

    def getTrackerVersionString(self) -> str:
        return "simulated"

    def close(self) -> None:
        self.stopRecording()
        if self._log.blocks:
            path, logs = self._first_path, self._screen.logs
            if part_count := sum(other.stem.split("_part-")[0] == path.stem for other in logs):
                path = path.with_stem(f"{path.stem}_part-{part_count + 1}")
            logs[path] = self._log
            write_simulated_recording(path, self._log, self._screen.eye)

    def _require_link(self, *arguments: object) -> int:
        if not self.isConnected():
            raise RuntimeError("link terminated")
        return 0

    setOfflineMode = openDataFile = closeDataFile = sendCommand = isRecording = _require_link

    def _get_time_ms(self) -> int:
        return CLOCK_OFFSET_MS + int(self._screen.time * 1000 * (1 + CLOCK_DRIFT))
