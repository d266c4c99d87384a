"""Font subsets, which make a PDF with editable text about twice as fast to write.

matplotlib parses a whole font, including its layout tables, for every PDF that embeds it.
"""

import string
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from fontTools import subset
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont
from matplotlib.text import Text

COMMON_CHARACTERS = frozenset(string.printable + "−×±·–")
UNUSED_TABLES = ["GDEF", "GPOS", "GSUB", "MATH", "FFTM"]


@contextmanager
def use_reduced_fonts(figure: Figure) -> Iterator[None]:
    """Within the context, give each text of `COMMON_CHARACTERS` a reduced copy of its font."""
    originals = {
        text: text.get_fontproperties().copy()
        for text in figure.findobj(Text)
        if text.get_text() and COMMON_CHARACTERS.issuperset(text.get_text())
    }
    try:
        for text, properties in originals.items():
            text.get_fontproperties().set_file(_write_reduced_font(findfont(properties)))
        yield
    finally:
        for text, properties in originals.items():
            text.set_fontproperties(properties)


@cache
def _create_font_directory() -> TemporaryDirectory[str]:
    """Return a directory that is removed at exit. Windows cannot remove a font that is open."""
    return TemporaryDirectory(prefix="tempolearn-fonts-", ignore_cleanup_errors=True)


@cache
def _write_reduced_font(source: str) -> str:
    options = subset.Options(glyph_names=True, name_IDs=["*"], legacy_kern=True)
    options.drop_tables += UNUSED_TABLES
    options.font_number = getattr(source, "face_index", 0)  # matplotlib 3.11 and later
    path = Path(_create_font_directory().name, f"{options.font_number}-{Path(source).stem}.ttf")
    with subset.load_font(source, options) as font:
        subsetter = subset.Subsetter(options)
        subsetter.populate(text="".join(COMMON_CHARACTERS))
        subsetter.subset(font)
        font.save(path)
    return str(path)
