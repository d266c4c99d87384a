"""The sound that the station check plays when no study supplies one."""

import wave
from pathlib import Path

import numpy as np

SAMPLE_RATE_HZ = 44_100
FREQUENCIES_HZ = (523.25, 659.25, 783.99)
NOTE_S, AMPLITUDE = 0.25, 0.4


def write_chime(path: Path) -> Path:
    """Write three rising notes to `path` as 16-bit WAV, and return `path`."""
    times = np.arange(round(NOTE_S * SAMPLE_RATE_HZ)) / SAMPLE_RATE_HZ
    # The envelope is zero at both ends of a note, which prevents clicks.
    envelope = AMPLITUDE * np.sin(np.pi * times / NOTE_S)
    samples = np.concatenate([envelope * np.sin(2 * np.pi * hz * times) for hz in FREQUENCIES_HZ])
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE_HZ, len(samples), "NONE", ""))
        file.writeframes((samples * 32767).astype(np.int16).tobytes())
    return path
