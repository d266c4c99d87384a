"""Typed settings, read from and written as commented TOML."""

import json
import re
import textwrap
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal, TypeVar, cast, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator

from tempolearn.errors import UserError, format_suggestion
from tempolearn.text_files import EncodingError, decode_text, has_undecodable_bytes, read_bytes

LIMIT_MB = 1
MAX_REPAIRED_LINES = 50
TYPOGRAPHY = str.maketrans("“”„‘’\xa0", '"""' + "'' ")
SETTING = re.compile(
    r"""(?P<name>[\w.]+)\s*=\s*+("(?P<quoted>[^"]+)"\s*|(?P<bare>[^"'#\[{]+))(#.*)?"""
)
# With three digits after it, a comma may mark thousands.
DECIMAL_COMMA = r"^(-?\d+(?=,(?!\d{3}$))|0),(\d+)$"


class SettingsSection(BaseModel):
    """A group of settings. Its docstring and its fields' docstrings become the file's comments."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        use_attribute_docstrings=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    @field_validator("*", mode="before")
    @classmethod
    def _normalize_choices(cls, value: Any, info: ValidationInfo) -> Any:
        annotation = cls.model_fields[info.field_name or ""].annotation
        if get_origin(annotation) is tuple and isinstance(value, str | int | float | list):
            items = value if isinstance(value, list) else re.findall(r"[^,\s][^,]*", str(value))
            return [_match_choice(item, get_args(annotation)[0]) for item in items]
        return _match_choice(value, annotation)


Model = TypeVar("Model", bound=SettingsSection)


def _match_choice(value: Any, annotation: Any) -> Any:
    choices = get_args(annotation) if get_origin(annotation) is Literal else ()
    return {str(choice).lower(): choice for choice in choices}.get(
        str(value).strip().lower(), value
    )


def read_toml(path: Path) -> dict[str, Any]:
    """Return a TOML file's values with lower-case keys, repairing unambiguous syntax errors.

    A file in a legacy encoding is accepted only if its non-ASCII characters are all in comments.
    """
    text, _ = decode_text(read_bytes(path, LIMIT_MB), path)
    if not has_undecodable_bytes(text):
        return _parse_toml(unicodedata.normalize("NFC", text), path)
    try:
        values = _parse_toml(text, path)
    except UserError as error:
        if str(error).replace(str(path), "").isascii():
            raise
        raise EncodingError(path) from error
    for name, (value, _) in find_differences(values, {}).items():
        if not json.dumps([name, value], ensure_ascii=False, default=str).isascii():
            raise EncodingError(path, name if name.isascii() else "")
    return values


def _parse_toml(text: str, path: Path) -> dict[str, Any]:
    original_lines = re.split(r"\r\n?|\n", text)
    lines, repair_count = list(original_lines), 0
    while True:
        try:
            return _lower_keys(_load_toml("\n".join(lines) + "\n"), path)
        except (ValueError, RecursionError) as error:
            location = re.search(r"at line (\d+)", str(error))
            row, repair_count = (
                min(int(location[1]), len(lines)) - 1 if location else 0,
                repair_count + 1,
            )
            if (
                not location
                or repair_count > MAX_REPAIRED_LINES
                or lines[row] == _repair_toml_line(original_lines[row])
            ):
                line = f"\n    {original_lines[row].strip()[:100]}" if location else ""
                raise UserError(
                    f"{path} cannot be read: {error}.{line}\nWrite each setting once, as name = "
                    'value. Text goes in "quotes", a list in [brackets], and a note after #.'
                ) from error
            lines[row] = _repair_toml_line(original_lines[row])


def _load_toml(text: str) -> dict[str, Any]:
    return deepcopy(_load_cached_toml(text))


_load_cached_toml = lru_cache(maxsize=16)(tomllib.loads)


def _repair_toml_line(line: str) -> str:
    """Return `line` with ASCII quotes, and with an unquoted value converted to a string.

    Each setting's type then parses that string, so `Yes`, `TRUE` and `007` keep their meaning.
    """
    normalized = line.translate(TYPOGRAPHY)
    if not (match := SETTING.fullmatch(normalized.strip())):
        return normalized
    value = match["quoted"] or re.sub(DECIMAL_COMMA, r"\1.\2", match["bare"].strip())
    return f"{match['name']} = {json.dumps(value, ensure_ascii=False)}"


def _lower_keys(values: dict[str, Any], path: Path) -> dict[str, Any]:
    lowered: dict[str, Any] = {}
    for key, value in values.items():
        if key.lower() in lowered:
            raise UserError(f"{path} sets '{key.lower()}' twice. Remove one of them.")
        if isinstance(value, list):
            value = [_lower_keys(item, path) if isinstance(item, dict) else item for item in value]
        lowered[key.lower()] = _lower_keys(value, path) if isinstance(value, dict) else value
    return lowered


def validate_settings(model: type[Model], values: Mapping[str, Any], source: object) -> Model:
    """Return `values` as `model`. Raise `UserError` with `source` and every validation error."""
    # Values that are not plain, and invalid ones, are validated as they were given.
    with suppress(TypeError, ValueError, RecursionError):
        return cast(Model, _validate_json(model, json.dumps(values)))
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = (_describe_problem(model, problem) for problem in error.errors())
        raise UserError(f"{source}: " + "\n".join(dict.fromkeys(problems))) from error


# A command validates the same settings many times. They are frozen, so an instance can be shared.
@lru_cache(maxsize=64)
def _validate_json(model: type[SettingsSection], text: str) -> SettingsSection:
    return model.model_validate(json.loads(text))


def _describe_problem(model: type[SettingsSection], problem: Mapping[str, Any]) -> str:
    name = ".".join(part for part in problem["loc"] if isinstance(part, str))
    if problem["type"] == "extra_forbidden":
        section, _, key = name.rpartition(".")
        known_names = [dotted.rpartition(".") for dotted in _list_setting_names(model)]
        if parent_sections := [parent for parent, _, other in known_names if other == key]:
            location = (
                f"under [{parent_sections[0]}]" if parent_sections[0] else "at the top of the file"
            )
            return f"'{name}' is in the wrong section. Did you mean to put it {location}?"
        siblings = [other for parent, _, other in known_names if parent == section]
        return f"'{name}' is not a setting. {format_suggestion(key, siblings)}"
    if problem["type"] == "missing":
        return f"'{name}' is missing."
    if problem["type"] == "value_error":
        return f"{name + ': ' if name else ''}{problem['ctx']['error']}"
    return f"{name} = {repr(problem['input'])[:60]}: {problem['msg']}."


def _list_setting_names(model: type[SettingsSection], prefix: str = "") -> Iterator[str]:
    for name, field in model.model_fields.items():
        yield prefix + name
        if section_type := _get_section_type(field.annotation):
            yield from _list_setting_names(section_type, f"{prefix}{name}.")


def _get_section_type(annotation: Any) -> type[SettingsSection] | None:
    """Return the section class of a field that is a TOML table or an array of tables."""
    item = get_args(annotation)[0] if get_origin(annotation) is tuple else annotation
    return item if isinstance(item, type) and issubclass(item, SettingsSection) else None


def format_commented_toml(section: SettingsSection, title: str = "") -> str:
    """Return `section` as TOML, with each setting below its docstring as a comment."""
    lines = [f"[{title}]"] if title else []
    lines += [*_wrap_comment(type(section).__doc__), ""]
    nested = []
    for name, field in type(section).model_fields.items():
        value = getattr(section, name)
        full_name = f"{title}.{name}".lstrip(".")
        if isinstance(value, SettingsSection):
            nested.append(format_commented_toml(value, full_name))
        elif _get_section_type(field.annotation):
            # An empty array gets no assignment, which would prohibit adding [[name]] tables.
            nested.append("\n".join([*_wrap_comment(field.description), ""]))
            nested += [_format_array_item(item, full_name) for item in value]
        else:
            assignment = f"{name} = {json.dumps(value, ensure_ascii=False)}"
            unset = f"# {name} ="
            lines += [*_wrap_comment(field.description), unset if value is None else assignment, ""]
    return "\n".join([*lines, *nested])


def _format_array_item(section: SettingsSection, title: str) -> str:
    """Return one table of an array, without comments and without the values that are defaults."""
    lines, nested = [f"[[{title}]]"], []
    for name, field in type(section).model_fields.items():
        value = getattr(section, name)
        if isinstance(value, SettingsSection):
            lines += [
                f"{name}.{key} = {json.dumps(item, ensure_ascii=False)}"
                for key, item in value.model_dump(exclude_defaults=True).items()
            ]
        elif _get_section_type(field.annotation):
            nested += [_format_array_item(item, f"{title}.{name}") for item in value]
        elif value != field.default:
            lines.append(f"{name} = {json.dumps(value, ensure_ascii=False)}")
    return "\n".join([*lines, "", *nested])


@cache
def _wrap_comment(text: str | None) -> tuple[str, ...]:
    return tuple(f"# {line}" for line in textwrap.wrap(" ".join((text or "").split()), 96))


def find_differences(
    left: Mapping[str, Any], right: Mapping[str, Any]
) -> dict[str, tuple[Any, Any]]:
    """Return both values of each key on which two nested mappings differ, by dotted name."""
    differences: dict[str, tuple[Any, Any]] = {}
    for key in dict.fromkeys([*left, *right]):
        left_value, right_value = left.get(key), right.get(key)
        if isinstance(left_value, Mapping) and isinstance(right_value, Mapping):
            differences |= {
                f"{key}.{name}": pair
                for name, pair in find_differences(left_value, right_value).items()
            }
        elif left_value != right_value:
            differences[key] = (left_value, right_value)
    return differences
