"""What is kept of a forgotten author: just enough that a replay does not bring them back."""

from collections.abc import Iterable, Mapping

import msgspec
from sqlalchemy import Connection

from polar_stream.store.backends.sql import among, upsert
from polar_stream.store.privacy.secret import Secret
from polar_stream.store.tables.schema import forgotten


class Tombstone(msgspec.Struct, array_like=True):
    until: float | None = None  # posts up to this time stay out
    lives: int = 0  # how often the account was removed
    erased: bool = True  # False if it has only expired


class Forgotten(dict[str, Tombstone]):
    """By account id."""

    def cover(self, account: str, time: float | None) -> bool:
        """Whether to keep out what the account wrote then. Nothing shows that a post without a time is a later one."""
        stone = self.get(account)
        return stone is not None and stone.erased and (time is None or time <= (stone.until or 0))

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

    def add(self, until: Mapping[str, float | None], erased: bool = True) -> None:
        earlier, rows = self.find(until), []
        for account, time in until.items():
            old = earlier.get(account, Tombstone(erased=False))
            new = Tombstone(max(filter(None, (old.until, time)), default=None), old.lives + 1, old.erased or erased)
            rows.append({"key": self._key(account), "sealed": self._secret.seal_value(new)})
        upsert(self._connection, forgotten, rows)

    def _key(self, account: str) -> int:
        return self._secret.key("forgotten", account)
