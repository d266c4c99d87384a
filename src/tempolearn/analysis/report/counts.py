"""Formatting of counts, lists and setting values."""

from collections.abc import Sequence

SOURCE_NOUNS = {"human": "participant", "synthetic": "synthetic participant", "model": "network"}
MAX_LISTED = 8


def format_count(n: int, noun: str) -> str:
    """Return `n` followed by `noun`, in the plural unless `n` is 1."""
    return f"{n:,} {noun}{'s' * (n != 1)}"


def format_list(names: Sequence[str]) -> str:
    """Join the first `MAX_LISTED` of `names`, and count the rest."""
    more = len(names) - MAX_LISTED
    return ", ".join(names[:MAX_LISTED]) + (f" and {more} more" if more > 0 else "")


def format_setting(value: object) -> str:
    """Return a setting's value as text, with the items of a list separated by commas."""
    return ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
