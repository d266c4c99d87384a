"""Inferring the roles of a source's columns, from their headers and a sample of their cells."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from tempolearn.data.importing.cells import ACCURACY_WORDS, parse_labels, take_first_items
from tempolearn.data.importing.source_files import SourceFile
from tempolearn.data.importing.source_reader import open_sheets
from tempolearn.data.tabular.reader import FALSE_VALUES, TRUE_VALUES, parse_numbers
from tempolearn.data.tabular.sheets import normalize_column_name

# Searched for among a header's words, the most specific pattern first.
HEADER_PATTERNS = {
    "participant_id": (
        r"^(participant|subject|subj|sub|pp|vp)( ?(id|nr|no|number|code))?$|^p?id$",
    ),
    "session": (r"^(session|ses|day)$",),
    "run": (r"^run$",),
    "stimulus": (
        r"\bstim(ulus|uli)?\b",
        r"\b(target|object|item|event|location|position|pos|image|picture|shape|syllable|node)\b",
        r"\b(tone|letter|word|symbol|answer|ans)\b",
    ),
    "response_time": (r"\brts?\b|\b(response|reaction|resp) ?time\b|\blatency\b",),
    "correct": (r"\b(corr|acc|accuracy|hit)\b", r"\bcorrect\b"),
    "response": (r"\bkeys$", r"\b(resp|response|key|button|choice)$"),
    "trial_type": (r"\btrial ?type\b", r"\b(condition|cond|triplet|type|probability)\b"),
    "block": (r"^block( (nr|no|number|num))?$", r"\bblocks?\b(?! (onset|duration))"),
    "gender": (r"^sex$",),
    "handedness": (r"^hand$",),
    "condition": (r"^cond$",),
    "participant_group": (r"^group$",),
}
FLAG_CELLS = {"0", "1", *TRUE_VALUES, *FALSE_VALUES, *ACCURACY_WORDS}
MAX_TRIAL_TYPE_COUNT = 20


@dataclass(frozen=True)
class SourceSample:
    """The first rows of a file, as labels with None for a missing one."""

    file: SourceFile
    cells: pd.DataFrame

    @classmethod
    def read(cls, file: SourceFile) -> "SourceSample":
        """Return the first chunk of `file`, or of its worksheet with the most cells."""
        frames = []
        for source in open_sheets(file):
            indices = {name: k for k, name in enumerate(source.header.names) if name}
            chunk = next(source.read_chunks(indices, strict=False), None) if indices else None
            columns: dict[str, object] = {
                name: parse_labels(chunk.cells[name].combine_chunks()) if chunk else []
                for name in indices
            }
            frames.append(pd.DataFrame(columns, dtype=object))
        return cls(file, max(frames, key=lambda frame: frame.size))


def read_numbers(cells: pd.Series) -> np.ndarray:
    """Return the cells that are numbers."""
    numbers = parse_numbers(take_first_items(pa.array(cells.dropna(), pa.string())))
    return numbers[~np.isnan(numbers)]


def rank_headers(
    cells: pd.DataFrame, name: str, role: str, used_headers: Collection[str] = ()
) -> list[str]:
    """Return the headers that may hold the column `name`, the likeliest first.

    `role` is a key of `HEADER_PATTERNS`, or any other text to match the header by `name` alone.
    """
    patterns, ranks = HEADER_PATTERNS.get(role, ()), {}
    for header in (h for h in map(str, cells) if h not in used_headers):
        words = _split_words(header)
        is_exact = name in (normalize_column_name(header), words.replace(" ", "_"))
        matches = [k for k, pattern in enumerate(patterns) if re.search(pattern, words)]
        if (is_exact or matches) and (count := _count_fitting_cells(cells[header], role)):
            ranks[header] = (-1 if is_exact else matches[0], -count)
    return sorted(ranks, key=ranks.__getitem__)


def find_builder_loops(cells: pd.DataFrame, response_time_header: str) -> Mapping[str, int]:
    """Return the row count of each PsychoPy loop with response times, the largest inner first."""
    has_time = cells[response_time_header].notna()
    loops = {
        header: ((is_filled & has_time).sum(), -is_filled.sum(), cells[header].nunique())
        for header in map(str, cells)
        if header.endswith(".thisTrialN")
        and ((is_filled := cells[header].notna()) & has_time).any()
    }
    return {h: -int(loops[h][1]) for h in sorted(loops, key=loops.__getitem__, reverse=True)}


def find_outer_loop(cells: pd.DataFrame, loop_header: str) -> str | None:
    """Return the counter of the PsychoPy loop around that of `loop_header`, if there is one."""
    counters = [
        header
        for header in map(str, cells)
        if header.endswith(".thisN")
        and header.rpartition(".")[0] != loop_header.rpartition(".")[0]
        and cells[header].notna().all()
    ]
    changes = {header: (cells[header] != cells[header].shift()).sum() for header in counters}
    return max(
        (h for h in counters if changes[h] < len(cells)), key=lambda h: changes[h], default=None
    )


def _split_words(header: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header)
    return " ".join(re.findall(r"[a-z]+|\d+", spaced.lower()))


def _count_fitting_cells(cells: pd.Series, role: str) -> int:
    """Return how many of `cells` have a value, or 0 if the values cannot have `role`."""
    values = cells.dropna()
    distinct_count = values.nunique()
    if role == "response_time":
        return len(read_numbers(values))
    if role == "correct":
        return len(values) * all(value.lower() in FLAG_CELLS for value in values.unique())
    if role == "stimulus":
        has_fractions = (read_numbers(values) % 1 > 0).any() and distinct_count > len(values) / 2
        return len(values) * (distinct_count > 1 and not has_fractions)
    if role == "trial_type":
        return len(values) * (1 < distinct_count <= MAX_TRIAL_TYPE_COUNT)
    return len(values)
