"""Which records the store has taken, how far it is in each partition, and the dead letters."""

import time
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, select

from polar_stream.errors import PolarError
from polar_stream.feeds.post import Advance, Record
from polar_stream.store.schema import dead_letters, positions, seen
from polar_stream.store.secret import Secret


class DeadLetter(NamedTuple):
    received: float
    place: str
    reason: str
    raw: bytes


class Records:
    def __init__(self, connection: Connection, secret: Secret) -> None:
        self._connection = connection
        self._secret = secret

    def are_new(self, keys: Sequence[int | None]) -> list[bool]:
        """For each record key, whether it is neither stored nor earlier in `keys`. None is always new."""
        known = set(self._connection.scalars(select(seen.c.key).where(seen.c.key.in_([*filter(None, keys)]))))
        new = []
        for key in keys:
            new.append(not key or key not in known)
            known.add(key)
        return new

    def claim(self, keys: Sequence[int | None]) -> list[bool]:
        """Like `are_new`, and no later call will find them new."""
        new = self.are_new(keys)
        if rows := [{"key": key} for key, is_new in zip(keys, new, strict=True) if key and is_new]:
            self._connection.execute(seen.insert(), rows)
        return new

    def position(self, partition: str) -> int | None:
        return self._connection.scalar(select(positions.c.offset).where(positions.c.partition == partition))

    def set_position(self, partition: str, offset: int) -> None:
        self._connection.execute(positions.delete().where(positions.c.partition == partition))
        self._connection.execute(positions.insert().values(partition=partition, offset=offset))

    def advance(self, advances: Iterable[Advance]) -> None:
        """Move the positions on, unless that would pass over records which never arrived."""
        reached: dict[str, int] = {}
        for step in advances:
            stored = reached[step.partition] if step.partition in reached else self.position(step.partition) or 0
            if step.since > stored:
                raise PolarError(
                    f"offsets {stored} to {step.since - 1} of {step.partition} never reached the store. "
                    "Nothing is lost: start again, and they are read."
                )
            reached[step.partition] = max(stored, step.offset + 1)
        for partition, offset in reached.items():
            self.set_position(partition, offset)

    def add_dead_letter(self, record: Record, reason: str) -> None:
        place = record.place.encode(errors="backslashreplace").decode()  # a file's name need not be text
        row = {"received": time.time(), "place": place, "reason": reason, "sealed": self._secret.seal(record.raw)}
        self._connection.execute(dead_letters.insert(), row)

    def dead_letters(self) -> Iterator[DeadLetter]:
        for row in self._connection.execute(dead_letters.select().order_by(dead_letters.c.number)):
            yield DeadLetter(row.received, row.place, row.reason, self._secret.unseal(row.sealed))
