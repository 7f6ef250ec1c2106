"""A camera's saved model: one NumPy `.npz` archive, which docs/operations.md specifies."""

import io
import json
import logging
import os
import zipfile
from pathlib import Path

import numpy as np

from sbistream.settings import Settings

log = logging.getLogger(__name__)

VERSION = 1
MAX_BYTES = 4 * 2**30

Arrays = dict[str, np.ndarray]


class BadState(ValueError):
    pass


class StateFile:
    def __init__(self, folder: Path, camera: str, settings: Settings) -> None:
        self.path = folder / f"{camera}.npz"
        self._methods = {"initializer": settings.initializer.name, "segmenter": settings.segmenter}

    def save(self, arrays: Arrays) -> None:
        """Replace the file, or leave the old one whole whatever happens meanwhile."""
        self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
        about = np.frombuffer(json.dumps({"version": VERSION, **self._methods}).encode(), np.uint8)
        partial = self.path.with_suffix(".partial")
        partial.unlink(missing_ok=True)
        try:
            with open(partial, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                np.savez(file, allow_pickle=False, about=about, **arrays)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(self.path)
        finally:
            partial.unlink(missing_ok=True)

    def load(self) -> Arrays | None:
        """The saved arrays, or None if there are none or they had to be set aside."""
        try:
            return self._read()
        except FileNotFoundError:
            return None
        except (BadState, OSError) as error:
            self.set_aside(str(error))
            return None

    def set_aside(self, reason: str) -> None:
        aside = self.path.with_suffix(".rejected")
        try:
            self.path.replace(aside)
            log.warning("saved state is set aside as %s: %s", aside, reason)
        except OSError:
            log.warning("saved state in %s is not used: %s", self.path, reason)

    def _read(self) -> Arrays:
        with self.path.open("rb") as file:
            try:
                arrays = _arrays(file)
                about = json.loads(arrays.pop("about").tobytes())
                version = about["version"]
            except Exception as error:  # zipfile, zlib and NumPy's header parser raise a dozen kinds
                raise BadState(f"it is corrupt ({type(error).__name__})") from None
        if version != VERSION:
            raise BadState(f"it has format version {version!r:.20}, and this release reads {VERSION}")
        if any(about.get(key) != name for key, name in self._methods.items()):
            raise BadState("it was made by another initializer or segmenter")
        return arrays


def _arrays(file: io.BufferedReader) -> Arrays:
    with zipfile.ZipFile(file) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise OverflowError
        # Each member is read whole first, since only that checks its CRC.
        return {
            name.removesuffix(".npy"): np.lib.format.read_array(io.BytesIO(archive.read(name)))
            for name in archive.namelist()
        }
