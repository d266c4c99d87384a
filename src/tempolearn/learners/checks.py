"""Checks of argument values."""

import reprlib
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tempolearn.errors import UserError, format_suggestion


def check_number(
    name: str, value: Any, low: float = -np.inf, high: float = np.inf, *, integer: bool = False
) -> None:
    """Raise `UserError` unless `value` is a finite number from `low` to `high`."""
    is_number = isinstance(value, Integral if integer else Real) and not isinstance(value, bool)
    if not (is_number and np.isfinite(float(value)) and low <= value <= high):
        kind = "an integer" if integer else "a finite number"
        raise UserError(f"{name} must be {kind} from {low:g} to {high:g}; got {value!r}.")


def check_type(name: str, value: Any, expected: type) -> None:
    """Raise `UserError` unless `value` is an instance of `expected`."""
    if not isinstance(value, expected):
        raise UserError(f"{name} must be a {expected.__name__}; got {reprlib.repr(value)}.")


def check_name(kind: str, name: Any, known: Any) -> None:
    """Raise `UserError`, with the nearest match, unless `name` is in `known`."""
    if name not in list(known):
        advice = format_suggestion(str(name), known) if len(known) else "There are none."
        raise UserError(f"Unknown {kind} {name!r}. {advice}")


def convert_to_floats(name: str, values: Any, shape: tuple[int | None, ...]) -> NDArray[np.float64]:
    """Return a float copy of `values`, which must have `shape` (None matches any length)."""
    try:
        array = np.array(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise UserError(f"{name} must be an array of numbers: {error}") from None
    if array.ndim != len(shape) or any(
        expected not in (None, actual) for expected, actual in zip(shape, array.shape, strict=True)
    ):
        expected_text = ", ".join("any" if length is None else str(length) for length in shape)
        raise UserError(f"{name} must have shape ({expected_text}); got {array.shape}.")
    return array


def convert_to_codes(
    name: str, values: ArrayLike, shape: tuple[int | None, ...], low: int, high: int
) -> NDArray[np.int64]:
    """Return `values` as integers, which must be from `low` to `high`."""
    array = convert_to_floats(name, values, shape)
    is_invalid = ~((array >= low) & (array <= high) & (array == np.round(array)))
    if is_invalid.any():
        raise UserError(
            f"{name} must hold integers from {low} to {high}; got {array[is_invalid][0]:g}."
        )
    return array.astype(np.int64)
