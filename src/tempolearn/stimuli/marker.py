"""Embed an x or a + in an image of an object."""

from typing import Literal

import numpy as np
from PIL import Image

from tempolearn.arguments import check_argument_types
from tempolearn.errors import UserError
from tempolearn.stimuli.colorimetry import (
    LUMINANCE_WEIGHTS,
    compute_lightness,
    convert_lightness_to_luminance,
    convert_luminance_to_lightness,
    decode_srgb,
    encode_srgb,
)

MARKER_CONTRAST = 0.16
MIN_CONTRAST_TO_NOISE = 5

# Proportions of the image's width: 36 by 6 pixels on an object shown 350 wide.
_BAR_LENGTH = 36 / 350
_BAR_WIDTH = 6 / 350
_ANGLES = {"plus": 0.0, "x": np.pi / 4}
_SUBPIXELS = 8
_BACKDROP_TOLERANCE = 24  # grey levels; above JPEG noise
_SCREEN_GREY = 0.5
# In bar lengths: the disc in which texture is measured, and the radius at which blending ends.
_DISC_RADIUS, _BLEND_RADIUS = 0.525, 0.95
_BLEND_STRENGTHS = np.linspace(0.05, 1, 20)
# Black and white limit the step. 98% of the disc must allow this fraction of it.
_MIN_STEP_FRACTION, _STEP_QUANTILE = 0.75, 0.02


@check_argument_types
def add_marker(
    image: Image.Image, marker: Literal["x", "plus"], contrast: float = MARKER_CONTRAST
) -> Image.Image:
    """Draw a marker on the body of an object, as near the centre as it fits.

    The marker is a step in CIE lightness from the surface beneath, so it is about equally legible
    on any object and keeps its hue and shading. The step is negative, except on a dark surface.

    Where texture would mask the marker, a soft disc under it is first blended towards its mean
    colour, just enough for the step to be `MIN_CONTRAST_TO_NOISE` times the texture's RMS. The
    disc is the same for both markers.

    Parameters
    ----------
    image
        The object at its displayed size, as `load_image` returns it.
    marker
        `"plus"`, or `"x"` for the same cross rotated by 45 degrees.
    contrast
        The size of the step in L* / 100, from 0 to 1.

    Returns
    -------
    PIL.Image.Image
        An RGBA copy of `image`.

    Raises
    ------
    UserError
        If `marker` is neither value, or `contrast` is out of range.
    """
    if not 0 <= contrast <= 1:
        raise UserError(f"contrast must be from 0 to 1; got {contrast}.")
    pixels = np.array(image.convert("RGBA"))
    coverage = _compute_cross_coverage(min(image.size), _ANGLES[marker])
    top, left = _find_marker_corner(_compute_body_mask(pixels), len(coverage))
    square = np.s_[top : top + len(coverage), left : left + len(coverage)]
    direction = _suppress_texture(pixels, square, contrast)
    patch = pixels[square]
    patch[..., :3] = _step_lightness(patch, coverage, direction * contrast)
    # On a thin object the marker extends past the body, and must still be opaque.
    patch[..., 3] = np.maximum(patch[..., 3], np.rint(255 * coverage))
    return Image.fromarray(pixels)


def _compute_cross_coverage(image_size: int, angle: float) -> np.ndarray:
    """Return the proportion of each pixel of a small square that the two bars cover."""
    length, width = _BAR_LENGTH * image_size, _BAR_WIDTH * image_size
    side = min(image_size, int(length) + 4)
    axis = (np.arange(side * _SUBPIXELS) + 0.5) / _SUBPIXELS - side / 2
    x, y = np.meshgrid(axis, axis)
    u = np.abs(x * np.cos(angle) + y * np.sin(angle))
    v = np.abs(y * np.cos(angle) - x * np.sin(angle))
    depth = np.minimum(length / 2 - np.maximum(u, v), width / 2 - np.minimum(u, v))
    # A linear ramp gives axis-aligned and diagonal edges the same total coverage.
    inside = np.clip(0.5 + depth * _SUBPIXELS / 2, 0, 1)
    return inside.reshape(side, _SUBPIXELS, side, _SUBPIXELS).mean(axis=(1, 3))


def _compute_body_mask(pixels: np.ndarray) -> np.ndarray:
    """Return the object's mask: opaque pixels that, in a photograph, differ from the backdrop."""
    opaque = pixels[..., 3] > 127
    box = np.ix_(opaque.any(axis=1), opaque.any(axis=0))
    if not opaque.any() or not opaque[box].all():
        return opaque
    photo = pixels[box][..., :3]
    backdrop = np.median(np.concatenate([photo[0], photo[-1], photo[:, 0], photo[:, -1]]), axis=0)
    body = opaque & (np.abs(pixels[..., :3] - backdrop).max(axis=-1) > _BACKDROP_TOLERANCE)
    return body if body.any() else opaque


def _find_marker_corner(body: np.ndarray, side: int) -> tuple[int, int]:
    """Return the top left of the most central square among those that overlap `body` most."""
    sums = np.pad(body, ((1, 0), (1, 0))).cumsum(axis=0).cumsum(axis=1)
    overlap = sums[side:, side:] - sums[:-side, side:] - sums[side:, :-side] + sums[:-side, :-side]
    corners = np.argwhere(overlap == overlap.max())
    centred = (np.array(overlap.shape) - 1) / 2
    top, left = corners[np.square(corners - centred).sum(axis=1).argmin()]
    return int(top), int(left)


def _suppress_texture(pixels: np.ndarray, square: tuple[slice, slice], contrast: float) -> int:
    """Blend `pixels` in place until a marker in `square` is visible. Return the step's sign."""
    bar_length = _BAR_LENGTH * min(pixels.shape[:2])
    y, x = (
        np.arange(length) - (span.start + span.stop - 1) / 2
        for length, span in zip(pixels.shape, square, strict=False)
    )
    radius = np.hypot(y[:, None], x) / bar_length
    disc = radius <= max(_DISC_RADIUS, 1 / bar_length)
    shading_basis = _create_shading_basis(np.argwhere(disc))
    colours = _composite_on_grey(pixels[disc])
    # Neither marker's shape enters the decision, so x and + get the same sign and the same disc.
    direction = _choose_direction(compute_lightness(_composite_on_grey(pixels[square])), contrast)
    # A contrast below the default is a deliberately faint marker, and no reason to alter a surface.
    reference_contrast = max(contrast, MARKER_CONTRAST)
    if _is_visible(compute_lightness(colours), shading_basis, direction * reference_contrast):
        return direction

    mean_colour = colours.mean(axis=0)
    for strength in _BLEND_STRENGTHS:
        lightness = compute_lightness(colours + strength * (mean_colour - colours))
        direction = _choose_direction(lightness, contrast)
        if _is_visible(lightness, shading_basis, direction * contrast):
            break
    region = disc | (radius < _BLEND_RADIUS)
    ramp = np.where(disc, 0, (radius - _DISC_RADIUS) / (_BLEND_RADIUS - _DISC_RADIUS))[region]
    overlay = np.zeros_like(pixels)
    overlay[..., :3] = np.rint(255 * mean_colour)
    overlay[region, 3] = np.ceil(255 * strength * np.cos(ramp * np.pi / 2) ** 2)
    pixels[:] = Image.alpha_composite(Image.fromarray(pixels), Image.fromarray(overlay))
    return direction


def _create_shading_basis(coordinates: np.ndarray) -> np.ndarray:
    """Return the quadratic polynomials at `coordinates`: smooth shading, which masks nothing."""
    y, x = (coordinates - coordinates.mean(axis=0)).T
    return np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=1)


def _is_visible(lightness: np.ndarray, shading_basis: np.ndarray, step: float) -> bool:
    """Return whether the signed lightness `step` is visible against a disc's texture."""
    shading = shading_basis @ np.linalg.lstsq(shading_basis, lightness, rcond=None)[0]
    headroom = np.quantile(lightness if step < 0 else 1 - lightness, _STEP_QUANTILE)
    required_step = max(
        MIN_CONTRAST_TO_NOISE * np.std(lightness - shading),
        _MIN_STEP_FRACTION * min(abs(step), MARKER_CONTRAST),
    )
    return bool(min(abs(step), headroom) >= required_step)


def _choose_direction(lightness: np.ndarray, contrast: float) -> int:
    return -1 if lightness.mean() > min(contrast + 0.1, 0.5) else 1


def _composite_on_grey(pixels: np.ndarray) -> np.ndarray:
    alpha = pixels[..., 3:] / 255
    return alpha * pixels[..., :3] / 255 + (1 - alpha) * _SCREEN_GREY


def _step_lightness(patch: np.ndarray, coverage: np.ndarray, step: float) -> np.ndarray:
    linear = decode_srgb(_composite_on_grey(patch))
    luminance = linear @ LUMINANCE_WEIGHTS
    lightness = np.clip(convert_luminance_to_lightness(luminance) + step * coverage, 0, 1)
    target = convert_lightness_to_luminance(lightness)
    # Mixing with black or white reaches any luminance without leaving the gamut.
    extreme = int(step > 0)
    amount = np.abs(target - luminance) / np.maximum(np.abs(extreme - luminance), 1e-9)
    linear = np.clip(linear + (extreme - linear) * amount[..., None], 0, 1)
    return np.where(coverage[..., None] > 0, np.rint(255 * encode_srgb(linear)), patch[..., :3])
