"""The exception for invalid input, which the command line shows without a traceback."""

import difflib
from collections.abc import Iterable


class UserError(Exception):
    """An error that the user can correct. The message names the cause, location and remedy."""


def format_suggestion(name: str, known_names: Iterable[str]) -> str:
    """Return a sentence that suggests the closest of `known_names` to `name`, or lists them all."""
    names = list(known_names)
    spellings = {known_name.lower(): known_name for known_name in names}
    if matches := difflib.get_close_matches(name.lower(), spellings, n=1):
        return f"Did you mean '{spellings[matches[0]]}'?"
    return f"The choices are: {', '.join(names)}."
