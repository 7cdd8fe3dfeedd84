"""The index that groups are found in. It lives in the store, since a ring spans workers and Kafka partitions."""

from collections.abc import Collection, Sequence

from sqlalchemy import Connection, select

from polar_stream.detection.groups.detector import GroupDetector, NumberedPost
from polar_stream.detection.subject import NamedAuthor
from polar_stream.store.backends.sql import among
from polar_stream.store.privacy.secret import Secret
from polar_stream.store.tables import schema
from polar_stream.store.tables.alerts import Alerts
from polar_stream.store.tables.counts import Counts
from polar_stream.store.tables.group_alerts import GroupAlerts
from polar_stream.store.tables.sightings import Sightings, owner
from polar_stream.store.tables.ties import Ties


class Groups:
    def __init__(self, connection: Connection, secret: Secret, alerts: Alerts, counts: Counts) -> None:
        self._connection = connection
        self._secret = secret
        self._counts = counts
        self.sightings = Sightings(connection, secret)
        self.alerts = GroupAlerts(connection, alerts)

    def observe(self, axis: str, arrivals: Sequence[NumberedPost]) -> list[NamedAuthor]:
        """Take a batch's posts. Returns those whose words may be kept now, for `Excerpts.index`."""
        ties, regulars = Ties(self._connection, self._secret), self._counts.all()["regulars"]
        detector = GroupDetector(axis, self.sightings, ties, self.alerts, self._secret.key, regulars)
        detector.observe(arrivals)
        self._counts.add("regulars", detector.regulars - regulars)
        ties.flush()
        return self.sightings.flush() + self.alerts.flush()

    def remove(self, tokens: Collection[str]) -> None:
        owners = [owner(self._secret, token) for token in tokens]
        for column in (schema.sightings.c.owner, schema.ties.c.first, schema.ties.c.second):
            self._connection.execute(column.table.delete().where(among(self._connection, column, owners)))

    def expire(self, before: int, most: int) -> int:
        gone = 0
        for key in (schema.sightings.c.number, schema.ties.c.key, schema.anchors.c.key):
            old = select(key).where(key.table.c.day < before).limit(most).correlate(None)
            gone += self._connection.execute(key.table.delete().where(key.in_(old))).rowcount
        return gone
