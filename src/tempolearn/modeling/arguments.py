"""Checks of the public API's arguments. Each raises a `UserError` that names the parameter.

`check_argument_types` cannot check shapes or ranges, and is too slow for the calls that a sweep
repeats for every network.
"""

import inspect
import os
from collections.abc import Collection, Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from tempolearn.errors import UserError


def require_type(name: str, value: object, expected_type: Any, description: str) -> None:
    """Require `value` to be an instance of `expected_type`, which `description` names."""
    if not isinstance(value, expected_type):
        found = f"the class {value.__name__}" if isinstance(value, type) else type(value).__name__
        raise UserError(f"{name} must be {description}; got {found}.")


def require_integer(name: str, value: Any, minimum: int = 1) -> None:
    """Require `value` to be an integer of at least `minimum`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise UserError(f"{name} must be an integer of at least {minimum}; got {value!r}.")


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Require `value` to be one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise UserError(f"{name} must be one of {', '.join(choices)}; got {value!r}.")


def require_rng(value: object) -> None:
    """Require the parameter `rng` to be a NumPy generator."""
    require_type("rng", value, np.random.Generator, "a generator from numpy.random.default_rng")


def require_width(values: Any, unit_count: int, name: str) -> None:
    """Require the last axis of the array `values` to have `unit_count` elements."""
    if (found := values.shape[-1]) != unit_count:
        raise UserError(f"{name} must have {unit_count} units to fit the network; got {found}.")


def require_columns(name: str, table: Any, column_names: Sequence[str]) -> None:
    """Require `table` to be a mapping or a data frame that has `column_names`."""
    if not hasattr(table, "keys"):
        raise UserError(f"{name} must be a table of columns; got {type(table).__name__}.")
    if missing := [column for column in column_names if column not in table]:
        raise UserError(f"{name} lacks the column(s) {', '.join(missing)}.")


def require_factory(name: str, factory: Any) -> None:
    """Require `factory` to be None, or callable as `factory(input_size, output_size)`."""
    if factory is None:
        return
    requirement = (
        f"{name} must be a class or function that takes (input_size, output_size) and returns "
        "a torch module"
    )
    if isinstance(factory, Mapping):
        raise UserError(f"{requirement}; got dict. Settings belong in the [network] section.")
    # A module instance is callable too, but calling it runs `forward`.
    if not callable(factory) or (hasattr(factory, "forward") and not isinstance(factory, type)):
        raise UserError(f"{requirement}; got an instance of {type(factory).__name__}.")
    try:
        inspect.signature(factory).bind(1, 1)
    except TypeError as error:
        raise UserError(f"{requirement}; calling it fails with: {error}.") from error
    except ValueError:  # An extension type may have no signature.
        return


def parse_path(name: str, value: Any) -> Path:
    """Return `value` as a `Path`."""
    require_type(name, value, str | os.PathLike, "a path")
    return Path(value)


def parse_array(name: str, value: Any, axes: Sequence[str]) -> np.ndarray:
    """Return `value` as a numeric array that has one dimension for each of `axes`."""
    requirement = f"{name} must be a numeric array of shape ({', '.join(axes)})"
    try:
        array = np.asarray(value)
    except (ValueError, TypeError, RuntimeError) as error:
        raise UserError(f"{requirement}; conversion fails with: {error}") from error
    if array.dtype.kind not in "biuf":
        raise UserError(f"{requirement}; got {type(value).__name__} with dtype {array.dtype}.")
    if array.ndim != len(axes):
        raise UserError(f"{requirement}; got shape {array.shape}.")
    return array
