"""Checks before a session, so that no stimulus file can fail while a participant is running."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from tempolearn.errors import UserError
from tempolearn.stimuli.files import is_sound_file, list_stimulus_files
from tempolearn.stimuli.images import read_image
from tempolearn.stimuli.sounds import read_sound

# Such a file is probably meant as a stimulus, so ignoring it would show the wrong image.
_UNSUPPORTED_SUFFIXES = (
    *(".apng", ".avif", ".gif", ".heic", ".heif", ".jfif", ".jp2", ".jpe", ".jxl", ".pgm", ".ppm"),
    *(".cr2", ".dng", ".eps", ".nef", ".psd", ".svg", ".tga", ".xcf"),
    *(".aac", ".aifc", ".caf", ".m4a", ".mov", ".mp4", ".oga", ".opus", ".webm", ".wma"),
)


def check_file_formats(directory: Path, suffixes: Sequence[str]) -> None:
    """Raise `UserError` for an unsupported media file that has no copy with one of `suffixes`."""
    supported_stems = {path.stem.lower() for path in list_stimulus_files(directory, suffixes)}
    for path in list_stimulus_files(directory, _UNSUPPORTED_SUFFIXES):
        if path.stem.lower() not in supported_stems:
            raise UserError(
                f"{path} is in a format that cannot be used. Remove it, or save it as one of "
                f"{', '.join(suffixes)}."
            )


def check_file_contents(
    files: Mapping[str, Path], distinct_prefixes: tuple[str, ...] = ("",)
) -> None:
    """Decode every file, and raise `UserError` for one that cannot be shown or played.

    The images whose names in `files` start with one of `distinct_prefixes` must all differ.
    """
    path_by_digest: dict[bytes, Path] = {}
    for name, path in files.items():
        if is_sound_file(path):
            read_sound(path)
            continue
        image = read_image(path)
        if image.getbbox() is None:
            raise UserError(f"{path} is fully transparent. Replace it with a visible image.")
        if name.startswith(distinct_prefixes):
            first_path = path_by_digest.setdefault(hashlib.sha256(image.tobytes()).digest(), path)
            if first_path != path:
                raise UserError(
                    f"{first_path} and {path} are the same image, so participants cannot "
                    "distinguish them. Replace one."
                )
