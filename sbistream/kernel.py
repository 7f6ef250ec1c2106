"""The one way that loops are compiled: cached on disk, free of the GIL, with no checks in the way of SIMD."""

import hashlib
import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy"}


def kernel(function: F) -> F:
    """Compile `function` at its first call.

    Each array layout and read-only flag is a compilation of its own, so callers pass C-contiguous,
    writable arrays. A constant that a kernel uses belongs in a file that has kernels.
    """
    compiled = numba.njit(**_OPTIONS)(function)
    usual = numba.config.CACHE_LOCATOR_CLASSES
    numba.config.CACHE_LOCATOR_CLASSES = _LOCATORS
    try:
        compiled.enable_caching()
    except RuntimeError:
        _warn_of_no_cache()
    finally:
        numba.config.CACHE_LOCATOR_CLASSES = usual
    return cast(F, compiled)


def inlined(function: F) -> F:
    """Compile `function` into each kernel that calls it."""
    return cast(F, numba.njit(inline="always", **_OPTIONS)(function))


@cache
def _warn_of_no_cache() -> None:
    logging.getLogger(__name__).warning(
        "kernels are compiled at every start: set NUMBA_CACHE_DIR to a folder that can be written to"
    )


@cache
def _fingerprint() -> bytes:
    sources = map(Path.read_bytes, sorted(Path(__file__).parent.rglob("*.py")))
    with_kernels = (source for source in sources if b"sbistream.kernel" in source or b"from numba" in source)
    return hashlib.sha256(b"".join(with_kernels)).digest()


class _Stamped:
    """Kernels take in code and constants from other files. numba's own stamp covers one file, so after an
    upgrade it would run a mix of old and new."""

    def get_source_stamp(self) -> Any:
        return _fingerprint(), super().get_source_stamp()  # type: ignore[misc]


class _Chosen(_Stamped, caching.UserProvidedCacheLocator): ...  # type: ignore[misc]


class _InTree(_Stamped, caching.InTreeCacheLocator): ...  # type: ignore[misc]


class _AtHome(_Stamped, caching.UserWideCacheLocator): ...  # type: ignore[misc]


_LOCATORS = ",".join(f"{__name__}.{place.__name__}" for place in (_Chosen, _InTree, _AtHome))
