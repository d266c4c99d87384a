"""The object that a task's code receives: settings, schedule, texts, frame loop and writer."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from math import inf
from pathlib import Path
from typing import Any, Generic, NamedTuple

from tempolearn.data.trigger_codes import TRIGGER_COLUMN
from tempolearn.design.instructions import LANGUAGE, fill_placeholders, split_pages
from tempolearn.design.schedule import Schedule
from tempolearn.design.station import KeySettings
from tempolearn.experiment.devices import Devices, KeyEvent, MouseEvent, TrialRow
from tempolearn.experiment.drawables import BLACK, Area, Drawable, Scene, SceneItem, create_disc
from tempolearn.experiment.frame_loop import FrameLoop
from tempolearn.experiment.scanner import Scanner
from tempolearn.experiment.screens import Page
from tempolearn.experiment.session_writer import SessionWriter
from tempolearn.experiment.tracking import TaskTracker
from tempolearn.lazy import resolve_lazy
from tempolearn.paradigm import SettingsT, TaskSpec

# The click that ended a trial must not also dismiss the page after it.
CLICK_GUARD_S = 0.4
# A stimulus that appears this soon after an interruption is disturbed too.
RECOVERY_S = 0.3
# A tracker that took this long to start has shown its own screens, which a blank one then follows.
MIN_SETUP_S, POST_SETUP_DELAY_S = 0.05, 1.0
REST_SCENE: Scene = (SceneItem(create_disc(14, BLACK)),)


class _OpenTrial(NamedTuple):
    onset: float
    onset_error: float | None
    dropped_frames_before: int


@dataclass
class Session(Generic[SettingsT]):
    """One participant's running session.

    Attributes
    ----------
    settings, schedule
        The study's settings and the participant's planned trials.
    stimuli
        The paradigm's image and sound files, by the names that `StimulusSet.find_files` gives.
    texts
        The study's instruction texts, by name.
    keys
        The station's response keys or, in a task that uses it, the scanner's button box.
    frame_loop
        Shows scenes and yields input. All of its times are task times, which exclude pauses.
    devices, writer, tracker
        The hardware, the writer of the session's files, and the eye tracker.
    scanner
        None unless the session has a scanned task.
    """

    settings: SettingsT
    schedule: Schedule
    stimuli: Mapping[str, Path]
    texts: Mapping[str, str]
    keys: KeySettings
    frame_loop: FrameLoop
    devices: Devices
    writer: SessionWriter
    tracker: TaskTracker
    scanner: Scanner | None = None
    _keyboard_keys: KeySettings = field(init=False)
    _task: TaskSpec | None = field(default=None, init=False)
    _previous_end: float = field(default=-inf, init=False)
    """When the latest trial or page ended."""
    _cue_start: float | None = field(default=None, init=False)
    """When the current task's latest trial in this sitting started."""
    _open_trial: _OpenTrial | None = field(default=None, init=False)
    _is_recording_implicit: bool = field(default=False, init=False)
    """`start_trial` started the tracker's recording, so no `record_block` will stop it."""

    def __post_init__(self) -> None:
        self._keyboard_keys = self.keys

    @property
    def is_scanned(self) -> bool:
        """Whether each block of the current task is a scanner run."""
        return self.scanner is not None and self.scanner.is_task_scanned

    @property
    def run_origin(self) -> float | None:
        """The task time of the open scanner run's first volume, or None outside a run.

        Compute a run's deadlines from it, so that a delay does not shift the later trials.
        """
        return self.scanner.origin if self.scanner else None

    @property
    def response_window_s(self) -> float:
        """The time limit of a response that is self-paced, and so infinite, outside a run."""
        return inf if self.run_origin is None else self.settings.scanner.response_window_s

    @property
    def response_keys(self) -> tuple[str, ...]:
        """The current task's `response_key_count` keys, from left to right."""
        return self.keys.get_response_keys(self._task.response_key_count if self._task else 2)

    def format_text(self, name: str, **values: object) -> str:
        """Return an instruction text with its placeholders replaced.

        Parameters
        ----------
        name
            The text's name in `instructions.toml`.
        **values
            The values of the text's placeholders.

        Returns
        -------
        str
        """
        return fill_placeholders(self.texts[name], self.texts.get(LANGUAGE, ""), **values)

    def list_remaining_trials(self, table: str) -> list[dict[str, Any]]:
        """Return the scheduled trials that have no saved row yet.

        Parameters
        ----------
        table
            The name of a table of the schedule.

        Returns
        -------
        list of dict
            Each trial's scheduled cells by column name, in the order of the schedule.
        """
        return self.schedule.list_rows(table)[self.writer.rows[table] :]

    def list_saved_trials(self, table: str) -> list[dict[str, Any]]:
        """Return the rows that this session has saved, including those before a resume.

        Parameters
        ----------
        table
            The name of the table.

        Returns
        -------
        list of dict
            Each row's cells by column name. A missing cell is None, and onsets are seconds from the
            start of the session.
        """
        return self.writer.list_rows(table)

    def show_instructions(
        self, name: str, figure: Drawable | None = None, behind: Scene = (), **values: object
    ) -> None:
        """Show each page of a text until the space bar is pressed.

        Parameters
        ----------
        name
            The text's name in `instructions.toml`.
        figure
            Drawn below the text of each page.
        behind
            A scene that is drawn behind the pages.
        **values
            The values of the text's placeholders.
        """
        self._stop_implicit_recording()
        footer = self.texts["scanner_continue" if self._list_buttons() else "continue"]
        for page in split_pages(self.format_text(name, **values)):
            self.wait_for_continue((*behind, SceneItem(Page(page, footer, figure))))

    def wait_for_continue(self, scene: Scene, *, accept_click: bool = False) -> None:
        """Show a scene until the space bar or a button is pressed, or for `response_window_s`.

        Parameters
        ----------
        scene
            The items to draw.
        accept_click
            Also continue at a mouse click, unless it is within 0.4 s of the scene's onset.
        """
        if triggers := self.frame_loop.triggers:
            triggers.accepts_responses = False
        onset = self.frame_loop.show(scene)
        names = ("space", *self._list_buttons())
        for event in self.frame_loop.iterate_events(onset, onset + self.response_window_s):
            pressed = isinstance(event, KeyEvent) and event.name in names
            clicked = isinstance(event, MouseEvent) and event.action == "press"
            if pressed or (accept_click and clicked and event.time > onset + CLICK_GUARD_S):
                break
        self._previous_end = self.frame_loop.clock.get_time()

    @contextmanager
    def record_block(self, label: str) -> Iterator[None]:
        """Return a context manager that records a block with the eye tracker.

        A calibration or a drift check precedes the block. In a scanned task the block is a run, and
        its code starts at `run_origin`. Render its stimuli with `frame_loop.prepare` before
        entering it.

        Parameters
        ----------
        label
            The block's name in the tracker's recording and in the session's log.
        """
        self._start_recording(label, is_implicit=False)
        yield
        self._stop_recording()

    def run_task(self, task: TaskSpec) -> None:
        """Run the remaining trials of a task.

        Parameters
        ----------
        task
            One of the paradigm's tasks. Its `run_task` is called with this session.
        """
        self.writer.start_task(task.name)
        self.frame_loop.show_pointer("mouse" in task.required_devices)
        if self.frame_loop.monitor:
            self.frame_loop.monitor.requires_sound = "sound" in task.required_devices
        self._task, self._cue_start = task, None
        if scanner := self.scanner:
            scanner.start_task(task)
            self.keys = scanner.button_keys if scanner.uses_buttons else self._keyboard_keys
        if triggers := self.frame_loop.triggers:
            triggers.start_task(task.name, self.response_keys)
        resolve_lazy(task.run_task)(self)
        self._stop_implicit_recording()

    def label_stimulus(self, table: str, cells: TrialRow, column: str = "onset") -> None:
        """Select the trigger code of the next stimulus. `start_trial` does this itself.

        Parameters
        ----------
        table, cells
            The table of the stimulus's trial, and the trial's scheduled cells.
        column
            The column that will hold the time of the stimulus.
        """
        if triggers := self.frame_loop.triggers:
            declared = self.writer.tables[table]
            condition = declared.get_condition(cells) if column == "onset" else (column,)
            triggers.select_stimulus(declared, condition)

    def start_trial(self, scene: Scene, at: float = -inf, areas: Sequence[Area] = ()) -> float:
        """Show a trial's stimulus, with the photodiode patch lit and the eye tracker recording.

        Outside `record_block`, it starts a recording that lasts until `show_instructions` or the
        end of the task. Draw the stimulus with `frame_loop.prepare` beforehand if it is large.

        Parameters
        ----------
        scene
            The stimulus. It stays until the next scene is shown.
        at
            The task time at which it is due. By default it is shown at the next refresh.
        areas
            The eye tracker's interest areas.

        Returns
        -------
        float
            The onset, in task time.
        """
        frame_loop, task = self.frame_loop, self.writer.task
        trial_number = self.writer.rows[task] + 1
        if not self.tracker.is_recording:
            setup_start = frame_loop.clock.get_time()
            self._start_recording(f"{task} from trial {trial_number}", is_implicit=True)
            if frame_loop.clock.get_time() - setup_start > MIN_SETUP_S:
                blank = () if self.run_origin is None else REST_SCENE
                at = max(at, frame_loop.show(blank) + POST_SETUP_DELAY_S)
        frame_loop.prepare(*(item.drawable for item in scene))
        columns = self.schedule.tables.get(task, {}).items()
        self.label_stimulus(
            task,
            {
                name: cells[trial_number - 1]
                for name, cells in columns
                if trial_number <= len(cells)
            },
        )
        frame_loop.wait_until(at)
        dropped_frames = frame_loop.dropped_frames
        self.tracker.start_trial(f"{task} {trial_number}", areas)
        onset = frame_loop.show(scene, stimulus=True)
        self.tracker.mark("onset", onset)
        self._open_trial = _OpenTrial(onset, onset - at if at > -inf else None, dropped_frames)
        return onset

    def wait_for_response(
        self, onset: float, timeout_s: float = inf, keys: Collection[str] | None = None
    ) -> KeyEvent | None:
        """Wait for the first press of a response key, and mark it for the eye tracker.

        Parameters
        ----------
        onset
            The task time from which presses count.
        timeout_s
            The length of the response window, from `onset`.
        keys
            The names of the accepted keys. By default they are `response_keys`. A digit on the
            number pad counts as that digit.

        Returns
        -------
        KeyEvent or None
            None if no key was pressed within `timeout_s`.
        """
        names = self.response_keys if keys is None else keys
        for event in self.frame_loop.iterate_responses(onset, timeout_s):
            if not isinstance(event, KeyEvent):
                continue
            name = event.name if event.name in names else event.name.removeprefix("num_")
            if name in names:
                self.tracker.mark("response", event.time)
                return event._replace(name=name)
        return None

    def is_spoiled(self, table: str, row: TrialRow) -> bool:
        """Return whether an interruption has disturbed the current trial.

        A trial with a cue is also spoiled if the cue's trial was, or was in an earlier sitting.

        Parameters
        ----------
        table, row
            The name of the trial's table, and the trial's cells by column name.

        Returns
        -------
        bool
        """
        has_cue = self._task and self._task.has_cue and self._task.has_cue(table, row)
        start = self._cue_start if has_cue else self._get_trial_start(row)
        return start is None or self.frame_loop.last_interruption_end > start

    def write_trial(self, table: str, row: TrialRow) -> None:
        """Save a trial's row, with its `spoiled` flag and the trigger code of its onset.

        Parameters
        ----------
        table
            The name of the table.
        row
            The trial's cells by column name, with onsets in task time.
        """
        if triggers := self.frame_loop.triggers:
            row = {**row, TRIGGER_COLUMN: triggers.get_sent_code(row.get("onset"))}
        self.writer.write(table, {**row, "spoiled": self.is_spoiled(table, row)})
        if table == self.writer.task:
            self._cue_start = self._get_trial_start(row)
        self._previous_end = self.frame_loop.clock.get_time()

    def end_tracker_trial(self, table: str, row: TrialRow) -> None:
        """Close the eye tracker's trial, without saving the row.

        Parameters
        ----------
        table
            The name of the trial's table.
        row
            The trial's cells. They are sent to the tracker with the `spoiled` flag.
        """
        self.tracker.end_trial({**row, "spoiled": self.is_spoiled(table, row)})

    def end_trial(self, table: str, row: TrialRow) -> None:
        """Close the eye tracker's trial, and save its row.

        Parameters
        ----------
        table
            The name of the table.
        row
            The trial's cells by column name. After `start_trial`, the columns `onset`, `duration`
            (until now), `onset_error` and `dropped_frames` are filled in unless `row` has them.
        """
        if trial := self._open_trial:
            self._open_trial = None
            row = {
                "onset": trial.onset,
                "duration": self.frame_loop.clock.get_time() - trial.onset,
                "onset_error": trial.onset_error,
                "dropped_frames": self.frame_loop.dropped_frames - trial.dropped_frames_before,
                **row,
            }
        self.end_tracker_trial(table, row)
        self.write_trial(table, row)

    def _start_recording(self, label: str, is_implicit: bool) -> None:
        self._stop_recording()
        self._is_recording_implicit = is_implicit
        self.tracker.start_recording(label)
        self.writer.log(f"{label} began")
        if self.scanner and self.scanner.is_task_scanned:
            if triggers := self.frame_loop.triggers:
                triggers.accepts_responses = False
            self.scanner.begin_run(REST_SCENE)
            self._previous_end = self.frame_loop.clock.get_time()

    def _stop_recording(self) -> None:
        if self.scanner:
            self.scanner.end_run()
        self.tracker.stop_recording()

    def _list_buttons(self) -> tuple[str, ...]:
        return self.scanner.button_keys.row if self.scanner and self.scanner.uses_buttons else ()

    def _stop_implicit_recording(self) -> None:
        if self._is_recording_implicit:
            self._stop_recording()

    def _get_trial_start(self, row: TrialRow) -> float:
        """Return the end of the previous trial or page, or the time just before `row`'s onset."""
        return min(self._previous_end, float(row.get("onset", inf)) - RECOVERY_S)
