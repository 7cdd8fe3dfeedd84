"""A vector for each community: the mean of its posts' vectors, not centred."""

from collections.abc import Iterable, Iterator, Sequence

import msgspec
import numpy as np
from sqlalchemy import Connection, select

from polar_stream.post import Post
from polar_stream.store.backends.sql import among, upsert
from polar_stream.store.privacy.secret import Secret
from polar_stream.store.tables.schema import communities


class Community(msgspec.Struct, array_like=True):
    name: str
    posts: int
    raw_vector: bytearray

    @property
    def vector(self) -> np.ndarray:
        return np.frombuffer(self.raw_vector, "<f4")


class Communities:
    """Sealed like authors, since a community can be one person's page."""

    def __init__(self, connection: Connection, secret: Secret) -> None:
        self._connection = connection
        self._secret = secret

    def add(self, posts: Sequence[Post], vectors: np.ndarray) -> None:
        names = {post.community for post in posts if post.community is not None}
        if not names:
            return
        found = {name: Community(name, 0, bytearray(4 * vectors.shape[1])) for name in names}
        found |= {community.name: community for community in self.find(names)}
        for post, vector in zip(posts, vectors, strict=True):
            if post.community is not None:
                community = found[post.community]
                community.posts += 1
                community.vector[:] += (vector - community.vector) / community.posts
        self.save(found.values())

    def save(self, changed: Iterable[Community]) -> None:
        rows = [{"key": self._key(one.name), "sealed": self._secret.seal_value(one)} for one in changed]
        upsert(self._connection, communities, rows)

    def find(self, names: Iterable[str] | None = None) -> Iterator[Community]:
        """The named ones that exist, or all."""
        query = select(communities.c.sealed)
        if names is not None:
            query = query.where(among(self._connection, communities.c.key, map(self._key, names)))
        for sealed in self._connection.scalars(query):
            yield self._secret.unseal_value(sealed, Community)

    def _key(self, name: str) -> int:
        return self._secret.key("community", name)
