"""One transaction's view of the store."""

from typing import Any

from sqlalchemy import Connection

from polar_stream.detection.alert import CALMED, Alert, Verdict, alert_id, raise_alert
from polar_stream.detection.author import Author
from polar_stream.detection.detector import Detector, Watched
from polar_stream.store.alerts import Alerts
from polar_stream.store.authors import Authors
from polar_stream.store.axes import Axes
from polar_stream.store.records import Records
from polar_stream.store.secret import Secret


class Transaction:
    def __init__(self, connection: Connection, secret: Secret, decoded: dict[Any, Any]) -> None:
        self.records = Records(connection, secret)
        self.authors = Authors(connection, secret)
        self.axes = Axes(connection, decoded)
        self.alerts = Alerts(connection, secret)

    def detector(self, alpha: float) -> Detector:
        """A detector whose state, and whose alerts, are written with this transaction."""
        return Detector(self.axes.watched, self.axes.arrivals, alpha, self.authors.get, self._on_episode)

    def close_episode(self, alert: Alert, reason: str, verdict: Verdict | None = None) -> None:
        """End an open alert's episode before the author has calmed. New evidence can raise a new alert."""
        author, watched = self.authors.get(alert.token), self.axes.named(alert.axis)
        self.alerts.announce(alert.resolved(author, watched, reason, verdict))
        author.tracks[watched.id].end_episode()

    def flush(self) -> None:
        self.authors.flush()
        self.axes.flush()

    def _on_episode(self, author: Author, watched: Watched, begins: bool) -> None:
        if not watched.axis.alerts:
            return
        if begins:
            self.alerts.announce(raise_alert(author, watched))
        else:
            self.alerts.announce(self.alerts.get(alert_id(author, watched)).resolved(author, watched, CALMED))
