"""The names of a participant's files."""

import hashlib
import io
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path

from tempolearn.errors import UserError
from tempolearn.schema import Table

MAX_ID_LENGTH = 32
CHECKSUM_CHUNK_BYTES = 2**16
# The suffix of a placeholder that has an EDF's name on the tracker's host until it is transferred.
ON_HOST_SUFFIX = ".on-host.txt"
# The suffix of an EDF whose transfer from the tracker's host has not finished.
PARTIAL_EDF_SUFFIX = ".draft.edf"
# The subdirectories that sessions write to.
DATA_DIRECTORIES = ("beh", "eyetrack")
STATUS_CACHE_FILE = ".status_cache.json"
RECORD_NAME = "session.json"
SCHEDULE_NAME = "schedule.json"
SESSION_DIRECTORY_PATTERN = re.compile(r"ses-([1-9][0-9]*)")


def normalize_participant_id(typed: str) -> str:
    """Return `007` or `sub-007` as `sub-007`. Raise `UserError` if `typed` is not a valid ID."""
    label = re.sub(r"(?i)^sub-", "", typed.strip())
    if not re.fullmatch(rf"[A-Za-z0-9]{{1,{MAX_ID_LENGTH}}}", label):
        raise UserError(
            f"'{typed[:60]}' cannot be a participant ID. Use 1 to {MAX_ID_LENGTH} plain letters "
            "and digits, such as 007."
        )
    return f"sub-{label}"


def list_directory_ids(root: Path) -> list[str]:
    """Return the names of the `sub-` directories in `root`, sorted."""
    try:
        with os.scandir(root) as entries:
            return sorted(
                entry.name
                for entry in entries
                if os.path.normcase(entry.name).startswith("sub-")
                and (Path(entry) if entry.is_symlink() else entry).is_dir()
            )
    except (FileNotFoundError, NotADirectoryError):
        return []


def compute_checksum(path: os.PathLike[str]) -> str:
    """Return the SHA-256 of a file, which is read in chunks."""
    digest = hashlib.sha256()
    with io.FileIO(path) as file:
        while chunk := file.read(CHECKSUM_CHUNK_BYTES):
            digest.update(chunk)
    return digest.hexdigest()


def find_pending_recordings(directory: Path) -> dict[Path, Path]:
    """Map each EDF that is still on the tracker's host to the file that has its name there."""
    notes = sorted(directory.glob(f"*{ON_HOST_SUFFIX}"))
    targets = (note.with_name(note.name.removesuffix(ON_HOST_SUFFIX) + ".edf") for note in notes)
    return {edf: note for edf, note in zip(targets, notes, strict=True) if not edf.exists()}


def is_system_file(name: str) -> bool:
    """Return whether a file browser or an open spreadsheet created the file `name`."""
    return name.startswith((".", "~$")) or name.lower() in ("thumbs.db", "desktop.ini")


def get_table_file_name(table: Table, scanner_run: int | None = None) -> str:
    """Return the name of `table` for `ParticipantFiles.get_path`. Each scanner run has a file."""
    if scanner_run is None:
        return table.file_name
    stem, _, suffix = table.file_name.rpartition("_")
    return f"{stem}_run-{scanner_run}_{suffix}"


@lru_cache(maxsize=256)
def format_general_name(name: str, session: int | None) -> str:
    """Return the key of a session's file `name` in the participant's `list_paths()`."""
    return ParticipantFiles(Path(), "*", session).get_path(name).relative_to("*").as_posix()


def parse_general_name(general_name: str) -> tuple[str, int | None]:
    """Return the arguments for which `format_general_name` gives `general_name`."""
    directory, _, relative_name = general_name.partition("/")
    if match := SESSION_DIRECTORY_PATTERN.fullmatch(directory):
        return relative_name.replace(f"*_{directory}_", "", 1), int(match[1])
    return general_name.replace("*_", "", 1), None


@dataclass(frozen=True)
class ParticipantFiles:
    """The paths of a participant's files. No file contains the ID, so a rename changes no content.

    Attributes
    ----------
    root
        The directory of `participants.csv`.
    participant_id
        The ID, with `sub-`.
    session
        The number of a `ses-` directory. None is the participant's own directory, which contains
        either the files of the only session or the `ses-` directories.
    """

    root: Path
    participant_id: str
    session: int | None = None

    @cached_property
    def directory(self) -> Path:
        directory = self.root / self.participant_id
        return directory / f"ses-{self.session}" if self.session else directory

    @property
    def prefix(self) -> str:
        """The start of each file name: `sub-007_` or `sub-007_ses-2_`."""
        return f"{self.participant_id}_" + (f"ses-{self.session}_" if self.session else "")

    @property
    def schedule(self) -> Path:
        """The schedule of `session`, by default of the first session."""
        return self.locate_session(self.session or 1).get_path(SCHEDULE_NAME)

    @property
    def record(self) -> Path:
        """The record of `session`, by default of the first session."""
        return self.locate_session(self.session or 1)._own_record

    @cached_property
    def _own_record(self) -> Path:
        return self.get_path(RECORD_NAME)

    @property
    def log(self) -> Path:
        return self.get_path("log.txt")

    def list_sessions(self) -> list["ParticipantFiles"]:
        """Return the files of each stored session in order, or `[self]` without `ses-` ones."""
        if self.session or self._own_record.exists():
            return [self]
        directories = filter(Path.is_dir, self.directory.glob("ses-*"))
        matches = (SESSION_DIRECTORY_PATTERN.fullmatch(path.name) for path in directories)
        numbers = sorted(int(match[1]) for match in matches if match)
        return [replace(self, session=number) for number in numbers] or [self]

    def locate_session(self, session: int) -> "ParticipantFiles":
        """Return the files of `session`, counted from 1, in the layout that is on the disk."""
        is_only_session = session == 1 and self.list_sessions()[0].session is None
        return self if is_only_session else replace(self, session=session)

    def get_table_path(self, table: Table, scanner_run: int | None = None) -> Path:
        return self.get_path(get_table_file_name(table, scanner_run))

    def get_eye_data_path(self, sitting: int) -> Path:
        return self.get_path(f"eyetrack/run-{sitting}_eyetrack.edf")

    def get_path(self, name: str) -> Path:
        """Return the path of `name`: `beh/x.csv` is `sub-007/beh/sub-007_x.csv`."""
        subdirectory, _, file_name = name.rpartition("/")
        return self.directory.joinpath(subdirectory, f"{self.prefix}{file_name}")

    def list_paths(self) -> dict[str, Path]:
        """Return every file, the lab's own too, by relative name with `*` instead of the ID.

        System files and partial EDFs are omitted. A symbolic link to a directory is followed only
        if it is one of `DATA_DIRECTORIES`.
        """
        return {
            name: Path(path) for name, path in _walk_files(str(self.directory), self.prefix, "")
        }

    def resolve_path(self, general_name: str) -> Path:
        """Return the path for a key of `list_paths()`."""
        return self.directory / general_name.replace("*_", self.prefix, 1)

    def compute_checksums(self) -> dict[str, str]:
        """Return the SHA-256 of the schedule and of each data file, by the name for `get_path`.

        A data file is in a subdirectory, at any depth, and its name starts with `prefix`.
        """
        return {
            name.replace("*_", "", 1): compute_checksum(path)
            for name, path in self.list_paths().items()
            if name == f"*_{SCHEDULE_NAME}" or ("/*_" in name and not name.endswith(ON_HOST_SUFFIX))
        }


def _walk_files(directory: str, prefix: str, parent_name: str) -> Iterator[tuple[str, str]]:
    """Yield the items of `list_paths()` below `directory`, whose key is `parent_name`."""
    try:
        entries = sorted(os.scandir(directory), key=lambda entry: entry.name)
    except OSError:
        return
    subdirectories = []
    for entry in entries:
        name = entry.name
        # Unlike the methods of `entry`, those of `Path` accept a loop of symbolic links.
        target = Path(entry) if entry.is_symlink() else entry
        if target.is_dir():
            if not entry.is_symlink() or (name in DATA_DIRECTORIES and not parent_name):
                subdirectories.append(entry)
        elif target.is_file() and not (is_system_file(name) or name.endswith(PARTIAL_EDF_SUFFIX)):
            general_name = f"*_{name.removeprefix(prefix)}" if name.startswith(prefix) else name
            yield parent_name + general_name, entry.path
    for entry in subdirectories:
        yield from _walk_files(entry.path, prefix, f"{parent_name}{entry.name}/")
