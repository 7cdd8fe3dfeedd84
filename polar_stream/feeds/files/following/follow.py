"""A file that is still being written."""

import io
import os
from pathlib import Path
from threading import Event
from typing import NamedTuple

from polar_stream.feeds.batch import BATCH_SECONDS
from polar_stream.feeds.read_ahead import Stopped


class Following(NamedTuple):
    stop: Event
    caught_up: Event  # set once the end of the file has been reached


class Tail:
    """Waits at the file's end, so a half-written line is simply not there yet. Ends when the file is rotated."""

    def __init__(self, file: io.FileIO, following: Following) -> None:
        self._file = file
        self._following = following
        self._latest = b""
        self._ended = False

    def read(self, size: int) -> bytes:
        while not self._ended and not self._is_overwritten():
            replaced = self._is_replaced()  # asked before the read, so that the writer's last lines are not missed
            if data := self._file.read(size):
                self._latest = (self._latest + data[-256:])[-256:]
                return data
            if replaced:
                break
            self._following.caught_up.set()
            if self._following.stop.wait(BATCH_SECONDS):
                raise Stopped
        self._ended = True
        return b""

    def _is_overwritten(self) -> bool:
        """Its size would not tell: a file that was emptied may already have grown past where it was."""
        size = len(self._latest)
        return os.pread(self._file.fileno(), size, self._file.tell() - size) != self._latest

    def _is_replaced(self) -> bool:
        """While the new file is empty, the writer may still have the old one open."""
        try:
            now = Path(self._file.name).stat()
        except FileNotFoundError:
            return False
        return now.st_size > 0 and not os.path.samestat(now, os.fstat(self._file.fileno()))
