"""The settings that define a questionnaire."""

import re
from collections import Counter
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from tempolearn.design.toml_files import SettingsSection

MAX_ITEM_COUNT = 200
MAX_OPTION_COUNT = 9
MAX_SCALE_POINT = 10
DEFAULT_SCALE_MAXIMUM = 5
# Wide tables of answers have these columns beside the items.
RESERVED_ITEM_NAMES = ("participant_id", "session", "session_id", "source")
_SETTINGS_BY_TYPE = {
    "choice": {"options"},
    "scale": {"min", "max", "labels"},
    "number": {"min", "max"},
    "text": set(),
}


def _normalize_name(name: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,31}", normalized := name.strip().lower()):
        raise ValueError(
            f"{name[:40]!r} cannot be a name. Use up to 32 plain letters, digits and underscores, "
            "starting with a letter."
        )
    return normalized


class ItemSettings(SettingsSection):
    name: str
    """The item's column in the data."""
    type: Literal["choice", "scale", "number", "text"]
    """choice, scale, number or text."""
    text: str = Field(max_length=300)
    """The question."""
    options: tuple[str, ...] = ()
    """For a choice: its 2 to 9 answers."""
    min: float | None = None
    """The lowest valid number, or the first point of a scale (by default 1)."""
    max: float | None = None
    """The highest valid number, or the last point of a scale (by default 5, at most 10)."""
    labels: tuple[str, ...] = ()
    """For a scale: a label for each point, or only for its two ends."""
    required: bool = False
    """The participant cannot leave the item empty."""

    _normalize_name = field_validator("name")(_normalize_name)

    @field_validator("options", "labels")
    @classmethod
    def _strip_texts(cls, texts: tuple[str, ...]) -> tuple[str, ...]:
        if too_long := [text for text in texts if len(text) > 120]:
            raise ValueError(f"{too_long[0][:40]!r}... is over the limit of 120 characters.")
        return tuple(" ".join(text.split()) for text in texts)

    @model_validator(mode="after")
    def _check_item(self) -> Self:
        if problem := self._find_problem():
            raise ValueError(f"the {self.type} item '{self.name}' {problem}.")
        return self

    @property
    def scale_points(self) -> range:
        """The values of a scale, from left to right."""
        first = 1 if self.min is None else int(self.min)
        if self.max is not None:
            return range(first, int(self.max) + 1)
        if len(self.labels) > 2:
            return range(first, first + len(self.labels))
        return range(first, DEFAULT_SCALE_MAXIMUM + 1)

    @property
    def scale_labels(self) -> dict[int, str]:
        """The label of each point of a scale that has one."""
        points = self.scale_points
        labelled = (points[0], points[-1]) if len(self.labels) == 2 else points
        return {point: label for point, label in zip(labelled, self.labels, strict=False) if label}

    def _find_problem(self) -> str | None:
        if self.name in RESERVED_ITEM_NAMES:
            return "needs another name, since the data has a column of that name"
        if not self.text.strip():
            return "has an empty text"
        for name in ("options", "min", "max", "labels"):
            if getattr(self, name) not in (None, ()) and name not in _SETTINGS_BY_TYPE[self.type]:
                return f"cannot have {name}"
        if self.min is not None and self.max is not None and self.min >= self.max:
            return f"needs min below max; got {self.min:g} and {self.max:g}"
        if self.type == "choice":
            if not 2 <= len(self.options) <= MAX_OPTION_COUNT:
                return f"needs 2 to {MAX_OPTION_COUNT} options; got {len(self.options)}"
            if "" in self.options or len(set(self.options)) < len(self.options):
                return f"needs options that are different and not empty; got {list(self.options)}"
        return self._find_scale_problem() if self.type == "scale" else None

    def _find_scale_problem(self) -> str | None:
        limits = [limit for limit in (self.min, self.max) if limit is not None]
        if (
            any(limit not in range(MAX_SCALE_POINT + 1) for limit in limits)
            or len(points := self.scale_points) < 2
            or points[-1] > MAX_SCALE_POINT
        ):
            return f"needs two or more points, which are integers from 0 to {MAX_SCALE_POINT}"
        if len(self.labels) not in (0, 2, len(points)):
            return f"needs 2 or {len(points)} labels; got {len(self.labels)}"
        return None


class QuestionnaireSettings(SettingsSection):
    name: str
    """The name under `tasks` in [[sessions]], and of the table of answers."""
    instructions: str = Field("", max_length=2000)
    """A page that precedes the first item. Empty uses `questionnaire` in instructions.toml."""
    items: tuple[ItemSettings, ...] = Field(min_length=1, max_length=MAX_ITEM_COUNT)
    """The questions, in the order in which they are asked."""

    _normalize_name = field_validator("name")(_normalize_name)

    def list_texts(self) -> list[str]:
        """Return everything in the questionnaire that participants read."""
        texts = ((item.text, *item.options, *item.labels) for item in self.items)
        return [self.instructions, *(text for group in texts for text in group)]

    @model_validator(mode="after")
    def _check_item_names(self) -> Self:
        ((name, count),) = Counter(item.name for item in self.items).most_common(1)
        if count > 1:
            raise ValueError(f"'{self.name}' has {count} items named '{name}'.")
        return self
