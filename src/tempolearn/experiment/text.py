"""Plain text as a drawable. Nothing in it is ever read as markup."""

import unicodedata
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Literal

from PIL import Image

from tempolearn.experiment.drawables import WHITE, Canvas
from tempolearn.experiment.typesetting.fonts import (
    FontStack,
    check_outlines,
    load_font_stack,
    rasterize_glyph,
)
from tempolearn.experiment.typesetting.layout import LINE_SPACING, TextLayout, compute_layout
from tempolearn.experiment.typesetting.rendering import render_layout
from tempolearn.experiment.typesetting.segmentation import (
    find_grapheme_boundaries,
    get_next_boundary,
    get_previous_boundary,
    normalize_controls,
)
from tempolearn.experiment.typesetting.shaping import shape_text

__all__ = ["CaretMove", "Text", "find_missing_glyphs", "get_next_boundary", "get_previous_boundary"]

CaretMove = Literal["left", "right", "up", "down", "home", "end"]

# Digits and symbols that the tasks draw besides the texts of instructions.toml.
_TASK_CHARACTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789×+?,"


@dataclass(frozen=True)
class Text:
    """Plain text, wrapped to `width` and scaled down if it does not fit.

    Attributes
    ----------
    text
        The characters to draw.
    size
        The maximum font size, in layout pixels.
    colour
        The colour of the glyphs.
    width, height
        The maximum size in layout pixels. Without `height`, the text has one line.
    bold
        Use the bold font.
    from_top_left
        Align to the top left instead of centering, or to the top right for right-to-left text.
    outline
        The colour of the glyphs' outline. By default there is none.
    caret
        The index in `text` at which to draw a caret, from 0 to `len(text)`.
    """

    text: str
    size: float = 34
    colour: str = WHITE
    width: float = 1300
    height: float | None = None
    bold: bool = False
    from_top_left: bool = False
    outline: str | None = None
    caret: int | None = None

    def render(self, canvas: Canvas) -> Image.Image:
        """Return the image of the text; see `Drawable.render`."""
        return render_layout(self.compute_layout(canvas), self.colour, self.outline, self.caret)

    def compute_layout(self, canvas: Canvas) -> TextLayout:
        """Wrap the text and position its lines.

        Parameters
        ----------
        canvas
            The render target.

        Returns
        -------
        TextLayout
            The lines and their positions, in device pixels.
        """
        height = self.height or self.size * LINE_SPACING + 1
        return compute_layout(
            self.text,
            load_font_stack(canvas.bold_font if self.bold else canvas.font, self.bold),
            canvas.to_pixels(self.size),
            (canvas.to_pixels(self.width), canvas.to_pixels(height)),
            single_line=not self.height,
            centered=not self.from_top_left,
        )

    def move_caret(self, canvas: Canvas, move: CaretMove) -> int:
        """Return the caret index after a navigation key.

        Parameters
        ----------
        canvas
            The render target, which determines the line wrapping.
        move
            `left` and `right` step by one grapheme, and are swapped in a right-to-left paragraph.
            `up`, `down`, `home` and `end` refer to the wrapped lines.

        Returns
        -------
        int
            The new index. The movement starts from `caret`, or from the end if that is None.
        """
        layout = self.compute_layout(canvas)
        index = len(self.text) if self.caret is None else self.caret
        row = layout.find_row(index)
        if move in ("left", "right"):
            is_forward = (move == "left") == layout.lines[row].line.right_to_left
            return (get_next_boundary if is_forward else get_previous_boundary)(self.text, index)
        if move in ("home", "end"):
            return layout.get_caret_indices(row)[0 if move == "home" else -1]
        row += -1 if move == "up" else 1
        if not 0 <= row < len(layout.lines):
            return 0 if move == "up" else len(self.text)
        return layout.find_nearest_index(row, layout.get_caret_x(index))

    def get_caret_index(self, canvas: Canvas, x: float, y: float) -> int:
        """Return the caret index nearest to a point.

        Parameters
        ----------
        canvas
            The render target, which determines the line wrapping.
        x, y
            The point, in layout pixels from the text's centre.

        Returns
        -------
        int
            An index from 0 to `len(text)`.
        """
        layout = self.compute_layout(canvas)
        x, y = layout.width / 2 + x * canvas.scale, layout.height / 2 - y * canvas.scale
        row = min(range(len(layout.lines)), key=lambda row: abs(layout.lines[row].y - y))
        return layout.find_nearest_index(row, x)


def find_missing_glyphs(text: str, font_path: Path) -> str:
    """Return the sorted characters of `text` that would be drawn as a box, or not at all.

    Raises
    ------
    UserError
        If the font file is missing or corrupt.
    """
    fonts = load_font_stack(font_path)
    check_outlines(fonts[0])
    text = normalize_controls(f"{text} {_TASK_CHARACTERS}").replace("\n", " ")
    graphemes = {text[start:end] for start, end in pairwise(find_grapheme_boundaries(text))}
    return "".join(sorted(grapheme for grapheme in graphemes if not _is_drawable(grapheme, fonts)))


def _is_drawable(grapheme: str, fonts: FontStack) -> bool:
    glyphs = shape_text(grapheme, bytes(len(grapheme)), fonts).glyphs
    if any(glyph.glyph_id == 0 for glyph in glyphs):
        return False
    needs_ink = unicodedata.category(grapheme[0])[0] in "LNPS"
    bitmaps = (rasterize_glyph(glyph.font, glyph.glyph_id, 24) for glyph in glyphs)
    return not needs_ink or any(bitmap.coverage.any() for bitmap in bitmaps)
