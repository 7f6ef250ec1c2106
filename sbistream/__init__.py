"""Empty-scene backgrounds and foreground masks from cameras and recordings.

The names below load on first use, so that a subscriber never imports numba or OpenCV.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sbistream.background import estimate_background as estimate_background
    from sbistream.certification import certify as certify
    from sbistream.errors import InputError as InputError
    from sbistream.subtractor import Subtractor as Subtractor
    from sbistream.wire.message import Message as Message
    from sbistream.wire.subscriber import subscribe as subscribe

_HOMES = {
    "InputError": "errors",
    "Message": "wire.message",
    "Subtractor": "subtractor",
    "certify": "certification",
    "estimate_background": "background",
    "subscribe": "wire.subscriber",
}
__all__ = ["InputError", "Message", "Subtractor", "certify", "estimate_background", "subscribe"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sbistream' has no attribute {name!r}")
    return getattr(import_module(f"sbistream.{_HOMES[name]}"), name)
