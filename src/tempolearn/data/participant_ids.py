"""Matching participant IDs between arguments, `participants.csv` and the directories."""

import difflib
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from tempolearn.data.files import normalize_participant_id
from tempolearn.data.participants_file import PARTICIPANTS_FILE
from tempolearn.data.withdrawals import find_withdrawn_ids, read_session_ids, require_not_withdrawn
from tempolearn.errors import UserError

if TYPE_CHECKING:
    from tempolearn.data.study import Study


def resolve_ids(root: Path, typed_ids: Iterable[object], known_ids: Iterable[str]) -> list[str]:
    """Return each of `typed_ids` once, spelled as in `known_ids`, or raise `UserError`."""
    spellings, resolved = {name.lower(): name for name in known_ids}, []
    for participant_id in (normalize_participant_id(str(typed)) for typed in typed_ids):
        if participant_id.lower() not in spellings:
            require_not_withdrawn(root, participant_id)
            raise UserError(
                f"There is no participant {participant_id} in {root}. "
                + _suggest_id(participant_id, list(spellings.values()))
            )
        resolved.append(spellings[participant_id.lower()])
    return list(dict.fromkeys(resolved))


def find_duplicates(root: Path, participant_ids: Iterable[str]) -> dict[str, str]:
    """Map each ID whose `session_id` an earlier one of `participant_ids` has to that earlier ID.

    `exclude` has no influence, so that a copy cannot bring back an excluded participant.
    """
    session_ids, first_ids, originals = read_session_ids(root), dict[str, str](), {}
    for participant_id in participant_ids:
        if isinstance(session_id := session_ids.get(participant_id), str):
            original = first_ids.setdefault(session_id, participant_id)
            if original != participant_id:
                originals[participant_id] = original
    return originals


def check_deleted_rows(study: "Study", unlisted_names: set[str], listed_ids: Iterable[str]) -> None:
    """Raise `UserError` for an unlisted session. Copies are left to `find_damage`."""
    session_ids, withdrawn_ids = read_session_ids(study.root), find_withdrawn_ids(study.root)
    listed_session_ids = [session_ids.get(name) for name in listed_ids]
    for name, record in study.read_records(sorted(unlisted_names)).items():
        if record.session_id in listed_session_ids or name.lower() in withdrawn_ids:
            continue
        status = "complete" if record.checksums and record.is_last_session else "incomplete"
        raise UserError(
            f"{study.root / PARTICIPANTS_FILE} has no row for {name}, whose data is in the "
            f"directory. Restore the row, with source {record.source}, condition "
            f"{record.factors['condition']} and status "
            f"{status}. To leave someone out, write "
            "1 in their exclude column."
        )


def _suggest_id(participant_id: str, known_ids: list[str]) -> str:
    def normalize_id(name: str) -> str:
        return name.lower().removeprefix("sub-").lstrip("0")

    if not known_ids:
        return "It has no participants yet."
    # A spreadsheet or an integer drops the leading zeros.
    matches = [name for name in known_ids if normalize_id(name) == normalize_id(participant_id)]
    matches += difflib.get_close_matches(participant_id, known_ids, n=1, cutoff=0)
    return f"Did you mean '{matches[0]}'?"
