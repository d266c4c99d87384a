"""Load and validate font files, and rasterize their glyphs."""

import struct
from dataclasses import dataclass
from functools import lru_cache
from io import BytesIO
from pathlib import Path

import freetype
import matplotlib
import numpy as np
import uharfbuzz
from fontTools.ttLib import TTLibError
from fontTools.ttLib.sfnt import SFNTReader
from numpy.typing import NDArray

from tempolearn.errors import UserError

SUBPIXEL_COUNT = 4
_SFNT_SIGNATURES = (b"\0\1\0\0", b"true", b"OTTO", b"ttcf")
_FIXED_POINT_ONE = 1 << 16
_IDENTITY = freetype.Matrix(_FIXED_POINT_ONE, 0, 0, _FIXED_POINT_ONE)
# Light hinting moves points vertically only, so it agrees with HarfBuzz's unhinted advances.
_LOAD_FLAGS = freetype.FT_LOAD_TARGET_LIGHT | freetype.FT_LOAD_NO_BITMAP


@dataclass(frozen=True, eq=False)
class Font:
    """One font file, opened for shaping and for rasterizing."""

    path: Path
    shaper: uharfbuzz.Font
    face: freetype.Face
    code_points: frozenset[int]

    @property
    def baseline_offset(self) -> float:
        """Distance from the middle of a line down to its baseline, in em."""
        return float(self.face.ascender + self.face.descender) / 2 / self.face.units_per_EM


FontStack = tuple[Font, ...]
"""Fonts in order of preference. A grapheme is drawn with the first one that covers it."""


@dataclass(frozen=True, eq=False)
class Bitmap:
    """Pixel coverage from 0 to 255, and the offset of its top left corner (y points down)."""

    coverage: NDArray[np.uint8]
    left: int
    top: int


def load_font_stack(path: Path, bold: bool = False) -> FontStack:
    """Return the font at `path`, then matplotlib's DejaVu Sans, which has Hebrew and Arabic.

    Raises
    ------
    UserError
        If the file is missing, truncated, or not a TrueType or OpenType font with outlines.
    """
    fallback_name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    fallback_path = Path(matplotlib.get_data_path()) / "fonts" / "ttf" / fallback_name
    return _load_font(path, bold), _load_font(fallback_path, bold)


def check_outlines(font: Font) -> None:
    """Raise `UserError` if any glyph is corrupt, since a typed answer can use any of them."""
    font.face.set_pixel_sizes(0, 24)
    for glyph_id in range(font.face.num_glyphs):
        try:
            font.face.load_glyph(glyph_id, freetype.FT_LOAD_NO_SCALE)
        except freetype.FT_Exception as error:
            raise _create_font_error(font.path, f"glyph {glyph_id} is corrupt") from error


@lru_cache(maxsize=8192)
def rasterize_glyph(
    font: Font, glyph_id: int, size: int, subpixel: int = 0, stroke_width: int = 0
) -> Bitmap:
    """Return a glyph at `size` pixels per em, moved right by `subpixel / SUBPIXEL_COUNT` pixels."""
    font.face.set_pixel_sizes(0, size)
    font.face.set_transform(_IDENTITY, freetype.Vector(64 * subpixel // SUBPIXEL_COUNT, 0))
    font.face.load_glyph(glyph_id, _LOAD_FLAGS)
    glyph = font.face.glyph.get_glyph()
    if stroke_width:
        stroker = freetype.Stroker()
        cap, join = freetype.FT_STROKER_LINECAP_ROUND, freetype.FT_STROKER_LINEJOIN_ROUND
        stroker.set(64 * stroke_width, cap, join, 0)
        glyph.stroke(stroker, True)
    rendered = glyph.to_bitmap(freetype.FT_RENDER_MODE_NORMAL, freetype.Vector(0, 0), True)
    bitmap = rendered.bitmap
    coverage = np.array(bitmap.buffer, np.uint8).reshape(bitmap.rows, bitmap.pitch)
    return Bitmap(coverage[:, : bitmap.width], rendered.left, -rendered.top)


@lru_cache(maxsize=8)
def _load_font(path: Path, bold: bool) -> Font:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise _create_font_error(path, error.strerror) from error
    if not data.startswith(_SFNT_SIGNATURES):
        raise _create_font_error(path, "it is not in TrueType or OpenType format")
    try:
        tables = SFNTReader(BytesIO(data), fontNumber=0).tables.values()
        # FreeType ignores tables past the end of the file, which could silently disable shaping.
        if any(table.offset + table.length > len(data) for table in tables):
            raise _create_font_error(path, "the file is truncated")
        face = freetype.Face(BytesIO(data))
    except (TTLibError, AssertionError, ValueError, struct.error, freetype.FT_Exception) as error:
        raise _create_font_error(path, "the file is corrupt") from error
    shaper = uharfbuzz.Font(uharfbuzz.Face(uharfbuzz.Blob(data)))
    if not face.is_scalable or not shaper.face.unicodes:
        raise _create_font_error(path, "it has no outlines for Unicode characters")
    if face.has_multiple_masters:
        # The default instance of a variable font is often its thinnest.
        shaper.set_variations({"wght": 700 if bold else 400})
        face.set_var_design_coords(shaper.get_var_coords_design())
    return Font(path, shaper, face, frozenset(shaper.face.unicodes))


def _create_font_error(path: Path, cause: str | None) -> UserError:
    return UserError(
        f"{path} cannot be read as a font ({cause}). Set `font` under [stimuli] in study.toml to "
        "a .ttf, .otf or .ttc file in the study directory."
    )
