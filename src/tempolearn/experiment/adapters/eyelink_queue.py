"""The queue of messages to an EyeLink, which is partly drained after each flip.

pylink never releases the GIL, so a call on any thread blocks the frame loop. Messages are therefore
sent on the main thread, at the start of a frame, where a delay does not make the next flip late.
"""

import time
from collections import deque
from collections.abc import Callable
from math import inf
from typing import NamedTuple

from tempolearn.experiment.viewer_messages import sanitize_message

FRAME_BUDGET_S, MAX_MESSAGES_PER_FRAME = 0.001, 4
# The host handles about 20 messages per 10 ms, and can lose any more.
RATE_LIMIT_COUNT, RATE_LIMIT_WINDOW_S = 20, 0.010


class QueuedMessage(NamedTuple):
    text: str
    event_time: float | None


class MessageQueue:
    """Messages in order. `send_message` may call `clear`, when it finds the link lost."""

    def __init__(self, send_message: Callable[[str], None], get_time: Callable[[], float]) -> None:
        self._send_message, self._get_time = send_message, get_time
        self._messages: deque[QueuedMessage] = deque()
        self._send_times = deque([-inf] * RATE_LIMIT_COUNT, maxlen=RATE_LIMIT_COUNT)

    def append(self, text: str, event_time: float | None = None) -> None:
        """Queue `text`. With `event_time`, it is prefixed by the event's age when it is sent."""
        self._messages.append(QueuedMessage(text, event_time))

    def send_batch(self) -> None:
        """Send at most `MAX_MESSAGES_PER_FRAME`, and start none after `FRAME_BUDGET_S`."""
        deadline = self._get_time() + FRAME_BUDGET_S
        for _ in range(MAX_MESSAGES_PER_FRAME):
            if not self._messages:
                break
            self._send_next()
            if self._get_time() >= deadline:
                break

    def flush(self) -> None:
        while self._messages:
            self._send_next()

    def clear(self) -> None:
        self._messages.clear()

    def _send_next(self) -> None:
        if (delay_s := self._send_times[0] + RATE_LIMIT_WINDOW_S - self._get_time()) > 0:
            # The display's clock can step backwards.
            time.sleep(min(delay_s, RATE_LIMIT_WINDOW_S))
        text, event_time = self._messages.popleft()
        now = self._get_time()
        self._send_times.append(now)
        # Data Viewer moves a message back by the milliseconds that it starts with.
        prefix = "" if event_time is None else f"{max(0, round((now - event_time) * 1000))} "
        self._send_message(prefix + sanitize_message(text))
