"""Which records the store has taken."""

from collections.abc import Sequence

from sqlalchemy import Connection, select

from polar_stream.store import clock
from polar_stream.store.schema import seen
from polar_stream.store.sql import among


class Records:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def are_new(self, keys: Sequence[int | None]) -> list[bool]:
        """For each record key, whether it is neither stored nor earlier in `keys`. None is always new."""
        if not any(keys):
            return [True] * len(keys)
        query = select(seen.c.key).where(among(self._connection, seen.c.key, filter(None, keys)))
        known = set(self._connection.scalars(query))
        new = []
        for key in keys:
            new.append(not key or key not in known)
            known.add(key)
        return new

    def claim(self, keys: Sequence[int | None]) -> list[bool]:
        """Like `are_new`, and no later call will find them new until they expire."""
        new, day = self.are_new(keys), clock.today()
        if rows := [{"key": key, "day": day} for key, is_new in zip(keys, new, strict=True) if key and is_new]:
            self._connection.execute(seen.insert(), rows)
        return new
