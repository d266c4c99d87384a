"""The texts that participants read, which a lab can edit and translate."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path

from tempolearn.design.plurals import check_plurals, flatten_plurals, select_plurals
from tempolearn.design.study_settings import StudySettings
from tempolearn.design.toml_files import read_toml
from tempolearn.errors import UserError, format_suggestion
from tempolearn.paradigm import get_paradigm

INSTRUCTIONS_FILE = "instructions.toml"
LANGUAGE = "language"
MAX_CHARACTERS = 2000
PLACEHOLDER = re.compile(r"\{\s*(\w+)\s*\}")
PAGE_BREAK = re.compile(r"\n\s*-{3,}\s*\n")


def read_default_instructions(paradigm: str) -> str:
    """Return the TOML of the texts that all paradigms share, followed by those of `paradigm`."""
    parts = (Path(__file__).with_name(INSTRUCTIONS_FILE), get_paradigm(paradigm).instructions_path)
    return "\n".join(part.read_text(encoding="utf-8") for part in parts)


def load_instructions(
    study_directory: Path, paradigm: str, recorded: Mapping[str, str] | None = None
) -> dict[str, str]:
    """Return the study's texts by name, and its `language`.

    A text that the file omits is the `recorded` one, which earlier participants read, or else the
    default. A release can therefore reword a default without changing a running study.
    """
    defaults = _parse_defaults(paradigm)
    texts = defaults | dict(recorded or {}) | _read_own_texts(study_directory, defaults)
    return {name: text.strip() for name, text in texts.items()}


def describe_untranslated_texts(study_directory: Path, settings: StudySettings) -> list[str]:
    """Return a sentence with the texts that are still English, if the study is a translation.

    It is one if its `language` is not English or, without a `language`, if most of the texts in its
    file differ from the defaults.
    """
    defaults = _parse_defaults(settings.paradigm)
    texts = _read_own_texts(study_directory, defaults)
    language = texts.pop(LANGUAGE, "").strip().lower()
    changed = {name for name in texts if texts[name].split() != defaults[name].split()}
    is_translation = not re.match(r"en\b", language) if language else 2 * len(changed) > len(texts)
    is_unused_by_prefix = {
        (LANGUAGE, "assistant_prompt"): True,
        ("later_session", "session_end"): len(settings.sessions) < 2,
        ("scanner_",): not settings.scanner.repetition_time_s,
        ("practice_again",): not settings.practice.min_accuracy,
        ("questionnaire", "item_"): not settings.questionnaires,
    }
    unused = tuple(name for names, flag in is_unused_by_prefix.items() if flag for name in names)
    names = [name for name in defaults if name not in changed and not name.startswith(unused)]
    if not (is_translation and names):
        return []
    return [
        f"These texts of {INSTRUCTIONS_FILE} are not translated: {', '.join(names)}. The texts "
        "cannot change once the first real participant has started."
    ]


def fill_placeholders(text: str, language: str = "", /, **values: object) -> str:
    """Return `text` with `values` in its placeholders, and the plural forms of `language`."""
    text = select_plurals(text, language or "en", values)
    return PLACEHOLDER.sub(lambda match: str(values[match[1].lower()]), text)


def split_pages(text: str) -> list[str]:
    return [page.strip() for page in PAGE_BREAK.split(text)]


def _parse_defaults(paradigm: str) -> dict[str, str]:
    try:
        return tomllib.loads(read_default_instructions(paradigm))
    except tomllib.TOMLDecodeError as error:
        raise UserError(
            f"{get_paradigm(paradigm).instructions_path} must be valid TOML, and must not redefine "
            f"a text that all paradigms share, such as goodbye: {error}."
        ) from error


def _read_own_texts(study_directory: Path, defaults: Mapping[str, str]) -> dict[str, str]:
    path = study_directory / INSTRUCTIONS_FILE
    texts = read_toml(path) if path.exists() else {}
    language = str(texts.get(LANGUAGE, "")).strip()
    if language and not re.fullmatch(r"(?i)[a-z]{2,3}([-_][a-z0-9]{2,8})*", language):
        raise UserError(f'{path}: language must be a code such as "de"; got {language[:40]!r}.')
    for name, text in texts.items():
        if name not in defaults:
            raise UserError(f"{path}: '{name}' is not a text. {format_suggestion(name, defaults)}")
        if not isinstance(text, str):
            raise UserError(f'{path}: put the text of {name} in "quotes".')
        if max(map(len, PAGE_BREAK.split(text))) > MAX_CHARACTERS:
            raise UserError(
                f"{path}: {name} is over the limit of {MAX_CHARACTERS:,} characters for one page. "
                "A line of three dashes starts a new page."
            )
        try:
            check_plurals(text, has_language=bool(language))
        except UserError as error:
            raise UserError(f"{path}: in {name}, {error}") from error
        placeholders = _list_placeholders(defaults[name])
        for placeholder in _list_placeholders(text):
            if placeholder.lower() not in placeholders:
                hint = (
                    format_suggestion(placeholder, dict.fromkeys(placeholders))
                    if placeholders
                    else "It has none."
                )
                raise UserError(f"{path}: {name} has no placeholder {{{placeholder}}}. {hint}")
    return texts


def _list_placeholders(text: str) -> list[str]:
    """Return the names in braces, including those of plurals and those inside their forms."""
    return PLACEHOLDER.findall(flatten_plurals(text))
