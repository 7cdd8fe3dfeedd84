"""How far the store is in each followed file and its rotations."""

from pathlib import Path

from sqlalchemy import Connection, select

from polar_stream.feeds.files.following.bookmarks import Bookmark
from polar_stream.store.backends.sql import upsert
from polar_stream.store.privacy.secret import Secret
from polar_stream.store.tables.schema import followed


class Followed:
    """Sealed, since a file may be named after an account, and a plain hash would confirm a guess of its posts."""

    def __init__(self, connection: Connection, secret: Secret) -> None:
        self._connection = connection
        self._secret = secret

    def get(self, path: Path) -> Bookmark | None:
        sealed = self._connection.scalar(select(followed.c.sealed).where(followed.c.key == self._key(path)))
        return None if sealed is None else self._secret.unseal_value(sealed, Bookmark)

    def set(self, path: Path, bookmark: Bookmark) -> None:
        upsert(self._connection, followed, [{"key": self._key(path), "sealed": self._secret.seal_value(bookmark)}])

    def _key(self, path: Path) -> int:
        return self._secret.key("followed", str(path))
