"""The drawables that scenes consist of.

Tasks describe screens with these frozen records, and the display renders and caches each.
Lengths are pixels of a screen 1,080 high, with the origin at its centre and y pointing up.
"""

from dataclasses import dataclass
from math import cos, pi, sin
from pathlib import Path
from typing import NamedTuple, Protocol

from PIL import Image, ImageDraw

from tempolearn.stimuli.images import load_image, load_scene

LAYOUT_WIDTH, LAYOUT_HEIGHT = 1440, 1080
SUPERSAMPLING = 3

GREY = "#808080"
WHITE = "#ffffff"
BLACK = "#000000"
CARD = "#2f3237"
KEYCAP = "#4b5058"
MUTED = "#c3c8d0"
ACCENT = "#ffd24a"
CLEAR = "#00000000"


@dataclass(frozen=True)
class Canvas:
    """The render target.

    Attributes
    ----------
    width, height
        The size in device pixels.
    font, bold_font
        The font files for regular and bold text.
    """

    width: int
    height: int
    font: Path
    bold_font: Path

    @property
    def scale(self) -> float:
        """Device pixels per layout pixel. A screen narrower than 4:3 is fitted by its width."""
        return min(self.height / LAYOUT_HEIGHT, self.width / LAYOUT_WIDTH)

    def to_pixels(self, length: float) -> int:
        """Convert a length to device pixels.

        Parameters
        ----------
        length
            In layout pixels.

        Returns
        -------
        int
            The rounded length, at least 1.
        """
        return max(1, round(length * self.scale))

    def to_device(self, x: float, y: float) -> tuple[float, float]:
        """Convert a layout point to device pixels.

        Parameters
        ----------
        x, y
            Layout pixels from the centre, with y pointing up.

        Returns
        -------
        tuple of float
            x and y from the top left, with y pointing down.
        """
        return self.width / 2 + x * self.scale, self.height / 2 - y * self.scale

    def to_layout(self, x_fraction: float, y_fraction: float) -> tuple[float, float]:
        """Convert a position relative to the window's size to a layout point.

        Parameters
        ----------
        x_fraction, y_fraction
            Fractions of the width and the height, from the bottom left.

        Returns
        -------
        tuple of float
            x and y in layout pixels from the centre.
        """
        return (x_fraction - 0.5) * self.width / self.scale, (
            y_fraction - 0.5
        ) * self.height / self.scale


class Drawable(Protocol):
    """A hashable description of an image. Equal drawables share one texture."""

    def render(self, canvas: Canvas) -> Image.Image:
        """Render the image.

        Parameters
        ----------
        canvas
            The render target, which determines the scale and the fonts.

        Returns
        -------
        PIL.Image.Image
            An RGBA image in device pixels.
        """


class SceneItem(NamedTuple):
    """A drawable and its position.

    Attributes
    ----------
    drawable
        The image to draw.
    x, y
        The position of its centre, in layout pixels.
    """

    drawable: Drawable
    x: float = 0
    y: float = 0


Scene = tuple[SceneItem, ...]


class Area(NamedTuple):
    """A named rectangle, for clicks and for the tracker's interest areas.

    Attributes
    ----------
    name
        The label of the interest area.
    x, y
        The position of the centre, in layout pixels.
    width, height
        The size in layout pixels.
    """

    name: str
    x: float
    y: float
    width: float
    height: float

    def contains(self, x: float, y: float) -> bool:
        """Return whether a point is inside the rectangle or on its edge.

        Parameters
        ----------
        x, y
            The point, in layout pixels.

        Returns
        -------
        bool
        """
        return abs(x - self.x) <= self.width / 2 and abs(y - self.y) <= self.height / 2


@dataclass(frozen=True)
class ImageFile:
    """An image file, fitted into a square.

    Attributes
    ----------
    path
        The image file.
    size
        The side length of the square, in layout pixels.
    """

    path: Path
    size: float

    def render(self, canvas: Canvas) -> Image.Image:
        """Return the scaled image; see `Drawable.render`."""
        return load_image(self.path, canvas.to_pixels(self.size))


@dataclass(frozen=True)
class BackgroundImage:
    """An image file that fills a rectangle.

    Attributes
    ----------
    path
        The image file.
    size
        The width and the height in layout pixels. By default the image fills the screen.
    """

    path: Path
    size: tuple[float, float] | None = None

    def render(self, canvas: Canvas) -> Image.Image:
        """Return the scaled image; see `Drawable.render`."""
        if self.size is None:
            return load_scene(self.path, (canvas.width, canvas.height))
        return load_scene(
            self.path, (canvas.to_pixels(self.size[0]), canvas.to_pixels(self.size[1]))
        )


@dataclass(frozen=True)
class Box:
    """A rectangle.

    Attributes
    ----------
    width, height
        The size in layout pixels.
    fill
        A colour, such as `"#ffd24a"`. By default the rectangle is transparent.
    radius
        The radius of the corners, in layout pixels.
    outline
        The colour of the outline. By default there is none.
    line
        The width of the outline, in layout pixels.
    """

    width: float
    height: float
    fill: str = CLEAR
    radius: float = 0
    outline: str | None = None
    line: float = 0

    def render(self, canvas: Canvas) -> Image.Image:
        """Return the image of the rectangle; see `Drawable.render`."""
        supersampling = SUPERSAMPLING if self.radius else 1
        width, height = (
            canvas.to_pixels(self.width) * supersampling,
            canvas.to_pixels(self.height) * supersampling,
        )
        image = Image.new("RGBA", (width, height))
        ImageDraw.Draw(image).rounded_rectangle(
            (0, 0, width - 1, height - 1),
            self.radius * canvas.scale * supersampling,
            self.fill,
            self.outline,
            canvas.to_pixels(self.line) * supersampling,
        )
        return image.reduce(supersampling)


def create_disc(
    diameter: float, fill: str = CLEAR, outline: str | None = None, line: float = 0
) -> Box:
    """Return a circle.

    Parameters
    ----------
    diameter
        In layout pixels.
    fill, outline
        Colours, such as `"#ffd24a"`. By default the circle is transparent and has no outline.
    line
        The width of the outline, in layout pixels.

    Returns
    -------
    Box
    """
    return Box(diameter, diameter, fill, diameter, outline, line)


@dataclass(frozen=True)
class Star:
    """A cartoon star.

    Attributes
    ----------
    size
        The outer diameter, in layout pixels.
    fill, outline
        Colours, such as `"#ffd24a"`.
    spikes
        The number of points.
    """

    size: float
    fill: str
    outline: str
    spikes: int = 11

    def render(self, canvas: Canvas) -> Image.Image:
        """Return the image of the star; see `Drawable.render`."""
        side = canvas.to_pixels(self.size) * SUPERSAMPLING
        image = Image.new("RGBA", (side, side))
        corners = [
            (side * (0.5 + radius * sin(angle)), side * (0.5 - radius * cos(angle)))
            for index in range(2 * self.spikes)
            for radius, angle in [(0.37 if index % 2 else 0.5, index * pi / self.spikes)]
        ]
        ImageDraw.Draw(image).polygon(corners, self.fill, self.outline, side // 40)
        return image.reduce(SUPERSAMPLING)


@dataclass(frozen=True)
class CompositeImage:
    """Several drawables, rendered as one image.

    Attributes
    ----------
    background
        The bottom layer, which determines the image's size.
    items
        The other layers, from the back to the front. Positions are relative to the centre of
        `background`.
    """

    background: Drawable
    items: Scene

    def render(self, canvas: Canvas) -> Image.Image:
        """Return the composited image; see `Drawable.render`."""
        image = self.background.render(canvas).copy()
        images = {
            drawable: drawable.render(canvas) for drawable in {item.drawable for item in self.items}
        }
        for drawable, x, y in self.items:
            layer = images[drawable]
            left = (image.width - layer.width) / 2 + x * canvas.scale
            top = (image.height - layer.height) / 2 - y * canvas.scale
            image.alpha_composite(layer, (round(left), round(top)))
        return image
