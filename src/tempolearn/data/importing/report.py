"""The report of an import."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from tempolearn.data.study import Study

MAX_LISTED_NAMES = 5


@dataclass
class FileAccount:
    """What was read from one file or worksheet for one section of the mapping.

    Attributes
    ----------
    name
        The path in the source directory.
    table
        The table's name, or `participants`.
    row_count
        The number of rows imported.
    participant_ids
        The participants of those rows.
    skipped_rows
        The number of other rows, by reason.
    skip_reason
        Why the whole file was skipped, if it was.
    """

    name: str
    table: str
    row_count: int = 0
    participant_ids: set[str] = field(default_factory=set)
    skipped_rows: Counter[str] = field(default_factory=Counter)
    skip_reason: str = ""

    def __str__(self) -> str:
        if self.skip_reason:
            return f"{self.name}: skipped for {self.table}, because {self.skip_reason}"
        ids = self.participant_ids
        owners = min(ids) if len(ids) == 1 else format_count(len(ids), "participant")
        text = f"{self.name}: {format_count(self.row_count, 'row')} of {self.table}"
        text += f" for {owners}" * bool(ids)
        reasons = [f"{format_count(n, 'row')} {reason}" for reason, n in self.skipped_rows.items()]
        return f"{text}; skipped {', '.join(reasons)}" if reasons else text


@dataclass(frozen=True)
class ImportResult:
    """The output of `import_study`. As a string, it is what the `import` command prints.

    Attributes
    ----------
    study
        The new study.
    files
        An account of each file that a pattern matched.
    row_counts
        The number of rows imported, by table.
    changed_ids
        The study's ID for each typed ID that had to change.
    notes
        What to check, such as files that no pattern matched.
    """

    study: Study
    files: Sequence[FileAccount]
    row_counts: Mapping[str, int]
    changed_ids: Mapping[str, str]
    notes: Sequence[str]

    def __str__(self) -> str:
        participants = format_count(len(self.study.participants()), "participant")
        sessions = f" in {self.study.session_count} sessions" * (self.study.session_count > 1)
        rows = ", ".join(f"{format_count(n, 'row')} of {k}" for k, n in self.row_counts.items())
        return "\n".join(
            [
                *map(str, self.files),
                *(f"The ID '{old}' is now {new}." for old, new in self.changed_ids.items()),
                *(f"Note: {note}" for note in self.notes),
                *(f"{caveat}." for caveat in self.study.list_caveats()),
                f"Wrote {self.study.path}, with {participants}{sessions}: {rows}.",
            ]
        )


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def format_names(names: Sequence[str]) -> str:
    """Return the first `MAX_LISTED_NAMES` of `names`, and the number of the others."""
    other_count = len(names) - MAX_LISTED_NAMES
    return ", ".join(names[:MAX_LISTED_NAMES]) + f" and {other_count:,} more" * (other_count > 0)
