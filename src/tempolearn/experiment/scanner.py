"""Scanner runs: the wait for the first pulse, the log of pulses, and the button box."""

from collections.abc import Mapping
from math import inf

from tempolearn.design.scanner_settings import ScannerSettings
from tempolearn.design.station import ScannerInputSettings
from tempolearn.experiment.devices import Event, KeyEvent, TextEvent
from tempolearn.experiment.drawables import Scene, SceneItem
from tempolearn.experiment.frame_loop import FrameLoop
from tempolearn.experiment.pulses import PulseTrain
from tempolearn.experiment.screens import Page
from tempolearn.experiment.session_writer import SessionWriter
from tempolearn.paradigm import TaskSpec

# After this many repetition times without a pulse, the scanner has stopped. One may be missing.
SILENCE_INTERVALS = 2.5
EMULATED_START_DELAY_S = 2.0


class Scanner:
    """Synchronises the blocks of a sitting with the scanner. Pulses are stored in elapsed time.

    Attributes
    ----------
    origin
        The task time of the open run's first retained volume, or None between runs.
    is_task_scanned
        Each block of the current task is a run.
    uses_buttons
        The current task takes its responses from the button box: it is scanned, or a practice.
    """

    def __init__(
        self,
        settings: ScannerSettings,
        inputs: ScannerInputSettings,
        frame_loop: FrameLoop,
        writer: SessionWriter,
        texts: Mapping[str, str],
        is_emulated: bool,
    ) -> None:
        assert settings.repetition_time_s
        self.settings, self.button_keys = settings, inputs.create_button_keys()
        self.origin: float | None = None
        self.is_task_scanned, self.uses_buttons = False, True
        self._frame_loop, self._writer, self._is_emulated = frame_loop, writer, is_emulated
        self._pulse_key = inputs.pulse_key
        self._button_names = dict(zip(inputs.buttons, self.button_keys.row, strict=True))
        footer = texts["scanner_emulated"] if is_emulated else ""
        self._waiting_scene = (SceneItem(Page(texts["scanner_waiting"], footer)),)
        self._restart_scene = (SceneItem(Page(texts["scanner_restart"])),)
        self._interval_s = settings.repetition_time_s
        self._silence_s = SILENCE_INTERVALS * self._interval_s
        self._train = PulseTrain(self._interval_s)
        self._creation_time = self._get_elapsed_time()
        self._next_emulated_time = self._trials_end_time = inf
        self._rest_scene: Scene = ()

    def start_task(self, task: TaskSpec) -> None:
        self.is_task_scanned = self.settings.is_scanned(task.name, task.role == "main")
        self.uses_buttons = self.is_task_scanned or task.role == "practice"

    def filter_events(self, events: list[Event]) -> list[Event]:
        """Return `events` without the pulses, and with each button named by its number.

        In a task on the keyboard, the pulse key is a pulse only while an acquisition continues.
        """
        kept: list[Event] = []
        for event in events:
            name = event.name.removeprefix("num_") if isinstance(event, KeyEvent) else None
            is_pulse_text = isinstance(event, TextEvent) and event.text.lower() == self._pulse_key
            if name == self._pulse_key or is_pulse_text:
                time = self._frame_loop.clock.to_elapsed_time(event.time)
                if self.uses_buttons or self._is_acquiring(time):
                    if name and not self._is_emulated:
                        self._add_pulse(time)
                    continue
            elif self.uses_buttons and name in self._button_names:
                event = KeyEvent(event.time, self._button_names[name])
            kept.append(event)
        return kept

    def begin_run(self, scene: Scene) -> None:
        """Wait for the scanner, show `scene` during the dummy volumes, and open the run."""
        frame_loop, self._rest_scene = self._frame_loop, scene
        scenes = (self._waiting_scene, self._restart_scene, scene)
        frame_loop.prepare(*(item.drawable for each in scenes for item in each))
        origin = self._wait_for_origin(scene)
        frame_loop.set_pausable(False)
        now = frame_loop.clock.get_time()
        self.origin = origin - (frame_loop.clock.to_elapsed_time(now) - now)
        self._writer.begin_scanner_run(origin, self._is_emulated)
        for time, volume in self._train.pulses:
            self._write_pulse(time, volume)

    def end_run(self) -> None:
        """Mark the open run, if there is one, as finished, and close it after the rest period."""
        if self.origin is None:
            return
        self._trials_end_time = self._get_elapsed_time()
        self._writer.finish_scanner_run()
        self._frame_loop.wait_until(self._frame_loop.show(self._rest_scene) + self.settings.rest_s)
        self.close_run()

    def close_run(self) -> None:
        """Save the summary of the open run, if there is one. Call it after an abort too."""
        if self.origin is None:
            return
        now = self._get_elapsed_time()
        self._emulate_pulses(now)
        summary = self._train.summarize(
            self.settings.dummy_volumes, min(now, self._trials_end_time)
        )
        self.origin, self._next_emulated_time, self._trials_end_time = None, inf, inf
        self._frame_loop.set_pausable(True)
        self._writer.close_scanner_run(now, summary)

    def _wait_for_origin(self, dummy_scene: Scene) -> float:
        """Return the elapsed time of the first retained volume, as soon as it has begun."""
        frame_loop, pause_end = self._frame_loop, None
        shown_scene: Scene = self._waiting_scene
        start = frame_loop.clock.to_elapsed_time(frame_loop.show(shown_scene))
        while True:
            now = self._get_elapsed_time()
            if self._is_emulated and pause_end != frame_loop.last_pause_end:
                pause_end, self._train = frame_loop.last_pause_end, PulseTrain(self._interval_s)
                self._next_emulated_time = now + EMULATED_START_DELAY_S
            self._emulate_pulses(now)
            if not self._is_acquiring(now):
                scene: Scene = self._waiting_scene
            elif not self._can_count_volumes(start):
                scene = self._restart_scene
            elif (origin := self._find_origin(now)) is not None:
                return origin
            else:
                scene = dummy_scene
            if scene is shown_scene:
                frame_loop.refresh()
            else:
                frame_loop.show(shown_scene := scene)

    def _can_count_volumes(self, wait_start: float) -> bool:
        """Return whether the train is regular, its start was observed, and its origin is ahead."""
        frame_loop, first_time = self._frame_loop, self._train.pulses[0][0]
        pause_end = frame_loop.clock.to_elapsed_time(frame_loop.last_pause_end)
        # Keys are lost before the window opens and while it has no focus.
        is_start_seen = first_time > max(self._creation_time, pause_end) + self._silence_s
        is_ahead = first_time + self.settings.dummy_volumes * self._interval_s >= wait_start
        is_regular = not self._train.unexpected_count
        return self._is_emulated or (is_start_seen and is_ahead and is_regular)

    def _find_origin(self, now: float) -> float | None:
        """Return the time of the first retained volume if it has begun, even without its pulse."""
        train = self._train
        remaining_count = self.settings.dummy_volumes - train.last_volume
        origin = train.last_time + remaining_count * self._interval_s
        # A single pulse may be an accidental key press.
        is_overdue = remaining_count == 1 and len(train.pulses) > 1
        return (
            origin
            if remaining_count <= 0 or (is_overdue and now > origin + train.tolerance_s)
            else None
        )

    def _is_acquiring(self, time: float) -> bool:
        return bool(self._train.pulses) and time - self._train.pulses[-1][0] <= self._silence_s

    def _add_pulse(self, time: float) -> None:
        if self.origin is None and not self._is_acquiring(time):
            self._train = PulseTrain(self._interval_s)
        volume = self._train.add(time)
        if self.origin is not None:
            self._write_pulse(time, volume)

    def _write_pulse(self, time: float, volume: int | None) -> None:
        number = None if volume is None else volume - self.settings.dummy_volumes + 1
        self._writer.write_pulse(time, number)

    def _emulate_pulses(self, now: float) -> None:
        while self._next_emulated_time <= now:
            self._add_pulse(self._next_emulated_time)
            self._next_emulated_time += self._interval_s

    def _get_elapsed_time(self) -> float:
        clock = self._frame_loop.clock
        return clock.to_elapsed_time(clock.get_time())
