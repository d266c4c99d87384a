"""One sitting of a session: the first, or one after an interruption."""

import traceback
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from tempolearn.data.enrolment import Enrolment, Verdict, enrol_participant
from tempolearn.data.files import compute_checksum
from tempolearn.data.record_types import Materials
from tempolearn.data.scanner_runs import describe_pulse_problems
from tempolearn.data.sidecars import write_sidecars
from tempolearn.data.study import Study
from tempolearn.data.trigger_codes import MAX_TRIGGER_CODE, assign_trigger_codes
from tempolearn.design.instructions import INSTRUCTIONS_FILE
from tempolearn.design.station import Station
from tempolearn.errors import UserError
from tempolearn.experiment.clock import TaskClock
from tempolearn.experiment.closing import wait_for_assistant, wait_for_timeout
from tempolearn.experiment.devices import DeviceRequest, Devices
from tempolearn.experiment.drawables import SceneItem
from tempolearn.experiment.frame_loop import FrameLoop, SessionAbortedError
from tempolearn.experiment.interruptions import (
    Interruption,
    InterruptionMonitor,
    summarize_interruptions,
)
from tempolearn.experiment.practice import PracticeProgress
from tempolearn.experiment.scanner import Scanner
from tempolearn.experiment.screens import Page
from tempolearn.experiment.session import Session
from tempolearn.experiment.session_writer import SessionWriter
from tempolearn.experiment.stimulus_paths import get_sound_path, list_sound_paths
from tempolearn.experiment.text import find_missing_glyphs
from tempolearn.experiment.tracking import TaskTracker
from tempolearn.experiment.triggers import TriggerSender
from tempolearn.experiment.typesetting.fonts import load_font_stack
from tempolearn.lazy import resolve_lazy
from tempolearn.paradigm import Paradigm, TaskSpec

DeviceFactory = Callable[[DeviceRequest], AbstractContextManager[Devices]]


@dataclass(frozen=True)
class SessionRunner:
    """Runs sittings with options and materials that are the same for every participant."""

    study: Study
    station: Station
    paradigm: Paradigm[Any]
    texts: dict[str, str]
    stimuli: Mapping[str, Path]
    windowed: bool
    task: str | None
    eyelink: str
    hardware: DeviceFactory
    waits_for_assistant: bool
    """The window stays open at the end, so that the participant sees no verdict or error."""

    @cached_property
    def materials(self) -> Materials:
        """The texts and file checksums that are compared with those of the first session."""
        checksums = {name: compute_checksum(path) for name, path in self.stimuli.items()}
        materials = Materials(instructions=self.texts, stimuli=checksums)
        if font := self.study.current_settings.stimuli.font:
            load_font_stack(self.study.path / font)  # Raises for a missing or corrupt file.
            materials["font"] = {"checksum": compute_checksum(self.study.path / font)}
        return materials

    def run(self, participant: str, resume: bool, details: Mapping[str, Any]) -> Verdict:
        """Enrol or resume `participant`, run the pending tasks, and return the verdict."""
        station_cells = {
            "station": self.station.name,
            "virtual_display": int(self.station.screen.virtual),
        }
        with enrol_participant(
            self.study,
            participant,
            resume=resume,
            details={**details, **station_cells},
            materials=self.materials,
        ) as enrolment:
            writer = SessionWriter(enrolment, has_triggers=bool(self.station.triggers.outputs))
            tasks = self._list_pending_tasks(enrolment, writer)
            if not tasks:
                return enrolment.conclude(self._is_complete(enrolment, writer))
            # An import between two frames would be a stall, and one that fails would occupy a slot.
            tasks = [replace(task, run_task=resolve_lazy(task.run_task)) for task in tasks]
            with self.hardware(self._create_device_request(enrolment, writer)) as devices:
                session = self._create_session(enrolment, writer, devices)
                try:
                    self._run_tasks(session, enrolment, tasks)
                    # The data is sealed first, so that the closing screen cannot affect it.
                    verdict = enrolment.conclude(
                        self._is_complete(enrolment, writer),
                        not _has_skipped_main_task(enrolment, writer),
                    )
                except Exception as error:
                    self._hide_error(devices, error)
                    raise
                wait = wait_for_assistant if self.waits_for_assistant else wait_for_timeout
                wait(devices, self._get_closing_page(_get_goodbye_name(enrolment)))
                warnings = summarize_interruptions(enrolment.record.sittings[-1])
                warnings += describe_pulse_problems(enrolment.record.scanner_runs)
                for task in enrolment.tasks:
                    if practice := PracticeProgress.find(task, enrolment, writer):
                        warnings = [*warnings, *practice.describe_failure()]
                return replace(verdict, warnings=(*verdict.warnings, *warnings))

    def _list_pending_tasks(self, enrolment: Enrolment, writer: SessionWriter) -> list[TaskSpec]:
        """Return the unfinished tasks, except those before the last task that has a row."""
        tasks = enrolment.tasks
        names = [task.name for task in tasks]
        if self.task and self.task not in names:
            raise UserError(
                f"{self.task} is not a task of this session of {enrolment.files.participant_id}, "
                f"which has {', '.join(names)}."
            )
        latest = _find_latest_task_index(tasks, writer)
        pending = [task for task in tasks[latest:] if not _is_finished(task, enrolment, writer)]
        if self.task and self.task not in [task.name for task in pending]:
            raise UserError(
                f"{enrolment.files.participant_id} has no {self.task} trials left to do."
            )
        return [task for task in pending if self.task in (None, task.name)]

    def _is_complete(self, enrolment: Enrolment, writer: SessionWriter) -> bool:
        required = (task for task in enrolment.tasks if task.role != "practice")
        return all(_is_finished(task, enrolment, writer) for task in required)

    def _create_device_request(self, enrolment: Enrolment, writer: SessionWriter) -> DeviceRequest:
        font = enrolment.settings.stimuli.font
        return DeviceRequest(
            self.station,
            self.study.pilot,
            self.windowed,
            eye_data_path=enrolment.files.get_eye_data_path(writer.sitting),
            eyelink=self.eyelink,
            sound=get_sound_path(self.paradigm, self.stimuli),
            other_sounds=list_sound_paths(self.stimuli),
            font=self.study.path / font if font else None,
        )

    def _create_session(
        self, enrolment: Enrolment, writer: SessionWriter, devices: Devices
    ) -> Session[Any]:
        questions = (
            text for each in enrolment.settings.questionnaires for text in each.list_texts()
        )
        if characters := find_missing_glyphs(
            " ".join([*self.texts.values(), *questions]), devices.display.canvas.font
        ):
            raise UserError(
                f"The font cannot show these characters of {INSTRUCTIONS_FILE} or of a "
                f"questionnaire: {characters[:20]}. Put a font that has them in the study "
                "directory, and name it as `font` under [stimuli]."
            )
        clock = TaskClock(devices.display.now, devices.get_reference_time)

        def run_frame_callbacks() -> None:
            writer.check()
            devices.tracker.send_messages()

        def record_interruption(interruption: Interruption) -> None:
            writer.record_interruption(interruption)
            tracker.mark(f"interruption_{interruption.cause}", clock.get_time())

        frame_loop = FrameLoop(
            devices.display,
            devices.inputs,
            photodiode=self.station.screen.photodiode,
            on_frame=run_frame_callbacks,
            clock=clock,
            monitor=InterruptionMonitor(
                devices, clock, self.texts, writer.log, record_interruption
            ),
            triggers=self._create_trigger_sender(devices),
        )
        tracker = TaskTracker(devices.tracker, frame_loop, writer.time_columns)
        session = Session(
            enrolment.settings,
            enrolment.schedule,
            self.stimuli,
            self.texts,
            self.station.keys,
            frame_loop,
            devices,
            writer,
            tracker,
            self._create_scanner(enrolment, frame_loop, writer),
        )
        if self.paradigm.record_click:
            frame_loop.on_click = partial(resolve_lazy(self.paradigm.record_click), session)
        return session

    def _create_scanner(
        self, enrolment: Enrolment, frame_loop: FrameLoop, writer: SessionWriter
    ) -> Scanner | None:
        """Return the scanner, with the input passed through it, if a task is scanned."""
        settings, inputs = enrolment.settings.scanner, self.station.scanner
        tasks = [t for t in enrolment.tasks if settings.is_scanned(t.name, t.role == "main")]
        if not tasks:
            return None
        if (key_count := max(task.response_key_count for task in tasks)) > len(inputs.buttons):
            raise UserError(
                f"This study needs {key_count} buttons, and `buttons` under [scanner] in the "
                f"station file lists {len(inputs.buttons)}."
            )
        is_emulated = self.study.pilot and inputs.emulate_in_pilots
        scanner = Scanner(settings, inputs, frame_loop, writer, self.texts, is_emulated)
        frame_loop.filter_events = scanner.filter_events
        return scanner

    def _create_trigger_sender(self, devices: Devices) -> TriggerSender | None:
        """Return the sender, if there is a port, and save its codes with the data."""
        if devices.trigger_port is None:
            return None
        codes = assign_trigger_codes(self.paradigm.tasks)
        if (highest_code := max(codes.values())) > MAX_TRIGGER_CODE:
            raise UserError(
                f"The paradigm '{self.paradigm.name}' needs trigger codes up to {highest_code}, "
                f"and a port has {MAX_TRIGGER_CODE}. Give its tables fewer condition_columns."
            )
        devices.metadata["trigger_codes"] = codes
        # The sidecars of a study from an earlier release lack the codes.
        write_sidecars(self.study.root, self.study.current_settings)
        return TriggerSender(devices.trigger_port, codes)

    def _run_tasks(
        self, session: Session[Any], enrolment: Enrolment, tasks: list[TaskSpec]
    ) -> None:
        writer, devices = session.writer, session.devices
        with ExitStack() as exit_stack:
            exit_stack.callback(writer.close)
            exit_stack.callback(lambda: writer.record_tracker(devices.tracker.finish()))
            if session.scanner:
                exit_stack.callback(session.scanner.close_run)
            with session.frame_loop.expect_delay():
                writer.begin(session.frame_loop.clock, devices.metadata, tasks[0].name)
            try:
                session.frame_loop.show_pointer("mouse" in tasks[0].required_devices)
                has_rows = any(writer.rows[task.name] for task in enrolment.tasks)
                if has_rows or enrolment.record.scanner_runs:
                    session.show_instructions("resumed")
                elif (number := enrolment.record.session or 1) > 1:
                    session_count = enrolment.record.session_count
                    session.show_instructions(
                        "later_session", session=number, sessions=session_count
                    )
                elif not self.task:
                    self._show_welcome(session)
                for task in tasks:
                    if practice := PracticeProgress.find(task, enrolment, writer):
                        practice.run_attempts(session)
                    else:
                        session.run_task(task)
                writer.log("the last task ended")
            except (SessionAbortedError, KeyboardInterrupt) as stop:
                writer.log("stopped by the experimenter")
                participant_id, pilot = (
                    enrolment.files.participant_id,
                    " --pilot" * self.study.pilot,
                )
                raise UserError(
                    "The session was stopped, and every finished trial is saved. To go on: "
                    f'tempolearn run "{self.study.path}" --participant {participant_id}{pilot} '
                    "--resume"
                    + " (which repeats the aborted scanner run)"
                    * (session.run_origin is not None)
                ) from stop
            except Exception:
                writer.log(f"failed: {traceback.format_exc()}")
                raise
            devices.display.flip((SceneItem(Page(self.texts[_get_goodbye_name(enrolment)])),))

    def _show_welcome(self, session: Session[Any]) -> None:
        if self.paradigm.show_welcome:
            resolve_lazy(self.paradigm.show_welcome)(session)
        elif "welcome" in self.texts:
            session.show_instructions("welcome")

    def _hide_error(self, devices: Devices, error: Exception) -> None:
        """Keep the window open after `error`, unless the assistant's own stop raised it."""
        if self.waits_for_assistant and not isinstance(
            error.__cause__, SessionAbortedError | KeyboardInterrupt
        ):
            # A failure of the window itself must not replace the error that is being raised.
            with suppress(Exception):
                wait_for_assistant(devices, self._get_closing_page("failed"))

    def _get_closing_page(self, name: str) -> Page:
        footer = self.texts["assistant_prompt"] if self.waits_for_assistant else ""
        return Page(self.texts[name], footer)


def _get_goodbye_name(enrolment: Enrolment) -> str:
    return "goodbye" if enrolment.record.is_last_session else "session_end"


def _has_skipped_main_task(enrolment: Enrolment, writer: SessionWriter) -> bool:
    """Return whether a main task can no longer be finished, because a later task has begun."""
    tasks = enrolment.tasks
    return any(
        task.role == "main" and not _is_finished(task, enrolment, writer)
        for task in tasks[: _find_latest_task_index(tasks, writer)]
    )


def _find_latest_task_index(tasks: list[TaskSpec], writer: SessionWriter) -> int:
    return max((index for index, task in enumerate(tasks) if writer.rows[task.name]), default=0)


def _is_finished(task: TaskSpec, enrolment: Enrolment, writer: SessionWriter) -> bool:
    if practice := PracticeProgress.find(task, enrolment, writer):
        return practice.is_finished()
    return writer.rows[task.name] >= (task.row_count or enrolment.record.planned_rows[task.name])
