"""The progress bar of long-running commands."""

from collections.abc import Iterable
from typing import TypeVar

import rich.progress
from rich.console import Console

Item = TypeVar("Item")


def track_progress(
    items: Iterable[Item], description: str, total: int | None = None
) -> Iterable[Item]:
    """Yield the items, with a bar on standard error when that is a terminal."""
    console = Console(stderr=True)
    return rich.progress.track(
        items,
        description,
        total=total,
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
