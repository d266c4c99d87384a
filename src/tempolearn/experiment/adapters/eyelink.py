"""An EyeLink, through SR Research's pylink. No failure in this module stops a session."""

import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from ipaddress import IPv4Address
from pathlib import Path
from typing import Any, TypedDict

from tempolearn.data.files import ON_HOST_SUFFIX
from tempolearn.data.record_types import TrackerMetadata
from tempolearn.errors import UserError
from tempolearn.experiment import viewer_messages
from tempolearn.experiment.adapters.eyelink_queue import MessageQueue
from tempolearn.experiment.adapters.eyelink_transfer import fetch_recordings
from tempolearn.experiment.devices import Tracker, TrialRow
from tempolearn.experiment.drawables import Area
from tempolearn.extras import build_missing_extra_error
from tempolearn.text_files import replace_text

DUMMY = "dummy"
# The host needs these pauses.
SETTLING_MS, CLOSING_MS = 100, 500
EVENTS = "LEFT,RIGHT,FIXATION,SACCADE,BLINK,MESSAGE,BUTTON,INPUT"
ESCAPE_ERROR = "Escape key pressed"


class Reconnection(TypedDict):
    """A new link after a lost one, and the EDF that it records into."""

    first_block: str
    host_file: str
    part: int


class EyeLinkMetadata(TrackerMetadata):
    """The `tracker` entry of a sitting."""

    host_file: str
    calibrations: list[str]
    dummy: bool
    version: str
    reconnections: list[Reconnection]
    unrecorded_blocks: list[str]


def connect_tracker(address: str, window: Any, eye_data_path: Path) -> "EyeLink":
    """Open the link and a file on the host. It connects to `address` only, and `dummy` to none."""
    host = _parse_address(address)
    try:
        import pylink

        from tempolearn.experiment.adapters.eyelink_graphics import CalibrationScreens
    except ModuleNotFoundError as error:
        raise build_missing_extra_error(error) from error
    try:
        return EyeLink(
            pylink, host, lambda link: CalibrationScreens(link, window), window.now, eye_data_path
        )
    except RuntimeError as error:
        raise UserError(
            f"The EyeLink at {address} cannot be used: {error}. Check that its host program runs, "
            "the cable, and this computer's network address. To run without it, empty `address` "
            "in the station file."
        ) from error


def _parse_address(address: str) -> str | None:
    if address.strip().lower() == DUMMY:
        return None
    try:
        return str(IPv4Address(address.strip()))
    except ValueError as error:
        raise UserError(
            f"'{address}' is not a tracker's address. Give the host computer's four numbers with "
            f"dots between them, or {DUMMY}."
        ) from error


class EyeLink(Tracker):
    """Records each block, reconnects between blocks, and downloads the EDFs at the end.

    `address` is None for dummy mode. Raise RuntimeError if the first link cannot be opened.
    """

    def __init__(
        self,
        pylink: Any,
        address: str | None,
        create_screens: Callable[[Any], Any],
        get_time: Callable[[], float],
        eye_data_path: Path,
    ) -> None:
        self._pylink, self._address, self._create_screens = pylink, address, create_screens
        self._first_path = eye_data_path.resolve()
        self._queue = MessageQueue(self._send_message, get_time)
        self._link: Any = None
        self._screens: Any = None
        self._block: str | None = None
        self._trial_variables: set[str] | None = None
        """The variable messages of the open trial, or None between trials."""
        self._reconnect_failed = False
        self._recorded_host_files: list[str] = []
        self._reconnections: list[Reconnection] = []
        self._unrecorded_blocks: list[str] = []
        self._calibrations: list[str] = []
        self._problems: list[str] = []
        self._open_link()
        self._first_host_file = self._host_file

    def calibrate(self) -> None:
        # Dummy mode never returns from a calibration, and raises in a drift check.
        if self._address and self._ensure_link():
            with self._record_errors("the calibration"), self._screens.use_window():
                self._link.doTrackerSetup()
                self._calibrations.append(self._link.getCalibrationMessage())
                self._is_calibrated = True

    def check_drift(self) -> None:
        """Escape at the dot opens the calibration, after which the dot is shown again."""
        if not (self._address and self._ensure_link()):
            return
        if not self._is_calibrated:
            self.calibrate()
            return
        link = self._link
        with self._record_errors("a drift check"), self._screens.use_window():
            while link.isConnected() and not link.breakPressed() and not self._run_drift_check():
                self._calibrations.append(link.getCalibrationMessage())

    def start_recording(self, label: str) -> None:
        if self._ensure_link() and not self._is_calibrated:
            self.calibrate()
        self._reconnect_failed = False
        if self._link is None:
            self._unrecorded_blocks.append(label)
            return
        with self._record_errors(label):
            if self._host_file not in self._recorded_host_files:
                self._register_file(label)
            self._link.setOfflineMode()
            self._link.sendCommand(
                f"record_status_message '{viewer_messages.sanitize_message(label)}'"
            )
            _check_code(self._link.startRecording(1, 1, 0, 0), "the recording did not start")
            self._pylink.pumpDelay(SETTLING_MS)
            self._block = label
            self._queue.append(f"BLOCK {label}")
            self._queue.flush()

    def stop_recording(self) -> None:
        self._end_trial(self._pylink.ABORT_EXPT)
        self._queue.flush()
        block, self._block = self._block, None
        if block:
            with self._record_errors(block):
                try:
                    _check_code(self._link.isRecording(), "the recording stopped early")
                finally:
                    self._pylink.pumpDelay(SETTLING_MS)
                    self._link.stopRecording()

    def start_trial(self, label: str, areas: Sequence[Area]) -> None:
        """Send TRIALID before returning, so that it precedes the onset."""
        if not self._block:
            return
        self._end_trial(self._pylink.ABORT_EXPT)
        self._trial_variables = set()
        self._queue.append(f"TRIALID {label}")
        self._queue.flush()
        self._queue_messages(viewer_messages.format_interest_areas(areas, self._screens.canvas))
        self.set_variables({"task": label.split()[0]})

    def mark(self, event: str, time: float) -> None:
        if self._block:
            self._queue.append(event, time)

    def set_variables(self, variables: TrialRow) -> None:
        if (queued := self._trial_variables) is not None:
            messages = list(viewer_messages.format_trial_variables(variables))
            self._queue_messages(message for message in messages if message not in queued)
            queued.update(messages)

    def end_trial(self, variables: TrialRow) -> None:
        self.set_variables(variables)
        self._end_trial(self._pylink.TRIAL_OK)

    def send_messages(self) -> None:
        self._queue.send_batch()

    def finish(self) -> EyeLinkMetadata:
        self.stop_recording()
        if self._link is not None:
            with self._record_errors("closing its file"):
                self._link.setOfflineMode()
                self._pylink.pumpDelay(CLOSING_MS)
                self._link.closeDataFile()
        self._close_link()
        if self._unrecorded_blocks:
            self._add_problem(f"The tracker did not record {', '.join(self._unrecorded_blocks)}.")
        if self._address:
            # These include the recordings that an earlier sitting left on the host.
            directory = self._first_path.parent
            for problem in fetch_recordings(self._pylink.__file__, self._address, directory):
                self._add_problem(problem)
        return {
            "host_file": self._first_host_file,
            "calibrations": self._calibrations,
            "dummy": self._address is None,
            "version": self._version,
            "reconnections": self._reconnections,
            "unrecorded_blocks": self._unrecorded_blocks,
            "problems": self._problems,
        }

    def _open_link(self) -> None:
        # Random, so that no link can overwrite another's file on the host.
        self._host_file = f"{secrets.token_hex(4).upper()}.EDF"
        self._is_calibrated = False
        link = self._link = self._pylink.EyeLink(self._address)
        try:
            self._screens = self._create_screens(link)
            self._version = link.getTrackerVersionString()
            # After a crash or a lost link, the host can still be recording.
            link.setOfflineMode()
            _check_code(link.openDataFile(self._host_file), "no file could be opened on the host")
            corners = f"0 0 {self._screens.canvas.width - 1} {self._screens.canvas.height - 1}"
            link.sendCommand(f"file_event_filter = {EVENTS}")
            link.sendCommand(f"screen_pixel_coords = {corners}")
            link.sendCommand("calibration_type = HV9")
            link.sendMessage(f"DISPLAY_COORDS {corners}")
            self._pylink.openGraphicsEx(self._screens.graphics)
        except BaseException:
            self._close_link()
            raise

    def _close_link(self) -> None:
        link, self._link, self._block, self._trial_variables = self._link, None, None, None
        self._queue.clear()
        if link is not None:
            for close in (link.close, self._pylink.closeGraphics):
                with suppress(RuntimeError):
                    close()

    def _ensure_link(self) -> bool:
        """Return whether there is a link. A failed attempt blocks, so a break has at most one."""
        if self._link is not None and not self._is_connected():
            self._add_problem("The tracker was lost in a break.")
            self._close_link()
        if self._link is None and not self._reconnect_failed:
            try:
                self._open_link()
            except Exception:
                self._reconnect_failed = True
        return self._link is not None

    def _is_connected(self) -> bool:
        try:
            return bool(self._link.isConnected())
        except RuntimeError:
            return False

    def _run_drift_check(self) -> bool:
        """Return False if Escape opened the calibration instead."""
        canvas = self._screens.canvas
        try:
            result = self._link.doDriftCorrect(canvas.width // 2, canvas.height // 2, 1, 1)
        except RuntimeError as error:
            # pylink 2.2 raises, although it documents the return value ESC_KEY.
            if ESCAPE_ERROR not in str(error):
                raise
            return False
        return bool(result != self._pylink.ESC_KEY)

    def _register_file(self, first_block: str) -> None:
        """Give the open host file an unused local path, and note it there in case of a crash."""
        part = len(self._recorded_host_files) + 1
        path = self._first_path
        if part > 1:
            path = path.with_stem(f"{path.stem}_part-{part}")
        if self._address:
            replace_text(path.with_suffix(ON_HOST_SUFFIX), f"{self._host_file}\n")
        self._recorded_host_files.append(self._host_file)
        if self._host_file != self._first_host_file:
            self._reconnections.append(
                Reconnection(first_block=first_block, host_file=self._host_file, part=part)
            )
            self._add_problem(f"The tracker was reconnected before {first_block}.")

    def _end_trial(self, result: int) -> None:
        if self._trial_variables is not None:
            self._queue_messages([f"TRIAL_RESULT {result}"])
            self._trial_variables = None

    def _queue_messages(self, messages: Iterable[str]) -> None:
        for message in messages if self._block else ():
            self._queue.append(message)

    def _send_message(self, text: str) -> None:
        """A message that fails is recorded, and the messages after it are still sent."""
        with self._record_errors(self._block or "a block"):
            _check_code(self._link.sendMessage(text), "a message was not delivered")

    @contextmanager
    def _record_errors(self, activity: str) -> Iterator[None]:
        """Record an exception and continue. Close the link if it is lost."""
        try:
            yield
        except Exception as error:
            if self._is_connected():
                self._add_problem(f"The tracker failed in {activity}: {error}.")
            else:
                self._add_problem(f"The tracker was lost in {activity}: {error}.")
                self._close_link()

    def _add_problem(self, problem: str) -> None:
        if problem not in self._problems:
            self._problems.append(problem)


def _check_code(error_code: int, problem: str) -> None:
    if error_code:
        raise RuntimeError(f"{problem} (code {error_code})")
