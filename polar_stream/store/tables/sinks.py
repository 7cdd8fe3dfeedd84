"""How far each sink is in the outbox. All workers share it, and take turns to deliver."""

import time
from collections.abc import Collection

import msgspec
from sqlalchemy import Connection, select

from polar_stream.store import clock
from polar_stream.store.backends.sql import upsert
from polar_stream.store.tables.schema import outbox, set_aside, sinks
from polar_stream.store.tables.workers import has_died

UNUSED_DAYS = 30  # after which the outbox no longer waits for a sink that no worker names


class Progress(msgspec.Struct):
    delivered: int = 0  # the number of the last entry of the outbox that the sink took
    muted: int = 0  # how many changes made with sinks off it has had a digest of
    holder: str = ""  # the worker whose turn it is
    held_until: float = 0
    minute: float = 0  # when the minute of the rate limit began
    sent: int = 0  # in that minute
    renewed: float = 0  # when the open alerts were last sent again
    renewing: int = 0  # the number of the alert that the present round of that has reached
    not_before: float = 0  # when the receiver may be sent the next message
    due: str = ""  # which message the three counts below are about
    refusals: int = 0  # in a row
    rejections: int = 0  # of the message that is due and of those tried ahead of it
    overtaken: int = 0  # by how many later messages, which the receiver took while it rejects the one that is due
    ahead: list[int] = []  # the numbers past `delivered` that it has taken in that way
    error: str | None = None  # of the last attempt

    def move_on(self) -> None:
        """The message that was due has been taken, set aside or erased."""
        self.refusals, self.rejections, self.overtaken, self.error = 0, 0, 0, None

    @property
    def is_held(self) -> bool:
        return self.held_until > time.time() and not has_died(self.holder)


class Sinks:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def all(self) -> dict[str, Progress]:
        rows = self._connection.execute(sinks.select().order_by(sinks.c.name))
        return {row.name: msgspec.json.decode(row.progress, type=Progress) for row in rows}

    def join(self, names: Collection[str]) -> None:
        """Note that these are in use. A new one begins with what no other sink has taken."""
        known = self.all()
        start = Progress(
            max((progress.delivered for progress in known.values()), default=0),
            max((progress.muted for progress in known.values()), default=0),
        )
        for name in names:
            self.save(name, known.get(name, start))

    def save(self, name: str, progress: Progress) -> None:
        row = {"name": name, "progress": msgspec.json.encode(progress), "day": clock.today()}
        upsert(self._connection, sinks, [row])

    def trim(self) -> None:
        """Empty the outbox of what every sink has taken."""
        taken = min((progress.delivered for progress in self.all().values()), default=0)
        self._connection.execute(outbox.delete().where(outbox.c.number <= taken))

    def drop_unused(self) -> None:
        self.trim()  # first, or a new sink would get again what the last of them had taken
        self._connection.execute(sinks.delete().where(sinks.c.day < clock.today() - UNUSED_DAYS))
        self._connection.execute(set_aside.delete().where(set_aside.c.sink.not_in(select(sinks.c.name))))
        self.trim()
