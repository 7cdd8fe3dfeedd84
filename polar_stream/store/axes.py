"""The store's axes and reference. Every transaction reads their versions, so a change needs no restart."""

from functools import cached_property
from typing import Any

import msgspec
from sqlalchemy import Connection, Select, select

from polar_stream import codec
from polar_stream.axes.axis import Axis
from polar_stream.axes.reference import Reference
from polar_stream.detection.detector import Arrivals, Standing, Watched
from polar_stream.errors import PolarError
from polar_stream.store.schema import axes, reference, standings, store
from polar_stream.store.sql import upsert


class Axes:
    def __init__(self, connection: Connection, decoded: dict[Any, Any]) -> None:
        self._connection = connection
        self._decoded = decoded  # outlives the transaction, since definitions are large and seldom change

    @cached_property
    def watched(self) -> list[Watched]:
        query = select(axes.c.id, axes.c.version, standings.c.standing).join(standings, standings.c.axis == axes.c.id)
        if not (rows := self._connection.execute(query.order_by(axes.c.id)).all()):
            raise PolarError("the store has no axes, as while it is being restored from a backup: start again after")
        return [
            Watched(
                row.id,
                row.version,
                self._definition(row.id, row.version, select(axes.c.definition).where(axes.c.id == row.id), Axis),
                msgspec.json.decode(row.standing, type=Standing),
            )
            for row in rows
        ]

    @cached_property
    def arrivals(self) -> Arrivals:
        return msgspec.json.decode(self._connection.execute(select(store.c.arrivals)).scalar_one(), type=Arrivals)

    @property
    def reference_version(self) -> int:
        return self._connection.execute(select(reference.c.version)).scalar_one()

    @property
    def reference(self) -> Reference:
        return self._definition("reference", self.reference_version, select(reference.c.definition), Reference)

    def named(self, name: str) -> Watched:
        for watched in self.watched:
            if watched.axis.name == name:
                return watched
        raise PolarError(f"the store has no axis {name}; it has {', '.join(w.axis.name for w in self.watched)}")

    def add(self, axis: Axis) -> None:
        row = axes.insert().values(name=axis.name, version=1, definition=codec.encode(axis))
        number = self._connection.execute(row.returning(axes.c.id)).scalar_one()
        standing = msgspec.json.encode(Standing.new(axis))
        self._connection.execute(standings.insert().values(axis=number, standing=standing))

    def replace(self, watched: Watched, axis: Axis) -> None:
        """Change an axis's settings, which restarts its tests and no other's."""
        watched.axis, watched.version = axis, watched.version + 1
        watched.standing = Standing.new(axis, watched.standing.rejected)
        values = {"version": watched.version, "definition": codec.encode(axis)}
        self._connection.execute(axes.update().where(axes.c.id == watched.id).values(values))

    def remove(self, watched: Watched) -> None:
        self._connection.execute(axes.delete().where(axes.c.id == watched.id))
        self._connection.execute(standings.delete().where(standings.c.axis == watched.id))
        self.watched = [other for other in self.watched if other.id != watched.id]

    def set_reference(self, new: Reference) -> None:
        self._connection.execute(
            reference.update().values(version=reference.c.version + 1, definition=codec.encode(new))
        )

    def flush(self) -> None:
        rows = [{"axis": w.id, "standing": msgspec.json.encode(w.standing)} for w in vars(self).get("watched", ())]
        upsert(self._connection, standings, rows)
        if "arrivals" in vars(self):
            self._connection.execute(store.update().values(arrivals=msgspec.json.encode(self.arrivals)))

    def _definition[T](self, key: object, version: int, query: Select, kind: type[T]) -> T:
        known_version, value = self._decoded.get(key, (None, None))
        if known_version != version:
            value = codec.decode(self._connection.execute(query).scalar_one(), kind)
            self._decoded[key] = version, value
        return value
