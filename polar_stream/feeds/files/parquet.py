"""Rows of a Parquet file.

Nothing in such a file tells truly what decoding it takes, and pyarrow cannot be stopped halfway. So it runs in a
process of its own, which ends when it needs too much memory.
"""

import atexit
import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import IO, Any

from polar_stream.feeds.batch import BATCH_RECORDS
from polar_stream.feeds.files.allowance import BYTES, RECORDS, VALUES, Allowance
from polar_stream.feeds.records.json_values import MAX_VALUES
from polar_stream.post import MAX_PAGE_BYTES, Unreadable

FREE_MEMORY = 256_000_000
MEMORY_PER_BYTE = 20  # some programs write a whole column as one page
_OUT_OF_MEMORY = 3  # the decoder's exit status
_TOO_LARGE = Unreadable(f"the row is over the limit of {MAX_PAGE_BYTES:,} bytes or {MAX_VALUES:,} values")


class _Decoder:
    def __init__(self) -> None:
        self._socket, theirs = socket.socketpair()
        self._socket.setblocking(True)  # whatever default timeout the program has set
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", Path(__file__).with_name("parquet_decoder.py"), str(_OUT_OF_MEMORY)],
                stdin=theirs.fileno(),
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "ARROW_DEFAULT_MEMORY_POOL": "system"},
                start_new_session=True,  # Ctrl-C is for us
            )
        self._connection = Connection(os.dup(self._socket.fileno()))

    def answers(self, source: IO[bytes], **request: int) -> Iterator[tuple[Any, ...]]:
        try:
            socket.send_fds(self._socket, [b"."], [source.fileno()])
            self._connection.send(request)
            yield from iter(self._connection.recv, None)
        except EOFError, OSError:
            if (status := self.process.wait()) == _OUT_OF_MEMORY:
                raise MemoryError from None
            raise EOFError(f"the process that decodes Parquet ended with status {status}") from None

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        self._connection.close()
        self._socket.close()


_idle: list[_Decoder] = []  # kept for the next file, since starting one takes longer than reading a small file


@atexit.register
def _close_idle() -> None:
    while _idle:
        _idle.pop().close()


def rows(source: IO[bytes], allowance: Allowance) -> Iterator[dict[str, Any] | Unreadable]:
    """Raises EOFError for a broken file, as the archives do."""
    size, done = os.fstat(source.fileno()).st_size, 0
    memory = FREE_MEMORY + MEMORY_PER_BYTE * size
    for at_once in (BATCH_RECORDS, 32, 1):  # wide rows fit only a few at a time
        try:
            for answer in _answers(source, memory=memory, at_once=at_once, skip=done):
                match answer:
                    case "stated", count, length:  # may be too low, so it only serves to refuse at once
                        stated = Allowance(lambda: size)
                        stated.spend(RECORDS, count)
                        stated.spend(BYTES, length)
                    case "rows", values, length, found:
                        allowance.spend(VALUES, values)
                        allowance.spend(BYTES, length)
                        done += len(found)
                        yield from (_TOO_LARGE if row is None else row for row in found)
                    case "broken", reason:
                        raise EOFError(reason)
            return
        except MemoryError:
            continue
    raise EOFError(
        f"decoding the next row takes over the limit of {memory:,} bytes of memory. If it does hold posts, write it "
        "with smaller row groups, without its largest columns, or as JSON Lines"
    )


def _answers(source: IO[bytes], **request: int) -> Iterator[tuple[Any, ...]]:
    try:
        decoder = _idle.pop()
    except IndexError:
        decoder = _Decoder()
    try:
        yield from decoder.answers(source, most_values=MAX_VALUES, most_bytes=MAX_PAGE_BYTES, **request)
    except BaseException:
        decoder.close()
        raise
    _idle.append(decoder)
