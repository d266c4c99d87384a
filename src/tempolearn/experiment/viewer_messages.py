"""The messages from which EyeLink Data Viewer builds trials, interest areas and variables."""

import re
from collections.abc import Iterator, Sequence

from tempolearn.cell_text import MISSING
from tempolearn.experiment.devices import TrialRow
from tempolearn.experiment.drawables import Area, Canvas

# The tracker truncates a message at about 120 characters, and some have a delay prefix.
MAX_LENGTH = 110


def sanitize_message(message: str) -> str:
    """Return one line of ASCII without `%`, which pylink would read as a format specifier."""
    return re.sub(r"[^ -$&-~]", "_", message)[:MAX_LENGTH]


def format_interest_areas(areas: Sequence[Area], screen: Canvas) -> Iterator[str]:
    for number, area in enumerate(areas, start=1):
        left, top = screen.to_device(area.x - area.width / 2, area.y + area.height / 2)
        right, bottom = screen.to_device(area.x + area.width / 2, area.y - area.height / 2)
        edges = " ".join(str(round(edge)) for edge in (left, top, right, bottom))
        yield f"!V IAREA RECTANGLE {number} {edges} {area.name}"


def format_trial_variables(row: TrialRow) -> Iterator[str]:
    return (f"!V TRIAL_VAR {name} {_format_value(value)}" for name, value in row.items())


def _format_value(value: object) -> str:
    if isinstance(value, float):
        return f"{value:z.5f}"
    if isinstance(value, bool):
        return str(int(value))
    return MISSING if value is None else "_".join(str(value).split())
