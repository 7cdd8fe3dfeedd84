"""Prometheus metrics. No label names an author."""

import time
from collections import Counter as Tally
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Metric, ProcessCollector, start_http_server
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from polar_stream.detection.alert import Alert
from polar_stream.errors import PolarError
from polar_stream.feeds.post import Post, Skipped, Unreadable
from polar_stream.store.store import Store

LOOPBACK = "127.0.0.1"
DEFAULT_ADDRESS = f"{LOOPBACK}:9464"


class Metrics:
    def __init__(self, store: Store) -> None:
        self.registry = CollectorRegistry()
        ours: dict[str, Any] = {"namespace": "polar_stream", "registry": self.registry}
        self._records = Counter("records", "Records read, by what became of them.", ["outcome", "reason"], **ours)
        self._alerts = Counter("alerts", "Alerts delivered.", ["axis", "kind", "status"], **ours)
        self._stages = Histogram("batch_seconds", "Time that a batch spends in a stage.", ["stage"], **ours)
        self._last = Gauge("last_batch_timestamp_seconds", "When the latest batch was committed.", **ours)
        for outcome in ("scored", "dead_letter"):
            self._records.labels(outcome, "")
        with store.read() as transaction:  # a counter that first appears at 1 shows no increase
            for axis in (watched.axis.name for watched in transaction.axes.watched if watched.axis.alerts):
                for kind in ("level", "drift"):
                    self._alerts.labels(axis, kind, "firing")
        self.registry.register(_StoreCollector(store))
        ProcessCollector(registry=self.registry)

    def timing(self, stage: str) -> AbstractContextManager[object]:
        return self._stages.labels(stage).time()

    def count_records(self, contents: Iterable[Post | Skipped | Unreadable]) -> None:
        for labels, count in Tally(map(_outcome, contents)).items():
            self._records.labels(*labels).inc(count)
        self._last.set(time.time())

    def count_alert(self, alert: Alert) -> None:
        self._alerts.labels(alert.axis, alert.kind, alert.status).inc()

    @contextmanager
    def serving(self, address: str) -> Iterator[str]:
        """Serve /metrics at HOST:PORT, or on loopback at PORT; gives the URL."""
        host, _, port = address.rpartition(":")
        try:
            server, _ = start_http_server(int(port), host.strip("[]") or LOOPBACK, self.registry)
        except (OSError, ValueError, OverflowError) as error:
            raise PolarError(f"cannot serve metrics at {address} ({error}); give --metrics HOST:PORT or off") from None
        try:
            yield f"http://{host or LOOPBACK}:{server.server_port}/metrics"
        finally:
            server.shutdown()
            server.server_close()


class _StoreCollector(Collector):
    def __init__(self, store: Store) -> None:
        self._store = store

    def collect(self) -> Iterator[Metric]:
        with self._store.read() as transaction:
            authors, axes = transaction.authors.count(), transaction.axes.watched
            open_alerts = transaction.alerts.open_by_axis()
        yield GaugeMetricFamily("polar_stream_authors", "Authors in the store.", authors)
        for name, text, value in (
            ("open_alerts", "Alerts that are firing.", lambda w: open_alerts.get(w.axis.name, 0)),
            ("platform_hit_ratio", "Recent hit share of typical authors.", lambda w: w.standing.climate.recent),
            ("platform_lift_ratio", "That share over its usual level.", lambda w: w.standing.climate.lift),
            ("floor_ratio", "The floor in force.", lambda w: w.standing.climate.floor(w.axis.floor)),
        ):
            family = GaugeMetricFamily(f"polar_stream_{name}", text, labels=["axis"])
            for watched in axes:
                family.add_metric([watched.axis.name], value(watched))
            yield family


def _outcome(content: Post | Skipped | Unreadable) -> tuple[str, str]:
    if isinstance(content, Skipped):
        return "skipped", content.reason
    return "scored" if isinstance(content, Post) else "dead_letter", ""
