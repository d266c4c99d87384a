"""The mapping file, which maps a source's files and columns to a study's tables."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, model_validator

from tempolearn.design.toml_files import SettingsSection, read_toml, validate_settings
from tempolearn.errors import UserError

TimeUnit = Literal["s", "ms", "us"]
UNITS_PER_SECOND = {"s": 1, "ms": 1000, "us": 1_000_000}
UNIT_PATTERNS = {
    "s": r"s|secs?|seconds?",
    "ms": r"msecs?|milliseconds?",
    "us": r"[µμ]s|microseconds?",
}
LIST_KEYS = ("files", "exclude_files", "required_columns", "zero_based")
LIST_BY_COLUMN_KEYS = ("missing_values", "include_rows", "exclude_rows")


class SourceMapping(SettingsSection):
    """The files to read, and their columns. This alone is the `[participants]` section."""

    files: tuple[str, ...] = ()
    """Patterns of paths in the source directory."""
    exclude_files: tuple[str, ...] = ()
    worksheet: str = "*"
    """A pattern of the worksheet names to read in a workbook."""
    columns: dict[str, str] = Field(default_factory=dict)
    """The source's header, by the study's column name."""
    missing_values: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """By the study's column name, values or comparisons such as "<0" that mean no value."""
    values: dict[str, dict[str, str]] = Field(default_factory=dict)
    """By the study's column name, the replacement of each source value."""

    @model_validator(mode="before")
    @classmethod
    def _normalize_values(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        values = dict(values)
        for key, value in values.items():
            if key in LIST_KEYS:
                values[key] = _to_strings(value)
            elif key in LIST_BY_COLUMN_KEYS and isinstance(value, Mapping):
                values[key] = {name: _to_strings(item) for name, item in _flatten(value)}
            elif key == "values" and isinstance(value, Mapping):
                values[key] = {
                    name: {old: _to_string(new) for old, new in _flatten(item)}
                    if isinstance(item, Mapping)
                    else item
                    for name, item in value.items()
                }
            elif str(key).endswith("_unit"):
                typed = str(value).strip().lower()
                units = (u for u, pattern in UNIT_PATTERNS.items() if re.fullmatch(pattern, typed))
                values[key] = next(units, value)
        return values


class TableMapping(SourceMapping):
    """A `[tables.NAME]` section."""

    files: tuple[str, ...] = Field(min_length=1)
    required_columns: tuple[str, ...] = ()
    """Source columns. A row in which one is empty is skipped."""
    include_rows: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """By source column, the values of the rows to read."""
    exclude_rows: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """By source column, the values of the rows to skip."""
    zero_based: tuple[str, ...] = ()
    """The study's columns that the source counts from 0."""
    response_time_unit: TimeUnit = "s"
    time_unit: TimeUnit = "s"
    """The unit of the other times, such as onset and duration."""
    median_response_time_limits_s: tuple[float, float] | None = None
    """The range outside which a median response time is taken to be in another unit."""


class ImportMapping(SettingsSection):
    """The content of a mapping file."""

    paradigm: str
    source: Literal["human", "synthetic", "model"] = "human"
    sessions: tuple[str, ...] = ()
    """The source's session labels, in chronological order."""
    tables: dict[str, TableMapping] = Field(min_length=1)
    participants: SourceMapping | None = None
    participant_ids: dict[str, str] = Field(default_factory=dict)
    """The ID to use in place of an ID as it was typed."""
    settings: dict[str, Any] = Field(default_factory=dict)
    """Sections of `study.toml`."""


def load_mapping(mapping: Path | str | Mapping[str, Any]) -> ImportMapping:
    """Return a mapping file, or its values, validated. Raise `UserError` if it is invalid."""
    origin = "mapping" if isinstance(mapping, Mapping) else mapping
    values = dict(mapping) if isinstance(mapping, Mapping) else read_toml(Path(mapping))
    # Validated one by one, so that a misspelt key gets a suggestion from its own section.
    if isinstance(tables := values.get("tables"), Mapping):
        values["tables"] = {
            name: _validate_section(TableMapping, section, origin, f"tables.{name}")
            for name, section in tables.items()
        }
    if (section := values.get("participants")) is not None:
        values["participants"] = _validate_section(SourceMapping, section, origin, "participants")
    return validate_settings(ImportMapping, values, origin)


def _validate_section(
    model: type[SourceMapping], section: object, origin: object, name: str
) -> SourceMapping:
    if not isinstance(section, Mapping):
        raise UserError(
            f"{origin}: {name} must be a section, as in [tables.NAME]; got {section!r}."
        )
    return validate_settings(model, section, f"{origin}, [{name}]")


def _flatten(values: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the items by dotted key, since TOML nests an unquoted key such as `key_resp.keys`."""
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _to_string(value: object) -> str:
    return str(value).strip()


def _to_strings(value: object) -> list[str]:
    return [_to_string(item) for item in (value if isinstance(value, list | tuple) else [value])]
