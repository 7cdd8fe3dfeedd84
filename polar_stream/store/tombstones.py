"""What is kept of a forgotten author: just enough that a replay does not bring them back."""

from collections.abc import Iterable, Mapping

import msgspec
from sqlalchemy import Connection

from polar_stream.feeds.post import Post
from polar_stream.store.schema import forgotten
from polar_stream.store.secret import Secret
from polar_stream.store.sql import among, upsert


class Tombstone(msgspec.Struct, array_like=True):
    until: float | None = None  # posts up to this time stay out
    lives: int = 0  # how often the account was forgotten


class Forgotten(dict[str, Tombstone]):
    """By account id."""

    def cover(self, post: Post) -> bool:
        until = self[post.author].until if post.author in self else None
        return until is not None and post.time is not None and post.time <= until

    def lives(self, account: str) -> int:
        return self[account].lives if account in self else 0


class Tombstones:
    def __init__(self, connection: Connection, secret: Secret) -> None:
        self._connection = connection
        self._secret = secret

    def find(self, accounts: Iterable[str]) -> Forgotten:
        keys = {self._key(account): account for account in set(accounts)}
        rows = self._connection.execute(forgotten.select().where(among(self._connection, forgotten.c.key, keys)))
        return Forgotten((keys[row.key], self._secret.unseal_value(row.sealed, Tombstone)) for row in rows)

    def add(self, until: Mapping[str, float | None]) -> None:
        earlier, rows = self.find(until), []
        for account, time in until.items():
            old = earlier.get(account, Tombstone())
            new = Tombstone(max(filter(None, (old.until, time)), default=None), old.lives + 1)
            rows.append({"key": self._key(account), "sealed": self._secret.seal_value(new)})
        upsert(self._connection, forgotten, rows)

    def _key(self, account: str) -> int:
        return self._secret.key("forgotten", account)
