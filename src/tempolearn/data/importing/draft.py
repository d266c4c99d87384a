"""`draft_mapping`: a commented mapping file, proposed from a source's headers."""

import json
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tempolearn.arguments import check_argument_types
from tempolearn.data.importing import column_guesses as guesses
from tempolearn.data.importing.column_guesses import SourceSample
from tempolearn.data.importing.plan import PARTICIPANT_ID, SESSION
from tempolearn.data.importing.report import format_count
from tempolearn.data.importing.source_files import (
    TABLE_SUFFIXES,
    SourceFile,
    list_source_files,
    match_files,
)
from tempolearn.data.importing.timing_checks import STREAM_LIMITS_S, UNSPEEDED_LIMITS_S
from tempolearn.errors import UserError
from tempolearn.paradigm import BUILT_IN_PARADIGMS, Paradigm, get_paradigm
from tempolearn.schema import RUN, Table

MAX_GROUP_COUNT = 100
MAX_EXAMPLE_COUNT = 8
PARTICIPANT_NAMES = ("condition", "participant_group", "age", "gender", "handedness")
PARTICIPANTS_SHEET = re.compile(r"(?i)(participants|subjects|demographics)\.\w+")
NON_TRIAL_FILE = re.compile(
    r"(?i)(^|/)(derivatives|code|stimuli|phenotype)/|_(scans|sessions|channels|electrodes)\.tsv$"
    r"|(^|/)(readme|license|changes)\.txt$"
)


@dataclass(frozen=True)
class _FileGroup:
    """Files whose names follow one pattern, with a sample of the largest."""

    pattern: str
    file_count: int
    sample: SourceSample


@check_argument_types
def draft_mapping(source: Path | str, paradigm: str | None = None) -> str:
    """Propose a mapping for `import_study` from the headers and first rows of a source's files.

    Parameters
    ----------
    source
        The directory of the files.
    paradigm
        The paradigm to map the files to. By default, the one for any stream of stimuli.

    Returns
    -------
    str
        The TOML text, with the alternatives and the other columns as comments.

    Raises
    ------
    UserError
        If `paradigm` is unknown, or `source` has no readable table.
    """
    definition = (
        get_paradigm(paradigm.strip().lower())
        if paradigm
        else next(p for p in map(get_paradigm, BUILT_IN_PARADIGMS) if p.is_import_only)
    )
    paths = list_source_files(Path(source))
    files = [f for f in match_files(paths, ["**"]) if f.name.lower().endswith(TABLE_SUFFIXES)]
    sheets = [file for file in files if PARTICIPANTS_SHEET.fullmatch(file.name)]
    trial_files = [f for f in files if f not in sheets and not NON_TRIAL_FILE.search(f.name)]
    if not (groups := _group_files(trial_files or files)):
        raise UserError(f"{source} has no CSV, TSV or workbook file with a header and rows.")
    lines = [
        "# A draft: check every guess. In a [columns] section, the study's name is on the left",
        "# and the source's header on the right. Columns that are not mapped are not imported.",
        f"paradigm = {_quote(definition.name)}",
    ]
    for table, group in _assign_groups(definition, groups):
        lines += _draft_table(definition, table, group, groups)
    if sheets and trial_files:
        lines += _draft_participants(SourceSample.read(sheets[0]))
    return "\n".join(lines) + "\n"


def _group_files(files: Sequence[SourceFile]) -> list[_FileGroup]:
    files_by_pattern, groups, errors = defaultdict(list), [], []
    for file in files:
        files_by_pattern[_generalize_name(file)].append(file)
    by_count = sorted(files_by_pattern.items(), key=lambda item: -len(item[1]))
    for pattern, members in by_count[:MAX_GROUP_COUNT]:
        largest = max(members, key=lambda file: file.path.is_file() and file.path.stat().st_size)
        try:
            groups.append(_FileGroup(pattern, len(members), SourceSample.read(largest)))
        except UserError as error:  # A directory of data often has notes as well.
            errors.append(error)
    groups = [group for group in groups if group.sample.cells.size]
    if errors and not groups:
        raise errors[0]
    return groups


def _generalize_name(file: SourceFile) -> str:
    """Return a pattern with `*` for each part of the name that may identify a participant."""
    stem, _, suffix = file.name.rpartition(".")
    if PARTICIPANT_ID in file.entities:
        stem = re.sub(
            r"(?i)\b(sub|ses)-[^/_]+", r"\1-*", re.sub(r"(?i)_(ses|run)-[^_]+", "_*", stem)
        )
        stem = re.sub(r"_task-([^_]+)_(\*_)?", r"_task-\1_*", stem)
    else:
        stem = re.sub(r"[^/_ ]*\d[^/_ ]*", "*", stem)
    return re.sub(r"\*([_ ]\*)+", "*", stem) + f".{suffix}"


def _assign_groups(
    paradigm: Paradigm[Any], groups: Sequence[_FileGroup]
) -> Iterator[tuple[Table, _FileGroup]]:
    """Yield the main table with its likeliest files, and the other tables that files resemble."""
    stream = paradigm.stream_columns
    main_name = stream.table if stream else next(iter(paradigm.tables))
    candidates = []
    for table in paradigm.tables.values():
        required_names = [column.name for column in table.columns if not column.optional]
        for group in groups:
            cells = group.sample.cells
            found = _guess_columns(paradigm, table, cells)
            found_count = sum(bool(found[name]) for name in required_names if name != "trial")
            time_headers = found.get(stream.response_time if stream else "", [])
            size = group.file_count * (cells[time_headers[0]].count() if time_headers else 0)
            is_named = table.name in re.findall(r"[a-z]+", group.pattern.lower())
            rank = (is_named, found_count / len(required_names), table.name == main_name, size)
            candidates.append((rank, table, group))
    assigned: dict[str, _FileGroup] = {}
    for rank, table, group in sorted(candidates, key=lambda item: item[0], reverse=True):
        is_free = table.name not in assigned and all(group is not g for g in assigned.values())
        if is_free and (rank[0] or table.name == main_name or (rank[1] > 0.7 and len(groups) > 1)):
            assigned[table.name] = group
    return ((table, assigned[name]) for name, table in paradigm.tables.items() if name in assigned)


def _guess_columns(
    paradigm: Paradigm[Any], table: Table, cells: pd.DataFrame
) -> dict[str, list[str]]:
    """Return the candidate headers of each column. No two columns have the same first one."""
    stream, roles = paradigm.stream_columns, {}
    if stream and stream.table == table.name:
        roles = {stream.response_time: "response_time", stream.stimulus: "stimulus"}
    names = [column.name for column in table.columns if not column.networks_only]
    found: dict[str, list[str]] = {}
    for name in dict.fromkeys([PARTICIPANT_ID, SESSION, *roles, *names]):
        used_headers = [headers[0] for headers in found.values() if headers]
        used_headers += [other for other in names if other != name]
        found[name] = guesses.rank_headers(cells, name, roles.get(name, name), used_headers)
    time_headers = found.get("response_time", [])
    if time_headers and (component := time_headers[0].rpartition(".")[0]):
        for headers in found.values():  # A PsychoPy component's columns belong together.
            headers.sort(key=lambda header: not header.startswith(f"{component}."))
    return found


def _draft_table(
    paradigm: Paradigm[Any], table: Table, group: _FileGroup, groups: Sequence[_FileGroup]
) -> Iterator[str]:
    cells, file, stream = group.sample.cells, group.sample.file, paradigm.stream_columns
    stream = stream if stream and stream.table == table.name else None
    time_name = stream.response_time if stream else "response_time"
    found, options = _guess_columns(paradigm, table, cells), []
    if found.get(time_name) and (loops := guesses.find_builder_loops(cells, found[time_name][0])):
        loop_header, *other_headers = loops
        options += [
            "# Only the rows of this PsychoPy loop are trials.",
            *_wrap_comment("Other loops: ", [f"{h} ({loops[h]:,} rows)" for h in other_headers]),
            f"required_columns = [{_quote(loop_header)}]",
        ]
        cells = cells[cells[loop_header].notna()]
        found = _guess_columns(paradigm, table, cells)
        if stream and stream.segment and (outer := guesses.find_outer_loop(cells, loop_header)):
            found[stream.segment] = [outer]
    if found.get(time_name):
        numbers = guesses.read_numbers(cells[found[time_name][0]])
        options += _draft_time_options(numbers, time_name, bool(stream))
    for name in file.entities:
        if name != RUN.name or RUN in table.columns:
            found.pop(name, None)
    headers = [headers[0] for headers in found.values() if headers]
    pattern = _widen_pattern(group, groups, headers)
    if found.get(PARTICIPANT_ID) == []:
        del found[PARTICIPANT_ID]
        pattern = (group.pattern if "*" in group.pattern else pattern).replace(
            "*", f"{{{PARTICIPANT_ID}}}", 1
        )
    yield from ("", f"[tables.{table.name}]", f"# The guesses come from {_clean(file.name)}.")
    others = [
        f"{g.pattern} ({format_count(g.file_count, 'file')})" for g in groups if g is not group
    ]
    yield from _wrap_comment("Other files: ", others[:MAX_EXAMPLE_COUNT])
    yield from (f"files = {_quote(pattern)}", *options, "", f"[tables.{table.name}.columns]")
    required_names = {*table.key, *((stream.stimulus, time_name) if stream else ())} - {"trial"}
    yield from _draft_columns(table, found, required_names)
    yield from _describe_other_columns(cells.drop(columns=headers))


def _draft_columns(
    table: Table, found: Mapping[str, list[str]], required_names: set[str]
) -> Iterator[str]:
    declared = {column.name: column for column in table.columns}
    for name, headers in found.items():
        column = declared.get(name)
        levels = f" One of: {', '.join(column.levels)}." if column and column.levels else ""
        if headers:
            alternatives = f" Or: {_clean(', '.join(headers[1:4]))}." * (len(headers) > 1)
            comment = f"  #{alternatives}{levels}" if alternatives or levels else ""
            yield f"{name} = {_quote(headers[0])}{comment}"
        elif column and (name in required_names or not column.optional or column.is_label):
            need = "REQUIRED. " * (name in required_names and not column.optional)
            if name != "trial":
                yield f'# {name} = ""  # {need}{column.description}{levels}'


def _draft_time_options(numbers: np.ndarray, name: str, is_stream: bool) -> Iterator[str]:
    if len(positive := numbers[numbers > 0]):
        median, (_, high) = (
            np.median(positive),
            STREAM_LIMITS_S if is_stream else UNSPEEDED_LIMITS_S,
        )
        unit = "s" if median <= high else "ms" if median <= 1000 * high else "us"
        yield f'response_time_unit = "{unit}"  # The median is {median:.4g}.'
    codes = [0] * bool((numbers == 0).any()) + ["<0"] * bool((numbers < 0).any())
    if codes:
        yield f"missing_values = {{ {name} = {json.dumps(codes)} }}  # These mean no response."


def _widen_pattern(group: _FileGroup, groups: Sequence[_FileGroup], headers: list[str]) -> str:
    """Return a pattern for all files of that type if their names identify no task."""
    if PARTICIPANT_ID in group.sample.file.entities:
        return group.pattern
    suffix = group.pattern.rpartition(".")[2]
    peers = [g for g in groups if g.pattern.endswith(suffix)]
    similar = [g for g in peers if set(headers) <= set(g.sample.cells)]
    if len(similar) == 1 < len(peers):
        return group.pattern
    depths = {g.pattern.count("/") for g in similar}
    return ("*/" * depths.pop() if len(depths) == 1 else "**/") + f"*.{suffix}"


def _describe_other_columns(cells: pd.DataFrame) -> Iterator[str]:
    """Yield the headers that have values. Only categories show them, so no date or name does."""
    names = []
    for header, values in cells.items():
        distinct = values.dropna().unique()
        is_category = 1 < len(distinct) <= MAX_EXAMPLE_COUNT and values.count() > 3 * len(distinct)
        if is_category and not any(re.search(r"\d\D\d+\D\d|\d{5}", value) for value in distinct):
            yield _clean(f"# Not mapped: {header} ({', '.join(sorted(distinct))})")[:100]
        elif len(distinct):
            names.append(str(header))
    yield from _wrap_comment("Not mapped: ", names)


def _draft_participants(sample: SourceSample) -> Iterator[str]:
    names = (PARTICIPANT_ID, *PARTICIPANT_NAMES)
    found = {n: h[0] for n in names if (h := guesses.rank_headers(sample.cells, n, n))}
    if PARTICIPANT_ID in found and len(found) > 1:
        yield from ("", "[participants]", f"files = {_quote(sample.file.name)}", "")
        yield "[participants.columns]"
        yield from (f"{name} = {_quote(header)}" for name, header in found.items())
        yield from _wrap_comment("Not mapped: ", list(sample.cells.drop(columns=[*found.values()])))


def _wrap_comment(title: str, items: Sequence[str]) -> list[str]:
    text = _clean(title + ", ".join(items)) if items else ""
    return [f"# {line}" for line in textwrap.wrap(text, 96, break_on_hyphens=False)]


def _clean(text: str) -> str:
    """Return `text` without the control characters that a TOML comment cannot hold."""
    return "".join(character if character.isprintable() else " " for character in text)


def _quote(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
