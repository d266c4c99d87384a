"""The scenes, targets and laugh of whack-a-mole."""

from pathlib import Path

from tempolearn.errors import UserError
from tempolearn.paradigm import StimulusSet
from tempolearn.paradigms.mole.design.settings import MoleSettings
from tempolearn.stimuli.files import (
    IMAGE_SUFFIXES,
    SOUND_SUFFIXES,
    is_sound_file,
    list_stimulus_files,
)

ASSET_DIRECTORY = Path(__file__).with_name("assets")
SOUND_NAME = "laugh"
# The practice game is game 0 in the tables, and "practice" in file names.
NAME_BY_STEM = {
    f"{prefix}-{game or 'practice'}": f"{prefix}-{game}"
    for prefix in ("scene", "target")
    for game in range(9)
} | {SOUND_NAME: SOUND_NAME}
STEM_DESCRIPTION = (
    "scene-1 to scene-8, scene-practice, target-1 to target-8 or target-practice for an image, and "
    "laugh for a sound"
)


def find_stimulus_files(settings: MoleSettings, directory: Path | None) -> dict[str, Path]:
    """Return the built-in files, each replaced by the file in `directory` that has its stem."""
    files = _find_named_files(ASSET_DIRECTORY) | (_find_named_files(directory) if directory else {})
    return {name: files[name] for name in NAME_BY_STEM.values()}


def check_file_names(directory: Path) -> None:
    """Raise `UserError` if `directory` has no stimulus, or one that replaces no built-in file."""
    paths = list_stimulus_files(directory, IMAGE_SUFFIXES + SOUND_SUFFIXES)
    if not paths:
        raise UserError(f"{directory} has no image or sound. Add files named {STEM_DESCRIPTION}.")
    for path in paths:
        if _get_stimulus_name(path) is None:
            raise UserError(f"{path} replaces nothing. Remove it, or name it {STEM_DESCRIPTION}.")


def _find_named_files(directory: Path) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for path in list_stimulus_files(directory, IMAGE_SUFFIXES + SOUND_SUFFIXES):
        name = _get_stimulus_name(path)
        if name and files.setdefault(name, path) != path:
            raise UserError(
                f"{files[name]} and {path.name} both replace {path.stem.lower()}. Remove one."
            )
    return files


def _get_stimulus_name(path: Path) -> str | None:
    name = NAME_BY_STEM.get(path.stem.lower())
    return name if is_sound_file(path) == (name == SOUND_NAME) else None


STIMULI = StimulusSet(
    find_stimulus_files,
    "`stimuli/scene-N` and `target-N` belong to game N, and 0 is the practice game.",
    {
        "practice": "target-0",
        "game": "target-{game}",
        "prediction": "scene-{game}",
        "similarity": "scene-{reference}",
    },
    sound_name=SOUND_NAME,
    # Games may share a scene, since their targets still distinguish them.
    distinct_prefixes=("target-",),
    check_file_names=check_file_names,
)
