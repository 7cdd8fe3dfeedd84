"""Sinks on this host: standard output, a file, and a function. A message is one JSON line, in ASCII."""

import io
import json
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from polar_stream.outputs.sinks.sink import Message, Sink
from polar_stream.review.alert_lines import AlertLine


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

    @property
    def size(self) -> int:
        return self.path.stat().st_size if self.path.is_file() else 0

    def send(self, message: Message) -> None:
        self.append(_line(message))

    def append(self, lines: bytes, begun_at: int | None = None) -> None:
        """`begun_at` is the file's size before an earlier attempt at these lines, which this one completes."""
        written = b"" if begun_at is None else self._read(begun_at, len(lines) + 1).removeprefix(b"\n")
        if written and lines.startswith(written):
            lines = lines[len(written) :]
        elif self.size and self._read(self.size - 1, 1) != b"\n":  # a full disk or a crash left half a line
            lines = b"\n" + lines
        with self._open() as file:
            _write(file.fileno(), lines)
            if self.path.is_file():
                os.fsync(file.fileno())

    def _open(self) -> io.FileIO:
        return io.FileIO(self.path, "a", opener=partial(os.open, mode=0o600))

    def _read(self, start: int, size: int) -> bytes:
        if start >= self.size:
            return b""
        with self.path.open("rb") as file:
            return os.pread(file.fileno(), size, start)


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
