"""Planning a merge in memory."""

from dataclasses import dataclass, field

from tempolearn.data.allocation import describe_shared_slots
from tempolearn.data.locks import is_running
from tempolearn.data.merge.compatibility import describe_sample_differences
from tempolearn.data.merge.copies import (
    ParticipantCopy,
    find_damaged_files,
    find_unfollowed_links,
    read_copies,
    restore_records,
)
from tempolearn.data.merge.edits import VersionedRow, join_rows
from tempolearn.data.merge.log import MergeEvent
from tempolearn.data.merge.row_history import ParticipantsState, Row
from tempolearn.data.merge.sessions import ConflictError, join_copies
from tempolearn.data.participants_file import MAX_ROWS, PARTICIPANTS_FILE
from tempolearn.data.study import Study
from tempolearn.data.transactions import compute_participants_checksum
from tempolearn.data.withdrawals import (
    Withdrawal,
    find_withdrawn_ids,
    read_session_ids,
    read_withdrawals,
)
from tempolearn.errors import UserError

# These cells describe a participant's progress, so they come from the copy with more data.
PROGRESS_COLUMNS = ("status", "usable")

# The action and the detail of a `MergeEvent`.
Outcome = tuple[str, str]


@dataclass
class MergePlan:
    """The target study as it will be after the merge.

    Participants are keyed by `session_id`, which a rename does not change.

    Attributes
    ----------
    expected_checksum
        That of the target's `participants.csv` when the plan began.
    stored_copies, copies
        The participants' files before and after the merge.
    unmatched_rows
        By ID, the target's rows that are withdrawn or have no readable record.
    conflicts
        The contradictions. Any one prevents the whole merge.
    damage_messages
        A sentence for each damaged participant who is skipped and not excluded.
    """

    target: Study
    accept_altered: bool
    expected_checksum: str
    state: ParticipantsState
    withdrawals: list[Withdrawal]
    withdrawn_ids: frozenset[str]
    stored_copies: dict[str, ParticipantCopy] = field(default_factory=dict)
    copies: dict[str, ParticipantCopy] = field(default_factory=dict)
    rows: dict[str, VersionedRow] = field(default_factory=dict)
    unmatched_rows: dict[str, Row] = field(default_factory=dict)
    events: list[MergeEvent] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    damage_messages: list[str] = field(default_factory=list)

    @classmethod
    def create(cls, target: Study, accept_altered: bool) -> "MergePlan":
        """Return a plan that leaves `target` as it is."""
        checksum, state = compute_participants_checksum(target.root), ParticipantsState.read(target)
        withdrawals, withdrawn_ids = read_withdrawals(target.root), find_withdrawn_ids(target.root)
        plan = cls(target, accept_altered, checksum, state, withdrawals, withdrawn_ids)
        ids = [name for name in state.rows if name.lower() not in withdrawn_ids]
        plan.stored_copies, problems = read_copies(target, ids)
        plan.copies, plan.unmatched_rows = dict(plan.stored_copies), dict(state.rows)
        for session_id, copy in plan.copies.items():
            plan.rows[session_id] = VersionedRow.read(state, copy.participant_id, session_id)
            del plan.unmatched_rows[copy.participant_id]
        plan.events += [MergeEvent(name, None, "note", text) for name, text in problems.items()]
        return plan

    def add_source(self, source: Study) -> None:
        """Add the sessions and edits of `source` to the plan."""
        state, label = ParticipantsState.read(source), str(source.path)
        notes = describe_sample_differences(self.target, source)
        self.events += [MergeEvent(None, label, "note", note) for note in notes]
        rows = self._select_rows(state, label)
        copies, problems = read_copies(source, rows)
        session_ids = {copy.participant_id: session_id for session_id, copy in copies.items()}
        for participant_id, row in rows.items():
            try:
                if session_id := session_ids.get(participant_id):
                    copy = copies[session_id]
                    source_row = VersionedRow.read(state, participant_id, session_id)
                    outcomes = self._add_participant(session_id, copy, source_row)
                    participant_id = self.copies.get(session_id, copy).participant_id
                elif participant_id in problems or row["status"] == "complete":
                    missing = f"{source.root / participant_id} is missing. Copy it again."
                    problem = problems.get(participant_id, missing)
                    outcomes = self._add_damaged_row(state, participant_id, problem)
                else:
                    outcomes = [("note", "has a row but no data, and was left out.")]
            except UserError as conflict:
                self.conflicts.append(str(conflict))
                continue
            self.events += [MergeEvent(participant_id, label, *outcome) for outcome in outcomes]

    def check_participants(self) -> None:
        """Add the conflicts and notes that only the complete list of participants shows."""
        participants_path = self.target.root / PARTICIPANTS_FILE
        owners = {name.lower(): participants_path for name in self.unmatched_rows}
        remedy = "another ID with `tempolearn rename`, in the directory that ran it."
        for copy in self.copies.values():
            key = copy.participant_id.lower()
            if key in self.withdrawn_ids:
                self.conflicts.append(
                    f"{copy.directory} has the ID of another participant, who has withdrawn. "
                    f"Give it {remedy}"
                )
            elif (owner := owners.setdefault(key, copy.directory)) != copy.directory:
                self.conflicts.append(
                    f"{copy.participant_id} is in both {owner} and {copy.directory}, with "
                    f"different data. Give one of them {remedy}"
                )
        if len(self.copies) + len(self.unmatched_rows) > MAX_ROWS:
            self.conflicts.append(f"The study would pass the limit of {MAX_ROWS:,} participants.")
        if not self.target.pilot:
            slots = {copy.participant_id: copy.slot for copy in self.copies.values() if copy.slot}
            notes = describe_shared_slots(list(slots), list(slots.values()))
            self.events += [MergeEvent(None, None, "note", note) for note in notes]

    def _select_rows(self, state: ParticipantsState, label: str) -> dict[str, Row]:
        """Return a source's rows, without those of withdrawn participants and running sessions."""
        rows, session_ids = {}, read_session_ids(state.root)
        for participant_id, row in state.rows.items():
            session = Withdrawal(
                participant_id, session_ids.get(participant_id), row.get("slot"), "", False
            )
            if matches := [entry for entry in self.withdrawals if entry.is_same_session(session)]:
                detail = "has withdrawn, and was not copied."
                if matches[0] not in read_withdrawals(state.root):
                    detail += f" To apply that in {label}, merge this study into it."
                self.events.append(MergeEvent(participant_id, label, "note", detail))
            elif row["status"] == "incomplete" and is_running(state.root, participant_id):
                detail = "is running. Merge again when it ends."
                self.events.append(MergeEvent(participant_id, label, "note", detail))
            else:
                rows[participant_id] = row
        return rows

    def _add_participant(
        self, session_id: str, source: ParticipantCopy, row: VersionedRow
    ) -> list[Outcome]:
        self._match_unmatched_row(session_id, source)
        target = self.copies.get(session_id)
        try:
            joined = self._join_files(target, source, row.cells["status"] == "complete")
        except ConflictError:
            raise
        except UserError as error:
            return self._add_damaged_row(row.state, source.participant_id, str(error), session_id)
        self.copies[session_id] = joined
        outcomes = []
        if target is None:
            outcomes.append(("added", ""))
        elif joined.participant_id != target.participant_id:
            outcomes.append(("renamed", f"was {target.participant_id}."))
        elif joined != target or target.files != self.stored_copies.get(session_id, target).files:
            outcomes.append(("updated", "had more data in the other directory."))
        if outcomes:
            outcomes += [
                ("note", f"{link} is a symbolic link. Its target was not copied.")
                for link in find_unfollowed_links(source)
            ]
        if session_id not in self.rows:
            self.rows[session_id] = row.export_row()
            return outcomes
        if target is None or source.progress > target.progress:
            self.rows[session_id] = self.rows[session_id].copy_cells(row, PROGRESS_COLUMNS)
        elif source.progress < target.progress:
            row = row.copy_cells(self.rows[session_id], PROGRESS_COLUMNS)
        self.rows[session_id], edits = join_rows(joined.participant_id, self.rows[session_id], row)
        return outcomes + edits or [("unchanged", "")]

    def _join_files(
        self, target: ParticipantCopy | None, source: ParticipantCopy, is_complete: bool
    ) -> ParticipantCopy:
        """Return the joined copy. Raise `ConflictError`, or `UserError` if one is damaged."""
        damage = next(find_damaged_files(source, target, is_complete=is_complete), None)
        if damage and not self.accept_altered:
            raise UserError(
                f"{damage}: it is not what its session wrote. Copy it again from the computer "
                "that ran it or, if the change was intended, add --accept-altered."
            )
        if target is None:
            return source
        try:
            return join_copies(target, source)
        except ConflictError as conflict:
            # A file that fails its checksum explains the difference, so only this copy is at fault.
            if damage := damage or next(find_damaged_files(target), None):
                raise UserError(f"{damage}. {conflict}") from conflict
            raise

    def _add_damaged_row(
        self,
        state: ParticipantsState,
        participant_id: str,
        problem: str,
        session_id: str | None = None,
    ) -> list[Outcome]:
        """Skip the files of a damaged participant, and take only the edits to their row."""
        row = state.rows[participant_id]
        if "exclude" in row:
            outcomes = [("note", f"is excluded, and its files were not copied: {problem}")]
        elif self.accept_altered:
            outcomes = [("note", f"is damaged, and its files were not copied: {problem}")]
        else:
            outcomes = []
            self.damage_messages.append(f"{participant_id}: {problem}")
        for target_session_id, copy in self.copies.items():
            has_same_row = (copy.participant_id, copy.slot) == (participant_id, row.get("slot"))
            if target_session_id == session_id if session_id else has_same_row:
                target_row = self.rows[target_session_id]
                source_row = VersionedRow.read(state, participant_id, target_session_id)
                source_row = source_row.copy_cells(target_row, PROGRESS_COLUMNS)
                self.rows[target_session_id], edits = join_rows(
                    participant_id, target_row, source_row
                )
                outcomes += edits
        return outcomes

    def _match_unmatched_row(self, session_id: str, source: ParticipantCopy) -> None:
        """Attach `source` to a row of the target whose directory or record was lost."""
        participant_id = source.participant_id
        row = self.unmatched_rows.get(participant_id)
        is_withdrawn = participant_id.lower() in self.withdrawn_ids
        if not row or session_id in self.rows or is_withdrawn or row.get("slot") != source.slot:
            return
        if self.target.get_files(participant_id).directory.exists():
            if not (copies := restore_records(self.target, source)):
                return
            self.stored_copies[session_id], self.copies[session_id] = copies
            self.events = [
                event
                for event in self.events
                if (event.participant_id, event.other) != (participant_id, None)
            ]
        self.rows[session_id] = VersionedRow.read(self.state, participant_id, session_id)
        del self.unmatched_rows[participant_id]
