"""Reading `withdrawals.json`, which lists the participants who withdrew their consent.

Entries are keyed by `session_id` and are never removed, so an edit of `participants.csv`, a rename
or a merge cannot undo a withdrawal. `withdraw_participant` writes them.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from tempolearn.data.files import RECORD_NAME, ParticipantFiles, list_directory_ids
from tempolearn.data.imported import CHECKSUMS_NAME
from tempolearn.errors import UserError
from tempolearn.text_files import replace_text

WITHDRAWALS_FILE = "withdrawals.json"


@dataclass(frozen=True)
class Withdrawal:
    """One entry of `withdrawals.json`. It contains no demographics and no typed text."""

    participant_id: str
    session_id: str | None
    """None if the participant had no readable session.json."""
    slot: int | None
    time: str
    erased: bool
    other_ids: tuple[str, ...] = ()
    """The participant's IDs at other stations, or after a later rename."""

    @property
    def participant_ids(self) -> tuple[str, ...]:
        return (self.participant_id, *self.other_ids)

    def is_same_session(self, other: "Withdrawal") -> bool:
        """Compare across directories, where one ID with two slots means two participants."""
        if self.session_id and other.session_id:
            return self.session_id == other.session_id
        has_same_slot = self.slot == other.slot or None in (self.slot, other.slot)
        return has_same_slot and any(self.matches_session(n, None) for n in other.participant_ids)

    def matches_session(self, participant_id: str, session_id: str | None) -> bool:
        """Compare by `session_id` if both sides have one, and otherwise by `participant_id`."""
        if self.session_id and session_id:
            return self.session_id == session_id
        return participant_id.lower() in map(str.lower, self.participant_ids)


_ADAPTER = TypeAdapter(list[Withdrawal])


def read_withdrawals(root: Path) -> list[Withdrawal]:
    """Return the withdrawals recorded in `root`. Raise `UserError` if the file is malformed."""
    if not (path := root / WITHDRAWALS_FILE).exists():
        return []
    try:
        return _ADAPTER.validate_json(path.read_bytes())
    except ValidationError as error:
        raise UserError(
            f"{path} cannot be read: {error.errors()[0]['msg']}. Restore it from a backup or from "
            "another station. Do not delete it: it lists the participants who withdrew."
        ) from error


def write_withdrawals(root: Path, withdrawals: Iterable[Withdrawal]) -> None:
    text = _ADAPTER.dump_json(list(withdrawals), indent=2).decode()
    replace_text(root / WITHDRAWALS_FILE, text + "\n")


def join_withdrawals(
    stored: Iterable[Withdrawal], incoming: Iterable[Withdrawal]
) -> list[Withdrawal]:
    """Return the union, with one entry per session. An erasure in either list is kept."""
    joined = list(stored)
    for entry in incoming:
        index = next((k for k, known in enumerate(joined) if known.is_same_session(entry)), None)
        if index is None:
            joined.append(entry)
            continue
        known = joined[index]
        joined[index] = replace(
            known,
            session_id=known.session_id or entry.session_id,
            erased=known.erased or entry.erased,
            other_ids=tuple(dict.fromkeys([*known.participant_ids, *entry.participant_ids]))[1:],
        )
    return joined


def find_withdrawn_ids(root: Path) -> frozenset[str]:
    """Return the withdrawn participants' IDs in lower case, including the erased ones."""
    if not (withdrawals := read_withdrawals(root)):
        return frozenset()
    session_ids = {name.lower(): value for name, value in read_session_ids(root).items()}
    candidates = {
        *session_ids,
        *(n.lower() for entry in withdrawals for n in entry.participant_ids),
    }
    return frozenset(
        name
        for name in candidates
        if any(entry.matches_session(name, session_ids.get(name)) for entry in withdrawals)
    )


def drop_withdrawn_rows(root: Path, participants: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `participants` whose `participant_id` is not withdrawn, reindexed."""
    if withdrawn_ids := find_withdrawn_ids(root):
        participants = participants[~participants["participant_id"].str.lower().isin(withdrawn_ids)]
    return participants.reset_index(drop=True)


def require_not_withdrawn(root: Path, participant_id: str) -> None:
    """Raise `UserError` if `participant_id`, such as `sub-007`, belongs to a withdrawal."""
    if participant_id.lower() in find_withdrawn_ids(root):
        raise UserError(
            f"{participant_id} has withdrawn from the study. The session cannot be read or "
            "resumed, and the ID cannot be reused."
        )


def read_session_ids(root: Path) -> dict[str, str | None]:
    """Map each participant directory's name to its `session_id`, or to None if it is unreadable."""
    session_ids: dict[str, str | None] = {}
    for name in list_directory_ids(root):
        if name.removeprefix("sub-").isalnum():  # unlike "sub-007 copy"
            paths = _iterate_record_paths(ParticipantFiles(root, name))
            session_ids[name] = next(filter(None, map(read_session_id, paths)), None)
    return session_ids


def _iterate_record_paths(files: ParticipantFiles) -> Iterator[Path]:
    """Yield the possible records of a participant. Each has the same `session_id`."""
    yield files.get_path(RECORD_NAME)
    yield files.get_path(CHECKSUMS_NAME)
    for session_files in files.list_sessions():
        yield session_files.get_path(RECORD_NAME)


def read_session_id(record_path: Path) -> str | None:
    """Return the `session_id` in a session's or import's record, or None if it is unreadable."""
    try:
        stat = record_path.stat()
        return _parse_session_id(record_path, (stat.st_ino, stat.st_mtime_ns, stat.st_size))
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return None


# One command lists the participants many times. `version` invalidates the cache entry.
@lru_cache(maxsize=20_000)
def _parse_session_id(path: Path, version: tuple[int, int, int]) -> str:
    session_id = json.loads(path.read_bytes())["session_id"]
    if not isinstance(session_id, str) or not session_id:
        raise TypeError(f"session_id must be a non-empty string; got {session_id!r}.")
    return session_id
