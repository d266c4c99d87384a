"""Fit text into a box, and convert between string indices and positions in device pixels."""

from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate
from math import ceil

from tempolearn.experiment.typesetting.fonts import FontStack
from tempolearn.experiment.typesetting.lines import Line, measure_paragraphs
from tempolearn.experiment.typesetting.segmentation import find_grapheme_boundaries

LINE_SPACING = 1.4
PARAGRAPH_GAP = 0.6
MIN_FONT_SIZE = 6


@dataclass(frozen=True)
class PositionedLine:
    """A line, with the x of its shaped origin and the y of its middle, from the box's top left."""

    line: Line
    x: float
    y: float


@dataclass(frozen=True)
class TextLayout:
    lines: tuple[PositionedLine, ...]
    font_size: int
    width: int
    height: int

    def find_row(self, index: int) -> int:
        """Return the row of the caret at `index`. At a wrap, that is the later row."""
        return bisect_right(self.lines, index, key=lambda positioned: positioned.line.start) - 1

    def get_caret_x(self, index: int) -> float:
        """Return the x of the trailing edge of the character before `index`, within the box."""
        positioned = self.lines[self.find_row(index)]
        edges, column = positioned.line.shape().edges, index - positioned.line.start
        edge = edges[column - 1][1] if column else edges[0][0] if edges else 0
        return min(max(positioned.x + edge * self.font_size, 0), self.width)

    def get_caret_indices(self, row: int) -> list[int]:
        """Return the ascending grapheme boundaries at which the caret is drawn in `row`."""
        line = self.lines[row].line
        indices = (line.start + column for column in find_grapheme_boundaries(line.text))
        return [index for index in indices if self.find_row(index) == row]

    def find_nearest_index(self, row: int, x: float) -> int:
        return min(self.get_caret_indices(row), key=lambda index: abs(self.get_caret_x(index) - x))


def compute_layout(
    text: str,
    fonts: FontStack,
    max_font_size: int,
    box_size: tuple[int, int],
    *,
    single_line: bool,
    centered: bool,
) -> TextLayout:
    """Lay out `text` at the largest font size that fits `box_size` (width, height).

    Centered text gets a box of its own size. Other text starts at the top of the given box, and
    at the left or right edge according to each paragraph's direction.
    """
    width, height = box_size
    paragraphs = measure_paragraphs(text, fonts)
    for font_size in range(max(max_font_size, MIN_FONT_SIZE), MIN_FONT_SIZE - 1, -1):
        lines = [line for paragraph in paragraphs for line in paragraph.wrap(width / font_size)]
        spacings = [LINE_SPACING if line.text.strip() else PARAGRAPH_GAP for line in lines[:-1]]
        line_heights = [font_size * spacing for spacing in (*spacings, LINE_SPACING)]
        if sum(line_heights) <= height + 1 and (not single_line or len(lines) == 1):
            break
    extents = [[x * font_size for x in line.get_extent()] for line in lines]
    if centered:
        width = ceil(max(right - left for left, right in extents)) + 4
        height = round(sum(line_heights)) + 2
    positioned_lines = []
    rows = zip(lines, extents, line_heights, accumulate(line_heights), strict=True)
    for line, (left, right), line_height, bottom in rows:
        alignment = 0.5 if centered else int(line.right_to_left)
        x = alignment * (width - (right - left)) - left
        positioned_lines.append(PositionedLine(line, x, bottom - line_height / 2))
    return TextLayout(tuple(positioned_lines), font_size, width, height)
