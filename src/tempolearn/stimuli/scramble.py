"""Phase-scrambled discs: an object's colours and spatial frequencies without its shape."""

import numpy as np
from PIL import Image

from tempolearn.arguments import check_argument_types
from tempolearn.errors import UserError
from tempolearn.stimuli.images import check_image_size


@check_argument_types
def scramble_phase(
    image: Image.Image, size: int, rng: np.random.Generator, background: int = 128
) -> Image.Image:
    """Create a phase-scrambled disc from an image.

    One random phase field is added to all three colour channels, which keeps each amplitude
    spectrum, the mean colour and the channels' correlations. Values past 0 or 255 are clipped.

    Parameters
    ----------
    image
        The image, which is resized to a square.
    size
        The diameter of the disc in pixels.
    rng
        The generator of the phase field.
    background
        The grey level, from 0 to 255, on which a transparent image is composited first.

    Returns
    -------
    PIL.Image.Image
        An RGBA square that is transparent outside the disc.

    Raises
    ------
    UserError
        If `size` or `background` is out of range.
    """
    check_image_size(size, size)
    if not 0 <= background <= 255:
        raise UserError(f"background must be from 0 to 255; got {background}.")
    fitted = image.convert("RGBA").resize((size, size), Image.Resampling.BILINEAR)
    composite = Image.new("RGB", fitted.size, (background,) * 3)
    composite.paste(fitted, mask=fitted)
    channels = np.stack([np.asarray(band, dtype=np.float32) for band in composite.split()])

    # The phases of real noise have the symmetry that keeps the result real.
    noise = np.fft.rfft2(rng.standard_normal((size, size), dtype=np.float32), norm="ortho")
    noise[0, 0] = 1
    spectra = np.fft.rfft2(channels, norm="ortho") * (noise / np.maximum(np.abs(noise), 1e-30))
    scrambled = np.fft.irfft2(spectra, s=(size, size), norm="ortho")

    squared_offsets = np.square(np.arange(size, dtype=np.float32) - (size - 1) / 2)
    alpha = 255 * (size / 2 + 0.5 - np.sqrt(squared_offsets[:, None] + squared_offsets))
    bands = [np.rint(band.clip(0, 255)).astype(np.uint8) for band in (*scrambled, alpha)]
    return Image.merge("RGBA", [Image.fromarray(band) for band in bands])
