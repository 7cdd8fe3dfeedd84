"""Entries from files, standard input and Python objects."""

import hashlib
import io
import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path

from polar_stream.errors import PolarError
from polar_stream.feeds.files import folders, parquet
from polar_stream.feeds.files.allowance import Allowance, OverLimit
from polar_stream.feeds.files.copies import numbered
from polar_stream.feeds.files.streams import BLOCK, HOLE, PARQUET, STDIN, Meter, is_pipe, open_raw, unpacked
from polar_stream.feeds.files.tables import CsvTable, Header, NoHeader
from polar_stream.feeds.records import json_values
from polar_stream.feeds.records.plain import Draft
from polar_stream.feeds.records.platforms import polar
from polar_stream.feeds.records.reader import Entry, Reader, within
from polar_stream.post import Unreadable
from polar_stream.settings.reading import BASIC_FIELDS

log = logging.getLogger(__name__)

MAX_BAD_START = 1000  # records; a source that begins with so many unreadable ones is no feed
_LOOKS_LIKE_JSON = re.compile(rb'\A\s*(?:\{|\[\s*(?:[\[{\]]|\Z)|:|event:)|^\s*\{\s*"|\A[^,;\t|]*\Z', re.MULTILINE)
_UNPACK = ". If it does hold posts, unpack it first, or save it as plain JSON Lines"
_NOT_TEXT = {
    (b"\xff\xfe", b"\xfe\xff"): "it is UTF-16; save it as UTF-8",
    (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"): "it is a workbook or a zip archive; save it as CSV, or unpack it",
    (PARQUET,): "Parquet is read from its end, so it must be a file, neither piped nor packed again",
}


def check_file(name: str) -> None:
    if "://" in name:
        raise PolarError(f"cannot read {name.partition('://')[0]}:// here; give a file, or pipe it to -")
    if name != STDIN and not Path(name).exists():
        raise PolarError(f"{name}: no such file")


def read_file(name: str, reader: Reader, on_read: Callable[[int], object] = lambda size: None) -> Iterator[Entry]:
    """The file's entries, in its order. Fails if none of them can be read."""
    return checked(FileParser(name, reader).entries(on_read), name, reader)


def read_objects(objects: Iterable[Mapping[str, object]], reader: Reader) -> Iterator[Entry]:
    """Entries from dictionaries. Without an id or a time, each is a new post."""
    entries = (
        entry
        for number, fields in enumerate(objects, 1)
        for entry in reader.from_value(
            dict(fields) if isinstance(fields, Mapping) else fields, f"item {number}", os.urandom(16)
        )
    )
    return checked(numbered(entries), "the given posts", reader)


def checked(entries: Iterator[Entry], name: str, reader: Reader) -> Iterator[Entry]:
    """Tells a source in the wrong format from one with a few bad records."""
    first, fields = "", dict[str, None]()
    for count, entry in enumerate(entries, 1):
        yield entry
        if not isinstance(entry.content, Unreadable):
            yield from entries
            for field, path in list(reader.mapping.unused.items()) if reader.mapping else ():
                log.warning("warning: no record of %s has %r, so its posts have no %s", name, path, field)
            return
        first = first or f"{entry.place}: {entry.content.reason}"
        fields |= dict.fromkeys(entry.content.fields[: max(0, 30 - len(fields))])
        if count == MAX_BAD_START:
            break
    if first:
        raise _wrong_format(name, first, fields)


def _wrong_format(name: str, reason: str, fields: Iterable[str]) -> PolarError:
    found = ", ".join(ascii(field[:40]) for field in fields if field) or "none"
    return PolarError(
        f"nothing could be read from {name} ({reason}). Fields found: {found}. Expected JSON Lines, a JSON array or "
        'a table, of a known platform or with "author" and "text". For other names, give --field author=PATH '
        "--field text=PATH."
    )


class FileParser:
    """One pass over a file. A rotation has the format of the file that it `was`, and may lack a table's `header`."""

    def __init__(self, name: str, reader: Reader, was: str = "", header: Header | None = None) -> None:
        self._name = name
        self._reader = reader
        self._ending = folders.ending(was or name)
        self.header = header
        self._rows: CsvTable | None = None
        self._chain = hashlib.blake2b(digest_size=16)
        self._unit, self._reached = "line", 0

    @property
    def is_in_row(self) -> bool:
        return self._rows is not None and self._rows.is_in_row

    def entries(self, on_read: Callable[[int], object]) -> Iterator[Entry]:
        meter = None
        try:
            with open_raw(self._name) as file:
                if not is_pipe(self._name) and os.pread(file.fileno(), len(PARQUET), 0) == PARQUET:
                    allowance = Allowance(lambda: os.fstat(file.fileno()).st_size)
                    yield from within(allowance, numbered(self._parquet(file, allowance)))
                    on_read(os.fstat(file.fileno()).st_size)
                else:
                    meter = Meter(file.read, on_read)
                    yield from within(Allowance(lambda: meter.count), self._text(unpacked(meter)))
        except (OSError, EOFError) as error:
            raise self._failure(error, meter) from error

    def text(self, read: Callable[[int], bytes], allowance: Allowance) -> Iterator[Entry]:
        """The entries of its content, where someone else reads and unpacks that."""
        meter = Meter(read, lambda size: None)
        try:
            yield from within(allowance, self._text(io.BufferedReader(meter, BLOCK)))
        except EOFError as error:
            raise self._failure(error, meter) from error

    def _failure(self, error: Exception, meter: Meter | None) -> PolarError:
        byte = f", near byte {meter.count:,}" if meter else ""
        where = f"after {self._unit} {self._reached}{byte}"
        way_out = _UNPACK if isinstance(error, OverLimit) else ""
        return PolarError(f"cannot read {self._name} {where}: {getattr(error, 'strerror', None) or error}{way_out}")

    def _origin(self, raw: bytes) -> bytes:
        """Covers every record up to this one, so a grown copy shares origins and another file does not."""
        self._chain.update(raw + b"\n")
        return self._chain.digest()

    def _text(self, stream: io.BufferedReader) -> Iterator[Entry]:
        head = stream.peek(BLOCK)
        for starts, reason in _NOT_TEXT.items():
            if head.startswith(starts):
                raise PolarError(f"cannot read {self._name}: {reason}")
        if not head:
            return iter(())
        return numbered(self._table(head, stream) if self._is_table(head) else self._json(head, stream))

    def _is_table(self, head: bytes) -> bool:
        head = head.removeprefix(json_values.BOM)
        for ending in (f".{self._reader.format}", self._ending):
            if ending in (*folders.JSON, *folders.TABLES):
                return ending in folders.TABLES
        return not _LOOKS_LIKE_JSON.search(head)

    def _json(self, head: bytes, stream: io.BufferedReader) -> Iterator[Entry]:
        item = 0
        for line, raw in json_values.split(head, iter(partial(stream.read1, BLOCK), b"")):
            item, self._reached = item + 1 if line == self._reached else 1, line
            place = f"{self._name}:{line}" if item == 1 else f"{self._name}:{line} item {item}"
            yield from self._reader.from_json(raw.lstrip(HOLE) or raw, place, self._origin(raw))

    def _table(self, head: bytes, stream: io.BufferedReader) -> Iterator[Entry]:
        reader = self._reader

        def is_header(names: list[str]) -> bool:
            return polar.is_index(names) or reader.recognises(dict.fromkeys(names, ""))

        try:
            table = CsvTable(stream, is_header, self.header, lines_there=head.count(b"\n"))
        except NoHeader as error:
            raise _wrong_format(self._name, "no line is a header with the columns needed", error.columns) from None
        self._rows, self.header = table, table.header
        for name in BASIC_FIELDS:
            if table.columns.count(name) > 1:
                raise PolarError(f"{self._name} has more than one column named {name}")
        from_index = None
        if not reader.recognises(dict.fromkeys(table.columns, "")):
            from_index = partial(polar.from_index, folders=folders.text_folders(Path(self._name)))
        for row in table:
            self._reached, raw = row.line, row.raw.encode(errors="surrogateescape")
            place, origin = f"{self._name}:{row.line}", self._origin(raw)
            if row.fault:
                yield Entry(Unreadable(row.fault), raw, place, origin)
            elif row.is_total:
                yield Entry(Draft("totals_row"), b"", place, origin)
            elif from_index:
                yield reader.entry(row.cells, from_index, place, origin)
            else:
                yield from reader.from_value(row.cells, place, origin)

    def _parquet(self, file: io.FileIO, allowance: Allowance) -> Iterator[Entry]:
        self._unit = "row"
        for self._reached, row in enumerate(parquet.rows(file, allowance), 1):
            place, origin = f"{self._name} row {self._reached}", self._origin(repr(row).encode())
            if isinstance(row, Unreadable):
                yield Entry(row, b"", place, origin)
            else:
                yield from self._reader.from_value(row, place, origin)
