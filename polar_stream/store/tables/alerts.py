"""Alerts, and the outbox of their changes that some sink has not taken yet."""

from collections.abc import Collection, Iterator, Mapping

import msgspec
from sqlalchemy import Connection, Select, func, select

from polar_stream.detection.alert import Alert
from polar_stream.errors import PolarError
from polar_stream.store.backends.sql import among
from polar_stream.store.privacy.secret import Secret
from polar_stream.store.tables.counts import Counts
from polar_stream.store.tables.schema import alerts, outbox

_PAGE = 200


class Alerts:
    def __init__(self, connection: Connection, secret: Secret, counts: Counts) -> None:
        self._connection = connection
        self._secret = secret
        self._counts = counts
        self.muted = False  # whether changes bypass the outbox, to be told in a digest later
        self.announced: list[Alert] = []

    def announce(self, alert: Alert) -> None:
        """Store a new or resolved alert and queue it for delivery. A resolved one keeps what it was raised for."""
        self.announced.append(alert)
        row = {"token": alert.token, "sealed": self._secret.seal_value(alert)}
        if self.muted:
            self._counts.add("muted")
        else:
            self._connection.execute(outbox.insert(), row)
        if alert.status == "firing":
            row |= {"id": alert.id, "axis": alert.axis, "status": alert.status}
            self._connection.execute(alerts.insert(), row | {"muted": self.muted})
        else:
            self.update(msgspec.structs.replace(self.get(alert.id), status=alert.status, verdict=alert.verdict))

    def update(self, alert: Alert) -> None:
        values = {"status": alert.status, "sealed": self._secret.seal_value(alert)}
        self._connection.execute(alerts.update().where(alerts.c.id == alert.id).values(values))

    def get(self, id: str) -> Alert:
        sealed = self._connection.scalar(select(alerts.c.sealed).where(alerts.c.id == ascii(id)[1:-1]))
        if sealed is None:
            raise PolarError(f"the store has no alert {id!r}; `polar-stream alerts` lists them")
        return self._secret.unseal_value(sealed, Alert)

    def find(self, axis: str | None = None, status: str | None = None, token: str | None = None) -> Iterator[Alert]:
        """Oldest first."""
        wanted = {name: value for name, value in {"axis": axis, "status": status, "token": token}.items() if value}
        query = alerts.select().filter_by(**wanted)
        return (alert for _, alert in self._paged(query, 0))

    def told(self, after: int) -> Iterator[tuple[int, Alert]]:
        """The open alerts past that number which went through the outbox."""
        return self._paged(alerts.select().filter_by(status="firing", muted=False), after)

    def open_by_axis(self) -> dict[str, int]:
        query = select(alerts.c.axis, func.count()).where(alerts.c.status == "firing").group_by(alerts.c.axis)
        return {row[0]: row[1] for row in self._connection.execute(query)}

    def queued(self, after: int) -> Iterator[tuple[int, Alert]]:
        """The outbox past that number. Writers take turns, so numbers are committed in their order."""
        return self._paged(outbox.select(), after)

    def next_queued(self, after: int) -> tuple[int, Alert] | None:
        return next(self._paged(outbox.select(), after, page=1), None)

    def last_queued(self) -> int:
        return self._connection.scalar(select(func.max(outbox.c.number))) or 0

    def count_queued(self, after: int) -> int:
        query = select(func.count()).select_from(outbox).where(outbox.c.number > after)
        return self._connection.execute(query).scalar_one()

    def drop_evidence(self, posts: Mapping[str, Collection[int]]) -> None:
        """Take these posts, by token and number, out of the alerts and the outbox."""
        for table in (alerts, outbox):
            for number, alert in self._paged(table.select().where(among(self._connection, table.c.token, posts)), 0):
                alert.evidence = [hit for hit in alert.evidence if hit.post not in posts[alert.token]]
                change = table.update().where(table.c.number == number)
                self._connection.execute(change.values(sealed=self._secret.seal_value(alert)))

    def remove(self, tokens: Collection[str]) -> int:
        self._connection.execute(outbox.delete().where(among(self._connection, outbox.c.token, tokens)))
        return self._connection.execute(alerts.delete().where(among(self._connection, alerts.c.token, tokens))).rowcount

    def _paged(self, query: Select, after: int, page: int = _PAGE) -> Iterator[tuple[int, Alert]]:
        number = query.selected_columns.number
        while rows := self._connection.execute(query.where(number > after).order_by(number).limit(page)).all():
            yield from ((row.number, self._secret.unseal_value(row.sealed, Alert)) for row in rows)
            after = rows[-1].number
