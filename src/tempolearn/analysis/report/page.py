"""A self-contained HTML page made of sections. All text is escaped."""

import base64
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2
import pandas as pd
from markupsafe import Markup, escape

from tempolearn import __version__
from tempolearn.analysis.report import sentences
from tempolearn.analysis.stats.results import Result
from tempolearn.text_files import replace_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DOT_KEY = "Each dot is a participant, and each black bar a mean with its 95% interval."


@dataclass(frozen=True)
class ParagraphBlock:
    """A paragraph.

    Attributes
    ----------
    text
        The text, in which *text* is set in italics and `text` as code.
    """

    text: str


@dataclass(frozen=True)
class HeadingBlock:
    """A heading inside a section.

    Attributes
    ----------
    text
        The heading, without markup.
    """

    text: str


@dataclass(frozen=True)
class NoticeBlock:
    """A highlighted warning."""

    text: str


@dataclass(frozen=True)
class DefinitionsBlock:
    """Terms with their definitions, which may have the markup of a paragraph."""

    definitions: Mapping[str, str]


@dataclass(frozen=True)
class TableBlock:
    """A numbered table.

    Attributes
    ----------
    rows
        The cells. The index is not shown.
    caption
        The text above the table.
    decimals
        The number of decimal places of floating-point cells.
    folded
        Collapse the table until it is clicked.
    """

    rows: pd.DataFrame
    caption: str
    decimals: int = 3
    folded: bool = False


@dataclass(frozen=True)
class FigureBlock:
    """A numbered figure.

    Attributes
    ----------
    name
        Writing the page also saves the figure as figures/NAME.png and .pdf.
    figure
        The matplotlib figure.
    caption
        The text below the figure, with the markup of a paragraph.
    """

    name: str
    figure: "Figure"
    caption: str


@dataclass(frozen=True)
class ResultsBlock:
    """Results as sentences.

    Attributes
    ----------
    results
        A row each.
    published
        By (test, group), the published result to show beside the row.
    alpha
        Rows with a smaller `decisive_p` are highlighted.
    folded
        If given, the block is collapsed under this label.
    """

    results: Sequence[Result]
    published: Mapping[tuple[str, str], str] = field(default_factory=dict)
    alpha: float = 0.05
    folded: str = ""

    @property
    def shared_notes(self) -> list[str]:
        """The notes that several results have, which are shown once, below the table."""
        counts = Counter(result.note for result in self.results if result.note)
        return [note for note, count in counts.items() if count > 1]


@dataclass(frozen=True)
class ScoreScale:
    """One participant's score on an axis, among the quartiles of the sample."""

    label: str
    text: str
    value: float
    limits: tuple[float, float]
    chance: float
    quartiles: tuple[float, float, float]


@dataclass(frozen=True)
class LineChart:
    """A small line chart over steps 1, 2, ...; it is drawn as SVG, which is fast for thousands."""

    title: str
    lines: Mapping[str, Sequence[float]]
    limits: tuple[float, float]


@dataclass(frozen=True)
class ParticipantBlock:
    """One participant's page, collapsed in the list of participants."""

    name: str
    summary: str
    flagged: bool
    metadata: Mapping[str, str]
    scales: Sequence[ScoreScale]
    charts: Sequence[LineChart]
    typed_answers: Mapping[str, str]


Block = (
    ParagraphBlock
    | HeadingBlock
    | NoticeBlock
    | DefinitionsBlock
    | TableBlock
    | FigureBlock
    | ResultsBlock
    | ParticipantBlock
)


@dataclass(frozen=True)
class ReportSection:
    """A titled part of the page, listed in its contents.

    Attributes
    ----------
    title
        The heading.
    blocks
        The section's content, in order.
    tasks
        If given, a study's report has this section only if one of these tasks has rows.
    beyond_paper
        Mark the heading as beyond the paper, instead of each of the section's results.
    """

    title: str
    blocks: Sequence[Block]
    tasks: Sequence[str] = ()
    beyond_paper: bool = False


def format_paragraph(title: str, parts: Sequence[str]) -> str:
    """Join the non-empty `parts` under a run-in `title`. Return "" if there are none."""
    text = " ".join(filter(None, parts))
    return f"*{title}.* {text}" if text else ""


def write_page(
    path: Path, title: str, sections: Sequence[ReportSection], simulated: bool, subtitle: str = ""
) -> Path:
    """Write the page, and its figures into a directory "figures" beside it.

    With `simulated`, the page and every table and figure are labelled as simulated.
    """
    from tempolearn.analysis.plotting import PALETTE, save_figure

    images = {
        block.name: base64.b64encode(
            save_figure(block.figure, path.parent / "figures" / block.name, simulated)
        ).decode("ascii")
        for section in sections
        for block in section.blocks
        if isinstance(block, FigureBlock)
    }
    html = _load_template().render(
        title=title,
        subtitle=subtitle,
        sections=sections,
        simulated=simulated,
        images=images,
        palette=PALETTE,
        version=__version__,
    )
    replace_text(path, html, durable=False)
    return path


@cache
def _load_template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "inline_markup": _format_inline_markup,
        "format_cell": _format_cell,
        "sentence": sentences.sentence,
    }
    return environment.get_template("page.html")


def _format_inline_markup(text: str) -> Markup:
    """Escape `text`, mark up *italics* and `code`, and prevent line breaks inside "p = .05"."""
    html = str(escape(text))
    html = re.sub(
        r"(?:\S+\(\d+, )?\S+ (?:=|&lt;|&gt;) \S+|\[\S+, \S+\]",
        r'<span class="nowrap">\g<0></span>',
        html,
    )
    html = re.sub(r"`([^`]+)`", r"<code>\1</code>", html)
    return Markup(re.sub(r"\*(\w[^*<]*)\*", r"<i>\1</i>", html))


def _format_cell(value: object, decimals: int) -> str:
    if pd.isna(value):
        return "n/a"
    return sentences.format_fixed(value, decimals) if isinstance(value, float) else str(value)
