"""Alerts, and the outbox of their changes that no sink has taken yet."""

from collections.abc import Iterator

import msgspec
from sqlalchemy import Connection, func, select

from polar_stream.detection.alert import Alert
from polar_stream.errors import PolarError
from polar_stream.store.schema import alerts, outbox
from polar_stream.store.secret import Secret


class Alerts:
    def __init__(self, connection: Connection, secret: Secret) -> None:
        self._connection = connection
        self._secret = secret

    def announce(self, alert: Alert) -> None:
        """Store a new or resolved alert and queue it for delivery. A resolved one keeps what it was raised for."""
        self._connection.execute(outbox.insert().values(sealed=self._seal(alert)))
        if alert.status == "firing":
            row = {"id": alert.id, "token": alert.token, "axis": alert.axis, "status": alert.status}
            self._connection.execute(alerts.insert().values(**row, sealed=self._seal(alert)))
        else:
            self.update(msgspec.structs.replace(self.get(alert.id), status=alert.status, verdict=alert.verdict))

    def update(self, alert: Alert) -> None:
        values = {"status": alert.status, "sealed": self._seal(alert)}
        self._connection.execute(alerts.update().where(alerts.c.id == alert.id).values(values))

    def get(self, id: str) -> Alert:
        sealed = self._connection.scalar(select(alerts.c.sealed).where(alerts.c.id == id))
        if sealed is None:
            raise PolarError(f"the store has no alert {id!r}; `polar-stream alerts` lists them")
        return self._unseal(sealed)

    def find(self, axis: str | None = None, status: str | None = None, token: str | None = None) -> Iterator[Alert]:
        """Oldest first."""
        wanted = {name: value for name, value in {"axis": axis, "status": status, "token": token}.items() if value}
        query = select(alerts.c.sealed).filter_by(**wanted).order_by(alerts.c.number)
        return map(self._unseal, self._connection.scalars(query))

    def open_by_axis(self) -> dict[str, int]:
        query = select(alerts.c.axis, func.count()).where(alerts.c.status == "firing").group_by(alerts.c.axis)
        return {row[0]: row[1] for row in self._connection.execute(query)}

    def next_undelivered(self) -> tuple[int, Alert] | None:
        row = self._connection.execute(outbox.select().order_by(outbox.c.number).limit(1)).first()
        return None if row is None else (row.number, self._unseal(row.sealed))

    def mark_delivered(self, number: int) -> None:
        self._connection.execute(outbox.delete().where(outbox.c.number == number))

    def _seal(self, alert: Alert) -> bytes:
        return self._secret.seal(msgspec.msgpack.encode(alert))

    def _unseal(self, sealed: bytes) -> Alert:
        return msgspec.msgpack.decode(self._secret.unseal(sealed), type=Alert)
