"""Correcting a participant's ID."""

from datetime import datetime
from pathlib import Path

import pandas as pd

from tempolearn.arguments import check_argument_types
from tempolearn.data.files import ParticipantFiles, compute_checksum, normalize_participant_id
from tempolearn.data.imported import load_first_record
from tempolearn.data.merge.row_history import ParticipantsState, write_row_history
from tempolearn.data.participants_file import read_participants, write_participants
from tempolearn.data.record import SessionRecord
from tempolearn.data.study import Study
from tempolearn.data.transactions import (
    compute_participants_checksum,
    copy_unlisted_entries,
    copy_verified_file,
    open_transaction,
)
from tempolearn.data.withdrawals import (
    Withdrawal,
    find_withdrawn_ids,
    join_withdrawals,
    read_withdrawals,
    require_not_withdrawn,
    write_withdrawals,
)
from tempolearn.errors import UserError


@check_argument_types
def rename_participant(
    study: Study | Path | str, old: str, new: str, *, pilot: bool = False
) -> pd.DataFrame:
    """Change a participant's ID, in `participants.csv` and in the file names of every session.

    Parameters
    ----------
    study
        The study, or its directory.
    old, new
        The current ID and the correct one, with or without `sub-`.
    pilot
        Act on the pilot sessions.

    Returns
    -------
    pandas.DataFrame
        All of the participant's ID changes, which their record stores too: old, new, time.

    Raises
    ------
    UserError
        If `old` is unknown or running, or `new` is invalid, in use or withdrawn.
    """
    study = Study.open(study, pilot)
    root, expected_checksum = study.root, compute_participants_checksum(study.root)
    participants = read_participants(root, study.paradigm)
    stored_ids = {name.lower(): name for name in participants["participant_id"]}
    old, new = normalize_participant_id(old), normalize_participant_id(new)
    old = stored_ids.get(old.lower(), old)
    files = study.get_files(old)
    if old.lower() not in stored_ids or not files.directory.exists():
        raise UserError(f"{root} has no session of {old}. Check the ID in participants.csv.")
    if new.lower() != old.lower():
        require_not_withdrawn(root, new)
    is_in_use = new.lower() in stored_ids or study.get_files(new).directory.exists()
    if new == old or (is_in_use and new.lower() != old.lower()):
        raise UserError(f"{new} is already in use in {root}. Choose another ID.")
    record, time = load_first_record(files), datetime.now().astimezone().isoformat("T", "seconds")
    record.id_changes.append({"old": old, "new": new, "time": time})
    participants.loc[participants["participant_id"] == old, "participant_id"] = new
    with open_transaction(root, expected_checksum, [old]) as staging_directory:
        new_files = ParticipantFiles(staging_directory, new)
        for name, path in files.list_paths().items():
            copy_verified_file(path, new_files.resolve_path(name), compute_checksum(path))
        copy_unlisted_entries(files, new_files)
        record.save(new_files)
        if old.lower() in find_withdrawn_ids(root):
            slot = record.slot if isinstance(record, SessionRecord) else None
            entry = Withdrawal(old, record.session_id, slot, time, False, (new,))
            write_withdrawals(staging_directory, join_withdrawals(read_withdrawals(root), [entry]))
        write_row_history(staging_directory, ParticipantsState.read(study).versions)
        write_participants(
            staging_directory,
            study.paradigm,
            participants,
            original_root=root,
            renamed_ids={old: new},
        )
    return pd.DataFrame(record.id_changes)
