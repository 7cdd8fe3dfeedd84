"""What the store keeps of a followed file: sizes and hashes, by which its content is known under any name."""

import hashlib
from collections import deque
from collections.abc import Iterable
from pathlib import Path
from threading import Lock
from typing import Protocol

import msgspec

from polar_stream.feeds.files.following.rotations import Stamp
from polar_stream.feeds.files.tables import Header


class Mark(msgspec.Struct, frozen=True):
    """The beginning of a file. Neither a name nor an inode lasts: packing changes both, and inodes are used again."""

    size: int
    digest: bytes
    stamp: Stamp
    lines: int = 0  # that were read
    has_records: bool = False  # else any new file may begin the same way
    header: Header | None = None

    @classmethod
    def of(cls, head: bytes, stamp: Stamp) -> Mark:
        has_records = head.count(b"\n") > 1 or head.startswith(b"{")
        return cls(len(head), hashlib.sha256(head).digest(), stamp, has_records=has_records)


class Bookmark(msgspec.Struct, frozen=True):
    open: tuple[Mark, ...] = ()  # files that are yet to be read to their end
    done: tuple[Mark, ...] = ()
    foreign: tuple[Mark, ...] = ()  # old rotations, and files that are only named like one
    header: Header | None = None  # the latest, for a table that goes on without one
    blind: bool = False  # the file held no record, so its content cannot show that it was rotated


class BookmarkStore(Protocol):
    def bookmark(self, path: Path) -> Bookmark | None: ...
    def set_bookmark(self, path: Path, bookmark: Bookmark) -> None: ...
    def has_seen(self, identity: bytes) -> bool: ...


class Bookmarks:
    """Stores a bookmark once all entries before it are committed. One that lags only has records read again."""

    def __init__(self, store: BookmarkStore, path: Path) -> None:
        self._store = store
        self._path = path
        self._lock = Lock()
        self._waiting: deque[tuple[int, Bookmark]] = deque()
        self._committed = 0
        self.latest = store.bookmark(path)

    def add(self, entries: int, bookmark: Bookmark) -> None:
        if bookmark != self.latest:
            self.latest = bookmark
            self._waiting.append((entries, bookmark))
            self.commit(0)

    def commit(self, entries: int) -> None:
        with self._lock:
            self._committed, due = max(entries, self._committed), None
            while self._waiting and self._waiting[0][0] <= self._committed:
                _, due = self._waiting.popleft()
            if due:
                self._store.set_bookmark(self._path, due)


def marks_in(blocks: Iterable[bytes], marks: Iterable[Mark]) -> tuple[list[Mark], bool]:
    """The marks with which the content begins, shortest first, and whether it goes on past the last of them."""
    ahead, found = deque(sorted(marks, key=lambda mark: mark.size)), []
    digest, size = hashlib.sha256(), 0
    for block in blocks:
        while ahead and ahead[0].size <= size + len(block):
            mark, so_far = ahead.popleft(), digest.copy()
            so_far.update(block[: mark.size - size])
            if so_far.digest() == mark.digest:
                found.append(mark)
        digest.update(block)
        size += len(block)
        if not ahead and not (found and found[-1].size == size):
            break
    return found, size > (found[-1].size if found else 0)
