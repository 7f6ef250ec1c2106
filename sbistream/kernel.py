"""The one way that loops are compiled: cached on disk, free of the GIL, with no checks in the way of SIMD."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy"}


def kernel(function: F) -> F:
    """Compile `function` at its first call.

    Each array layout and read-only flag is a compilation of its own, so callers pass C-contiguous,
    writable arrays. The disk cache only notices edits to the file that holds the kernel.
    """
    return cast(F, numba.njit(cache=True, **_OPTIONS)(function))


def inlined(function: F) -> F:
    """Compile `function` into each kernel that calls it."""
    return cast(F, numba.njit(inline="always", **_OPTIONS)(function))
