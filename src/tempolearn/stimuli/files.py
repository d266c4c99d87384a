"""Listing the stimulus files of a directory, without opening them."""

import re
from collections.abc import Sequence
from pathlib import Path

from tempolearn.arguments import check_argument_types
from tempolearn.errors import UserError

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tif", ".tiff")
SOUND_SUFFIXES = (".wav", ".flac", ".ogg", ".mp3", ".aif", ".aiff")


@check_argument_types
def list_stimulus_files(
    directory: Path | str, suffixes: Sequence[str] = IMAGE_SUFFIXES
) -> list[Path]:
    """Return the files of a directory in natural name order, in which `2` precedes `10`.

    Parameters
    ----------
    directory
        The directory. Its subdirectories and hidden files are ignored.
    suffixes
        The lower-case suffixes to include, with their dots. File names match in any letter case.

    Returns
    -------
    list of Path
        The same order on every operating system.

    Raises
    ------
    UserError
        If `directory` cannot be listed, or `suffixes` is a single string.
    """
    if isinstance(suffixes, str):
        raise UserError(f"suffixes must be a list, such as [{suffixes!r}]; got {suffixes!r}.")
    try:
        paths = [
            path
            for path in Path(directory).iterdir()
            if path.suffix.lower() in suffixes and path.name[0] != "." and not path.is_dir()
        ]
    except OSError as error:
        raise UserError(
            f"The stimulus directory {directory} cannot be opened ({error.strerror}). "
            "Correct [stimuli] folder in study.toml, which is relative to the study directory."
        ) from error
    return sorted(paths, key=_get_natural_sort_key)


def is_sound_file(path: Path) -> bool:
    return path.suffix.lower() in SOUND_SUFFIXES


def _get_natural_sort_key(path: Path) -> tuple[list[int | str], str]:
    parts = re.split(r"(\d+)", path.stem.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name
