"""Grapheme boundaries (UAX #29) and line break opportunities (UAX #14), as string indices."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import accumulate

from icu4py.breakers import CharacterBreaker, LineBreaker

_REPLACEMENTS = (
    (re.compile(r"\t|\r(?=\n)"), " "),
    (re.compile(r"[\r\v\f\x1c-\x1e\x85\u2028\u2029]"), "\n"),
    (re.compile(r"[\ud800-\udfff]"), "\ufffd"),
)


def normalize_controls(text: str) -> str:
    """Replace tabs, line separators and lone surrogates one for one, which preserves indices."""
    for pattern, replacement in _REPLACEMENTS:
        text = pattern.sub(replacement, text)
    return text


def find_grapheme_boundaries(text: str) -> list[int]:
    """Return the ascending grapheme cluster boundaries, including 0 and `len(text)`."""
    return _get_boundaries(CharacterBreaker(normalize_controls(text), ""))


def find_line_breaks(text: str) -> list[int]:
    """Return the ascending indices at which a line may start or end.

    Scripts without spaces, such as Thai, are segmented with ICU's dictionaries.
    """
    return _get_boundaries(LineBreaker(text, ""))


def get_previous_boundary(text: str, index: int) -> int:
    """Return the last grapheme boundary before `index`, or 0."""
    boundaries = find_grapheme_boundaries(text)
    return boundaries[max(bisect_left(boundaries, index) - 1, 0)]


def get_next_boundary(text: str, index: int) -> int:
    """Return the first grapheme boundary after `index`, or `len(text)`."""
    boundaries = find_grapheme_boundaries(text)
    return boundaries[min(bisect_right(boundaries, index), len(boundaries) - 1)]


def _get_boundaries(segments: Iterable[str]) -> list[int]:
    # The offsets of `segments()` count UTF-16 code units, so use the substrings' lengths.
    return list(accumulate(map(len, segments), initial=0))
