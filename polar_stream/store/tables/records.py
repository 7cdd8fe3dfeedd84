"""Which records the store has taken."""

from collections.abc import Collection, Sequence

from sqlalchemy import Connection, bindparam, select

from polar_stream.store import clock
from polar_stream.store.backends.sql import among
from polar_stream.store.privacy.secret import Secret
from polar_stream.store.tables.schema import authors, seen

NEVER = 2**31 - 1  # as the day from which a key's expiry is counted


class Records:
    """A key's `owner` is its author's token, masked. It is empty if there is none, and null if that is not known."""

    def __init__(self, connection: Connection, secret: Secret) -> None:
        self._connection = connection
        self._secret = secret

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

    def of_format1(self, keys: Collection[int]) -> set[int]:
        """Those of the keys that were stored before owners were."""
        query = select(seen.c.key).where(among(self._connection, seen.c.key, keys), seen.c.owner.is_(None))
        return set(self._connection.scalars(query))

    def claim(self, keys: Sequence[int | None], owners: Sequence[bytes] = (), day: int | None = None) -> list[bool]:
        """Like `are_new`, and no later call will find them new until they expire."""
        new, day = self.are_new(keys), day or clock.today()
        each = zip(keys, owners or [b""] * len(keys), new, strict=True)
        if rows := [{"key": key, "day": day, "owner": owner} for key, owner, is_new in each if key and is_new]:
            self._connection.execute(seen.insert(), rows)
        return new

    def expire(self, before: int, most: int, with_authors: bool) -> tuple[int, int]:
        """Delete keys from before that day. `with_authors`, those of a stored author take that author's day instead.

        Returns how many were deleted, and how many were kept.
        """
        old = select(seen.c.key, seen.c.owner).where(seen.c.day < before).order_by(seen.c.day).limit(most)
        owners = {row.key: row.owner for row in self._connection.execute(old)}
        kept = self._days(owners) if with_authors else {}
        if kept:
            renew = seen.update().where(seen.c.key == bindparam("which"))
            self._connection.execute(renew, [{"which": key, "day": day} for key, day in kept.items()])
        self._connection.execute(seen.delete().where(among(self._connection, seen.c.key, owners.keys() - kept)))
        return len(owners) - len(kept), len(kept)

    def _days(self, owners: dict[int, bytes | None]) -> dict[int, int]:
        tokens = {key: self._secret.unmask(owner, key) for key, owner in owners.items() if owner}
        query = select(authors.c.token, authors.c.day).where(among(self._connection, authors.c.token, tokens.values()))
        days = {row.token: row.day for row in self._connection.execute(query)}
        unknown = {key: NEVER for key, owner in owners.items() if owner is None}
        return unknown | {key: days[token] for key, token in tokens.items() if token in days}
