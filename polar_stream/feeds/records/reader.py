"""From one JSON value or table row, of whatever format, to drafts. Every source goes through here."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec

from polar_stream.feeds.files.allowance import RECORDS, TEXT, UNREADABLE, UNREADABLE_BYTES, Allowance
from polar_stream.feeds.records.json_values import decode
from polar_stream.feeds.records.paths import FieldMapping, Fields
from polar_stream.feeds.records.plain import Draft, plain_names, to_draft
from polar_stream.feeds.records.platforms import PLATFORMS, Platform, polar
from polar_stream.post import MAX_RECORD_BYTES, Record, Unreadable
from polar_stream.settings.reading import ReadSettings

MAX_PAGE_RECORDS = 100_000
MAX_PAGE_UNREADABLE = 1000  # where they are also most of its records

# Where APIs and exports keep their lists of posts.
_ENVELOPES = ("data", "children", "statuses", "posts", "tweets", "messages", "items", "results", "records")
_MAX_ENVELOPES = 5  # one inside another
_TOO_LARGE = Unreadable(f"the record is over the limit of {MAX_RECORD_BYTES:,} bytes")

Converter = Callable[[Any], Fields | Draft | str]


class Entry(msgspec.Struct, array_like=True, gc=False):
    """A record that may still be left out, or wait for its turn."""

    content: Draft | Unreadable
    raw: bytes
    place: str
    origin: bytes
    copy: int = 0  # as in `Record`

    def finish(self) -> Record:
        if isinstance(draft := self.content, Unreadable):
            return Record(draft, self.raw, self.place, self.origin)
        return Record(draft.finish(), self.raw, self.place, self.origin, draft.known_by_origin, self.copy)


class Reader:
    """With `forwarding`, each entry's `raw` is a value that a reader with no settings takes for the same record."""

    def __init__(self, reading: ReadSettings, forwarding: bool = False) -> None:
        self.format = reading.format
        self.mapping = FieldMapping(reading.fields) if reading.fields else None
        self._dates = reading.dates
        self._forwarding = forwarding
        self._given = self.mapping or PLATFORMS.get(reading.format)
        self._guessing = not self._given and reading.format != "plain"

    def from_json(self, raw: bytes, place: str, origin: bytes) -> list[Entry]:
        try:
            value = decode(raw)
        except ValueError as error:
            return [Entry(Unreadable(str(error)), raw[: MAX_RECORD_BYTES + 1], place, origin)]
        return self.from_value(value, place, origin, raw)

    def from_value(self, value: object, place: str, origin: bytes, raw: bytes = b"", depth: int = 0) -> list[Entry]:
        """One entry, or one for each post of a page. `raw` is the value's JSON, if it came as such."""
        platform = self._platform(value) if isinstance(value, dict) else None
        if depth < _MAX_ENVELOPES and (parts := self._parts(value, platform, place, origin, depth)) is not None:
            if isinstance(page := _page(parts), Unreadable):
                return [Entry(page, raw[: MAX_RECORD_BYTES + 1] or _as_json(value), place, origin)]
            return page or [Entry(Draft("notice"), b"", place, origin)]
        if len(raw) > MAX_RECORD_BYTES:
            return [Entry(_TOO_LARGE, raw[: MAX_RECORD_BYTES + 1], place, origin)]
        return [self.entry(value, platform.to_plain if platform else None, place, origin, raw)]

    def entry(self, value: object, to_plain: Converter | None, place: str, origin: bytes, raw: bytes = b"") -> Entry:
        content = self._content(value, to_plain)
        if isinstance(content, Unreadable):
            return Entry(content, raw or _as_json(value), place, origin)
        if not self._forwarding or content.skip == "private":
            return Entry(content, b"", place, origin)
        return Entry(content, raw if raw and self._guessing and not self._dates else content.as_plain(), place, origin)

    def recognises(self, record: Fields) -> bool:
        """Whether a record with these fields could be a post."""
        if self.mapping:
            return self.mapping.recognises(record)
        names = plain_names(record)
        return ("author" in names and "text" in names) or any(known.recognises(record) for known in PLATFORMS.values())

    def _platform(self, record: Fields) -> Platform | None:
        """None for the plain record, and for one of no known kind."""
        if not self._guessing:
            return self._given
        if "text" in record and not isinstance(record.get("author", {}), dict):
            return None
        for platform in PLATFORMS.values():
            if platform.recognises(record):
                return platform
        return None

    def _content(self, value: Any, to_plain: Converter | None) -> Draft | Unreadable:
        try:
            plain = to_plain(value) if to_plain else value
        except ValueError as error:
            content: Draft | Unreadable = Unreadable(str(error))
        else:
            if to_plain and isinstance(plain, str):
                content = Draft(plain)
            else:
                content = plain if isinstance(plain, Draft) else to_draft(plain, self._dates)
        if isinstance(content, Unreadable) and isinstance(value, dict):
            # The fields are logged, and the keys of a mapping that holds only collections may well be accounts.
            keyed = all(isinstance(inner, list | dict) for inner in value.values())
            return Unreadable(
                content.reason, () if keyed and len(value) > 1 else tuple(map(str, value)), content.author
            )
        return content

    def _parts(
        self, value: object, platform: Platform | None, place: str, origin: bytes, depth: int
    ) -> Iterator[Entry] | None:
        """The entries of a timeline, a page or a list; None for a single record."""
        if isinstance(value, dict):
            if "text" in value or (platform and self._guessing):
                return None
            if not self.mapping and (tweets := polar.timeline(value)) is not None:
                return (
                    self.entry(tweet, partial(polar.from_timeline, value, number), *_part(place, origin, number))
                    for number, tweet in enumerate(tweets, 1)
                )
            items = _inside(value)
            if items is None or self._is_post(value):
                return None
        elif isinstance(value, list) and any(isinstance(item, dict) for item in value):
            items = value
        else:
            return None
        return (
            entry
            for number, item in enumerate(items, 1)
            for entry in self.from_value(item, *_part(place, origin, number), depth=depth + 1)
        )

    def _is_post(self, record: Fields) -> bool:
        with suppress(ValueError):
            return self.recognises(record)
        return True  # of the mapped format, and broken


def within(allowance: Allowance, entries: Iterable[Entry]) -> Iterator[Entry]:
    """Raises OverLimit in place of the first entry that the allowance does not cover."""
    for entry in entries:
        allowance.spend(RECORDS, 1)
        if isinstance(entry.content, Unreadable):
            allowance.spend(UNREADABLE, 1)
            allowance.spend(UNREADABLE_BYTES, len(entry.raw))
        else:
            allowance.spend(TEXT, len(entry.content.text))
        yield entry


def _page(parts: Iterable[Entry]) -> list[Entry] | Unreadable:
    """All its entries are held at once, and each takes a hundred times the bytes of the shortest value."""
    entries: list[Entry] = []
    unreadable = 0
    for entry in parts:
        entries.append(entry)
        if len(entries) > MAX_PAGE_RECORDS:
            return Unreadable(f"the page is over the limit of {MAX_PAGE_RECORDS:,} records; write them one a line")
        if isinstance(fault := entry.content, Unreadable):
            unreadable += 1
            if unreadable > max(MAX_PAGE_UNREADABLE, len(entries) / 2):
                limit = f"the page is over the limit of {MAX_PAGE_UNREADABLE:,} unreadable records"
                return Unreadable(f"{limit} (the last: {fault.reason})", fault.fields)
    return entries


def _inside(record: Fields) -> list[object] | None:
    for name in _ENVELOPES:
        if isinstance(inner := record.get(name), list):
            return inner
    return [record["data"]] if isinstance(record.get("data"), dict) else None


def _part(place: str, origin: bytes, number: int) -> tuple[str, bytes]:
    return f"{place} post {number}", b"%b/%d" % (origin, number)


def _as_json(value: object) -> bytes:
    try:
        return json.dumps(value, default=str, skipkeys=True).encode()[: MAX_RECORD_BYTES + 1]
    except ValueError, RecursionError:  # a Python object that holds itself
        return b""
