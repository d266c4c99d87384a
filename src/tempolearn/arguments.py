"""Checking the arguments of public functions against their type annotations."""

import inspect
import re
import reprlib
from collections.abc import Callable
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar, get_type_hints

from typeguard import TypeCheckError, check_type

from tempolearn.errors import UserError

Parameters = ParamSpec("Parameters")
ReturnT = TypeVar("ReturnT")


def check_argument_types(function: Callable[Parameters, ReturnT]) -> Callable[Parameters, ReturnT]:
    """Make `function` raise `UserError` for an argument that does not match its annotation.

    A NumPy or pandas value also matches as the Python scalar or list that it converts to. The
    annotations must be resolvable at run time.
    """
    signature = inspect.signature(function)
    get_annotations = cache(lambda: get_type_hints(function))

    @wraps(function)
    def call_checked(*args: Parameters.args, **kwargs: Parameters.kwargs) -> ReturnT:
        for name, value in signature.bind(*args, **kwargs).arguments.items():
            parameter, annotation = signature.parameters[name], get_annotations().get(name, Any)
            is_variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
            if not is_variadic and not _matches_type(value, annotation):
                raise UserError(
                    f"{function.__qualname__}: {name} must be {_format_annotation(annotation)}; "
                    f"got {type(value).__name__} {reprlib.repr(value)}."
                )
        return function(*args, **kwargs)

    return call_checked


def _matches_type(value: Any, annotation: Any) -> bool:
    try:
        check_type(value, annotation)
    except TypeCheckError:
        return hasattr(value, "tolist") and _matches_type(value.tolist(), annotation)
    return True


def _format_annotation(annotation: Any) -> str:
    """Return `annotation` as it is written in source code, without module names."""
    return re.sub(r"(\w+\.)+(?=\w)", "", inspect.formatannotation(annotation)).replace("|", "or")
