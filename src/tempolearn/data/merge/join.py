"""`merge_studies`: planning a merge, and writing it in one transaction."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, fields, replace
from datetime import datetime
from pathlib import Path

import pandas as pd

from tempolearn.arguments import check_argument_types
from tempolearn.data.files import ParticipantFiles
from tempolearn.data.merge.compatibility import format_list, require_same_study
from tempolearn.data.merge.copies import ParticipantCopy, load_record
from tempolearn.data.merge.log import MergeEntry, MergeEvent, read_merge_log, write_merge_log
from tempolearn.data.merge.plan import MergePlan
from tempolearn.data.merge.row_history import read_row_history, write_row_history
from tempolearn.data.participants_file import read_participants, write_participants
from tempolearn.data.sidecars import write_sidecars
from tempolearn.data.study import Study
from tempolearn.data.transactions import (
    copy_unlisted_entries,
    copy_verified_file,
    open_transaction,
)
from tempolearn.data.unapplied_edits import check_participant_edits
from tempolearn.data.withdrawal.withdraw import merge_withdrawals
from tempolearn.data.withdrawals import read_withdrawals
from tempolearn.errors import UserError
from tempolearn.progress import track_progress

CHANGE_ACTIONS = ("added", "updated", "renamed", "edited")


@check_argument_types
def merge_studies(
    study: Study | Path | str,
    others: Iterable[Study | Path | str] | Study | Path | str,
    *,
    pilot: bool = False,
    accept_altered: bool = False,
) -> pd.DataFrame:
    """Merge the sessions, edits and withdrawals of other copies of a study into `study`.

    Parameters
    ----------
    study
        The study to write to.
    others
        The copies from other stations, which are only read.
    pilot
        Merge the pilot sessions.
    accept_altered
        Copy raw files that fail their checksums, which the analysis then flags. A participant
        whose files cannot be copied even so gets a note instead of an error.

    Returns
    -------
    pandas.DataFrame
        participant_id, other, action, detail. `action` is added, updated, renamed, edited,
        withdrawn, erased, unchanged or note.

    Raises
    ------
    UserError
        On a conflict: withdrawals are applied, and nothing else changes. Also if a participant's
        files are damaged: everyone else is merged first.
    """
    target = Study.open(study, pilot)
    paths = [others] if isinstance(others, Study | Path | str) else others
    sources = [Study.open(path, target.pilot) for path in paths]
    for index, source in enumerate(sources):
        if source.path.samefile(target.path):
            raise UserError(f"{source.path} is the study itself. Name another station's copy.")
        # A target without sessions has no records to compare, so the sources are compared too.
        for earlier in [target, *sources[:index]]:
            require_same_study(earlier, source)
    events = [event for source in sources for event in _merge_source_withdrawals(target, source)]
    try:
        plan = _plan_merge(target, sources, accept_altered)
        _write_plan(plan)
    except UserError as error:
        if not events:
            raise
        applied = "\n  ".join(map(_format_event, events))
        raise UserError(f"{error}\nWithdrawals were applied nevertheless:\n  {applied}") from error
    events += plan.events
    if plan.damage_messages:
        raise UserError(_describe_partial_merge(events, plan.damage_messages))
    columns = [column.name for column in fields(MergeEvent)]
    return pd.DataFrame(map(astuple, events), columns=columns, dtype="str")


def _merge_source_withdrawals(target: Study, source: Study) -> list[MergeEvent]:
    events, label = [], str(source.path)
    for entry, notes in merge_withdrawals(target, read_withdrawals(source.root)).items():
        action = "erased" if entry.erased else "withdrawn"
        detail = "has withdrawn" + ", and their data is erased" * entry.erased + "."
        events.append(MergeEvent(entry.participant_id, label, action, detail))
        events += [MergeEvent(entry.participant_id, label, "note", note) for note in notes]
    return events


def _plan_merge(target: Study, sources: Sequence[Study], accept_altered: bool) -> MergePlan:
    """Return the plan of the merge. Raise `UserError` if it has conflicts."""
    for study in (target, *sources):
        check_participant_edits(study.root, study.paradigm)
        study.participants()  # Validates the rows against the directories.
    plan = MergePlan.create(target, accept_altered)
    for source in sources:
        plan.add_source(source)
    plan.check_participants()
    if plan.conflicts:
        raise UserError("Nothing was merged." + format_list(plan.conflicts + plan.damage_messages))
    return plan


def _write_plan(plan: MergePlan) -> None:
    target, root = plan.target, plan.target.root
    log = read_merge_log(root)
    changes = [event for event in plan.events if event.action in CHANGE_ACTIONS]
    versions = plan.state.versions | {key: row.versions for key, row in plan.rows.items()}
    if not changes and not log.rows and versions == read_row_history(root):
        return
    entry = MergeEntry(datetime.now().astimezone().replace(microsecond=0), changes)
    stored = plan.stored_copies
    changed = {key: copy for key, copy in plan.copies.items() if copy != stored.get(key)}
    new_ids = {
        stored[key].participant_id: copy.participant_id
        for key, copy in changed.items()
        if key in stored
    }
    participants = _build_participants(plan)
    with open_transaction(root, plan.expected_checksum, list(new_ids)) as staging_directory:
        for key, copy in track_progress(changed.items(), "Copying"):
            files = ParticipantFiles(staging_directory, copy.participant_id)
            _write_copy(target, copy, files)
            if key in stored:
                copy_unlisted_entries(target.get_files(stored[key].participant_id), files)
        write_merge_log(staging_directory, log.merges + [entry] * bool(changes), ())
        write_row_history(staging_directory, versions)
        if not (root / "participants.json").exists():
            write_sidecars(staging_directory, target.current_settings)
        write_participants(
            staging_directory,
            target.paradigm,
            participants,
            original_root=root,
            renamed_ids=new_ids,
        )


def _build_participants(plan: MergePlan) -> pd.DataFrame:
    rows = {
        plan.copies[key].participant_id if key in plan.copies else row.participant_id: row.cells
        for key, row in plan.rows.items()
    }
    cells = [{"participant_id": name} | row for name, row in (rows | plan.unmatched_rows).items()]
    # The header keeps the columns that the lab added, even while they are empty.
    header = read_participants(plan.target.root, plan.target.paradigm)[:0]
    return pd.concat([header, pd.DataFrame(cells)])


def _write_copy(study: Study, copy: ParticipantCopy, files: ParticipantFiles) -> None:
    for name, file in copy.files.items():
        copy_verified_file(file.path, files.resolve_path(name), file.checksum)
    for key, record in copy.records.items():
        if load_record(study, files, key) != record:  # Its ID changes came from the other copy.
            record.save(replace(files, session=key))


def _describe_partial_merge(events: Sequence[MergeEvent], damage_messages: Sequence[str]) -> str:
    added_count = sum(event.action == "added" for event in events)
    details = "".join(f"\n  {_format_event(event)}" for event in events if event.detail)
    return (
        f"These participants are damaged, and were not merged:{format_list(damage_messages)}\n"
        "Repair them and merge again. To merge without them from now on, set their exclude to 1 "
        "in the directory that has the damage.\n"
        f"Everyone else was merged ({added_count} added).{details}"
    )


def _format_event(event: MergeEvent) -> str:
    return " ".join(filter(None, [event.participant_id, event.detail]))
