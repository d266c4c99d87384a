"""Creating the directory of a new session, with its schedule and its record."""

import shutil
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

from tempolearn.data.files import ParticipantFiles
from tempolearn.data.record import SessionRecord, read_schedule
from tempolearn.data.record_types import Materials
from tempolearn.data.session_progress import NextSession
from tempolearn.data.study import Study
from tempolearn.design.factory import make_schedule, parse_settings
from tempolearn.design.schedule import Schedule
from tempolearn.design.session_schedules import derive_session_schedule
from tempolearn.text_files import rename_atomically, replace_text


def create_first_session(
    study: Study, files: ParticipantFiles, slot: int, materials: Mapping[str, Any]
) -> None:
    """Create the participant's directory atomically, so that it always has a record."""
    schedule = make_schedule(study.current_settings, slot)
    record = SessionRecord.create("human", study.current_settings, schedule)
    record.materials = cast(Materials, dict(materials))
    staging = _write_staging_directory(files, schedule, record)
    rename_atomically(replace(staging, session=None).directory, files.directory)


def create_next_session(
    files: ParticipantFiles, session: NextSession, materials: Mapping[str, Any]
) -> None:
    """Create a `ses-` directory atomically, with the first session's settings, pairs or rules."""
    first = SessionRecord.load(files)
    settings = parse_settings(first.settings, files.record)
    schedule = derive_session_schedule(settings, read_schedule(files), session.number)
    record = SessionRecord.create(first.source, settings, schedule, session.number)
    record.session_id, record.materials = first.session_id, cast(Materials, dict(materials))
    record.delay_hours = round(session.get_delay_hours(), 3)
    staging = _write_staging_directory(files, schedule, record)
    rename_atomically(staging.directory, files.locate_session(session.number).directory)
    shutil.rmtree(staging.directory.parent, ignore_errors=True)


def _write_staging_directory(
    files: ParticipantFiles, schedule: Schedule, record: SessionRecord
) -> ParticipantFiles:
    staging = ParticipantFiles(files.root / ".drafts", files.participant_id)
    shutil.rmtree(staging.directory, ignore_errors=True)  # A crash may have left one.
    staging = replace(staging, session=record.session)
    replace_text(staging.schedule, schedule.to_json())
    record.save(staging)
    return staging
