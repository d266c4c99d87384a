"""The layout of a sweep: a directory with one study of networks per combination of settings."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from tempolearn.data.format_version import SETTINGS_FILE
from tempolearn.errors import UserError
from tempolearn.text_files import replace_text

SWEEP_FILE = "sweep.json"


def format_settings_label(settings: Mapping[str, Any]) -> str:
    """Return a label that is valid as a file name, such as `cell-gru_hidden_units-50`."""
    return "_".join(f"{name}-{value}" for name, value in settings.items())


def is_sweep(directory: Path) -> bool:
    return (directory / SWEEP_FILE).is_file()


def is_finished(set_directory: Path) -> bool:
    """Return whether `model` has finished a set. It writes the settings file last."""
    return (set_directory / SETTINGS_FILE).is_file()


def read_set_names(directory: Path) -> list[str]:
    """Return the names of a sweep's subdirectories, finished or not; none if it is no sweep."""
    if not is_sweep(directory):
        return []
    path = directory / SWEEP_FILE
    try:
        names = TypeAdapter(dict[str, list[str]]).validate_json(path.read_bytes())["sets"]
    except (OSError, ValueError, KeyError) as error:
        raise UserError(
            f'{path} cannot be read: expected {{"sets": [...]}}. Restore it from a copy.'
        ) from error
    return [Path(name).name for name in names]


def write_set_names(directory: Path, names: Sequence[str]) -> None:
    replace_text(directory / SWEEP_FILE, json.dumps({"sets": list(names)}, indent=1) + "\n")


def list_set_directories(directory: Path) -> list[Path]:
    """Return the sets of a sweep, or else `directory` itself.

    Raise `UserError` if a set of the sweep is unfinished or was deleted.
    """
    directories = [directory / name for name in read_set_names(directory)]
    if unfinished := [path.name for path in directories if not is_finished(path)]:
        raise UserError(
            f"The sweep in {directory} lacks {len(unfinished)} of its {len(directories)} sets, "
            f"such as {unfinished[0]}. Repeat the `tempolearn model` command to finish it, or "
            "give the finished subdirectories as --networks."
        )
    return directories or [directory]
