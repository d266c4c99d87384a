"""Break paragraphs into lines, each of which keeps its paragraph's direction and levels."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

from tempolearn.experiment.typesetting.direction import detect_right_to_left, resolve_levels
from tempolearn.experiment.typesetting.fonts import FontStack
from tempolearn.experiment.typesetting.segmentation import (
    find_grapheme_boundaries,
    find_line_breaks,
    normalize_controls,
)
from tempolearn.experiment.typesetting.shaping import ShapedText, shape_text

_SOFT_HYPHEN = "\xad"
_SPACES = " \u3000"

# While an answer is typed, all lines but the edited ones stay the same.
_shape_line = lru_cache(maxsize=512)(shape_text)


@dataclass(frozen=True)
class Line:
    """One wrapped line, including its trailing spaces. `start` is its index in the whole text."""

    start: int
    text: str
    levels: bytes
    right_to_left: bool
    fonts: FontStack

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def shape(self) -> ShapedText:
        """Return the glyphs. Trailing spaces take the paragraph's level (UAX #9, rule L1)."""
        text = self.text[:-1] + "-" if self.text.endswith(_SOFT_HYPHEN) else self.text
        levels = self.levels[: len(text.rstrip(_SPACES))]
        return _shape_line(text, levels.ljust(len(text), bytes([self.right_to_left])), self.fonts)

    def get_extent(self) -> tuple[float, float]:
        """Return the left and right x of the shaped line without its trailing spaces, in em."""
        shaped = self.shape()
        spaces = shaped.edges[len(self.text.rstrip(_SPACES)) :]
        space_width = sum(abs(trailing - leading) for leading, trailing in spaces)
        return (
            (space_width, shaped.width) if self.right_to_left else (0, shaped.width - space_width)
        )


@dataclass(frozen=True)
class Paragraph:
    """A paragraph, measured once so that it can be wrapped to many widths."""

    start: int
    text: str
    levels: bytes
    right_to_left: bool
    fonts: FontStack
    offsets: list[float]
    """The total advance of the characters before each index, in em."""
    line_breaks: list[int]
    grapheme_boundaries: list[int]

    def wrap(self, width: float) -> list[Line]:
        """Return lines at most `width` em wide. A wider word is broken between graphemes."""
        lines: list[Line] = []
        start = 0
        while start < len(self.text) or not lines:
            end = self._find_line_end(start, width) if self.text else 0
            text, levels = self.text[start:end], self.levels[start:end]
            lines.append(Line(self.start + start, text, levels, self.right_to_left, self.fonts))
            start = end
        return lines

    def _find_line_end(self, start: int, width: float) -> int:
        limit = bisect_right(self.offsets, self.offsets[start] + width) - 1
        while limit < len(self.text) and self.text[limit] in _SPACES:
            limit += 1
        for boundaries in (self.line_breaks, self.grapheme_boundaries):
            if (end := boundaries[bisect_right(boundaries, limit) - 1]) > start:
                return end
        return self.grapheme_boundaries[bisect_right(self.grapheme_boundaries, start)]


@lru_cache(maxsize=16)
def measure_paragraphs(text: str, fonts: FontStack) -> tuple[Paragraph, ...]:
    """Split `text` at newlines. A paragraph without letters has the previous one's direction."""
    paragraphs, start, right_to_left = [], 0, False
    for paragraph in normalize_controls(text).split("\n"):
        right_to_left = detect_right_to_left(paragraph, default=right_to_left)
        levels = resolve_levels(paragraph, right_to_left)
        edges = shape_text(paragraph, levels, fonts).edges
        advances = (abs(trailing - leading) for leading, trailing in edges)
        paragraphs.append(
            Paragraph(
                start,
                paragraph,
                levels,
                right_to_left,
                fonts,
                offsets=list(accumulate(advances, initial=0.0)),
                line_breaks=find_line_breaks(paragraph),
                grapheme_boundaries=find_grapheme_boundaries(paragraph),
            )
        )
        start += len(paragraph) + 1
    return tuple(paragraphs)
