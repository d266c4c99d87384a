"""The cache of the verdicts of `status`, keyed by a digest of their inputs.

A digest covers the content of a participant's files. File times are not used: an edit can restore
a modification time, and Windows, FAT and network volumes report no other reliable one.
"""

import hashlib
import json
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from tempolearn.data.damage import DamageReport
from tempolearn.data.files import STATUS_CACHE_FILE, compute_checksum
from tempolearn.data.inclusion import BY_HAND, describe_manual_exclusions, verdicts
from tempolearn.data.integrity import find_damage
from tempolearn.data.study import Study, split_batches
from tempolearn.design.study_settings import GROUP_COLUMN
from tempolearn.errors import UserError
from tempolearn.progress import track_progress
from tempolearn.schema import PUBLIC
from tempolearn.text_files import replace_bytes

# With the paradigm's factors, the cells of `participants.csv` on which the checks depend.
CHECKED_COLUMNS = ("participant_id", "source", "condition", "status", "usable", "exclude", "slot")

# The `rule` and `reason` of `verdicts`.
CachedVerdict = tuple[str | None, str | None]
_ADAPTER = TypeAdapter(dict[str, CachedVerdict])


def check_participants(
    study: Study, participants: pd.DataFrame
) -> tuple[DamageReport, pd.DataFrame]:
    """Return `find_damage`, and `usable`, `rule` and `reason` of `verdicts`, for all participants.

    Trials are parsed only for those without a cached verdict. Damage is never cached.
    """
    cache, study_digest = _read_cache(study.root), _compute_study_digest(study)
    digests = _compute_participant_digests(study, study_digest, participants)
    known = {name: cache[digest] for name, digest in digests.items() if digest in cache}
    damage = find_damage(study, intact_ids=known)
    damaged_ids = {item.participant_id for item in damage.items}
    ids = participants["participant_id"]
    unknown = participants[~ids.isin(known.keys() - damaged_ids)]
    for batch in track_progress(split_batches(unknown), "Reading") if len(unknown) else ():
        rows = verdicts(study, participants=batch, damage=damage).to_dict("records")
        known |= {
            row["participant_id"]: (None, None) if row["usable"] else (row["rule"], row["reason"])
            for row in rows
        }
    if len(unknown):  # A file may have changed while it was being checked.
        checked = _compute_participant_digests(study, study_digest, unknown)
        damaged_ids |= {n for n in unknown["participant_id"] if checked.get(n) != digests.get(n)}
    entries = {digests[name]: known[name] for name in digests if name not in damaged_ids}
    if (entries := _remove_typed_text(study, entries)) != cache:
        _write_cache(study.root, entries)
    results = pd.DataFrame(map(known.get, ids.tolist()), columns=["rule", "reason"], dtype="str")
    reasons = results["reason"].fillna(describe_manual_exclusions(participants))
    return damage, results.assign(reason=reasons, usable=results["rule"].isna())


def _remove_typed_text(
    study: Study, entries: Mapping[str, CachedVerdict]
) -> dict[str, CachedVerdict]:
    """Drop each reason that the lab typed, and each verdict that may quote a private cell."""
    has_private_cells = any(
        column.privacy_choice != PUBLIC
        for name in study.definition.inclusion_table_names
        for column in study.tables[name].columns
    )
    return {
        digest: (rule, None if rule == BY_HAND else reason)
        for digest, (rule, reason) in entries.items()
        if rule in (None, BY_HAND) or not has_private_cells
    }


def _read_cache(root: Path) -> dict[str, CachedVerdict]:
    try:
        return _ADAPTER.validate_json((root / STATUS_CACHE_FILE).read_bytes())
    except (OSError, ValidationError):
        return {}


def _write_cache(root: Path, entries: dict[str, CachedVerdict]) -> None:
    with suppress(OSError, UserError):  # The study may be read-only.
        replace_bytes(root / STATUS_CACHE_FILE, _ADAPTER.dump_json(entries), durable=False)


def _compute_participant_digests(
    study: Study, study_digest: str, participants: pd.DataFrame
) -> dict[str, str]:
    """Return by ID the digest of each participant whose files can all be read."""
    factor_names = [column.name for column in study.definition.factor_columns]
    names = {*CHECKED_COLUMNS, GROUP_COLUMN, *factor_names}
    columns = {name: participants[name].tolist() for name in participants.columns if name in names}
    digests = {}
    for index, participant_id in enumerate(columns["participant_id"]):
        with suppress(OSError):
            checksums = _hash_directory(study.root / participant_id)
            cells = {name: values[index] for name, values in columns.items()}
            digests[participant_id] = _compute_digest([study_digest, cells, checksums])
    return digests


def _hash_directory(directory: os.PathLike[str]) -> dict[str, object]:
    """Return the checksum of each file, nested as the directories are.

    Raises
    ------
    OSError
        If an entry is unreadable, or is a symbolic link to a directory, which may form a loop.
    """
    checksums: dict[str, object] = {}
    for entry in sorted(os.scandir(directory), key=lambda entry: entry.name):
        if entry.is_dir(follow_symlinks=False):
            checksums[entry.name] = _hash_directory(entry)
        elif entry.is_file():
            checksums[entry.name] = compute_checksum(entry)
        else:
            raise OSError(f"{entry.path} is not a regular file or directory.")
    return checksums


def _compute_study_digest(study: Study) -> str:
    """Return a digest of the settings and of the code, which a lab may edit in its own plugin."""
    rules = study.definition.inclusion_rules
    definitions = [Study, type(study.settings), rules.apply if rules else Study]
    packages = {getattr(each, "__module__", "").partition(".")[0] for each in definitions}
    return _compute_digest(
        [
            study.settings.model_dump(mode="json"),
            [study.source, study.pilot, study.is_imported, repr(study.tables)],
            [_list_source_versions(name) for name in sorted(packages)],
        ]
    )


def _list_source_versions(package_name: str) -> list[tuple[int, int]]:
    """Return the size and time of each source file, by which Python also detects an edit."""
    module = sys.modules.get(package_name)
    paths = [
        f"{parent}/{name}"
        for directory in getattr(module, "__path__", ())
        for parent, _, names in os.walk(directory)
        for name in names
        if name.endswith(".py")
    ]
    paths = paths or list(filter(None, [getattr(module, "__file__", None)]))
    return [(stat.st_size, stat.st_mtime_ns) for stat in map(os.stat, sorted(paths))]


def _compute_digest(values: object) -> str:
    return hashlib.sha256(json.dumps(values, default=str).encode()).hexdigest()
