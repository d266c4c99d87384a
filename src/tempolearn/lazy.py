"""Deferred imports, so that a command loads only the libraries that it uses."""

import ast
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypeAlias, TypeVar

T = TypeVar("T")

Lazy: TypeAlias = T | str
"""An object, or its location as `module:attribute`, which is imported on first use."""


def resolve_lazy(value: Lazy[T]) -> T:
    """Return `value`, or import the object that it names."""
    return resolve_name(value) if isinstance(value, str) else value


def attach_exports(init_path: str) -> tuple[Callable[[str], Any], Callable[[], list], list[str]]:
    """Return `__getattr__`, `__dir__` and `__all__` for the package whose file is `init_path`.

    The exports are the absolute imports of the package's `__init__.pyi`, which editors and type
    checkers read too.
    """
    path = Path(init_path)
    locations = {
        alias.name: f"{statement.module}:{alias.name}"
        for statement in ast.parse(path.with_suffix(".pyi").read_bytes()).body
        if isinstance(statement, ast.ImportFrom)
        for alias in statement.names
    }

    def get_export(name: str) -> Any:
        if name not in locations:
            raise AttributeError(f"package {path.parent.name!r} has no attribute {name!r}")
        return resolve_name(locations[name])

    return get_export, lambda: sorted(locations), sorted(locations)
