"""The images and tones of the context paradigm."""

from pathlib import Path

from tempolearn.errors import UserError
from tempolearn.paradigm import StimulusSet
from tempolearn.paradigms.context.design.settings import ContextSettings
from tempolearn.stimuli.files import IMAGE_SUFFIXES, SOUND_SUFFIXES, list_stimulus_files
from tempolearn.stimuli.validation import check_file_contents, check_file_formats

ASSET_DIRECTORY = Path(__file__).with_name("assets")
PRACTICE_OBJECT_COUNT = 4
CUE_FILE_SUFFIXES = {"background": IMAGE_SUFFIXES, "tone": SOUND_SUFFIXES}


def find_stimulus_files(settings: ContextSettings, directory: Path | None) -> dict[str, Path]:
    """Return the images of `directory`, or the built-in ones, as `object-N` and `practice-N`.

    A study with such a cue also has `background-N` or `tone-N`.
    """
    objects = find_object_images(directory, settings.object_count, has_background_cue(settings))
    practice_objects = find_practice_images(directory)
    files = _number_files("object", objects) | _number_files("practice", practice_objects)
    for condition in settings.list_conditions():
        if (cue_type := condition.cue.type) in CUE_FILE_SUFFIXES:
            paths = _find_named_files(directory, cue_type, condition.design.contexts)
            files |= _number_files(cue_type, paths)
    return files


def has_background_cue(settings: ContextSettings) -> bool:
    """Return whether `[cue]` or any condition's overrides select the background cue."""
    return any(each.cue.type == "background" for each in (settings, *settings.list_conditions()))


def find_object_images(
    directory: Path | None, object_count: int, skip_backgrounds: bool = False
) -> list[Path]:
    """Return the first `object_count` images of objects, in natural name order.

    In a lab's `directory`, an image named `background*` is an object unless `skip_backgrounds`.
    """
    prefixes = ("practice", "background") if skip_backgrounds or not directory else ("practice",)
    paths = [
        path
        for path in list_stimulus_files(directory or ASSET_DIRECTORY)
        if not path.name.lower().startswith(prefixes)
    ]
    if len(paths) < object_count and directory is None:
        raise UserError(
            f"The design needs {object_count} object images, and {len(paths)} are built in. Put "
            f"{object_count} images of your own in a directory inside the study, and name it as "
            "folder under [stimuli] in study.toml. Or use fewer contexts or pairs."
        )
    if len(paths) < object_count:
        raise UserError(
            f"The design needs {object_count} object images, but {directory} has {len(paths)} "
            f"({', '.join(IMAGE_SUFFIXES)}; {' and '.join(prefixes)} images and subdirectories "
            "do not count). Add images to the directory that [stimuli] folder names in study.toml."
        )
    return paths[:object_count]


def find_valid_object_images(
    directory: Path | None, object_count: int, skip_backgrounds: bool = False
) -> list[Path]:
    """Return `find_object_images`, after the checks that precede a session."""
    check_file_formats(directory or ASSET_DIRECTORY, IMAGE_SUFFIXES)
    paths = find_object_images(directory, object_count, skip_backgrounds)
    check_file_contents(_number_files("object", paths))
    return paths


def find_practice_images(directory: Path | None) -> list[Path]:
    """Return the first four images named `practice*`, or the built-in ones if there are none."""
    return _find_named_files(directory, "practice", PRACTICE_OBJECT_COUNT)


def _find_named_files(directory: Path | None, prefix: str, count: int) -> list[Path]:
    """Return the first `count` files named `prefix*`, or the built-in ones if there are none."""
    suffixes = CUE_FILE_SUFFIXES.get(prefix, IMAGE_SUFFIXES)
    paths = list_stimulus_files(directory or ASSET_DIRECTORY, suffixes)
    paths = [path for path in paths if path.name.lower().startswith(prefix)]
    if directory and not paths:
        return _find_named_files(None, prefix, count)
    if len(paths) < count:
        subject = "Practice" if prefix == "practice" else f"The {prefix} cue"
        noun = "sounds" if prefix == "tone" else "images"
        raise UserError(
            f"{subject} needs {count} {noun} named {prefix}*, but {directory} has {len(paths)}. "
            "Add more, or remove them all to use the built-in ones."
        )
    return paths[:count]


def _number_files(prefix: str, paths: list[Path]) -> dict[str, Path]:
    return {f"{prefix}-{number}": path for number, path in enumerate(paths, start=1)}


STIMULI = StimulusSet(
    find_stimulus_files,
    "`stimuli/object-N` is object N of the tables, shown with its marker on it. "
    "The practice task used `practice-N`. Any `background-N` or `tone-N` is a cue to the context.",
    {"practice": "practice-{object}", "learning": "object-{object}", "afc": "object-{cue}"},
)
