"""Sort more entries than memory holds."""

import heapq
import os
from collections.abc import Iterator
from contextlib import suppress
from operator import itemgetter
from tempfile import TemporaryFile, gettempdir
from typing import IO

import msgspec

from polar_stream.errors import PolarError
from polar_stream.feeds.records.reader import Entry

Key = tuple[float, float]

RUN_BYTES = 8_000_000  # what is sorted in memory at a time
_CHUNK_BYTES = 16_000  # what the merge holds of each run
_KEY = itemgetter(0)
_ENCODE = msgspec.msgpack.Encoder().encode
_DECODE_ENTRY = msgspec.msgpack.Decoder(Entry).decode
_DECODE_CHUNK = msgspec.msgpack.Decoder(list[tuple[Key, bytes]]).decode


class DiskSorter:
    """Sorted runs in a private file without a name, merged when read. Entries with one key keep their order."""

    def __init__(self) -> None:
        self.count = 0
        self._held: list[tuple[Key, bytes]] = []
        self._held_bytes = 0
        self._file: IO[bytes] | None = None
        self._runs: list[tuple[int, int]] = []  # where each begins and ends in the file

    def add(self, key: Key, entry: Entry) -> None:
        try:
            data = _ENCODE(entry)
        except UnicodeEncodeError:  # a file's name need not be text
            data = _ENCODE(msgspec.structs.replace(entry, place=entry.place.encode(errors="backslashreplace").decode()))
        self._held.append((key, data))
        self._held_bytes += len(data)
        self.count += 1
        if self._held_bytes > RUN_BYTES:
            self._write_run()

    def __iter__(self) -> Iterator[Entry]:
        self._held.sort(key=_KEY)
        runs = [self._read_run(start, end) for start, end in self._runs]
        return (_DECODE_ENTRY(data) for _, data in heapq.merge(*runs, self._held, key=_KEY))

    def close(self) -> None:
        if self._file:
            with suppress(OSError):  # a full disk has been reported, and what was not written is not needed
                self._file.close()

    def _write_run(self) -> None:
        try:
            file = self._file = self._file or TemporaryFile()  # noqa: SIM115
            start = file.tell()
            for chunk in _chunks(sorted(self._held, key=_KEY)):
                file.write(len(data := _ENCODE(chunk)).to_bytes(4) + data)
            file.flush()
        except OSError as error:
            raise PolarError(
                f"cannot sort the posts by time in {gettempdir()}: {error.strerror}. Set TMPDIR to a folder with more "
                "room, or give --order arrival if each author's posts are oldest first."
            ) from error
        self._runs.append((start, file.tell()))
        self._held, self._held_bytes = [], 0

    def _read_run(self, start: int, end: int) -> Iterator[tuple[Key, bytes]]:
        assert self._file
        while start < end:
            size = int.from_bytes(os.pread(self._file.fileno(), 4, start))
            yield from _DECODE_CHUNK(os.pread(self._file.fileno(), size, start + 4))
            start += 4 + size


def _chunks(items: list[tuple[Key, bytes]]) -> Iterator[list[tuple[Key, bytes]]]:
    start = size = 0
    for end, (_, data) in enumerate(items, 1):
        size += len(data)
        if size > _CHUNK_BYTES or end == len(items):
            yield items[start:end]
            start, size = end, 0
