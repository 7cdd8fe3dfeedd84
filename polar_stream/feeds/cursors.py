"""Where a reader is in a live source."""

import hashlib
import os
from pathlib import Path
from typing import Protocol

from polar_stream.errors import PolarError


class Cursors(Protocol):
    def position(self, partition: str) -> int | None: ...
    def set_position(self, partition: str, offset: int) -> None: ...


class CursorFiles:
    """A small file in the state folder for each source and topic: `publish` loads no models, and so has no store."""

    def __init__(self, folder: Path, topic: str) -> None:
        self._folder = folder
        self._topic = topic

    def position(self, partition: str) -> int | None:
        path = self._path(partition)
        try:
            return int(path.read_bytes()) if path.exists() else None
        except ValueError:
            raise PolarError(f"{path} holds no cursor; remove it to go on from the newest post") from None

    def set_position(self, partition: str, offset: int) -> None:
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
        path = self._path(partition)
        with path.with_suffix(".new").open("w") as file:  # renamed once it is whole, so a crash leaves the old one
            file.write(f"{offset}\n")
            file.flush()
            os.fsync(file.fileno())
        path.with_suffix(".new").replace(path)

    def _path(self, partition: str) -> Path:
        return self._folder / f"publish-{hashlib.sha256(f'{partition} {self._topic}'.encode()).hexdigest()[:16]}.cursor"
