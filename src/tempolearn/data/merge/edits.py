"""Joining two versions of a row of `participants.csv`, either of which may have been edited.

A cell takes the other directory's value only if that value is demonstrably newer: by ancestry
(`CellVersion.counts`), or else by modification time. Otherwise the cell keeps its value.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto

from tempolearn.data.files import ParticipantFiles
from tempolearn.data.merge.row_history import (
    EMPTY_DIGEST,
    OTHER_COLUMNS,
    CellVersion,
    ParticipantsState,
    Row,
    RowVersions,
    get_copy_time,
    get_version,
)
from tempolearn.data.participants_file import PARTICIPANTS_FILE
from tempolearn.errors import UserError


class Resolution(Enum):
    KEEP = auto()
    KEEP_AND_REPORT = auto()
    TAKE = auto()
    CONFLICT = auto()


@dataclass(frozen=True)
class VersionedRow:
    """A session's row and its history, with the directory that has them."""

    participant_id: str
    cells: Row
    versions: RowVersions
    state: ParticipantsState
    copy_time: float

    @classmethod
    def read(cls, state: ParticipantsState, participant_id: str, session_id: str) -> "VersionedRow":
        copy_time = get_copy_time(ParticipantFiles(state.root, participant_id))
        versions = state.observe_row(participant_id, session_id)
        return cls(participant_id, state.rows[participant_id], versions, state, copy_time)

    def export_version(self, column: str) -> CellVersion:
        """Return the version of `column` as a directory that merges this row stores it."""
        version = get_version(self.versions, column)
        if not version.is_local:
            return version
        return replace(
            version,
            copy_time=self.copy_time,
            is_local=False,
            origin=self.state.origin,
            origin_time=self.state.time,
        )

    def export_row(self) -> "VersionedRow":
        return replace(self, versions={name: self.export_version(name) for name in self.versions})

    def copy_cells(self, other: "VersionedRow", columns: Iterable[str]) -> "VersionedRow":
        """Return this row with the values and versions that `other` has in `columns`."""
        cells, versions = dict(self.cells), dict(self.versions)
        for column in columns:
            cells.pop(column, None)
            cells |= {column: other.cells[column]} if column in other.cells else {}
            counts = _join_counts(
                get_version(versions, column), get_version(other.versions, column)
            )
            versions[column] = replace(other.export_version(column), counts=counts)
        return replace(self, cells=cells, versions=versions)

    def was_edited_since(self, exported: CellVersion) -> bool:
        """Return whether `exported` came from this directory and only hand edits followed.

        A backup that is restored to the same path fails the test: it has older times, or all its
        times are new, or a later session has rewritten its history.
        """
        unchanged_time = max(self.copy_time, self.state.history_time)
        return (
            not exported.is_local
            and exported.origin == self.state.origin
            and unchanged_time <= exported.origin_time < self.state.participants_time
        )


def join_rows(
    participant_id: str, target: VersionedRow, source: VersionedRow
) -> tuple[VersionedRow, list[tuple[str, str]]]:
    """Return the joined row, and an action and a detail for each cell to report.

    Raises
    ------
    UserError
        If a cell differs and neither value can be shown to be the newer one.
    """
    versions, taken, events = dict(target.versions), [], []
    for column in dict.fromkeys([*target.versions, *source.versions]):
        if target.cells.get(column) == source.cells.get(column):
            versions[column] = _join_equal_cells(column, target, source)
            continue
        target_value, source_value = (_format_value(column, row.cells) for row in (target, source))
        match _resolve_cell(column, target, source):
            case Resolution.CONFLICT:
                raise UserError(
                    f"{participant_id} has {column} {target_value} in {target.state.root} and "
                    f"{source_value} in {source.state.root}. Make the two "
                    f"{PARTICIPANTS_FILE} agree."
                )
            case Resolution.TAKE:
                taken.append(column)
                events.append(("edited", f"{column} was {target_value} and is now {source_value}."))
            case Resolution.KEEP_AND_REPORT:
                detail = (
                    f"keeps {column} {target_value}: {source_value} in {source.state.root} may be "
                    f"older. If it is right, write it in this study's {PARTICIPANTS_FILE}."
                )
                events.append(("note", detail))
    return replace(target, versions=versions).copy_cells(source, taken), events


def _resolve_cell(column: str, target_row: VersionedRow, source_row: VersionedRow) -> Resolution:
    target, source = (get_version(row.versions, column) for row in (target_row, source_row))
    if target.includes_version(source):
        # An empty cell is every cell's first version, so ancestry does not show a deletion.
        is_deletion = source.digest == EMPTY_DIGEST and source_row.was_edited_since(target)
        if is_deletion and column != "exclude":
            return Resolution.TAKE
        return Resolution.KEEP if target.is_local else Resolution.KEEP_AND_REPORT
    if source.includes_version(target):
        return _resolve_descendant(column, target_row, source)
    return _resolve_by_time(column, target_row, source_row)


def _resolve_descendant(column: str, target_row: VersionedRow, source: CellVersion) -> Resolution:
    """Take a descendant of the target's value, unless the target was changed back after that."""
    target = get_version(target_row.versions, column)
    if target.is_local and target_row.was_edited_since(source):
        return Resolution.KEEP_AND_REPORT
    # An edit of a merged row is never an earlier state of the directory that the row came from.
    is_edit_of_merged_row = source.is_local and source.origin_time > 0
    if is_edit_of_merged_row or not target.copy_time < source.edit_time <= target.origin_time:
        return Resolution.TAKE
    # Either the cell was changed back later, or the source's value was entered in a parallel copy.
    is_exclusion = column == "exclude" and source.digest != EMPTY_DIGEST
    return Resolution.CONFLICT if is_exclusion else Resolution.KEEP_AND_REPORT


def _resolve_by_time(column: str, target_row: VersionedRow, source_row: VersionedRow) -> Resolution:
    """Order two versions of which neither directory has recorded the other."""
    target, source = (get_version(row.versions, column) for row in (target_row, source_row))
    is_backup = (
        target_row.versions[OTHER_COLUMNS].origin == source_row.versions[OTHER_COLUMNS].origin
    )
    if source.edit_time <= target.origin_time or (
        source.edit_time < target.edit_time and (is_backup or not source.is_local)
    ):
        return Resolution.KEEP_AND_REPORT
    is_later_target_state = not source.is_local and source.origin == target_row.state.origin
    if target.is_local and not is_later_target_state:
        return Resolution.CONFLICT
    times_were_reset = source.copy_time > max(target.origin_time, target.edit_time)
    return Resolution.KEEP_AND_REPORT if times_were_reset else Resolution.TAKE


def _join_equal_cells(
    column: str, target_row: VersionedRow, source_row: VersionedRow
) -> CellVersion:
    """Join the ancestries, and record until when the other directory had this value."""
    target, source = (get_version(row.versions, column) for row in (target_row, source_row))
    joined = replace(target, counts=_join_counts(target, source))
    is_agreement = target.is_local and column != OTHER_COLUMNS and target != CellVersion()
    if source.is_local and (is_agreement or target.origin == source_row.state.origin):
        exported = source_row.export_version(column)
        if exported.origin_time > target.origin_time:
            return replace(exported, counts=joined.counts)
    return joined


def _join_counts(first: CellVersion, second: CellVersion) -> dict[str, int]:
    return {
        digest: max(first.counts.get(digest, 0), second.counts.get(digest, 0))
        for digest in first.counts | second.counts
    }


def _format_value(column: str, row: Row) -> str:
    value = row.get(column, 0 if column == "exclude" else None)
    if isinstance(value, str):
        return f"'{value[:60]}'"
    return "empty" if value is None else f"{value:g}"
