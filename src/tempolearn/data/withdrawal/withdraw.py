"""Recording that a participant withdrew, and erasing their data."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import pandas as pd

from tempolearn.arguments import check_argument_types
from tempolearn.data.derivatives import remove_participant_from_derivatives
from tempolearn.data.files import normalize_participant_id
from tempolearn.data.imported import load_first_record
from tempolearn.data.locks import require_not_running
from tempolearn.data.merge.log import MERGE_LOG_FILE, read_merge_log, write_merge_log
from tempolearn.data.merge.row_history import ParticipantsState, write_row_history
from tempolearn.data.participants_file import (
    PARTICIPANTS_FILE,
    read_participants,
    write_participants,
)
from tempolearn.data.study import Study
from tempolearn.data.transactions import compute_participants_checksum, open_transaction
from tempolearn.data.withdrawal.erasure import ErasurePlan, plan_erasure
from tempolearn.data.withdrawals import (
    Withdrawal,
    join_withdrawals,
    read_session_ids,
    read_withdrawals,
    write_withdrawals,
)
from tempolearn.errors import UserError
from tempolearn.text_files import replace_bytes

EXCLUDE_REASON = "withdrew consent"


@dataclass(frozen=True)
class WithdrawalResult:
    """The result of `withdraw_participant`."""

    participant_id: str
    erased: bool
    """True also if an earlier command erased the participant."""
    notes: list[str]
    """A sentence for each file in the study directory that may still contain their data."""


@check_argument_types
def withdraw_participant(
    study: Study | Path | str, participant_id: str, *, erase: bool = False, pilot: bool = False
) -> WithdrawalResult:
    """Record a withdrawal that no edit, rename or merge can undo. It is safe to repeat.

    The participant is then in no analysis, model or export, cannot be resumed and holds no slot,
    and the ID cannot be reused. Existing analysis output is deleted.

    Parameters
    ----------
    study
        The study, or its directory.
    participant_id
        With or without `sub-`, in any letter case.
    erase
        Also delete the participant's directory, their row, and their rows in sheets of blind codes
        and in copies of `participants.csv`. A merge repeats this in the directory it writes to.
    pilot
        Act on the pilot sessions.

    Returns
    -------
    WithdrawalResult
        `participant_id`, `erased`, and `notes` on the files that may still contain their data.

    Raises
    ------
    UserError
        If the study has no such participant, or their session is running.
    """
    study = Study.open(study, pilot)
    withdrawal = replace(
        _create_withdrawal(study, normalize_participant_id(participant_id)), erased=erase
    )
    withdrawals = join_withdrawals(read_withdrawals(study.root), [withdrawal])
    index = next(k for k, entry in enumerate(withdrawals) if entry.is_same_session(withdrawal))
    notes = apply_withdrawals(study, withdrawals, [index])
    return WithdrawalResult(withdrawal.participant_id, withdrawals[index].erased, notes)


def merge_withdrawals(study: Study, incoming: Iterable[Withdrawal]) -> dict[Withdrawal, list[str]]:
    """Apply the `incoming` withdrawals that `study` lacks, and return them with their notes.

    An erasure is repeated if the session has been copied back into the directory by hand.
    """
    stored = read_withdrawals(study.root)
    withdrawals = join_withdrawals(stored, incoming)
    session_ids = set(read_session_ids(study.root).values()) - {None}
    indices = [
        index
        for index, entry in enumerate(withdrawals)
        if entry not in stored or (entry.erased and entry.session_id in session_ids)
    ]
    if not indices:
        return {}
    notes = apply_withdrawals(study, withdrawals, indices)
    return {withdrawals[index]: notes if index == indices[-1] else [] for index in indices}


def apply_withdrawals(
    study: Study, withdrawals: Sequence[Withdrawal], indices: Iterable[int]
) -> list[str]:
    """Store `withdrawals` and apply those at `indices`, in one transaction. Return notes."""
    root, withdrawals = study.root, list(withdrawals)
    expected_checksum = compute_participants_checksum(root)
    participants = read_participants(root, study.paradigm)
    versions = ParticipantsState.read(study).versions
    sessions = _list_possible_withdrawals(study, participants)
    withdrawn: dict[str, str | None] = {}
    erased_ids: set[str] = set()
    erased_sessions: set[str] = set()
    for index in indices:
        matches = [session for session in sessions if withdrawals[index].is_same_session(session)]
        (entry,) = join_withdrawals([withdrawals[index]], matches)
        withdrawals[index] = entry
        withdrawn |= {match.participant_id: entry.session_id for match in matches}
        if entry.erased:
            erased_ids |= {*entry.participant_ids, *_list_former_ids(study, matches)}
            erased_sessions |= {entry.session_id} if entry.session_id else set()
    ids = participants["participant_id"]
    other_ids = {name.lower() for name in ids if name not in withdrawn}
    erased_ids = {name for name in erased_ids if name.lower() not in other_ids}
    is_withdrawn = ids.isin(withdrawn)
    participants.loc[is_withdrawn, "exclude"] = 1
    participants.loc[is_withdrawn & participants["exclude_reason"].isna(), "exclude_reason"] = (
        EXCLUDE_REASON
    )
    deleted_paths: list[str] = []
    with open_transaction(root, expected_checksum, deleted_paths) as staging_directory:
        for participant_id in withdrawn:
            require_not_running(root, participant_id)
        # These can be computed again, so they are deleted before the transaction commits.
        for participant_id, session_id in withdrawn.items():
            remove_participant_from_derivatives(root, participant_id, session_id)
        plan = ErasurePlan(root, (), ())
        if erased_ids or erased_sessions:
            plan = plan_erasure(root, erased_ids, erased_sessions)
        deleted_paths += [path.as_posix() for path in plan.deleted_paths]
        for path, content in plan.rewritten_files.items():
            replace_bytes(staging_directory / path, content)
        if (root / MERGE_LOG_FILE).exists():
            write_merge_log(staging_directory, read_merge_log(root).merges, erased_ids)
        write_row_history(
            staging_directory, {k: v for k, v in versions.items() if k not in erased_sessions}
        )
        write_withdrawals(staging_directory, withdrawals)
        remaining = participants[~ids.isin(erased_ids)]
        write_participants(staging_directory, study.paradigm, remaining, original_root=root)
    return plan.notes


def _create_withdrawal(study: Study, participant_id: str) -> Withdrawal:
    """Return a new entry for a participant of `study`, or the stored one if they were erased."""
    sessions = _list_possible_withdrawals(study, read_participants(study.root, study.paradigm))
    for entry in [*sessions, *read_withdrawals(study.root)]:
        if participant_id.lower() in map(str.lower, entry.participant_ids):
            return entry
    pilot_hint = "" if study.pilot else " For a pilot session, add --pilot."
    raise UserError(
        f"{study.root / PARTICIPANTS_FILE} has no {participant_id}, so nothing was withdrawn. If "
        f"another station ran the session, withdraw it there or merge that copy first.{pilot_hint}"
    )


def _list_possible_withdrawals(study: Study, participants: pd.DataFrame) -> list[Withdrawal]:
    """Return the entry that withdrawing each row, or each directory without a row, would store."""
    time = datetime.now().astimezone().isoformat(timespec="seconds")
    slots = participants.set_index("participant_id")["slot"].dropna().astype(int).to_dict()
    session_ids = dict.fromkeys(participants["participant_id"]) | read_session_ids(study.root)
    return [
        Withdrawal(participant_id, session_id, slots.get(participant_id), time, erased=False)
        for participant_id, session_id in session_ids.items()
    ]


def _list_former_ids(study: Study, sessions: Iterable[Withdrawal]) -> list[str]:
    former_ids = []
    for session in sessions:
        with suppress(UserError):
            record = load_first_record(study.get_files(session.participant_id))
            former_ids += [id_change["old"] for id_change in record.id_changes]
    return former_ids
