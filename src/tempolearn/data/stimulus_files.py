"""The image and sound files of a study, by the names that its paradigm gives them."""

from collections.abc import Mapping
from pathlib import Path

from tempolearn.data.files import compute_checksum
from tempolearn.design.study_settings import StudySettings
from tempolearn.paradigm import get_paradigm
from tempolearn.stimuli.files import IMAGE_SUFFIXES, SOUND_SUFFIXES
from tempolearn.stimuli.validation import check_file_contents, check_file_formats


def find_stimuli(
    settings: StudySettings, study_directory: Path, *, validate: bool = True
) -> Mapping[str, Path]:
    """Return the study's stimulus files by name, or none if its paradigm has no `stimuli`.

    With `validate`, raise `UserError` if a file in the lab's stimulus directory cannot be used.
    Without it no file is opened, so that stored data can always be exported and merged.
    """
    stimulus_set = get_paradigm(settings.paradigm).stimuli
    if stimulus_set is None:
        return {}
    directory = study_directory / settings.stimuli.folder if settings.stimuli.folder else None
    if directory is None or not validate:
        return stimulus_set.find_files(settings, directory)
    sound_suffixes = SOUND_SUFFIXES if stimulus_set.sound_name else ()
    check_file_formats(directory, IMAGE_SUFFIXES + sound_suffixes)
    if stimulus_set.check_file_names:
        stimulus_set.check_file_names(directory)
    files = stimulus_set.find_files(settings, directory)
    check_file_contents(files, stimulus_set.distinct_prefixes)
    return files


def compute_stimulus_checksums(files: Mapping[str, Path]) -> dict[str, str]:
    return {name: compute_checksum(path) for name, path in files.items()}
