"""Checking that a study can be run, and that an ID can start or resume a session."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import pandas as pd

from tempolearn.data import participants_file
from tempolearn.data.integrity import find_damage
from tempolearn.data.locks import is_running
from tempolearn.data.record import find_changed_materials
from tempolearn.data.session_progress import NextSession, find_next_session
from tempolearn.data.study import SETTINGS_FILE, Study
from tempolearn.data.withdrawals import require_not_withdrawn
from tempolearn.design.session_schedules import check_repeated_tasks
from tempolearn.errors import UserError


def check_can_run(study: Study, materials: Mapping[str, Any]) -> None:
    """Raise `UserError` unless the settings and `materials` are those of earlier participants."""
    study.require_not_imported("run")
    check_repeated_tasks(study.current_settings)
    if Study.open(study.path).source != "human":
        raise UserError(
            f"{study.path} holds simulated data, which never shares a directory with people's. "
            "Make a study of your own with `tempolearn init`."
        )
    if study.pilot or not (first := study.reference_record):
        return
    changes = study.describe_changed_settings() + [
        f"{name} is not what it was" for name in find_changed_materials(first.materials, materials)
    ]
    if changes:
        raise UserError(
            f"The study has changed since its first participant: {'; '.join(changes)}. Restore "
            f"that in {SETTINGS_FILE}, the instructions or the stimuli (each participant's "
            "session.json holds the original settings and texts), or start a new study."
        )


def find_resumable_row(study: Study, participant_id: str, resume: bool) -> pd.Series | None:
    """Return the row of a participant to resume, or None for a new ID. Otherwise raise."""
    participants, participant_id = (
        read_all_rows(study),
        study.get_files(participant_id).participant_id,
    )
    require_not_withdrawn(study.root, participant_id)
    match = participants[participants["participant_id"].str.lower() == participant_id.lower()]
    if match.empty:
        if resume:
            resumable = ", ".join(list_resumable_ids(study)) or "none"
            raise UserError(
                f"There is no session of {participant_id} to resume. Unfinished: {resumable}."
            )
        for path in study.root.glob("sub-*"):
            if path.name.lower() == participant_id.lower():
                raise UserError(f"{path} exists and is never overwritten. Use another ID.")
        return None
    row = match.iloc[0]
    if row["status"] == "complete":
        raise UserError(
            f"{participant_id} has already finished, and data is never overwritten. Use another ID."
        )
    if not resume:
        raise UserError(
            f"{participant_id} is already in use. Go on with --resume, or use another ID."
        )
    _check_resumable(study, match)
    if session := _find_waiting_session(study, row["participant_id"]):
        raise UserError(
            f"Session {session.number} of {participant_id} cannot start yet: it is "
            f"{session.describe_window()}, since min_delay_hours is {session.min_delay_hours:g}."
        )
    return row


def list_resumable_ids(study: Study) -> list[str]:
    """Return the participants who can resume a session or start their next one."""
    participants = study.participants(allow_undecodable=True)
    participants = participants.query("status == 'incomplete' and exclude == 0")
    return [
        participant_id
        for participant_id in participants["participant_id"]
        if not is_running(study.root, participant_id)
        and not _find_waiting_session(study, participant_id)
    ]


def _find_waiting_session(study: Study, participant_id: str) -> NextSession | None:
    """Return the next session if its `min_delay_hours` has not passed. Pilots never wait."""
    with suppress(UserError):  # `find_damage` reports a record that cannot be read.
        session = find_next_session(study.get_files(participant_id))
        if session and not study.pilot and session.get_state() == "waiting":
            return session
    return None


def read_all_rows(study: Study) -> pd.DataFrame:
    """Return every row of `participants.csv`, in a form that can be written back."""
    return study.participants(include_withdrawn=True, allow_undecodable=True)


def _check_resumable(study: Study, row: pd.DataFrame) -> None:
    """Raise `UserError` if a resume would repeat lost trials or append to a sealed session."""
    participant_id = row["participant_id"].item()
    if is_running(study.root, participant_id):
        return  # Its files are changing, and the session lock refuses the resume.
    items = find_damage(study, row, tables_only=True).items
    latest_session = study.get_files(participant_id).list_sessions()[-1].session or 1
    records = study.read_records([participant_id], latest_session).values()
    is_sealed = any(record.checksums and record.is_last_session for record in records)
    if is_sealed and (changed := [item for item in items if item.table_name]):
        raise UserError(
            f"{participant_id} has already finished, and {changed[0]}. A finished session is never "
            f"reopened: set its status to complete in {participants_file.PARTICIPANTS_FILE}."
        )
    if losses := [str(item) for item in items if item.effect != "none"]:
        raise UserError(
            f"{participant_id} cannot be resumed: {'; '.join(losses)}. Restore the files from a "
            f"copy, or set exclude to 1 in {participants_file.PARTICIPANTS_FILE}."
        )


def check_display_type(study: Study, details: Mapping[str, Any]) -> None:
    virtual = int(details.get("virtual_display", 0))
    if not study.pilot and (read_all_rows(study)["virtual_display"] != virtual).any():
        raise UserError(
            f"{study.path} would mix sessions on a virtual display with real ones. Rehearse in a "
            "separate study, and set virtual = false in the station file for real participants."
        )
