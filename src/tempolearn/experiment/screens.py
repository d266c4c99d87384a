"""Drawables that several tasks use: pages, keycaps, answer buttons and banners."""

from dataclasses import dataclass

from PIL import Image

from tempolearn.experiment.drawables import (
    ACCENT,
    CARD,
    KEYCAP,
    MUTED,
    WHITE,
    Box,
    Canvas,
    CompositeImage,
    Drawable,
    SceneItem,
)
from tempolearn.experiment.text import Text

CARD_WIDTH, CARD_MARGIN, MAX_CARD_HEIGHT, CARD_SPACING = 1240, 56, 1000, 34
MAX_HEADING_CHARACTERS = 70
OPTION_WIDTH, OPTION_HEIGHT = 270, 200
QUESTION_Y = 380


@dataclass(frozen=True)
class Page:
    """A card with a heading, paragraphs, a figure and a footer.

    Attributes
    ----------
    text
        The paragraphs, which shrink to fit the screen. A first line of at most 70 characters is the
        heading if a blank line follows it.
    footer
        A highlighted line that says how to continue.
    figure
        A drawable between the text and the footer.
    """

    text: str
    footer: str = ""
    figure: Drawable | None = None

    def render(self, canvas: Canvas) -> Image.Image:
        """Return the image of the card; see `Drawable.render`."""
        heading, separator, body = self.text.partition("\n\n")
        if not separator or len(heading) > MAX_HEADING_CHARACTERS or "\n" in heading:
            heading, body = "", self.text
        width = CARD_WIDTH - 3 * CARD_MARGIN

        def measure_height(drawable: Drawable) -> float:
            return drawable.render(canvas).height / canvas.scale

        above = [Text(heading, 52, width=width, bold=True)] if heading else []
        below = [self.figure] if self.figure else []
        below += [Text(self.footer, 28, ACCENT, width)] if self.footer else []
        heights = {drawable: measure_height(drawable) for drawable in (*above, *below)}
        max_body_height = (
            MAX_CARD_HEIGHT - 2 * CARD_MARGIN - sum(heights.values()) - CARD_SPACING * len(heights)
        )
        if body.strip():
            above.append(Text(body.strip(), 34, width=width, height=max_body_height))
            heights[above[-1]] = measure_height(above[-1])
        total_height = sum(heights.values()) + CARD_SPACING * (len(heights) - 1)
        items, top = [], total_height / 2
        for drawable in (*above, *below):
            items.append(SceneItem(drawable, 0, top - heights[drawable] / 2))
            top -= heights[drawable] + CARD_SPACING
        card = Box(CARD_WIDTH, total_height + 2 * CARD_MARGIN, CARD, 28)
        return CompositeImage(card, tuple(items)).render(canvas)


def create_keycap(key: str) -> Drawable:
    """Create the image of a key.

    Parameters
    ----------
    key
        The key's name, which is shown in upper case.

    Returns
    -------
    Drawable
        A square of 78 layout pixels.
    """
    label = Text(key.upper(), 36, width=66, bold=True)
    return CompositeImage(Box(78, 78, KEYCAP, 14, MUTED, 3), (SceneItem(label),))


def create_option(
    key: str, label: str, is_selected: bool = False, width: float = OPTION_WIDTH
) -> Drawable:
    """Create an answer button, with its key above its label.

    Parameters
    ----------
    key
        The name of the key that selects the answer.
    label
        The answer, which shrinks to fit one line.
    is_selected
        Whether the button is highlighted.
    width
        The width in layout pixels.

    Returns
    -------
    Drawable
        A button that is 200 layout pixels high.
    """
    background = Box(width, OPTION_HEIGHT, CARD, 22, ACCENT if is_selected else None, 7)
    text = Text(label, 34, width=width - 24)
    return CompositeImage(
        background, (SceneItem(create_keycap(key), 0, 32), SceneItem(text, 0, -52))
    )


def create_banner(text: str, size: float = 38) -> Drawable:
    """Create text on a dark strip, which is legible on any background.

    Parameters
    ----------
    text
        The text, which wraps and shrinks to fit the strip.
    size
        The font size in layout pixels.

    Returns
    -------
    Drawable
        A strip of 1,400 by 116 layout pixels.
    """
    label = Text(text, size, WHITE, width=1320, height=104)
    return CompositeImage(Box(1400, 116, CARD, 22), (SceneItem(label),))


def create_question_heading(text: str) -> SceneItem:
    """Return a banner with `text`, at the position of every question."""
    return SceneItem(create_banner(text), 0, QUESTION_Y)
