"""A vector for each community: the mean of its posts' vectors, not centred."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter

import msgspec
import numpy as np
from sqlalchemy import Connection, Select, bindparam, select

from polar_stream.post import Post
from polar_stream.store.backends.locks import LANES
from polar_stream.store.backends.sql import among, upsert
from polar_stream.store.privacy.secret import Secret
from polar_stream.store.tables.schema import communities

_SEALED = select(communities.c.sealed).order_by(communities.c.key)


class Community(msgspec.Struct, array_like=True):
    name: str
    posts: int
    raw_vector: bytearray

    @property
    def vector(self) -> np.ndarray:
        return np.frombuffer(self.raw_vector, "<f4")


class Communities:
    """Sealed like authors, since a community can be one person's page.

    Batches that are committed side by side each add to their own lane's row, and a reader joins those.
    """

    def __init__(self, connection: Connection, secret: Secret) -> None:
        self._connection = connection
        self._secret = secret

    def add(self, posts: Sequence[Post], vectors: np.ndarray, lane: int) -> None:
        names = {post.community for post in posts if post.community is not None and not post.edit}
        if not names:
            return
        found = {name: Community(name, 0, bytearray(4 * vectors.shape[1])) for name in names}
        keys = among(self._connection, communities.c.key, [self._key(name, lane) for name in names])
        # Locked as they are read, or a mean that is erased meanwhile would be written back.
        found |= {community.name: community for community in self._rows(_SEALED.where(keys).with_for_update())}
        for post, vector in zip(posts, vectors, strict=True):
            if post.community is not None and not post.edit:
                community = found[post.community]
                community.posts += 1
                community.vector[:] += (vector - community.vector) / community.posts
        self._save(found.values(), lane)

    def key(self, name: str) -> int:
        return self._secret.key("community", name)

    def find(self) -> Iterator[Community]:
        for _, (whole, *others) in groupby(self._rows(_SEALED), attrgetter("name")):
            for other in others:
                whole.posts += other.posts
                whole.vector[:] += (other.vector - whole.vector) * (other.posts / whole.posts)
            yield whole

    def replace_all(self, new: Iterable[Community]) -> None:
        self._connection.execute(communities.delete())
        self._save(new, 0)

    def remove(self, keys: Iterable[int]) -> None:
        """It waits for no row. One that another batch holds is a `Conflict`, so this is done again alone."""
        lanes = select(communities.c.key).where(communities.c.key.between(bindparam("first"), bindparam("last")))
        locked = communities.c.key.in_(lanes.with_for_update(nowait=True).correlate(None))
        if spans := [{"first": key & -LANES, "last": key | LANES - 1} for key in keys]:
            self._connection.execute(communities.delete().where(locked), spans)

    def _rows(self, query: Select) -> Iterator[Community]:
        for sealed in self._connection.scalars(query):
            yield self._secret.unseal_value(sealed, Community)

    def _save(self, changed: Iterable[Community], lane: int) -> None:
        rows = [{"key": self._key(one.name, lane), "sealed": self._secret.seal_value(one)} for one in changed]
        upsert(self._connection, communities, rows)

    def _key(self, name: str, lane: int) -> int:
        """A community's keys sort together."""
        return self.key(name) ^ lane
