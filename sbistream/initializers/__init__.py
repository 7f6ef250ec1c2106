"""Initializers by name. Each is imported only when asked for, as most need numba."""

from collections.abc import Mapping
from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING, Any

from sbistream.errors import InputError

if TYPE_CHECKING:
    from sbistream.initializers.base import Initializer

GROUP = "sbistream.initializers"
BUILT_IN = {
    "patchwork": "Patchwork",
    "median": "Median",
    "som": "Som",
    "nrpca": "Nrpca",
    "ws2006": "Ws2006",
    "rsl2011": "Rsl2011",
    "photomontage": "Photomontage",
}


def names() -> list[str]:
    return list(dict.fromkeys([*BUILT_IN, *sorted(map(str.lower, entry_points(group=GROUP).names))]))


def _entry(name: str) -> EntryPoint:
    if name in BUILT_IN:
        return EntryPoint(name, f"{GROUP}.{name}:{BUILT_IN[name]}", GROUP)
    for entry in entry_points(group=GROUP):
        if entry.name.lower() == name:
            return entry
    raise InputError(f"unknown initializer {name!r}; valid names: {', '.join(names())}")


def load(name: str) -> "type[Initializer[Any]]":
    try:
        kind: type[Initializer[Any]] = _entry(name).load()
    except (ImportError, AttributeError) as error:
        raise InputError(f"initializer {name!r} is installed but cannot be loaded: {error}") from error
    return kind


def check(name: str, options: Mapping[str, Any]) -> None:
    """Raise `InputError` for an unknown name or a wrong option."""
    _entry(name)
    if options:
        load(name).Options.parse(options)


def create(name: str, options: Mapping[str, Any], seconds: float, max_bytes: int) -> "Initializer[Any]":
    """A new initializer whose window, if it holds one, spans `seconds` (`inf` for all the input)."""
    kind = load(name)
    return kind(kind.Options.parse(options), seconds, max_bytes)
