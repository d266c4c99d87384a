"""Choosing the session whose settings and materials all other sessions must have."""

from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING

from tempolearn.data.files import list_directory_ids
from tempolearn.data.participants_file import read_participants
from tempolearn.data.record import SessionRecord
from tempolearn.errors import UserError

if TYPE_CHECKING:
    from tempolearn.data.study import Study

# How many records determine the settings by majority, so that one edit cannot change them.
CANDIDATE_COUNT = 5


def find_reference_record(study: "Study") -> SessionRecord | None:
    """Return the record that `Study.reference_record` describes."""
    ids = list_directory_ids(study.root)
    with suppress(UserError):  # The commands that need participants.csv report its errors.
        rows = read_participants(study.root, study.paradigm, allow_undecodable=True)
        excluded_ids = set(rows.loc[rows["exclude"] == 1, "participant_id"])
        ids = [name for name in ids if name not in excluded_ids]
    if study.pilot:
        records = study.read_records(ids)
        latest = max(records, key=lambda n: study.get_files(n).record.stat().st_mtime, default="")
        return records.get(latest)
    readable = (record for name in ids for record in study.read_records([name]).values())
    candidates = list(islice(readable, CANDIDATE_COUNT))
    keys = [(r.source, r.parse_fixed_settings(), r.materials) for r in candidates]
    current = study.current_settings.dump_fixed()
    votes = [(keys.count(key), key[1] == current) for key in keys]
    return candidates[votes.index(max(votes))] if candidates else None
