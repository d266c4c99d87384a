"""Decode image files to upright 8-bit sRGB with alpha."""

import warnings
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps

from tempolearn.arguments import check_argument_types
from tempolearn.errors import UserError

MAX_PIXELS = 64_000_000

_TRANSPOSE_BY_ORIENTATION = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_WHITE_IS_ZERO = 0  # a TIFF PhotometricInterpretation
_GREY_RANGES = (1, 255, 65535)


@check_argument_types
def load_image(path: Path | str, size: int) -> Image.Image:
    """Read an image file, and fit it into the centre of a transparent square.

    Parameters
    ----------
    path
        A PNG, JPEG, WebP, BMP or TIFF file.
    size
        The side of the square in pixels.

    Returns
    -------
    PIL.Image.Image
        An RGBA image in sRGB, with the file's orientation applied.

    Raises
    ------
    UserError
        If `size` is out of range, or the file is corrupt, animated or over `MAX_PIXELS`.
    """
    check_image_size(size, size)
    image = read_image(path)
    scale = size / max(image.size)
    width, height = (max(1, round(side * scale)) for side in image.size)
    square = Image.new("RGBA", (size, size))
    fitted = image.resize((width, height), Image.Resampling.LANCZOS)
    square.paste(fitted, ((size - width) // 2, (size - height) // 2))
    return square


@check_argument_types
def load_scene(path: Path | str, size: tuple[int, int]) -> Image.Image:
    """Read an image file, and scale and crop it to fill a rectangle without stretching.

    Parameters
    ----------
    path
        A PNG, JPEG, WebP, BMP or TIFF file.
    size
        The width and height of the rectangle in pixels.

    Returns
    -------
    PIL.Image.Image
        An RGBA image in sRGB, with the file's orientation applied.

    Raises
    ------
    UserError
        If `size` is out of range, or the file is corrupt, animated or over `MAX_PIXELS`.
    """
    check_image_size(*size)
    return ImageOps.fit(read_image(path), size, Image.Resampling.BICUBIC)


def check_image_size(width: int, height: int) -> None:
    """Raise `UserError` unless a `size` argument gives from 1 to `MAX_PIXELS` pixels."""
    if min(width, height) < 1 or int(width) * int(height) > MAX_PIXELS:
        raise UserError(f"size must give from 1 to {MAX_PIXELS:,} pixels; got {width} by {height}.")


def read_image(path: Path | str) -> Image.Image:
    """Return the image at its own size, as RGBA with its orientation and ICC profile applied.

    Raises
    ------
    UserError
        If the file is corrupt, animated or over `MAX_PIXELS`, or its grey range is ambiguous.
    """
    try:
        with warnings.catch_warnings(action="ignore"):  # about metadata that is not used
            with Image.open(path) as image:
                if image.width * image.height > MAX_PIXELS:
                    raise Image.DecompressionBombError
                image.verify()
            with Image.open(path) as image:
                _check_single_frame(image, path)
                return _decode_image(image)
    except UserError:
        raise
    except Image.DecompressionBombError:
        raise UserError(
            f"{path} has more than {MAX_PIXELS // 10**6} million pixels. Save a smaller copy."
        ) from None
    except Exception as error:  # Pillow's parsers raise almost any type for a corrupt file.
        raise UserError(
            f"{path} cannot be read as an image ({error}). Save it again as an 8-bit PNG or JPEG."
        ) from error


def _check_single_frame(image: Image.Image, path: Path | str) -> None:
    # A camera's JPEG (MPO) can append a gain map or a preview, and a TIFF a thumbnail.
    if image.format == "MPO" or not getattr(image, "is_animated", False):
        return
    size = image.size
    image.seek(1)
    if image.width >= size[0] or image.height >= size[1]:
        raise UserError(
            f"{path} has several frames or pages, and stimuli are still images. "
            "Save the frame to show as a PNG or JPEG."
        )
    image.seek(0)


def _decode_image(image: Image.Image) -> Image.Image:
    image.load()
    # `ImageOps.exif_transpose` also re-encodes all other tags, which fails on malformed ones.
    transpose = _TRANSPOSE_BY_ORIENTATION.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    icc_profile = image.info.get("icc_profile")
    if image.mode.startswith("I") or image.mode == "F":
        image = _convert_deep_grey(image)
    rgba = image.convert("RGBA")
    if icc_profile and (transform := _create_srgb_transform(icc_profile, image.mode)):
        source = image if image.mode == transform.input_mode else rgba.convert(transform.input_mode)
        rgba = Image.merge("RGBA", (*transform.apply(source).split(), rgba.getchannel("A")))
    return rgba if transpose is None else rgba.transpose(transpose)


def _convert_deep_grey(image: Image.Image) -> Image.Image:
    """Scale 12-, 16- or 32-bit grey to mode LA. Pillow's own conversion clips it at 255."""
    levels, tiff_tags = np.asarray(image), getattr(image, "tag_v2", {})
    if image.mode.startswith("I;16"):
        white = 2 ** tiff_tags.get(ExifTags.Base.BitsPerSample, (16,))[0] - 1
    else:
        white = _infer_white_level(levels)
    grey = np.rint(levels.clip(0, white) / white * 255).astype(np.uint8)
    # Pillow applies this tag to 8-bit images only.
    if tiff_tags.get(ExifTags.Base.PhotometricInterpretation) == _WHITE_IS_ZERO:
        grey = 255 - grey
    alpha = np.where(levels == image.info.get("transparency", np.nan), 0, 255).astype(np.uint8)
    return Image.fromarray(np.dstack([grey, alpha]))


def _infer_white_level(levels: np.ndarray) -> float:
    """Return the top of the usual range that `levels` fills. Filters may overshoot it by 10%."""
    low, high = float(levels.min()), float(levels.max())
    if np.isfinite([low, high]).all():
        for white in (*_GREY_RANGES, max(high, _GREY_RANGES[-1])):
            if -0.1 * white <= low and 0.1 * white <= high <= 1.1 * white:
                return white
    raise ValueError(f"its grey levels run from {low:g} to {high:g}, so white is undefined")


def _create_srgb_transform(icc_profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """Return the transform from `icc_profile` to sRGB, or None if the pixels need none.

    Like an image viewer, ignore a profile that is corrupt or made for another colour mode.
    """
    input_mode = "CMYK" if mode == "CMYK" else "L" if mode in ("1", "L", "LA") else "RGB"
    try:
        transform = ImageCms.buildTransform(
            BytesIO(icc_profile), ImageCms.createProfile("sRGB"), input_mode, "RGB"
        )
    except ImageCms.PyCMSError:
        return None
    # Variants of the sRGB profile differ by rounding, which must not change any pixel.
    colour_cube = 17 * np.indices((16, 16, 16), np.uint8).reshape(3, 64, 64).transpose(1, 2, 0)
    sample = Image.fromarray(colour_cube).convert(input_mode)
    difference = np.asarray(transform.apply(sample), int) - np.asarray(sample.convert("RGB"))
    return transform if np.abs(difference).mean() > 0.5 else None
