"""The sound files of a study."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tempolearn.errors import UserError, format_suggestion
from tempolearn.paradigm import Paradigm
from tempolearn.stimuli.files import is_sound_file


def list_sound_paths(stimuli: Mapping[str, Path]) -> tuple[Path, ...]:
    return tuple(filter(is_sound_file, stimuli.values()))


def get_sound_path(paradigm: Paradigm[Any], stimuli: Mapping[str, Path]) -> Path | None:
    """Return the sound that `sound_name` names, or else the first, or None for a silent study."""
    if paradigm.stimuli is None or (name := paradigm.stimuli.sound_name) is None:
        return next(iter(list_sound_paths(stimuli)), None)
    if name not in stimuli:
        raise UserError(
            f"The paradigm '{paradigm.name}' has sound_name {name!r}, which its find_files does "
            f"not return. {format_suggestion(name, stimuli)}"
        )
    return stimuli[name]
