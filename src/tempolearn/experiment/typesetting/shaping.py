"""Convert characters to positioned glyphs. Lengths are in em, so one result serves every size."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import uharfbuzz
from fontTools.unicodedata import script as get_script

from tempolearn.experiment.typesetting.direction import get_visual_order
from tempolearn.experiment.typesetting.fonts import Font, FontStack
from tempolearn.experiment.typesetting.segmentation import find_grapheme_boundaries

_NEUTRAL_SCRIPTS = ("Zyyy", "Zinh", "Zzzz")


class Glyph(NamedTuple):
    font: Font
    glyph_id: int
    x: float
    y: float


@dataclass(frozen=True, eq=False)
class ShapedText:
    """Glyphs in visual order, from x = 0 to `width`."""

    glyphs: tuple[Glyph, ...]
    width: float
    edges: tuple[tuple[float, float], ...]
    """The x of each character's leading and trailing edge. A ligature is divided equally."""


@dataclass
class _Run:
    start: int
    end: int
    level: int
    font: Font
    script: str | None


def shape_text(text: str, levels: bytes, fonts: FontStack) -> ShapedText:
    """Shape `text` as one line, given each character's embedding level."""
    runs, code_points = _split_runs(text, levels, fonts), [ord(character) for character in text]
    glyphs, edges, x = [], [(0.0, 0.0)] * len(text), 0.0
    for run in (runs[index] for index in get_visual_order([run.level for run in runs])):
        scale = 1 / run.font.shaper.face.upem
        extents: dict[int, tuple[float, float]] = {}
        for cluster, glyph_id, position in _shape_run(code_points, run):
            x_offset, y_offset = position.x_offset * scale, position.y_offset * scale
            glyphs.append(Glyph(run.font, glyph_id, x + x_offset, -y_offset))
            left = extents[cluster][0] if cluster in extents else x
            x += position.x_advance * scale
            extents[cluster] = (left, x)
        for start, end in pairwise([*sorted(extents), run.end]):
            leading, trailing = extents[start][:: -1 if run.level % 2 else 1]
            step = (trailing - leading) / (end - start)
            for offset in range(end - start):
                edges[start + offset] = (leading + offset * step, leading + (offset + 1) * step)
    return ShapedText(tuple(glyphs), x, tuple(edges))


def _split_runs(text: str, levels: bytes, fonts: FontStack) -> list[_Run]:
    """Split `text` where the level, font or script changes. Punctuation continues any script."""
    runs: list[_Run] = []
    for start, end in pairwise(find_grapheme_boundaries(text)):
        font, script = _classify_grapheme(text[start:end], fonts)
        run = runs[-1] if runs else None
        if (
            run
            and run.level == levels[start]
            and run.font is font
            and (script == run.script or script is None or run.script is None)
        ):
            run.end, run.script = end, run.script or script
        else:
            runs.append(_Run(start, end, levels[start], font, script))
    return runs


@lru_cache(maxsize=8192)
def _classify_grapheme(grapheme: str, fonts: FontStack) -> tuple[Font, str | None]:
    """Return the first font that covers `grapheme`, and its ISO 15924 script unless neutral."""
    # HarfBuzz composes and decomposes characters, and needs no glyph for format characters.
    visible = "".join(
        character
        for character in grapheme
        if unicodedata.category(character) != "Cf" and not "\ufe00" <= character <= "\ufe0f"
    )
    forms = (visible, unicodedata.normalize("NFC", visible), unicodedata.normalize("NFD", visible))
    covering = (font for font in fonts for form in forms if font.code_points >= {*map(ord, form)})
    script = get_script(grapheme[0])
    return next(covering, fonts[0]), None if script in _NEUTRAL_SCRIPTS else script


def _shape_run(
    code_points: list[int], run: _Run
) -> Iterator[tuple[int, int, uharfbuzz.GlyphPosition]]:
    """Yield each glyph's character index, glyph ID and position, from left to right."""
    # The adjacent characters decide the joining forms. HarfBuzz reads at most five on each side.
    first = max(run.start - 5, 0)
    buffer = uharfbuzz.Buffer()
    buffer.add_codepoints(code_points[first : run.end + 5], run.start - first, run.end - run.start)
    buffer.direction = "rtl" if run.level % 2 else "ltr"
    buffer.script = run.script or "Zyyy"
    uharfbuzz.shape(run.font.shaper, buffer)
    for info, position in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True):
        yield first + info.cluster, info.codepoint, position
