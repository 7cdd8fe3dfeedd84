"""Records that could not be read, kept with their place and the reason."""

import json
import re
import time
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from polar_stream.feeds.post import Record, Unreadable
from polar_stream.store import clock
from polar_stream.store.records import Records
from polar_stream.store.schema import dead_letters
from polar_stream.store.secret import Secret
from polar_stream.store.sql import among

_PAGE = 100  # each may be a megabyte


class DeadLetter(NamedTuple):
    received: float
    place: str
    reason: str
    raw: bytes


class DeadLetters:
    def __init__(self, connection: Connection, secret: Secret, records: Records) -> None:
        self._connection = connection
        self._secret = secret
        self._records = records

    def add(self, records: Sequence[Record]) -> None:
        """Keep the unreadable ones, unless the same bytes were erased with an author."""
        letters = [
            # A file's name need not be text.
            DeadLetter(time.time(), r.place.encode(errors="backslashreplace").decode(), r.content.reason, r.raw)
            for r in records
            if isinstance(r.content, Unreadable)
        ]
        keys = list({self._key(letter) for letter in letters})
        allowed = dict(zip(keys, self._records.are_new(keys), strict=True))
        kept = [letter for letter in letters if allowed[self._key(letter)]]
        if rows := [{"day": clock.today(), "sealed": self._secret.seal_value(letter)} for letter in kept]:
            self._connection.execute(dead_letters.insert(), rows)

    def __iter__(self) -> Iterator[DeadLetter]:
        return (letter for _, letter in self._numbered())

    def count(self) -> int:
        return self._connection.execute(select(func.count()).select_from(dead_letters)).scalar_one()

    def erase(self, accounts: Collection[str]) -> int:
        """Whose a record is cannot be read, so every one goes that holds one of these ids as a whole word."""
        if not accounts:
            return 0
        spellings = {spelling for account in accounts for spelling in _spellings(account)}
        mention = re.compile(rb"(?<!\w)(?:%b)(?!\w)" % b"|".join(map(re.escape, spellings)))
        found = {number: self._key(letter) for number, letter in self._numbered() if mention.search(letter.raw)}
        self._records.claim(list(found.values()))
        self._connection.execute(dead_letters.delete().where(among(self._connection, dead_letters.c.number, found)))
        return len(found)

    def _numbered(self) -> Iterator[tuple[int, DeadLetter]]:
        page, after = dead_letters.select().order_by(dead_letters.c.number).limit(_PAGE), 0
        while rows := self._connection.execute(page.where(dead_letters.c.number > after)).all():
            yield from ((row.number, self._secret.unseal_value(row.sealed, DeadLetter)) for row in rows)
            after = rows[-1].number

    def _key(self, letter: DeadLetter) -> int:
        return self._secret.record_key(b"erased " + letter.raw.strip())


def _spellings(account: str) -> set[bytes]:
    """As it is, in JSON and in CSV."""
    in_json = [json.dumps(account, ensure_ascii=only_ascii)[1:-1] for only_ascii in (True, False)]
    texts = [account, account.replace('"', '""'), *in_json, in_json[0].replace("/", "\\/")]
    return {text.encode(errors="backslashreplace") for text in texts}
