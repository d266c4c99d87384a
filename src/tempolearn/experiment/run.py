"""The entry point that runs a session."""

import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tempolearn.arguments import check_argument_types
from tempolearn.data.enrolment import Verdict
from tempolearn.data.enrolment_checks import check_can_run
from tempolearn.data.groups import parse_group
from tempolearn.data.session_plan import get_study_paradigm
from tempolearn.data.stimulus_files import find_stimuli
from tempolearn.data.study import Study
from tempolearn.design.instructions import describe_untranslated_texts, load_instructions
from tempolearn.design.station import Station, load_station
from tempolearn.design.study_settings import GROUP_COLUMN
from tempolearn.errors import UserError, format_suggestion
from tempolearn.experiment.adapters.hardware import open_devices
from tempolearn.experiment.participant_dialog import run_with_participant_dialog
from tempolearn.experiment.runner import DeviceFactory, SessionRunner

MIN_FREE_MB = 10


@check_argument_types
def run_session(
    study: Study | Path | str,
    participant: str | None = None,
    *,
    pilot: bool = False,
    windowed: bool = False,
    task: str | None = None,
    resume: bool = False,
    group: str | None = None,
    eyelink: str | None = None,
    station: Station | Path | str | None = None,
    details: Mapping[str, Any] | None = None,
    hardware: DeviceFactory = open_devices,
) -> Verdict | None:
    """Run a participant's session in a window, and return its verdict.

    The last screen stays until the assistant presses Escape three times, except in a pilot or on a
    virtual display that was given its `participant`.

    Parameters
    ----------
    study
        The study, or its directory.
    participant
        The participant ID. With None, a dialog asks for it and shows the verdict.
    pilot
        Run the shortened design, and save it apart from the study's data.
    windowed
        Open a window instead of the full screen.
    task
        The name of a task to run alone. The participant keeps their slot until they are resumed.
    resume
        Continue an unfinished session or, after a complete one, begin the next session.
    group
        A new participant's group, in a study with `groups` under `[sample]`.
    eyelink
        The tracker's address or `dummy`, instead of that in the station file.
    station
        The station, or its file. By default it is this computer's.
    details
        Cells for `participants.csv`, such as `age`.
    hardware
        Opens the devices.

    Returns
    -------
    Verdict or None
        None if the dialog is cancelled.

    Raises
    ------
    UserError
        If the session cannot start, or is stopped early. The message says how to resume it.
    """
    study = Study.open(study, pilot)
    station = station if isinstance(station, Station) else load_station(station)
    paradigm = get_study_paradigm(study.current_settings)
    names = [spec.name for spec in paradigm.tasks]
    if task and (task := task.strip().lower()) not in names:
        raise UserError(f"This study has no task '{task}'. {format_suggestion(task, names)}")
    station.keys.get_response_keys(max(spec.response_key_count for spec in paradigm.tasks))
    if (free_mb := shutil.disk_usage(study.path).free / 1e6) < MIN_FREE_MB:
        raise UserError(
            f"The disk of {study.path} is full ({free_mb:.1f} MB free). Free some space."
        )
    reference = None if study.pilot else study.reference_record
    recorded_texts = reference.materials.get("instructions") if reference else None
    runner = SessionRunner(
        study,
        station,
        paradigm,
        texts=load_instructions(study.path, study.paradigm, recorded_texts),
        stimuli=find_stimuli(study.current_settings, study.path),
        windowed=windowed,
        task=task,
        eyelink=station.tracker.address if eyelink is None else eyelink,
        hardware=hardware,
        waits_for_assistant=participant is None or not (study.pilot or station.screen.virtual),
    )
    check_can_run(study, runner.materials)
    notes = describe_untranslated_texts(study.path, study.current_settings)
    for note in notes:
        print(note, file=sys.stderr)
    if participant is None:
        default_group = parse_group(study, group) if group else None
        return run_with_participant_dialog(study, runner.run, notes, default_group)
    return runner.run(
        participant, resume, dict(details or {}) | ({GROUP_COLUMN: group} if group else {})
    )
