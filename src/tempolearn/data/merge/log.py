"""`merges.json`: when each merge ran and what it changed. It names columns, never their values."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from tempolearn.errors import UserError
from tempolearn.text_files import replace_text

MERGE_LOG_FILE = "merges.json"


@dataclass(frozen=True)
class MergeEvent:
    participant_id: str | None
    other: str | None
    """The directory that was merged."""
    action: str
    detail: str = ""


@dataclass(frozen=True)
class MergeEntry:
    time: datetime
    changes: list[MergeEvent]


@dataclass(frozen=True)
class MergeLog:
    merges: list[MergeEntry] = field(default_factory=list)
    rows: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    """Format 1 only: the merged versions of each row, oldest first, by `session_id`."""

    def find_last_merges(self, root: Path) -> dict[str, tuple[str, float]]:
        """Map each `participant_id` to the source and the time of its latest change."""
        # `time` is truncated to the second.
        file_time = (root / MERGE_LOG_FILE).stat().st_mtime
        return {
            event.participant_id: (
                str(Path(event.other).resolve()),
                min(entry.time.timestamp() + 1, file_time),
            )
            for entry in self.merges
            for event in entry.changes
            if event.participant_id and event.other
        }


_ADAPTER = TypeAdapter(MergeLog)


def read_merge_log(root: Path) -> MergeLog:
    """Return the log of `root`. Raise `UserError` if the file is malformed."""
    path = root / MERGE_LOG_FILE
    try:
        return _ADAPTER.validate_json(path.read_bytes()) if path.exists() else MergeLog()
    except ValidationError as error:
        cause = error.errors()[0]["msg"]
        raise UserError(f"{path} cannot be read: {cause}. Restore or delete it.") from error


def write_merge_log(root: Path, merges: list[MergeEntry], erased_ids: Collection[str]) -> None:
    """Write `merges` without any cell value, and without the events of `erased_ids`."""
    entries = []
    for entry in merges:
        events = [event for event in entry.changes if event.participant_id not in erased_ids]
        entries.append(replace(entry, changes=[_remove_values(event) for event in events]))
    text = _ADAPTER.dump_json(MergeLog(entries), indent=2, exclude={"rows"}).decode()
    replace_text(root / MERGE_LOG_FILE, text + "\n")


def _remove_values(event: MergeEvent) -> MergeEvent:
    if event.action != "edited":
        return event
    return replace(event, detail=re.sub(r"(?s) was .*", " was edited.", event.detail))
