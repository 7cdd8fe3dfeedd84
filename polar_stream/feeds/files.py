"""Records from JSON Lines files, standard input and Python objects."""

import hashlib
import json
import os
import sys
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from lzma import LZMAError
from pathlib import Path
from threading import Event
from typing import IO

from xopen import xopen

from polar_stream.errors import PolarError
from polar_stream.feeds.post import BATCH_SECONDS, MAX_RECORD_BYTES, Record, Unreadable
from polar_stream.feeds.records import from_fields, parse

STDIN = "-"


def check_file(name: str) -> None:
    if name == STDIN:
        return
    if "://" in name:
        raise PolarError(f"cannot read {name.partition('://')[0]}:// here; give a JSON Lines file")
    if Path(name).is_dir() or not Path(name).exists():
        raise PolarError(f"{name} is a folder; name its files" if Path(name).is_dir() else f"{name}: no such file")


def read_file(name: str, follow_until: Event | None = None) -> Iterator[Record]:
    """The file's records, in its order. After the last, fails if none of them could be read."""
    check_file(name)
    failures = Failures(name)
    while True:
        yield from map(failures.note, _read_once(name, follow_until if name != STDIN else None))
        if name == STDIN or follow_until is None or follow_until.is_set():
            break
    failures.check()


def read_objects(objects: Iterable[Mapping[str, object]]) -> Iterator[Record]:
    """Records from dictionaries. Without an id or a time, each is a new post."""
    failures = Failures("the given posts")
    for number, fields in enumerate(objects, 1):
        content = from_fields(fields)
        raw = json.dumps(fields, default=str, skipkeys=True).encode() if isinstance(content, Unreadable) else b""
        yield failures.note(Record(content, raw, f"item {number}", os.urandom(16)))
    failures.check()


class Failures:
    """Tells a source in the wrong format from one with a few bad records."""

    def __init__(self, name: str) -> None:
        self.any_read = False
        self._name = name
        self._first = ""
        self._fields: dict[str, None] = {}

    def note(self, record: Record) -> Record:
        if not isinstance(record.content, Unreadable):
            self.any_read = True
        elif len(self._fields) < 30:
            self._first = self._first or f"{record.place}: {record.content.reason}"
            self._fields |= dict.fromkeys(field[:40] for field in record.content.fields[:30])
        return record

    def check(self) -> None:
        if self._first and not self.any_read:
            found = ", ".join(map(ascii, self._fields)) or "none"
            raise PolarError(
                f"nothing could be read from {self._name} ({self._first}). Fields found: {found}. "
                'Expected JSON Lines: one object a line, with "author" and "text".'
            )


def _read_once(name: str, follow_until: Event | None) -> Iterator[Record]:
    # A record's origin covers every record up to it, so a grown copy shares origins and another file does not.
    chain, number = hashlib.blake2b(digest_size=16), 0
    try:
        with _open(name) as file:
            for number, line in enumerate(_lines(file, name, follow_until), 1):
                if raw := line if len(line) > MAX_RECORD_BYTES else line.removeprefix(b"\xef\xbb\xbf").strip():
                    chain.update(raw + b"\n")
                    yield Record(parse(raw), raw, f"{name}:{number}", chain.digest())
    except (OSError, EOFError, zlib.error, LZMAError) as error:
        raise PolarError(f"cannot read {name} after line {number}: {error}") from error


def _open(name: str) -> AbstractContextManager[IO[bytes]]:
    if name == STDIN:  # not sys.stdin, whose lock a waiting thread would hold at exit
        return os.fdopen(sys.stdin.fileno(), "rb", closefd=False)
    return xopen(name, "rb", threads=0) if Path(name).is_file() else Path(name).open("rb")


def _lines(file: IO[bytes], name: str, follow_until: Event | None) -> Iterator[bytes]:
    """Whole lines, each cut just past the size limit. When following, ends once the file is replaced."""
    line, replaced = b"", False
    while True:
        part = file.readline(MAX_RECORD_BYTES)
        line = (line + part)[: MAX_RECORD_BYTES + 1]
        if part.endswith(b"\n"):
            yield line
            line = b""
        elif not part:
            if follow_until is None or replaced:
                break
            if follow_until.wait(BATCH_SECONDS):
                return  # a half-written line is left for the next run
            replaced = _is_replaced(file, Path(name))  # read on once more: the writer may have added lines
    if line:
        yield line


def _is_replaced(file: IO[bytes], path: Path) -> bool:
    try:
        now = path.stat()
    except FileNotFoundError:
        return False
    return now.st_ino != os.fstat(file.fileno()).st_ino or now.st_size < os.lseek(file.fileno(), 0, os.SEEK_CUR)
