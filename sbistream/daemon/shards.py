"""Splitting cameras between machines."""

import hashlib
import os
import re
from typing import NamedTuple

from sbistream.config import Camera, Config
from sbistream.errors import InputError

MAX_SHARDS = 1000


class Shard(NamedTuple):
    number: int = 0
    of: int = 1

    @classmethod
    def parse(cls, text: str) -> "Shard":
        match = re.fullmatch(r"([0-9]{1,4})/([0-9]{1,4})", text.strip())
        if not match or not int(match[1]) < int(match[2]) <= MAX_SHARDS:
            raise InputError(f"--shard takes i/n, where i counts from 0 and n is at most {MAX_SHARDS}: 0/3")
        return cls(int(match[1]), int(match[2]))

    def serves(self, camera: str) -> bool:
        """Rendezvous hashing: a new shard takes its share from each of the others, and nothing else moves."""

        def bid(shard: int) -> bytes:
            return hashlib.sha256(f"{shard}/{camera}".encode()).digest()

        own = bid(self.number)
        return all(bid(shard) <= own for shard in range(self.of))

    def cameras(self, config: Config) -> dict[str, Camera]:
        """This shard's cameras. A file that is not there is a mistake, whereas a stream may yet come."""
        cameras = {name: camera for name, camera in config.cameras.items() if self.serves(name)}
        for name, camera in cameras.items():
            if camera.path and not os.path.exists(camera.path):  # noqa: PTH110 (this one never raises)
                raise InputError(f"{camera.path}: no such file or folder (camera {name})")
        return cameras
