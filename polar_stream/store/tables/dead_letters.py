"""Records that could not be read, kept with their place and the reason."""

import time
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from polar_stream.post import Record, Unreadable
from polar_stream.store import clock
from polar_stream.store.backends.sql import among
from polar_stream.store.privacy.attribution import named_authors, whole_values
from polar_stream.store.privacy.secret import Secret
from polar_stream.store.tables.records import NEVER, Records
from polar_stream.store.tables.schema import dead_letters
from polar_stream.store.tables.tombstones import Tombstones

_PAGE = 100  # each may be a megabyte


class DeadLetter(NamedTuple):
    received: float
    place: str
    reason: str
    raw: bytes
    author: str | None = None  # if that much could be read

    @property
    def authors(self) -> set[str]:
        return {self.author} if self.author else named_authors(self.raw)


class DeadLetters:
    def __init__(self, connection: Connection, secret: Secret, records: Records, tombstones: Tombstones) -> None:
        self._connection = connection
        self._secret = secret
        self._records = records
        self._tombstones = tombstones

    def add(self, records: Sequence[Record]) -> None:
        """Keep the unreadable ones, unless their author was forgotten or the same bytes were erased."""
        letters = [
            # A file's name need not be text.
            DeadLetter(time.time(), place.encode(errors="backslashreplace").decode(), why.reason, raw, why.author)
            for why, raw, place in ((record.content, record.raw, record.place) for record in records)
            if isinstance(why, Unreadable)
        ]
        if not letters:
            return
        keys = list({self._key(letter) for letter in letters})
        allowed = dict(zip(keys, self._records.are_new(keys), strict=True))
        authors = [letter.authors for letter in letters]
        forgotten = self._tombstones.find(set().union(*authors))
        kept = [
            letter
            for letter, own in zip(letters, authors, strict=True)
            if allowed[self._key(letter)] and not any(forgotten.cover(author, None) for author in own)
        ]
        if rows := [{"day": clock.today(), "sealed": self._secret.seal_value(letter)} for letter in kept]:
            self._connection.execute(dead_letters.insert(), rows)

    def __iter__(self) -> Iterator[DeadLetter]:
        return (letter for _, letter in self._numbered())

    def count(self) -> int:
        return self._connection.execute(select(func.count()).select_from(dead_letters)).scalar_one()

    def erase(self, accounts: Collection[str]) -> int:
        """Those of these authors. One that names no author goes if one of its values is such an id."""
        found = {
            number: self._key(letter)
            for number, letter in self._numbered()
            if not (letter.authors or whole_values(letter.raw)).isdisjoint(accounts)
        }
        self._records.claim(list(found.values()), day=NEVER)
        self._connection.execute(dead_letters.delete().where(among(self._connection, dead_letters.c.number, found)))
        return len(found)

    def expire(self, before: int, most: int) -> int:
        old = select(dead_letters.c.number).where(dead_letters.c.day < before).order_by(dead_letters.c.day).limit(most)
        return self._connection.execute(dead_letters.delete().where(dead_letters.c.number.in_(old))).rowcount

    def _numbered(self) -> Iterator[tuple[int, DeadLetter]]:
        page, after = dead_letters.select().order_by(dead_letters.c.number).limit(_PAGE), 0
        while rows := self._connection.execute(page.where(dead_letters.c.number > after)).all():
            yield from ((row.number, self._secret.unseal_value(row.sealed, DeadLetter)) for row in rows)
            after = rows[-1].number

    def _key(self, letter: DeadLetter) -> int:
        return self._secret.record_key(b"erased " + letter.raw.strip())
