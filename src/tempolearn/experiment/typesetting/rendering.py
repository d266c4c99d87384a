"""Draw a text layout as an RGBA image."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from PIL import Image

from tempolearn.experiment.typesetting.fonts import SUBPIXEL_COUNT, Bitmap, rasterize_glyph
from tempolearn.experiment.typesetting.layout import TextLayout
from tempolearn.experiment.typesetting.shaping import ShapedText

_CARET_HEIGHT = 1.15  # em
_CARET_WIDTH = 1 / 16  # em
_OUTLINE_WIDTH = 1 / 11  # em

_PositionedBitmap = tuple[Bitmap, int, int]


def render_layout(
    layout: TextLayout, colour: str, outline: str | None, caret: int | None
) -> Image.Image:
    """Return the layout's box, enlarged equally on opposite sides where ink extends beyond it."""
    layers = [(colour, _rasterize_lines(layout, stroke_width=0))]
    if caret is not None:
        layers[0][1].append(_rasterize_caret(layout, caret))
    if outline:
        stroke_width = round(layout.font_size * _OUTLINE_WIDTH)
        layers.insert(0, (outline, _rasterize_lines(layout, stroke_width)))
    left, top, right, bottom = _get_bounds([item for _, bitmaps in layers for item in bitmaps])
    x_margin, y_margin = max(0, -left, right - layout.width), max(0, -top, bottom - layout.height)
    bounds = (-x_margin, -y_margin, layout.width + x_margin, layout.height + y_margin)
    images = []
    for layer_colour, bitmaps in layers:
        mask = Image.fromarray(_merge_bitmaps(bitmaps, bounds).coverage)
        images.append(Image.new("RGBA", mask.size, layer_colour))
        images[-1].putalpha(mask)
    return Image.alpha_composite(*images) if outline else images[0]


def _rasterize_lines(layout: TextLayout, stroke_width: int) -> list[_PositionedBitmap]:
    return [
        (
            _rasterize_line(positioned.line.shape(), layout.font_size, stroke_width),
            round(positioned.x),
            round(positioned.y + positioned.line.fonts[0].baseline_offset * layout.font_size),
        )
        for positioned in layout.lines
    ]


@lru_cache(maxsize=128)
def _rasterize_line(shaped: ShapedText, font_size: int, stroke_width: int) -> Bitmap:
    bitmaps = []
    for font, glyph_id, x, y in shaped.glyphs:
        column, subpixel = divmod(round(x * font_size * SUBPIXEL_COUNT), SUBPIXEL_COUNT)
        bitmap = rasterize_glyph(font, glyph_id, font_size, subpixel, stroke_width)
        bitmaps.append((bitmap, column, round(y * font_size)))
    return _merge_bitmaps(bitmaps, _get_bounds(bitmaps))


def _rasterize_caret(layout: TextLayout, index: int) -> _PositionedBitmap:
    width = max(1, round(layout.font_size * _CARET_WIDTH))
    height = round(layout.font_size * _CARET_HEIGHT)
    bitmap = Bitmap(np.full((height, width), 255, np.uint8), -(width // 2), -(height // 2))
    return bitmap, round(layout.get_caret_x(index)), round(layout.lines[layout.find_row(index)].y)


def _get_bounds(bitmaps: Sequence[_PositionedBitmap]) -> tuple[int, int, int, int]:
    """Return the left, top, right and bottom of the bitmaps that are not empty."""
    boxes = [
        (left, top, left + bitmap.coverage.shape[1], top + bitmap.coverage.shape[0])
        for bitmap, x, y in bitmaps
        if bitmap.coverage.size
        for left, top in [(x + bitmap.left, y + bitmap.top)]
    ]
    lefts, tops, rights, bottoms = zip(*boxes or [(0, 0, 0, 0)], strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def _merge_bitmaps(
    bitmaps: Sequence[_PositionedBitmap], bounds: tuple[int, int, int, int]
) -> Bitmap:
    left, top, right, bottom = bounds
    coverage = np.zeros((bottom - top, right - left), np.uint8)
    for bitmap, x, y in bitmaps:
        if bitmap.coverage.size:
            row, column = y + bitmap.top - top, x + bitmap.left - left
            height, width = bitmap.coverage.shape
            region = coverage[row : row + height, column : column + width]
            # Saturating addition leaves no seam where two joined glyphs share a pixel.
            region += np.minimum(bitmap.coverage, 255 - region)
    return Bitmap(coverage, left, top)
