"""How the kernel is compiled and cached."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

# The kernel allocates nothing, so it needs no reference counts or their atomic operations.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

jit_internal: Any = numba.njit(no_cpython_wrapper=True, **_OPTIONS)
jit_inline: Any = numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)

# numba checks a cached function against its own file only, so the others' checksum joins its name.
_SOURCE_CHECKSUM = zlib.crc32(
    b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py"))))
)


def jit_entry_point(function: Callable) -> Any:
    """Compile once and keep the result beside the package or, if that is read-only, per user."""
    function.__qualname__ += f"_{_SOURCE_CHECKSUM:08x}"
    try:
        return numba.njit(cache=True, nogil=True, **_OPTIONS)(function)
    except RuntimeError:  # nowhere to write, as on some cluster nodes
        return numba.njit(nogil=True, **_OPTIONS)(function)
