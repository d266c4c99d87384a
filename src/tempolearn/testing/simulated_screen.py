"""Devices on a simulated clock, on which a session of an hour takes a second or two."""

import heapq
import itertools
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from math import floor, inf
from pathlib import Path
from typing import Any

import matplotlib

from tempolearn.data.enrolment import Verdict
from tempolearn.data.study import Study
from tempolearn.design.station import Station
from tempolearn.errors import UserError
from tempolearn.experiment.devices import (
    DeviceRequest,
    Devices,
    Event,
    MouseEvent,
    Speaker,
    Tracker,
)
from tempolearn.experiment.drawables import Canvas, Drawable, Scene
from tempolearn.experiment.frame_loop import STOP_KEY
from tempolearn.experiment.run import run_session
from tempolearn.experiment.screens import Page
from tempolearn.testing.scenes import find_drawables
from tempolearn.testing.scripted_input import Action, PressKey, ScriptedParticipant

FONT = Path(matplotlib.get_data_path()) / "fonts" / "ttf" / "DejaVuSans.ttf"
# The clock does not start at 0, so that a time that lacks the session's origin is detectable.
START_TIME = 100.0
MAX_SESSION_S = 3 * 3600
ASSISTANT_PROMPT = "For the experimenter"
STOP_KEY_DELAYS_S = (0.0, 0.1, 0.2)


class SimulatedCrash(BaseException):
    """The end of a session's process, at the time `crash_at` of a `SimulatedScreen`."""


class SimulatedScreen(Speaker):
    """A display with perfect vertical sync, with its keyboard, mouse and speaker.

    Nothing is rendered, and time advances by one refresh on each flip.

    Parameters
    ----------
    participant
        Receives each new scene and returns its actions. With None, there is no input.
    refresh_hz
        The display's refresh rate.
    stalls, clock_steps, focus_losses, sound_losses
        Faults to inject. Each maps seconds from the start to a duration in seconds.
    crash_at
        Seconds from the start at which `SimulatedCrash` is raised. The default of three hours ends
        a session in which the participant does not respond.
    tracker
        The eye tracker. By default there is none.
    assistant_delay_s
        Seconds after which an assistant closes a screen that waits for the experimenter.

    Attributes
    ----------
    time
        The simulated time in seconds, which starts at 100.
    shown_scenes
        The onset and the scene, for each change of scene.
    sent_events
        Every input event that was sent.
    sound_onsets
        The times at which the speaker played.

    Raises
    ------
    UserError
        If `participant` has no `react` method, or `refresh_hz` is not a positive number.
    """

    def __init__(
        self,
        participant: ScriptedParticipant | None,
        refresh_hz: float = 60.0,
        *,
        stalls: Mapping[float, float] | None = None,
        clock_steps: Mapping[float, float] | None = None,
        focus_losses: Mapping[float, float] | None = None,
        sound_losses: Mapping[float, float] | None = None,
        crash_at: float | None = None,
        tracker: Tracker | None = None,
        assistant_delay_s: float = 0.5,
    ) -> None:
        if participant is not None and not callable(getattr(participant, "react", None)):
            raise UserError(f"participant must have a method react(scene); got {participant!r}.")
        if not (isinstance(refresh_hz, int | float) and 0 < refresh_hz < inf):
            raise UserError(f"refresh_hz must be a positive number; got {refresh_hz!r}.")
        self.participant, self.crash_at = participant, crash_at
        self.tracker = tracker or Tracker()
        self.period = 1 / refresh_hz
        self.canvas = Canvas(1920, 1080, FONT, FONT)
        self.time = START_TIME
        self.shown_scenes: list[tuple[float, Scene]] = []
        self.sent_events: list[Event] = []
        self.sound_onsets: list[float] = []
        self._pending_stalls = sorted((stalls or {}).items())
        self._clock_steps = clock_steps or {}
        self._focus_losses = focus_losses or {}
        self._sound_losses = sound_losses or {}
        self._assistant_delay_s = assistant_delay_s
        self._event_heap: list[tuple[float, int, Event]] = []
        self._event_counter = itertools.count()
        self._sound_failure: str | None = None

    def run(
        self, study: Study | Path | str, participant: str = "1", **options: Any
    ) -> Verdict | None:
        """Run a session on this screen, and save its data in `study`.

        Parameters
        ----------
        study
            The study or its directory. Use a temporary one, since the session counts as real.
        participant
            The participant's ID.
        **options
            Keywords of `run_session`, such as `task`, `pilot` and `resume`. `station` defaults to
            the default settings, so the computer's own station file is not read.

        Returns
        -------
        Verdict
            As `run_session` returns it.

        Raises
        ------
        SimulatedCrash
            If the session is still running at `crash_at`.
        """
        options.setdefault("station", Station())
        return run_session(study, participant, hardware=self._open_devices, **options)

    def send(self, action: Action, start_time: float = 0.0) -> None:
        """Queue the events of an action.

        Parameters
        ----------
        action
            The input to give.
        start_time
            The time from which `action.delay_s` counts.
        """
        for event in action.create_events(start_time + action.delay_s):
            self.sent_events.append(event)
            heapq.heappush(self._event_heap, (event.time, next(self._event_counter), event))

    def now(self) -> float:
        """Return the time on the display's clock."""
        return self._to_display_time(self.time)

    def prepare(self, drawables: Iterable[Drawable]) -> None:
        """Do nothing, as nothing is rendered.

        Parameters
        ----------
        drawables
            Ignored.
        """
        pass

    def show_pointer(self, visible: bool) -> None:
        """Do nothing, as there is no pointer to show.

        Parameters
        ----------
        visible
            Ignored.
        """
        pass

    def flip(self, scene: Scene) -> float:
        """Advance to the next refresh, and show a scene.

        Parameters
        ----------
        scene
            The items to show. The scripted participant reacts to each new scene.

        Returns
        -------
        float
            The time of the refresh on the display's clock.

        Raises
        ------
        SimulatedCrash
            If the session has run for longer than `crash_at`, or by default `MAX_SESSION_S`.
        """
        if self._pending_stalls and self.time - START_TIME >= self._pending_stalls[0][0]:
            self.time += self._pending_stalls.pop(0)[1]
        if self.time - START_TIME > (self.crash_at or MAX_SESSION_S):
            raise SimulatedCrash
        self.time = (floor(self.time / self.period + 1e-6) + 1) * self.period
        if not self.shown_scenes or scene is not self.shown_scenes[-1][1]:
            self.shown_scenes.append((self.time, scene))
            self._send_responses(scene)
        return self.now()

    def poll(self) -> list[Event]:
        """Remove and return the queued events that are due.

        Returns
        -------
        list of Event
            During a simulated loss of focus, only the mouse events.
        """
        events = []
        while self._event_heap and self._event_heap[0][0] <= self.time:
            event = heapq.heappop(self._event_heap)[-1]
            if self.has_focus() or isinstance(event, MouseEvent):
                events.append(event._replace(time=self._to_display_time(event.time)))
        return events

    def has_focus(self) -> bool:
        """Return False during a simulated loss of focus."""
        return not (self._focus_losses and self._is_within(self._focus_losses))

    def play(self, path: Path | None = None) -> None:
        """Append the current time to `sound_onsets`.

        Parameters
        ----------
        path
            Ignored.
        """
        self.sound_onsets.append(self.time)

    def get_failure(self) -> str | None:
        """Return why the speaker has failed, or None if it works."""
        if self._sound_losses and self._is_within(self._sound_losses):
            self._sound_failure = "the sound device stopped"
        return self._sound_failure

    def reconnect(self) -> bool:
        """Clear the failure of the speaker, and return whether it works again."""
        self._sound_failure = None
        return self.get_failure() is None

    @contextmanager
    def _open_devices(self, request: DeviceRequest) -> Iterator[Devices]:
        yield Devices(
            self, self, self, self.tracker, {"refresh_hz": 1 / self.period}, lambda: self.time
        )

    def _send_responses(self, scene: Scene) -> None:
        """Queue the input of the assistant and of the participant for a new scene."""
        if any(ASSISTANT_PROMPT in page.footer for page, *_ in find_drawables(scene, Page)):
            for delay_s in STOP_KEY_DELAYS_S:
                self.send(PressKey(delay_s, STOP_KEY), self.time + self._assistant_delay_s)
        if self.participant is not None:
            for action in self.participant.react(scene):
                self.send(action, self.time)

    def _to_display_time(self, time: float) -> float:
        if not self._clock_steps:
            return time
        elapsed_s = time - START_TIME
        return time + sum(step for start, step in self._clock_steps.items() if start <= elapsed_s)

    def _is_within(self, intervals: Mapping[float, float]) -> bool:
        elapsed_s = self.time - START_TIME
        return any(0 <= elapsed_s - start < duration for start, duration in intervals.items())
