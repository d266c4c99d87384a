"""The frame loop: scenes shown at the refresh nearest their deadlines, and the input meanwhile."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf
from typing import Any

from tempolearn.experiment.clock import TaskClock
from tempolearn.experiment.devices import CloseEvent, Display, Event, Inputs, KeyEvent, MouseEvent
from tempolearn.experiment.drawables import BLACK, WHITE, Box, Drawable, Scene, SceneItem
from tempolearn.experiment.input_queue import InputQueue
from tempolearn.experiment.interruptions import (
    MIN_PAUSING_STALL_S,
    MIN_STALL_S,
    Cause,
    Fault,
    Interruption,
    InterruptionMonitor,
)
from tempolearn.experiment.triggers import TriggerSender

STOP_KEY, STOP_PRESSES, STOP_WITHIN_S = "escape", 3, 2.0
PATCH_SIZE = 80
PATCHES = {False: Box(PATCH_SIZE, PATCH_SIZE, BLACK), True: Box(PATCH_SIZE, PATCH_SIZE, WHITE)}
# The delay after a pause. The self-paced one only discards the click that restored the focus.
PACED_RESUME_DELAY_S, SELF_PACED_RESUME_DELAY_S = 2.0, 0.2
MAX_RENDER_S = 5.0


class SessionAbortedError(Exception):
    """The experimenter ended the session early."""


class WindowClosedError(SessionAbortedError):
    """The window's close button or shortcut ended the session."""


class FrameLoop:
    """Redraws the current scene at every refresh, and queues the input.

    With a `monitor`, every frame is checked for an interruption, and the loop pauses for as long as
    the task cannot run. All times are task times of `clock`, so a task needs no code for a pause:
    it continues with the same scene and the same time left to each deadline.

    Each method that shows a frame raises `SessionAbortedError` if the experimenter stops the
    session.

    Parameters
    ----------
    display, inputs
        The window, and the source of keyboard and mouse events.
    photodiode
        Draw a patch in the bottom left corner, which is white during a stimulus and otherwise
        black.
    on_frame
        Called after every flip.
    clock
        The task clock. By default a new one is created from `display.now`.
    monitor
        Detects faults and records interruptions. Without one, the loop never pauses.
    triggers
        Sends the trigger codes of stimuli and responses.
    """

    def __init__(
        self,
        display: Display,
        inputs: Inputs,
        *,
        photodiode: bool = False,
        on_frame: Callable[[], None] = lambda: None,
        clock: TaskClock | None = None,
        monitor: InterruptionMonitor | None = None,
        triggers: TriggerSender | None = None,
    ) -> None:
        self.display, self.monitor, self.triggers = display, monitor, triggers
        self.clock = clock or TaskClock(display.now)
        self.dropped_frames = 0
        """Refreshes missed so far. A trial takes the difference."""
        self.last_interruption_end = self.last_pause_end = -inf
        self.filter_events: Callable[[list[Event]], list[Event]] | None = None
        """Replaces the input of each frame that has any, before it is dispatched or queued."""
        self._is_pausable = True
        self._open_fault: tuple[Fault, float] | None = None
        self.on_click: Callable[[MouseEvent, Any], None] | None = None
        """Called with every click and the tag of the scene on which it occurred."""
        self._inputs, self._photodiode, self._on_frame = inputs, photodiode, on_frame
        self._scene = self._add_patch((), lit=False)
        self._tags: deque[tuple[float, Any]] = deque([(-inf, None)], maxlen=4)
        self._queue = InputQueue()
        self._stop_presses: deque[float] = deque([-inf] * STOP_PRESSES, maxlen=STOP_PRESSES)
        self._is_pointer_visible = False
        self._onset_scene: Scene | None = None
        if photodiode:
            display.prepare(PATCHES.values())
        self._last_flip = self._last_poll = self.clock.get_time()
        self._expected_delay = 0.0

    def prepare(self, *drawables: Drawable) -> None:
        """Render `drawables` now, so that showing them later drops no frame.

        Parameters
        ----------
        *drawables
            The drawables of upcoming scenes.
        """
        with self.expect_delay():
            self.display.prepare(drawables)

    @contextmanager
    def expect_delay(self, max_duration_s: float = inf) -> Iterator[None]:
        """Return a context manager whose duration does not count as a stall.

        Parameters
        ----------
        max_duration_s
            The longest expected duration. Any excess counts as a stall.
        """
        start = self.clock.get_time()
        yield
        self._expected_delay += min(self.clock.get_time() - start, max_duration_s)

    def set_pausable(self, is_pausable: bool) -> None:
        """Set whether an interruption pauses the task.

        Parameters
        ----------
        is_pausable
            With False, task time continues through interruptions, as a scanner run requires.
        """
        self._is_pausable = is_pausable
        if self.monitor:
            self._track_fault(self.monitor, None)

    def show_pointer(self, visible: bool) -> None:
        """Show or hide the mouse pointer.

        Parameters
        ----------
        visible
            Whether the pointer is shown. It is always shown during a pause.
        """
        self._is_pointer_visible = visible
        self.display.show_pointer(visible)

    def show(
        self, scene: Scene, at: float = -inf, *, stimulus: bool = False, tag: Any = None
    ) -> float:
        """Show a scene, which stays until the next one.

        Parameters
        ----------
        scene
            The items to draw, from the back to the front.
        at
            The scene appears at the refresh nearest this task time, or by default at the next.
        stimulus
            Light the photodiode patch, and send a trigger code. Pass the scene's drawables to
            `prepare` beforehand.
        tag
            Passed to `Paradigm.record_click` with each click on this scene.

        Returns
        -------
        float
            The onset, in task time.
        """
        self.wait_until(at)
        if not stimulus:
            # Pages are rendered when they are first shown, which disturbs no trial.
            with self.expect_delay(MAX_RENDER_S):
                self.display.prepare(item.drawable for item in scene)
        self._scene = self._add_patch(scene, stimulus)
        self._onset_scene = self._scene if stimulus else None
        self._run_frame(paced=True, new_tag=(tag,))
        self._onset_scene = None
        if stimulus and self.triggers:
            self.triggers.end_stimulus(self._last_flip)
        return self._last_flip

    def wait_until(self, until: float) -> None:
        """Redraw the scene until the next refresh is the one nearest `until`.

        Parameters
        ----------
        until
            A task time. If it has passed, the method returns immediately.
        """
        is_early = self._is_early(until)
        while is_early:
            self._run_frame(paced=True)
            is_early = self._is_early(until, self._last_poll)

    def refresh(self) -> None:
        """Redraw a self-paced scene for one more frame."""
        self._run_frame(paced=False)

    def pop_pending_events(
        self, since: float, deadline: float = inf, *, speeded: bool = False
    ) -> Iterator[Event]:
        """Remove and yield the queued input, without showing a frame.

        Parameters
        ----------
        since
            The task time from which input counts. Earlier input is discarded.
        deadline
            The task time until which input counts.
        speeded
            Also yield key repeats and the second press of a double click that began before `since`.

        Yields
        ------
        Event
        """
        return self._queue.pop_events(since, deadline, speeded)

    def iterate_events(
        self, since: float, until: float = inf, *, speeded: bool = False
    ) -> Iterator[Event]:
        """Redraw the scene as `wait_until` does, and yield the input.

        Parameters
        ----------
        since
            The task time from which input counts.
        until
            The iteration ends when the next refresh is the one nearest this task time. By default
            it never ends.
        speeded
            As in `pop_pending_events`.

        Yields
        ------
        Event
        """
        now = None
        while True:
            if self._queue.entries:
                yield from self.pop_pending_events(since, speeded=speeded)
                now = None
            if not self._is_early(until, now):
                return
            self._run_frame(paced=until < inf)
            now = self._last_poll

    def iterate_events_through(
        self, since: float, deadline: float, *, speeded: bool = False
    ) -> Iterator[Event]:
        """Redraw the scene until `deadline` has passed, and yield exactly the input before it.

        Parameters
        ----------
        since, deadline
            The task times between which input counts.
        speeded
            As in `pop_pending_events`.

        Yields
        ------
        Event
        """
        while True:
            # One more frame collects the events stamped just before the deadline.
            passed = self._last_flip > deadline + self.display.period / 2
            if self._queue.entries:
                yield from self.pop_pending_events(since, deadline, speeded=speeded)
            if passed:
                return
            self._run_frame(paced=True)

    def iterate_responses(self, onset: float, timeout_s: float = inf) -> Iterator[Event]:
        """Redraw the scene, and yield the input within a response window.

        Parameters
        ----------
        onset
            The task time from which input counts.
        timeout_s
            The length of the window. By default, it never ends.

        Yields
        ------
        Event
        """
        if timeout_s < inf:
            return self.iterate_events_through(onset, onset + timeout_s)
        return self.iterate_events(onset)

    def _is_early(self, deadline: float, now: float | None = None) -> bool:
        """Return whether the next refresh is earlier than the one nearest `deadline`.

        Pass `now` if no task code has run since it was read, which saves reading the clock.
        """
        period = self.display.period
        if now is None:
            now = self.clock.get_time()
            stall_s = now - self._last_poll - self._expected_delay
            if self.monitor and self._is_pausable and stall_s > MIN_PAUSING_STALL_S:
                # The next frame will exclude this stall from the task time.
                now = self._last_poll
        latest = deadline - period / 2
        return self._last_flip + period < latest and now < latest

    def _run_frame(self, paced: bool, new_tag: tuple[Any, ...] = ()) -> None:
        """Flip, queue the input, and handle any interruption since the previous frame."""
        previous_flip = self._last_flip
        start = self._last_poll + self._expected_delay
        events = self._flip_and_poll(self._scene)
        if (refresh_count := (self._last_flip - previous_flip) / self.display.period) > 1.25:
            self.dropped_frames += round(refresh_count) - 1
        for tag in new_tag:
            self._tags.append((self._last_flip, tag))
        for event in events:
            self._dispatch(event)
            self._queue.append(event)
            if self.triggers:
                self.triggers.send_response(event)
        if self.monitor is None:
            return
        stall_s = self._last_poll - start
        if stall_s > MIN_STALL_S:
            self._record(self.monitor, "stall", start, stall_s)
        if not self._is_pausable:
            self._track_fault(self.monitor, self.monitor.get_fault())
        elif paced and stall_s > MIN_PAUSING_STALL_S:
            self._pause(self.monitor, start, paced)
        elif self.monitor.get_fault():
            self._pause(self.monitor, self._last_poll, paced)

    def _flip_and_poll(self, scene: Scene) -> list[Event]:
        """Show `scene` for one frame, and return the new input in task time and in order."""
        flip_time = self.display.flip(scene)
        if triggers := self.triggers:
            if scene is self._onset_scene:
                triggers.send_stimulus()
            elif triggers.is_busy:
                triggers.advance()
        self._on_frame()
        events = self._inputs.poll()
        clock = self.clock
        now = clock.get_time()
        if not (events or clock.unreported_steps):
            # Nearly every frame takes this path, which allocates nothing.
            flip_time = clock.from_display_time(flip_time)
            self._last_flip = flip_time if flip_time < now else now
            self._last_poll, self._expected_delay = now, 0.0
            return events
        return self._convert_times(flip_time, events, now)

    def _convert_times(self, flip_time: float, events: list[Event], now: float) -> list[Event]:
        """End a frame that has input or a clock step, and return its `events` in task time."""
        steps = self.clock.pop_steps()
        # A stamp of a frame with a step may be from either side of the step.
        earliest = self._last_poll if steps else -inf

        def convert_time(display_time: float) -> float:
            return min(max(self.clock.from_display_time(display_time), earliest), now)

        self._last_flip = convert_time(flip_time)
        events = [event._replace(time=convert_time(event.time)) for event in events]
        self._last_poll, self._expected_delay = now, 0.0
        if self.monitor:
            for step in steps:
                self._record(self.monitor, "clock_step", earliest, step)
        events.sort(key=lambda event: event.time)
        return self.filter_events(events) if self.filter_events else events

    def _dispatch(self, event: Event) -> None:
        """Act on the input that does not depend on the task: a stop, and the log of clicks."""
        if isinstance(event, KeyEvent) and event.name == STOP_KEY:
            self._stop_presses.append(self.clock.to_elapsed_time(event.time))
            if self._stop_presses[-1] - self._stop_presses[0] < STOP_WITHIN_S:
                raise SessionAbortedError
        elif isinstance(event, CloseEvent):
            raise WindowClosedError
        elif self.on_click and isinstance(event, MouseEvent) and event.action == "press":
            shown = (tag for onset, tag in reversed(self._tags) if onset <= event.time)
            self.on_click(event, next(shown, None))

    def _pause(self, monitor: InterruptionMonitor, start: float, paced: bool) -> None:
        """Wait until the task can run, then restore its scene at the task time `start`."""
        task_tags = [(min(onset, start), tag) for onset, tag in self._tags]
        self._tags.append((self._last_poll, None))
        self.display.show_pointer(True)
        self._wait_until_ready(monitor, paced)
        self.display.show_pointer(self._is_pointer_visible)
        self._tags.clear()
        self._tags.extend(task_tags)
        self._queue.truncate(start)
        self.clock.exclude_pause(start)
        self._last_flip = self._last_poll = start
        self._run_frame(paced)
        self.last_interruption_end = self.last_pause_end = self._last_poll

    def _track_fault(self, monitor: InterruptionMonitor, fault: Fault | None) -> None:
        """Spoil the trials during `fault` without pausing, and record it when it has ended."""
        if self._open_fault and not (fault and fault.cause == self._open_fault[0].cause):
            (ended, start), self._open_fault = self._open_fault, None
            self._record(monitor, ended.cause, start, self._last_poll - start, ended.detail)
        if fault:
            self._open_fault = self._open_fault or (fault, self._last_poll)
            self.last_interruption_end = self._last_poll
            monitor.attempt_recovery(fault)

    def _wait_until_ready(self, monitor: InterruptionMonitor, paced: bool) -> None:
        """Return when there has been no fault and no long stall for the resume delay."""
        delay_s = PACED_RESUME_DELAY_S if paced else SELF_PACED_RESUME_DELAY_S
        scene = self._add_patch(monitor.scenes["get_ready"] if paced else (), lit=False)
        ready_since = self._last_poll
        while self._last_poll < ready_since + delay_s:
            previous_poll = self._last_poll
            if fault := monitor.get_fault():
                self._wait_for_recovery(monitor, fault)
            else:
                self._run_paused_frame(scene)
            if fault or self._last_poll - previous_poll > MIN_PAUSING_STALL_S:
                ready_since = self._last_poll

    def _wait_for_recovery(self, monitor: InterruptionMonitor, fault: Fault) -> None:
        """Show the screen of `fault` until it ends or another fault takes precedence."""
        start, scene = self._last_poll, self._add_patch(monitor.scenes[fault.cause], lit=False)
        monitor.log(f"paused: {fault.cause} {fault.detail}".strip())
        try:
            while (current := monitor.get_fault()) and current.cause == fault.cause:
                self._run_paused_frame(scene)
                monitor.attempt_recovery(fault)
        finally:
            self._record(monitor, fault.cause, start, self._last_poll - start, fault.detail)

    def _run_paused_frame(self, scene: Scene) -> None:
        for event in self._flip_and_poll(scene):
            self._dispatch(event)

    def _record(
        self,
        monitor: InterruptionMonitor,
        cause: Cause,
        start: float,
        duration: float,
        detail: str = "",
    ) -> None:
        self.last_interruption_end = self._last_poll
        monitor.record(Interruption(cause, self.clock.to_elapsed_time(start), duration, detail))

    def _add_patch(self, scene: Scene, lit: bool) -> Scene:
        if not self._photodiode:
            return scene
        left, bottom = self.display.canvas.to_layout(0, 0)
        return (*scene, SceneItem(PATCHES[lit], left + PATCH_SIZE / 2, bottom + PATCH_SIZE / 2))


def filter_mouse_presses(events: Iterator[Event]) -> Iterator[MouseEvent]:
    """Yield the mouse presses among `events`.

    Parameters
    ----------
    events
        The input, as `FrameLoop.iterate_events` yields it.

    Yields
    ------
    MouseEvent
    """
    return (event for event in events if isinstance(event, MouseEvent) and event.action == "press")
