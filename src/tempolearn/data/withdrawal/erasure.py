"""Finding the data of erased participants in a study directory, outside `participants.csv`."""

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tempolearn.data.blind_codes import BLIND_CODE_COLUMN, compute_blind_code
from tempolearn.data.derivatives import ALWAYS_GENERATED
from tempolearn.data.files import RECORD_NAME, STATUS_CACHE_FILE
from tempolearn.data.format_version import PILOT_DIRECTORY
from tempolearn.data.imported import CHECKSUMS_NAME
from tempolearn.data.locks import LOCK_DIRECTORY
from tempolearn.data.merge.log import MERGE_LOG_FILE
from tempolearn.data.merge.row_history import ROW_HISTORY_FILE
from tempolearn.data.participants_file import PARTICIPANTS_FILE
from tempolearn.data.provenance import PROVENANCE_FILE
from tempolearn.data.study import SETTINGS_FILE
from tempolearn.data.tabular.row_removal import remove_rows
from tempolearn.data.tabular.sheets import LIMIT_MB
from tempolearn.data.tabular.workbooks import (
    SAVED_TABLE_SUFFIXES,
    SHEET_SUFFIXES,
    WORKBOOK_SUFFIXES,
)
from tempolearn.data.transactions import PENDING_DIRECTORY
from tempolearn.data.withdrawals import WITHDRAWALS_FILE, read_session_id
from tempolearn.errors import UserError

# The pilot sessions have their own IDs, and the caller rewrites the four files.
SKIPPED_ENTRIES = (
    *(PILOT_DIRECTORY, PENDING_DIRECTORY, LOCK_DIRECTORY),
    *(PARTICIPANTS_FILE, MERGE_LOG_FILE, ROW_HISTORY_FILE, WITHDRAWALS_FILE),
)
# The temporary files of an interrupted `replace_bytes` or `replace_directory_atomically`.
TEMPORARY_NAME = re.compile(r"\..*\.(\d+\.draft|partial)")
DERIVED_SUFFIXES = (*SHEET_SUFFIXES, ".html")


@dataclass
class ErasurePlan:
    """The changes that erase some participants. Paths are relative to `root`."""

    root: Path
    participant_ids: Collection[str]
    session_ids: Collection[str]
    deleted_paths: list[Path] = field(default_factory=list)
    rewritten_files: dict[Path, bytes] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """A sentence for each file that may still contain their data."""


def plan_erasure(
    root: Path, participant_ids: Collection[str], session_ids: Collection[str]
) -> ErasurePlan:
    """Return what to delete and rewrite under `root`. Nothing is changed.

    Parameters
    ----------
    participant_ids
        Every ID that the participants have had, except those that now belong to someone else.
    session_ids
        Their sessions. A directory with one of these is deleted whatever its name.
    """
    plan = ErasurePlan(root, participant_ids, session_ids)
    for entry in sorted(root.iterdir()):
        if entry.name not in SKIPPED_ENTRIES:
            _plan_entry(plan, entry)
    return plan


def _plan_entry(plan: ErasurePlan, path: Path) -> None:
    is_temporary = TEMPORARY_NAME.fullmatch(path.name) or path.name == STATUS_CACHE_FILE
    if is_temporary or _is_erased_directory(plan, path):
        plan.deleted_paths.append(path.relative_to(plan.root))
        plan.notes += [
            f"{link} was a symbolic link. Its target, {link.resolve()}, was not deleted."
            for link in _find_symlinks(path)
            if not link.resolve().is_relative_to(path.parent.resolve() / path.name)
        ]
    elif path.is_symlink():
        plan.notes.append(f"{path} is a symbolic link. Its target was not searched.")
    elif path.is_file():
        _plan_file(plan, path)
    elif (path / SETTINGS_FILE).exists():
        if any(_is_erased_directory(plan, entry) for entry in path.glob("sub-*")):
            plan.notes.append(f"{path} is another copy of the study. Merge this study into it.")
    elif path.is_dir() and not _belongs_to_others(plan, path):
        if (path / PROVENANCE_FILE).exists():  # A copy of an analysis.
            generated = filter(Path.exists, (path / name for name in ALWAYS_GENERATED))
            plan.deleted_paths += [file.relative_to(plan.root) for file in generated]
        for entry in sorted(path.iterdir()):
            _plan_entry(plan, entry)


def _is_erased_directory(plan: ErasurePlan, path: Path) -> bool:
    if not path.is_dir():
        return False
    if session_ids := set(filter(None, map(read_session_id, _list_record_paths(path)))):
        return session_ids <= set(plan.session_ids)
    return path.name.lower() in {name.lower() for name in plan.participant_ids}


def _belongs_to_others(plan: ErasurePlan, directory: Path) -> bool:
    session_ids = set(map(read_session_id, _list_record_paths(directory)))
    return bool(session_ids) and session_ids.isdisjoint(plan.session_ids)


def _list_record_paths(directory: Path) -> list[Path]:
    """Return the records in `directory`, if it is a copy of a participant's or a session's."""
    patterns = [f"sub-*_{RECORD_NAME}", f"sub-*_{CHECKSUMS_NAME}"]
    # Any other directory may hold a copied session beside the user's own files.
    patterns += [f"ses-*/sub-*_{RECORD_NAME}"] * ("sub-" in directory.name.lower())
    return [path for pattern in patterns for path in directory.glob(pattern)]


def _plan_file(plan: ErasurePlan, path: Path) -> None:
    relative_path = path.relative_to(plan.root)
    if relative_path in plan.deleted_paths or path.name.startswith(("~$", "._", ".~lock")):
        return
    codes = [compute_blind_code(session_id) for session_id in plan.session_ids]
    is_participants_copy = (
        Path(PARTICIPANTS_FILE).stem in path.name.lower() and path.suffix != ".json"
    )
    content = None
    try:
        if is_participants_copy:
            content = remove_rows(path, "participant_id", plan.participant_ids)
        elif any(suffix.lower() in SAVED_TABLE_SUFFIXES for suffix in path.suffixes):
            content = remove_rows(path, BLIND_CODE_COLUMN, codes)
    except (UserError, ModuleNotFoundError) as error:
        plan.notes.append(f"{path} could not be searched. Check it by hand. ({error})")
        return
    if content is not None:
        if path.suffix.lower() in WORKBOOK_SUFFIXES and path.suffix.lower() != ".xlsx":
            plan.deleted_paths.append(relative_path)
            relative_path = relative_path.with_name(f"{path.name}.xlsx")
        plan.rewritten_files[relative_path] = content
    elif _contains_identifier(path, [*plan.participant_ids, *codes]):
        if relative_path.parts[0] == "derivatives" and path.suffix.lower() in DERIVED_SUFFIXES:
            plan.deleted_paths.append(relative_path)
        else:
            plan.notes.append(f"{path} is your own file and names the participant. Check it.")


def _contains_identifier(path: Path, identifiers: Collection[str]) -> bool:
    """Return whether the name of `path` or its first `LIMIT_MB` megabytes contain an identifier."""
    alternatives = "|".join(map(re.escape, identifiers))
    pattern = re.compile(rf"(?i)(?<![a-z0-9])({alternatives})(?![a-z0-9])".encode())
    with path.open("rb") as file:
        # Without its null bytes, ASCII text in UTF-16 matches too.
        content = file.read(LIMIT_MB * 10**6).replace(b"\0", b"")
    return bool(identifiers and (pattern.search(os.fsencode(path.name)) or pattern.search(content)))


def _find_symlinks(path: Path) -> Iterator[Path]:
    return filter(Path.is_symlink, [path] if path.is_symlink() else sorted(path.rglob("*")))
