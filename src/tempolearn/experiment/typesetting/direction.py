"""Paragraph direction, embedding levels and visual order (UAX #9)."""

import re
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from unicodedata import bidirectional

from bidi import get_display

_LEFT_TO_RIGHT_MARK = "\u200e"
_RIGHT_TO_LEFT_BY_CLASS = {"L": False, "R": True, "AL": True}


def detect_right_to_left(text: str, default: bool = False) -> bool:
    """Return whether the first word of `text`, or at least half of its words, is right-to-left.

    The first strong character alone (rule P2) would misjudge a Hebrew paragraph that starts with
    the name of a key. A leading U+200E forces left-to-right. Text without letters gives `default`.
    """
    if text.startswith(_LEFT_TO_RIGHT_MARK):
        return False
    directions = []
    for word in text.split():
        for character in word:
            if (direction := _RIGHT_TO_LEFT_BY_CLASS.get(bidirectional(character))) is not None:
                directions.append(direction)
                break
    if not directions:
        return default
    return directions[0] or 2 * sum(directions) >= len(directions)


def resolve_levels(paragraph: str, right_to_left: bool) -> bytes:
    """Return the embedding level of each character. Odd levels run right to left."""
    # python-bidi exposes levels only in its debug output, which has one for each UTF-8 byte.
    output = str(get_display(paragraph, base_dir="R" if right_to_left else "L", debug=True))
    section = output.partition("\n    levels: [")[2].partition("]")[0]
    byte_levels = zip(paragraph.encode(), re.findall(r"\d+", section), strict=True)
    return bytes(int(level) for byte, level in byte_levels if byte & 0xC0 != 0x80)


def get_visual_order(levels: Sequence[int]) -> list[int]:
    """Return the indices of one line's runs from left to right, given their levels (rule L2)."""
    order = list(range(len(levels)))
    for level in range(max(levels, default=0), 0, -1):
        groups = groupby([(levels[index] >= level, index) for index in order], itemgetter(0))
        order = []
        for is_reversed, group in groups:
            indices = [index for _, index in group]
            order += reversed(indices) if is_reversed else indices
    return order
