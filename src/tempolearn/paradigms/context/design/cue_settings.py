"""The `[cue]` section of a context study."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from tempolearn.design.toml_files import SettingsSection
from tempolearn.paradigms.context.design.structure import CONTEXT_LABELS

DEFAULT_BORDER_COLOURS = ("white", "black", "#e69f00", "#0072b2", "#009e73", "#cc79a7")


def convert_colour(colour: str) -> tuple[int, ...]:
    """Return the channels of a CSS colour. Raise `ValueError` if `colour` is not one."""
    from PIL import ImageColor

    return ImageColor.getrgb(colour)


def _parse_colour(value: Any) -> str:
    colour = str(value).strip().lower()
    try:
        is_opaque = colour in DEFAULT_BORDER_COLOURS or len(convert_colour(colour)) == 3
    except ValueError:
        is_opaque = False
    if not is_opaque:
        raise ValueError(
            f'{repr(value)[:60]} is not a colour. Use a CSS name such as "red", or "#rrggbb".'
        )
    return colour


Colour = Annotated[str, BeforeValidator(_parse_colour)]


class ContextCue(SettingsSection):
    """What signals the context, in every condition but "unsignaled". Which context gets which
    colour, scene, tone or position is counterbalanced."""

    type: Literal["border", "background", "tone", "position", "none"] = "border"
    """A "border" around each object, a "background" scene, a "tone" with each object, the
    "position" of the whole display, or "none"."""
    validity: float = Field(1.0, ge=0, le=1)
    """The proportion of learning runs whose cue matches the context. The others show another
    context's cue. In the 2AFC test it always matches."""
    border_colours: tuple[Colour, ...] = Field(
        DEFAULT_BORDER_COLOURS, min_length=2, max_length=len(CONTEXT_LABELS)
    )
    """A colour for each context, as a CSS name or "#rrggbb". Spare ones are not used."""
    border_width: int = Field(12, ge=1, le=200)
    """The border's width, in pixels on a screen 1,080 high."""
    position_offset: int = Field(240, ge=20, le=600)
    """The outermost positions are this many pixels left and right of the centre."""
