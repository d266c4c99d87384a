"""Sending a code at the flip of each stimulus and at each response."""

from collections import deque
from collections.abc import Mapping, Sequence

from tempolearn.data.trigger_codes import OTHER_STIMULUS, format_stimulus_name
from tempolearn.experiment.devices import Event, KeyEvent, MouseEvent, TriggerPort
from tempolearn.schema import Table


class TriggerSender:
    """Schedules codes on a port that holds one at a time.

    A stimulus code is written at once. A response code waits until the previous code has lasted one
    frame and the port has then been 0 for one frame, so that an amplifier samples both.

    Parameters
    ----------
    port
        The output.
    codes
        The result of `assign_trigger_codes`.
    """

    def __init__(self, port: TriggerPort, codes: Mapping[str, int]) -> None:
        self.is_busy = False
        """`advance` must be called after the next flip."""
        self.accepts_responses = False
        """A stimulus has been shown since the latest page."""
        self._port, self._codes = port, codes
        self._response_keys: Sequence[str] = ()
        self._default_code = self._next_code = self._sent_code = 0
        self._is_code_held = False
        self._queued_codes: deque[int] = deque()
        self._code_by_onset: dict[float, int] = {}

    def start_task(self, name: str, response_keys: Sequence[str]) -> None:
        self._response_keys, self.accepts_responses = response_keys, False
        self._default_code = self._next_code = self._codes.get(f"{name}/{OTHER_STIMULUS}", 0)

    def select_stimulus(self, table: Table, condition: Sequence[str]) -> None:
        """Set the code of the next stimulus. An undeclared `condition` gets the task's default."""
        name = format_stimulus_name(table, condition)
        self._next_code = self._codes.get(name, self._default_code)

    def send_stimulus(self) -> None:
        """Write the selected code, unless a pause repeats an onset whose code was written."""
        if self._next_code and not self._sent_code and self._write(self._next_code):
            self._sent_code = self._next_code

    def end_stimulus(self, onset: float) -> None:
        """Store the code that was written for the stimulus at the task time `onset`."""
        if self._sent_code:
            self._code_by_onset[onset] = self._sent_code
        self.accepts_responses = bool(self._next_code)
        self._next_code, self._sent_code = self._default_code, 0

    def get_sent_code(self, onset: float | None) -> int | None:
        return None if onset is None else self._code_by_onset.get(onset)

    def send_response(self, event: Event) -> None:
        """Write or queue the code of `event`, if it is a press."""
        if self.accepts_responses and (name := self._get_response_name(event)):
            code = self._codes[f"response/{name}"]
            if self.is_busy:
                self._queued_codes.append(code)
            else:
                self._write(code)

    def advance(self) -> None:
        """After a flip, clear the held code, or else write the next queued one."""
        if self._is_code_held:
            self._is_code_held = False
            self._port.send(0)
        elif self._queued_codes:
            self._write(self._queued_codes.popleft())
        else:
            self.is_busy = False

    def _write(self, code: int) -> bool:
        self.is_busy = self._is_code_held = self._port.holds_code
        return self._port.send(code)

    def _get_response_name(self, event: Event) -> str | None:
        if isinstance(event, MouseEvent):
            return "click" if event.action == "press" else None
        if not isinstance(event, KeyEvent) or event.name == "escape":
            return None
        name = event.name.removeprefix("num_")
        if name in self._response_keys:
            return f"key_{self._response_keys.index(name) + 1}"
        return f"digit_{name}" if f"response/digit_{name}" in self._codes else "other_key"
