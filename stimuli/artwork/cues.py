"""The background scenes and tones that can signal a context."""

import numpy as np
from artwork import props
from artwork.canvas import Canvas
from artwork.scenes import camp, deserts, mountain_and_cave, woods
from PIL import Image, ImageEnhance

# In this order, the first few differ most.
BACKGROUNDS = (
    woods.draw_forest_temple,
    deserts.draw_pyramid_oasis,
    mountain_and_cave.draw_crystal_cave,
    mountain_and_cave.draw_snowy_temple,
    woods.draw_cherry_grove,
    camp.draw_encampment,
)
BACKGROUND_SATURATION, BACKGROUND_CONTRAST, MID_GREY = 0.8, 0.5, 128

# Five semitones apart once sorted, so that no two are an octave apart.
TONE_FREQUENCIES_HZ = tuple(330 * 2 ** (step * 5 / 12) for step in (1, 4, 0, 2, 5, 3))
SAMPLE_RATE_HZ, TONE_S, RAMP_S, TONE_AMPLITUDE = 44100, 0.15, 0.015, 0.4


def render_background(number: int, width: int) -> Image.Image:
    """Return a scene with reduced contrast, and the mean luma of the plain grey screen."""
    canvas = Canvas(0, 0, props.WIDTH, props.HEIGHT)
    BACKGROUNDS[number - 1](canvas)
    image = ImageEnhance.Color(canvas.rasterise(width).convert("RGB")).enhance(
        BACKGROUND_SATURATION
    )
    pixels = (np.asarray(image) - np.mean(image.convert("L"))) * BACKGROUND_CONTRAST + MID_GREY
    return Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8))


def synthesise_tone(number: int) -> np.ndarray:
    """Return a sine tone with raised-cosine ramps."""
    time_s = np.arange(round(TONE_S * SAMPLE_RATE_HZ)) / SAMPLE_RATE_HZ
    ramp = (np.minimum(time_s, TONE_S - time_s) / RAMP_S).clip(0, 1)
    wave = np.sin(2 * np.pi * TONE_FREQUENCIES_HZ[number - 1] * time_s)
    return TONE_AMPLITUDE * np.sin(np.pi / 2 * ramp) ** 2 * wave
