"""Decode sound files to mono samples."""

import re
from pathlib import Path

import numpy as np

from tempolearn.arguments import check_argument_types
from tempolearn.errors import UserError

MAX_SOUND_SECONDS = 10

_MIN_PEAK = 0.001  # -60 dBFS
_MIN_DOWNMIX_RATIO = 0.25
# A program that streams its output cannot know the length, and declares 2 GB or more.
_MIN_PLACEHOLDER_SIZE = 0x7F000000


@check_argument_types
def read_sound(path: Path | str) -> tuple[np.ndarray, int]:
    """Read a sound file as mono samples.

    Channels are averaged. A sound that exceeds full scale is attenuated instead of clipped.

    Parameters
    ----------
    path
        A WAV, FLAC, Ogg, MP3 or AIFF file.

    Returns
    -------
    samples : numpy.ndarray
        One-dimensional float32, from -1 to 1.
    rate : int
        The sample rate in Hz.

    Raises
    ------
    UserError
        If the file is corrupt, truncated, silent or over `MAX_SOUND_SECONDS`, or if its channels
        cancel each other.
    """
    channels, rate = _decode_sound(path)
    if np.abs(channels).max(initial=0) < _MIN_PEAK:
        raise UserError(f"{path} is silent. Replace it with an audible sound.")
    samples = channels.mean(axis=1)
    if samples.std() < _MIN_DOWNMIX_RATIO * channels.std(axis=0).mean():
        raise UserError(
            f"{path} has channels in opposite phase, which cancel when mixed to mono. "
            "Save one channel as a mono file."
        )
    return (samples / max(1, np.abs(samples).max())).astype(np.float32), rate


def _decode_sound(path: Path | str) -> tuple[np.ndarray, int]:
    import soundfile

    try:
        with soundfile.SoundFile(path) as sound:
            if _is_truncation_logged(sound.extra_info):
                raise ValueError("the file is truncated")
            if sound.frames >= _MIN_PLACEHOLDER_SIZE:
                raise ValueError("its header gives no length")
            if sound.frames > MAX_SOUND_SECONDS * sound.samplerate:
                raise UserError(
                    f"{path} lasts {sound.frames / sound.samplerate:.0f} s, over the limit of "
                    f"{MAX_SOUND_SECONDS} s. Trim it to about one second."
                )
            channels = sound.read(always_2d=True)
            # The frame count of an MP3 can be an estimate.
            if len(channels) < 0.9 * sound.frames:
                raise ValueError("the file is truncated")
            if not np.isfinite(channels).all():
                raise ValueError("it has samples that are NaN or infinite")
            return channels, sound.samplerate
    except (soundfile.SoundFileError, ValueError) as error:
        raise UserError(
            f"{path} cannot be read as a sound ({error}). Save it again as WAV."
        ) from error


def _is_truncation_logged(log: str) -> bool:
    """Return whether libsndfile's log reports missing data, which it otherwise tolerates."""
    sizes = re.findall(r"(?:data|SSND) : (\d+) \(should be (\d+)\)", log)
    return "lacks an end-of-stream bit" in log or any(
        int(actual) + 8 < int(declared) < _MIN_PLACEHOLDER_SIZE for declared, actual in sizes
    )
