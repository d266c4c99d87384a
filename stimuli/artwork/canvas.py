"""SVG drawing primitives: outlined, cel-shaded shapes, lit from the upper left."""

import io
import math
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import resvg_py
from PIL import Image, ImageColor

OUTLINE_COLOUR = "#2a1830"
WHITE = "#ffffff"


def mix_colours(start_colour: str, end_colour: str, fraction: float) -> str:
    channel_pairs = zip(ImageColor.getrgb(start_colour), ImageColor.getrgb(end_colour), strict=True)
    return "#" + "".join(
        f"{round(start + (end - start) * fraction):02x}" for start, end in channel_pairs
    )


def darken_colour(colour: str, fraction: float = 0.22) -> str:
    return mix_colours(colour, "#2c1648", fraction)


def lighten_colour(colour: str, fraction: float = 0.25) -> str:
    return mix_colours(colour, "#fffbe8", fraction)


def create_ellipse(x: float, y: float, radius_x: float, radius_y: float | None = None) -> str:
    arc = f"a{radius_x} {radius_y or radius_x} 0 1 1"
    return f"M{x - radius_x} {y}{arc} {2 * radius_x} 0{arc} {-2 * radius_x} 0Z"


def create_rectangle(
    x: float, y: float, width: float, height: float, corner_radius: float = 0
) -> str:
    radius = corner_radius
    inner_width, inner_height = width - 2 * radius, height - 2 * radius
    return (
        f"M{x + radius} {y}"
        f"h{inner_width}q{radius} 0 {radius} {radius}"
        f"v{inner_height}q0 {radius} {-radius} {radius}"
        f"h{-inner_width}q{-radius} 0 {-radius} {-radius}"
        f"v{-inner_height}q0 {-radius} {radius} {-radius}Z"
    )


def create_polygon(points: Sequence[tuple[float, float]]) -> str:
    return "M" + " ".join(f"{x:.1f} {y:.1f}" for x, y in points) + "Z"


def get_ellipse_point(
    x: float, y: float, radius_x: float, radius_y: float, angle_in_turns: float
) -> tuple[float, float]:
    """Return the point on an ellipse at `angle_in_turns` (0 to 1), clockwise from its top."""
    angle_rad = angle_in_turns * math.tau
    return x + radius_x * math.sin(angle_rad), y - radius_y * math.cos(angle_rad)


def create_star(
    x: float, y: float, radius: float, tip_count: int = 4, inner_radius_ratio: float = 0.3
) -> str:
    radii = [radius, radius * inner_radius_ratio] * tip_count
    return create_polygon(
        [
            get_ellipse_point(x, y, vertex_radius, vertex_radius, i / len(radii))
            for i, vertex_radius in enumerate(radii)
        ]
    )


class Canvas:
    """An SVG document. Each `path` is SVG path data, and paths are drawn in call order."""

    def __init__(self, left: int, top: int, width: int, height: int) -> None:
        self.view_box = (left, top, width, height)
        self.rng = random.Random(1)
        self._svg_fragments: list[str] = []
        self._x_sign = 1

    def fill_path(self, path: str, paint: str, opacity: float = 1) -> None:
        self._svg_fragments.append(f'<path d="{path}" fill="{paint}" opacity="{opacity}"/>')

    def stroke_path(
        self, path: str, paint: str = OUTLINE_COLOUR, width: float = 3, opacity: float = 1
    ) -> None:
        self._svg_fragments.append(
            f'<path d="{path}" fill="none" stroke="{paint}" stroke-width="{width}" '
            f'opacity="{opacity}" stroke-linecap="round" stroke-linejoin="round"/>'
        )

    def draw_shape(
        self, path: str, colour: str, shadow_depth: float = 8, outline_width: float = 3
    ) -> None:
        """Draw `path` filled and outlined, with `shadow_depth` units of shading at the bottom."""
        if outline_width:
            self.stroke_path(path, darken_colour(colour, 0.74), 2 * outline_width)
        self.fill_path(path, darken_colour(colour, 0.2))
        with (
            self.clip_to_path(path),
            self.apply_transform(-0.8 * shadow_depth * self._x_sign, -shadow_depth),
        ):
            self.fill_path(path, self.create_gradient(lighten_colour(colour, 0.2), colour))

    def draw_tube(self, path: str, colour: str, width: float, outline_width: float = 3) -> None:
        self.stroke_path(path, darken_colour(colour, 0.74), width + 2 * outline_width)
        self.stroke_path(path, darken_colour(colour, 0.15), width)
        with self.apply_transform(-0.13 * width * self._x_sign, -0.13 * width):
            self.stroke_path(path, colour, 0.62 * width)

    def create_gradient(self, *colours: str) -> str:
        """Return the URL of a linear gradient through `colours`, from top to bottom."""
        stops = "".join(
            f'<stop offset="{i / (len(colours) - 1)}" stop-color="{colour}"/>'
            for i, colour in enumerate(colours)
        )
        return self._add_definition("linearGradient", stops, 'x2="0" y2="1"')

    def draw_glow(self, path: str, colour: str, opacity: float = 0.6) -> None:
        stops = "".join(
            f'<stop offset="{offset}" stop-color="{colour}" stop-opacity="{alpha}"/>'
            for offset, alpha in ((0, 1), (0.5, 0.4), (1, 0))
        )
        self.fill_path(path, self._add_definition("radialGradient", stops), opacity)

    def draw_shadow(self, x: float, y: float, radius_x: float) -> None:
        self.fill_path(create_ellipse(x, y, radius_x, radius_x * 0.22), OUTLINE_COLOUR, 0.2)

    def create_scalloped_path(
        self, x: float, y: float, radius_x: float, radius_y: float, lobe_count: int = 10
    ) -> str:
        """Return an elliptical path with `lobe_count` random lobes, e.g. for foliage or fur."""
        angles_in_turns = [
            (i + self.rng.uniform(-0.22, 0.22)) / lobe_count for i in range(lobe_count)
        ]
        points = [get_ellipse_point(x, y, radius_x, radius_y, angle) for angle in angles_in_turns]
        path = "M{:.1f} {:.1f}".format(*points[-1])
        for i, point in enumerate(points):
            radius = 0.6 * math.dist(points[i - 1], point)
            path += f"A{radius:.1f} {radius:.1f} 0 0 1 {point[0]:.1f} {point[1]:.1f}"
        return path + "Z"

    def sample_positions(
        self, position_count: int, left: float, top: float, right: float, bottom: float
    ) -> list[tuple[float, float, float]]:
        """Return `position_count` random (x, y, scale) tuples, sorted by y (back to front)."""
        sample_uniform = self.rng.uniform
        positions = [
            (sample_uniform(left, right), sample_uniform(top, bottom), sample_uniform(0.6, 1.3))
            for _ in range(position_count)
        ]
        return sorted(positions, key=lambda position: position[1])

    @contextmanager
    def apply_transform(
        self, x: float, y: float, scale: float = 1, rotation_deg: float = 0, x_sign: int = 1
    ) -> Iterator[None]:
        self._x_sign *= x_sign
        with self._open_group(
            f'transform="translate({x} {y}) scale({scale * x_sign} {scale}) rotate({rotation_deg})"'
        ):
            yield
        self._x_sign *= x_sign

    def iterate_mirrored(self) -> Iterator[int]:
        """Yield the x sign twice: 1 for no transform, then -1 for a reflection about x = 0."""
        for x_sign in (1, -1):
            with self.apply_transform(0, 0, x_sign=x_sign):
                yield x_sign

    @contextmanager
    def clip_to_path(self, path: str) -> Iterator[None]:
        clip_url = self._add_definition("clipPath", f'<path d="{path}"/>')
        with self._open_group(f'clip-path="{clip_url}"'):
            yield

    @contextmanager
    def add_border(self) -> Iterator[None]:
        """Add a white border to the enclosed shapes, for contrast against a dark hole."""
        filter_url = self._add_definition(
            "filter",
            '<feGaussianBlur in="SourceAlpha" stdDeviation="3.2"/>'
            '<feColorMatrix values="0 0 0 0 1  0 0 0 0 1  0 0 0 0 1  0 0 0 14 -0.7"/>'
            '<feMerge><feMergeNode/><feMergeNode in="SourceGraphic"/></feMerge>',
        )
        with self._open_group(f'filter="{filter_url}"'):
            yield

    def rasterise(self, width: int) -> Image.Image:
        view_box = " ".join(map(str, self.view_box))
        content = "".join(self._svg_fragments)
        svg = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{view_box}">{content}</svg>'
        png = resvg_py.svg_to_bytes(svg_string=svg, width=width, skip_system_fonts=True)
        return Image.open(io.BytesIO(bytes(png))).convert("RGBA")

    @contextmanager
    def _open_group(self, attributes: str) -> Iterator[None]:
        self._svg_fragments.append(f"<g {attributes}>")
        yield
        self._svg_fragments.append("</g>")

    def _add_definition(self, tag: str, content: str, attributes: str = "") -> str:
        element_id = f"d{len(self._svg_fragments)}"
        self._svg_fragments.append(f'<{tag} id="{element_id}" {attributes}>{content}</{tag}>')
        return f"url(#{element_id})"
