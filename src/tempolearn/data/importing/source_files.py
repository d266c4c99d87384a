"""Finding a source's files by pattern, and the values that their names hold."""

import os
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tempolearn.data.files import is_system_file
from tempolearn.data.imported import IMPORT_FILE
from tempolearn.data.tabular.workbooks import SHEET_SUFFIXES
from tempolearn.errors import UserError

MAX_FILE_COUNT = 500_000
TABLE_SUFFIXES = (*SHEET_SUFFIXES, ".txt")
PLACEHOLDER = re.compile(r"\{(\w+)\}")
BIDS_ENTITIES = {"participant_id": "sub", "session": "ses", "run": "run"}
WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


@dataclass(frozen=True)
class SourceFile:
    """A file that a pattern matched."""

    path: Path
    name: str
    """The POSIX path in the source directory."""
    entities: Mapping[str, str]
    """The labels of its BIDS entities, by column name."""
    placeholders: Mapping[str, str]
    """The text that each `{column}` of the pattern matched."""


def list_source_files(source: Path) -> dict[str, Path]:
    """Return the files in or at `source` by relative POSIX path, in natural order.

    Hidden files, and studies that an earlier import wrote, are omitted.
    """
    if source.is_file():
        return {source.name: source}
    if not source.is_dir():
        raise UserError(f"{source} does not exist.")
    paths, visited = {}, {source.resolve()}

    def is_new_directory(path: Path) -> bool:
        is_new = path.resolve() not in visited and not is_system_file(path.name)
        visited.add(path.resolve())
        return is_new and not (path / IMPORT_FILE).exists()

    def raise_error(error: OSError) -> None:
        raise UserError(f"{error.filename} cannot be listed: {error.strerror}.") from error

    for directory, subdirectories, names in os.walk(source, onerror=raise_error, followlinks=True):
        subdirectories[:] = [n for n in subdirectories if is_new_directory(Path(directory, n))]
        for path in (Path(directory, name) for name in names if not is_system_file(name)):
            paths[unicodedata.normalize("NFC", path.relative_to(source).as_posix())] = path
        if len(paths) > MAX_FILE_COUNT:
            raise UserError(f"{source} is over the limit of {MAX_FILE_COUNT:,} files.")
    return {name: paths[name] for name in sorted(paths, key=get_natural_key)}


def get_natural_key(text: str) -> tuple[str | int, ...]:
    """Return a key that sorts `run-2` before `run-10`, in any letter case."""
    parts = re.split(r"([0-9]{1,18})", text.casefold())
    return tuple(int(part) if index % 2 else part for index, part in enumerate(parts))


def match_files(
    paths: Mapping[str, Path], patterns: Iterable[str], excluded_patterns: Iterable[str] = ()
) -> list[SourceFile]:
    """Return the files of `paths` that match one of `patterns`, in the order of the patterns."""
    files: dict[str, SourceFile] = {}
    for pattern in patterns:
        for name, path in paths.items():
            if name not in files and (match := compile_pattern(pattern).fullmatch(name)):
                files[name] = SourceFile(path, name, parse_entities(name), match.groupdict())
    excluded = [compile_pattern(f"**/{pattern}") for pattern in excluded_patterns]
    return [file for file in files.values() if not any(p.fullmatch(file.name) for p in excluded)]


@cache
def compile_pattern(pattern: str) -> re.Pattern[str]:
    """Translate a glob in which `{column}` is a `*` that captures the column's value."""
    parts, names = [], set()
    for token in re.split(r"(\*\*/|\*\*|\*|\?|\{\w+\})", pattern.replace("\\", "/")):
        if placeholder := PLACEHOLDER.fullmatch(token):
            name = placeholder[1].lower()
            if not name.isidentifier():
                raise UserError(f"'{pattern}' has {token}, which is not a column name.")
            parts.append(f"(?P={name})" if name in names else f"(?P<{name}>[^/]+?)")
            names.add(name)
        else:
            parts.append(WILDCARDS.get(token) or re.escape(token).replace(r"\./", ""))
    return re.compile("".join(parts), re.IGNORECASE)


def parse_entities(name: str) -> dict[str, str]:
    """Return the labels after `sub-`, `ses-` and `run-` in a path, by column name."""
    stem = name.rpartition(".")[0]
    return {
        column: labels[-1]
        for column, entity in BIDS_ENTITIES.items()
        if (labels := re.findall(rf"(?i)(?:^|[/_]){entity}-([^/_]+)", stem))
    }
