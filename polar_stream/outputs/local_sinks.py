"""Sinks on this host: standard output, a file, and a function. A message is one JSON line, in ASCII."""

import io
import json
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from polar_stream.outputs.alerts import AlertLine
from polar_stream.outputs.sink import Message, Sink


class Stdout(Sink):
    name = "stdout"

    def send(self, message: Message) -> None:
        if (real := sys.__stdout__) and real is sys.stdout:
            # Past Python's buffer, whose lock a thread that waits on a full pipe would hold at exit.
            _write(real.fileno(), _line(message))
        else:
            print(json.dumps(message), flush=True)


class File(Sink):
    """Opened for each message, so that it can be rotated."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self.name = ascii(str(self.path))[1:-1]
        if not path.is_fifo():
            self._open().close()

    def send(self, message: Message) -> None:
        with self._open() as file:
            _write(file.fileno(), (b"\n" if self._is_torn() else b"") + _line(message))
            if self.path.is_file():
                os.fsync(file.fileno())

    def _open(self) -> io.FileIO:
        return io.FileIO(self.path, "a", opener=partial(os.open, mode=0o600))

    def _is_torn(self) -> bool:
        """Whether a full disk or a crash left half a line."""
        if not self.path.is_file() or not (size := self.path.stat().st_size):
            return False
        with self.path.open("rb") as file:
            return os.pread(file.fileno(), 1, size - 1) != b"\n"


class Caller(Sink):
    name = "on_alert"

    def __init__(self, on_alert: Callable[[AlertLine], object], reveal: bool) -> None:
        self._on_alert = on_alert
        self.reveal = reveal

    def send(self, message: Message) -> None:
        if message["type"] == "alert":
            self._on_alert(message)


def _line(message: Message) -> bytes:
    return json.dumps(message).encode() + b"\n"


def _write(descriptor: int, data: bytes) -> None:
    while data:
        data = data[os.write(descriptor, data) :]
