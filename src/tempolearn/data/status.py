"""The progress of data collection. It has no outcomes, so it cannot bias when a lab stops."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pandas as pd

from tempolearn.arguments import check_argument_types
from tempolearn.data.allocation import (
    describe_shared_slots,
    get_station_quota,
    iterate_station_slots,
    read_recorded_slots,
)
from tempolearn.data.design_description import describe_design
from tempolearn.data.file_integrity import SAVED_AGAIN
from tempolearn.data.files import find_pending_recordings
from tempolearn.data.groups import get_groups
from tempolearn.data.inclusion import AWAITING_SESSION, BY_HAND
from tempolearn.data.integrity import DamageReport
from tempolearn.data.locks import is_running
from tempolearn.data.participants_file import PARTICIPANTS_FILE
from tempolearn.data.scanner_runs import describe_pulse_problems
from tempolearn.data.session_progress import describe_late_start, find_next_session
from tempolearn.data.status_cache import check_participants
from tempolearn.data.study import SETTINGS_FILE, Study
from tempolearn.data.unapplied_edits import check_participant_edits
from tempolearn.data.withdrawals import read_withdrawals
from tempolearn.design.factory import get_factors
from tempolearn.design.instructions import describe_untranslated_texts
from tempolearn.design.schedule import get_planned_slot
from tempolearn.design.study_settings import GROUP_COLUMN, StudySettings
from tempolearn.errors import UserError
from tempolearn.text_files import read_text


@dataclass(frozen=True)
class Status:
    """The result of `study_status`.

    Attributes
    ----------
    cells
        A row per cell: `condition`, `wanted`, `usable` and `needed`. In a study with groups, this
        table and `sessions` also have `participant_group`.
    stations
        A row per station: `station`, `wanted`, `usable` and `needed`.
    sessions
        A row per participant: `participant_id`, `station`, `condition`, `state`, `reason` and
        `replaced_by`. `state` is `usable`, `running`, `unfinished`, `damaged` or `excluded`,
        `paused` after `--task`, or between two sessions `waiting`, `due` or `overdue`.
    notes
        Warnings and other remarks, as sentences.
    design
        The length of a session and the design's baseline scores, as sentences.
    """

    cells: pd.DataFrame
    stations: pd.DataFrame
    sessions: pd.DataFrame
    notes: list[str]
    design: list[str]


@check_argument_types
def study_status(study: Study | Path | str, *, pilot: bool = False) -> Status:
    """Count the usable participants per cell and station, and give each participant's state.

    Parameters
    ----------
    study
        The study, or its directory.
    pilot
        Report on the pilot sessions.

    Returns
    -------
    Status
    """
    study = Study.open(study, pilot)
    participants, settings = study.participants(allow_undecodable=True), study.current_settings
    damage, results = check_participants(study, participants)
    slots = read_recorded_slots(study, participants)
    planned_slots = slots.map(get_planned_slot, na_action="ignore")
    usable = results["usable"].to_numpy(bool)
    has_slot = usable | (results["rule"] == AWAITING_SESSION).to_numpy()
    holders = dict(
        zip(planned_slots[has_slot], participants["participant_id"][has_slot], strict=True)
    )
    cell_names = [GROUP_COLUMN, "condition"] if settings.sample.groups else ["condition"]
    participants = participants.assign(**{GROUP_COLUMN: get_groups(participants)})
    sessions = participants[["participant_id", "station", *cell_names]].assign(
        state=_get_states(study, participants, results),
        reason=results["reason"],
        replaced_by=planned_slots.map(holders, na_action="ignore").mask(has_slot).astype("str"),
    )
    usable_rows = sessions[usable]
    plan = usable_rows if study.is_imported else _list_planned_participants(settings)
    cells = _count_participants(plan, usable_rows, cell_names)
    if settings.sample.stations and study.source == "human" and not study.is_imported:
        stations = _count_by_station(
            plan, usable_rows.assign(station=usable_rows["station"].str.lower()), cell_names
        )
    else:
        stations = _count_participants(plan[:0], usable_rows, "station").assign(
            wanted=None, needed=None
        )
    notes = _list_notes(study, participants, results, sessions["state"] == "running")
    notes += _describe_sessions(study, sessions)
    notes += _describe_damage(damage, participants)
    is_valid = ~participants["participant_id"].isin(damage.invalid_ids)
    notes += describe_shared_slots(participants["participant_id"][is_valid], slots[is_valid])
    design = [] if study.is_imported else describe_design(study.settings)
    return Status(cells.reset_index(), stations.reset_index(), sessions, notes, design)


def _get_states(study: Study, participants: pd.DataFrame, results: pd.DataFrame) -> pd.Series:
    state = results["usable"].map({True: "usable", False: "excluded"}).astype("str")
    state = state.mask(results["rule"] == "damaged", "damaged")
    for row in participants.index[
        (participants["status"] == "incomplete") & (participants["exclude"] == 0)
    ]:
        if is_running(study.root, participants.loc[row, "participant_id"]):
            state[row] = "running"
        elif results.loc[row, "rule"] == "unfinished":
            state[row] = "unfinished"
        elif results.loc[row, "rule"] == AWAITING_SESSION:
            session = find_next_session(study.get_files(participants.loc[row, "participant_id"]))
            state[row] = session.get_state() if session else "paused"
    return state


def _list_planned_participants(settings: StudySettings) -> pd.DataFrame:
    """Return the station and factors of each planned participant."""
    rows = [
        {"station": station} | get_factors(settings, slot)
        for station in settings.sample.stations or [""]
        for slot in islice(
            iterate_station_slots(settings, station), len(get_station_quota(settings, station))
        )
    ]
    return pd.DataFrame(rows)


def _count_participants(
    plan: pd.DataFrame, usable_rows: pd.DataFrame, by: str | list[str]
) -> pd.DataFrame:
    counts = {"wanted": plan.groupby(by).size(), "usable": usable_rows.groupby(by).size()}
    table = pd.DataFrame(counts).fillna(0).astype(int).sort_index()
    return table.assign(needed=(table["wanted"] - table["usable"]).clip(lower=0))


def _count_by_station(
    plan: pd.DataFrame, usable_rows: pd.DataFrame, cell_names: list[str]
) -> pd.DataFrame:
    """Return the counts per station. A surplus in one cell does not offset another's deficit."""
    return _count_participants(plan, usable_rows, ["station", *cell_names]).groupby("station").sum()


def _list_notes(
    study: Study, participants: pd.DataFrame, results: pd.DataFrame, running: pd.Series
) -> list[str]:
    notes = [f"{caveat}." for caveat in study.list_caveats()]
    if study.is_imported:
        notes.append("Imported data, without schedules or session records.")
    if not study.pilot:
        notes += [f"In {SETTINGS_FILE}, {change}." for change in study.describe_changed_settings()]
    if study.source == "human" and not study.is_imported:
        try:
            notes += describe_untranslated_texts(study.path, study.current_settings)
        except UserError as error:
            notes.append(str(error))
    stored_verdicts = participants["usable"].mask(results["rule"].isin([BY_HAND, "damaged"]))
    for row in participants.index[stored_verdicts.notna() & (stored_verdicts != results["usable"])]:
        participant_id = participants.loc[row, "participant_id"]
        verdict = int(results.loc[row, "usable"])
        notes.append(
            f"{participant_id} has usable = {1 - verdict} in {PARTICIPANTS_FILE}, but the data "
            f"gives {verdict}. Write {verdict} there, so that slots are assigned correctly. To "
            "leave someone out, use the exclude column."
        )
    is_unsealed = (participants["status"] == "incomplete") & results["usable"] & ~running
    notes += [
        f"{participant_id} is usable, but the session is not marked complete. "
        "It can still be resumed."
        for participant_id in participants["participant_id"][is_unsealed]
        if not find_next_session(study.get_files(participant_id))
    ]
    try:
        check_participant_edits(study.root, study.paradigm)
    except UserError as error:
        notes.append(str(error))
    if withdrawals := read_withdrawals(study.root):
        names = [entry.participant_id + " (erased)" * entry.erased for entry in withdrawals]
        notes.append(f"Withdrawn: {', '.join(names)}.")
    for participant_id in participants["participant_id"][~running]:
        notes += [
            f"{participant_id}'s {edf.name} is still on the tracker's host computer, as "
            f"{read_text(placeholder, 1).strip()}. A resume fetches it, or copy it to {edf}."
            for files in study.get_files(participant_id).list_sessions()
            for edf, placeholder in find_pending_recordings(
                files.get_eye_data_path(1).parent
            ).items()
        ]
    return notes


def _describe_sessions(study: Study, sessions: pd.DataFrame) -> list[str]:
    """Return a sentence for each session to come, and for each one that began late."""
    notes = []
    ids = sessions.loc[~sessions["state"].isin(["excluded", "damaged"]), "participant_id"]
    for participant_id in ids if study.session_count > 1 else ():
        with suppress(UserError):  # The record of a running session may be changing.
            if session := find_next_session(study.get_files(participant_id)):
                overdue = " It is overdue." if session.get_state() == "overdue" else ""
                notes.append(
                    f"Session {session.number} of {participant_id} is "
                    f"{session.describe_window()}.{overdue}"
                )
    for number in range(2, study.session_count + 1):
        for participant_id, record in study.read_records(ids, number).items():
            notes += describe_late_start(participant_id, record)
            problems = describe_pulse_problems(record.scanner_runs)
            notes += [f"{participant_id}: {sentence}" for sentence in problems]
    return notes


def _describe_damage(damage: DamageReport, participants: pd.DataFrame) -> list[str]:
    notes = damage.describe_items()
    if damage.invalid_ids & set(participants.loc[participants["exclude"] == 0, "participant_id"]):
        notes.append(
            "Restore damaged files from a copy. If there is none, set exclude to 1 in "
            f"{PARTICIPANTS_FILE}, and the participant's slot is given out again."
        )
    if files := [item.file for item in damage.items if item.problem == SAVED_AGAIN]:
        others = f" and {len(files) - 1} more" if len(files) > 1 else ""
        notes.append(f"Raw files saved again since their session ended: {files[0]}{others}.")
    return notes
