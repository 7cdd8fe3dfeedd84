"""The files that a followed file may have been rotated to, and their order."""

import io
import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from polar_stream.feeds.files.folders import ARCHIVES
from polar_stream.feeds.files.streams import BLOCK, HOLE, Meter, open_raw, unpacked

_NUMBER = r"(?P<number>\d{1,5})"
_DATE = r"(?P<date>\d{4}[-_.]?\d\d(?:[-_.T ]?\d\d)(?:[-_.:T ]?\d)*+Z?|\d{4}-?\d\d)"


class Moved(Exception):
    """The files were rotated while they were looked at."""


class Stamp(NamedTuple):
    """A file with the same stamp as before need not be opened again."""

    inode: int
    size: int
    changed: int

    @classmethod
    def of(cls, stat: os.stat_result) -> Stamp:
        return cls(stat.st_ino, stat.st_size, stat.st_mtime_ns)


class Sibling(NamedTuple):
    path: Path
    stamp: Stamp
    named: bool = False  # as a rotation is; any other must show by its content that it is one
    number: int | None = None
    date: str = ""

    def open(self) -> io.FileIO:
        try:
            file = open_raw(str(self.path))
        except FileNotFoundError:
            raise Moved from None
        if os.fstat(file.fileno()).st_ino != self.stamp.inode:
            file.close()
            raise Moved
        return file

    def blocks(self) -> Iterator[bytes]:
        """Its content, unpacked."""
        with self.open() as file:
            yield from iter(partial(unpacked(Meter(file.read, lambda size: None)).read1, BLOCK), b"")

    def head(self) -> bytes:
        """Of a broken archive, the good part. Empty if it is all a hole, which tells no file from another."""
        head = b""
        with suppress(OSError, EOFError):
            for block in self.blocks():
                if len(head := head + block) >= BLOCK:
                    break
        return head[:BLOCK] if head[:BLOCK].strip(HOLE) else b""

    @property
    def is_packed(self) -> bool:
        return self.path.suffix in ARCHIVES


def siblings(path: Path, inodes: Collection[int] = ()) -> list[Sibling]:
    """The files beside `path` that are named like a rotation, begin with its whole name, or have one of `inodes`."""
    packed = f"(?:{'|'.join(map(re.escape, ARCHIVES))})"
    name, stem, suffix = map(re.escape, (path.name, path.stem, path.suffix))
    # posts-2.jsonl is more often another writer's file than a rotation.
    forms = [f"{name}[._-]{_NUMBER}", rf"{stem}\.{_NUMBER}{suffix}", f"{name}(?={packed})"]
    forms += [f"{name}[._-]{_DATE}", f"{stem}[._-]{_DATE}{suffix}"]
    patterns, found = [re.compile(f"{form}{packed}?") for form in forms], []
    with os.scandir(path.parent) as entries:
        for entry in entries:
            if entry.name == path.name or not (entry.name.startswith(path.stem) or entry.inode() in inodes):
                continue
            match = next(filter(None, (pattern.fullmatch(entry.name) for pattern in patterns)), None)
            if (match or entry.name.startswith(path.name) or entry.inode() in inodes) and entry.is_file():
                try:
                    stamp = Stamp.of(entry.stat())
                except FileNotFoundError:
                    raise Moved from None
                parts = match.groupdict() if match else {}
                number, date = int(parts["number"]) if "number" in parts else None, parts.get("date", "")
                found.append(Sibling(path.with_name(entry.name), stamp, bool(match), number, date))
    return sorted(found, key=lambda sibling: sibling.path)


def lookalikes(path: Path) -> Iterator[Sibling]:
    """The other files whose names begin as that of `path` does."""
    for other in sorted(path.parent.iterdir()):
        with suppress(FileNotFoundError):
            if other.name.startswith(path.stem) and other.name != path.name and other.is_file():
                yield Sibling(other, Stamp.of(other.stat()))


def is_rotated_away(path: Path) -> bool:
    """Whether the file was renamed, and its writer has yet to begin the next."""
    try:
        return not path.exists() and any(sibling.named for sibling in siblings(path))
    except OSError:
        return False
    except Moved:
        return True


def oldest_first(rotations: Collection[Sibling], earlier: Collection[Sibling] = ()) -> list[Sibling]:
    """By name, since a late write or packing changes a file's time.

    Numbers grow with age, as logrotate's do, unless the rotations known to be `earlier` have the lower ones.
    """
    numbers, before = ([each.number for each in group if each.number is not None] for group in (rotations, earlier))
    sign = 1 if numbers and before and max(before) < min(numbers) else -1

    def age(sibling: Sibling) -> tuple[list[int], int, int]:
        return [*map(int, re.findall(r"\d+", sibling.date))], sign * (sibling.number or 0), sibling.stamp.changed

    return sorted(rotations, key=age)
