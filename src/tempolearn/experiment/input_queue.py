"""The queue of input events, in which one physical press acts on at most one screen."""

from collections.abc import Iterator
from math import hypot, inf

from tempolearn.experiment.devices import EditEvent, Event, MouseEvent, TextEvent

# The default double-click time of Windows and macOS, and a distance in layout pixels.
DOUBLE_CLICK_S, DOUBLE_CLICK_DISTANCE = 0.5, 8


class InputQueue:
    """Holds each event with the time at which its gesture began.

    A key's auto-repeat began when the key was pressed, and the second press of a double click began
    with the first. A screen receives only the gestures that began after its onset.
    """

    def __init__(self) -> None:
        self.entries: list[tuple[Event, float]] = []
        self._key_down_time = -inf
        self._last_click = MouseEvent(-inf, "press", 0, 0)

    def append(self, event: Event) -> None:
        """Queue `event`. Events must be appended in the order of their times."""
        gesture_start = event.time
        if isinstance(event, TextEvent | EditEvent):
            if not event.is_repeat:
                self._key_down_time = event.time
            gesture_start = self._key_down_time
        elif isinstance(event, MouseEvent) and event.action == "press":
            first, self._last_click = self._last_click, event
            distance = hypot(event.x - first.x, event.y - first.y)
            if event.time - first.time < DOUBLE_CLICK_S and distance <= DOUBLE_CLICK_DISTANCE:
                gesture_start = first.time
        self.entries.append((event, gesture_start))

    def pop_events(self, since: float, deadline: float, speeded: bool) -> Iterator[Event]:
        """Remove the events up to `deadline`, and yield those whose gesture began from `since` on.

        With `speeded`, every click is a gesture of its own.
        """
        for entry in [entry for entry in self.entries if entry[0].time <= deadline]:
            self.entries.remove(entry)
            event, gesture_start = entry
            if (event.time if speeded else gesture_start) >= since:
                yield event

    def truncate(self, time: float) -> None:
        """Discard the responses after `time`. Text is kept, with `time` as its time."""
        self.entries = [
            (event._replace(time=min(event.time, time)), min(gesture_start, time))
            for event, gesture_start in self.entries
            if event.time <= time or isinstance(event, TextEvent | EditEvent)
        ]
        # The repeats of a key that is held now belong to no screen.
        self._key_down_time = -inf
        self._last_click = self._last_click._replace(time=-inf)
