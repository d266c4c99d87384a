"""The description of damaged files, and of the data that each one invalidates."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from tempolearn.data.file_integrity import SAVED_AGAIN

Effect = Literal["none", "task", "participant"]
CONSEQUENCES = {"task": "that task is left out", "participant": "the participant is left out"}


@dataclass(frozen=True)
class Damage:
    """A file or directory that is not as its session wrote it."""

    participant_id: str
    file: str
    """The POSIX path, relative to the directory of `participants.csv`."""
    problem: str
    """`missing`, `unreadable`, `altered`, `saved again`, `duplicate` or `unlisted`."""
    effect: Effect
    """The data that is excluded because of it."""
    detail: str = ""
    table_name: str | None = None

    def __str__(self) -> str:
        detail = f" ({self.detail})" if self.detail else ""
        return f"{self.file} is {self.problem}{detail}"


@dataclass(frozen=True)
class DamageReport:
    """The result of `find_damage`."""

    items: tuple[Damage, ...]

    @property
    def invalid_ids(self) -> set[str]:
        """The participants whose whole session is omitted."""
        return {item.participant_id for item in self.items if item.effect == "participant"}

    def filter_ids(self, table_name: str, participant_ids: Iterable[str]) -> list[str]:
        """Return those of `participant_ids` whose table `table_name` can be used."""
        invalid_ids = self.invalid_ids | {
            item.participant_id
            for item in self.items
            if item.effect == "task" and item.table_name == table_name
        }
        return [name for name in participant_ids if name not in invalid_ids]

    def describe_items(self) -> list[str]:
        """Return a sentence for each item other than a file that was only saved again."""
        return [
            f"{item}, so {CONSEQUENCES[item.effect]}." if item.effect != "none" else f"{item}."
            for item in self.items
            if item.problem != SAVED_AGAIN
        ]

    def to_frame(self) -> pd.DataFrame:
        """Return the columns participant_id, file and problem."""
        rows = [(item.participant_id, item.file, item.problem) for item in self.items]
        return pd.DataFrame(rows, columns=["participant_id", "file", "problem"])
