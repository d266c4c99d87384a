"""Conversions between sRGB, linear RGB, luminance and CIE lightness, all from 0 to 1."""

import numpy as np

LUMINANCE_WEIGHTS = np.array([0.2126, 0.7152, 0.0722])


def decode_srgb(srgb: np.ndarray) -> np.ndarray:
    return np.where(srgb > 0.04045, ((srgb + 0.055) / 1.055) ** 2.4, srgb / 12.92)


def encode_srgb(linear: np.ndarray) -> np.ndarray:
    return np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)


def convert_luminance_to_lightness(luminance: np.ndarray) -> np.ndarray:
    return np.where(luminance > 0.008856, 1.16 * np.cbrt(luminance) - 0.16, 9.033 * luminance)


def convert_lightness_to_luminance(lightness: np.ndarray) -> np.ndarray:
    return np.where(lightness > 0.08, ((lightness + 0.16) / 1.16) ** 3, lightness / 9.033)


def compute_lightness(srgb: np.ndarray) -> np.ndarray:
    """Return L* / 100 of an array whose last axis is sRGB."""
    return convert_luminance_to_lightness(decode_srgb(srgb) @ LUMINANCE_WEIGHTS)
