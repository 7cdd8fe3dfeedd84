"""Prometheus metrics. No label names an author."""

import time
from collections import Counter as Tally
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Metric, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from polar_stream.detection.alert import Alert
from polar_stream.errors import PolarError
from polar_stream.feeds.post import Post, Skipped, Unreadable
from polar_stream.outputs.endpoints import serving
from polar_stream.outputs.health import Health
from polar_stream.store.store import Store
from polar_stream.store.transaction import Transaction


class Metrics:
    def __init__(self, store: Store, health: Health) -> None:
        self._health = health
        self._sinks: set[str] = set()
        self.registry = CollectorRegistry()
        ours: dict[str, Any] = {"namespace": "polar_stream", "registry": self.registry}
        self._records = Counter("records", "Records read, by what became of them.", ["outcome", "reason"], **ours)
        self._alerts = Counter("alerts", "Alerts raised and resolved.", ["axis", "kind", "status"], **ours)
        self._stages = Histogram("batch_seconds", "Time that a batch spends in a stage.", ["stage"], **ours)
        self._last = Gauge("last_batch_timestamp_seconds", "When the latest batch was committed.", **ours)
        self._delivered = Counter("delivered", "Alerts and digests that a sink took.", ["sink", "type"], **ours)
        self._failures = Counter("sink_failures", "Attempts to deliver that failed.", ["sink"], **ours)
        Gauge("healthy", "0 while progress is stalled.", **ours).set_function(lambda: not health.stalled())
        for outcome in ("scored", "dead_letter"):
            self._records.labels(outcome, "")
        with store.read() as transaction:  # a counter that first appears at 1 shows no increase
            for axis in (watched.axis.name for watched in transaction.axes.watched if watched.axis.alerts):
                for kind in ("level", "drift"):
                    self._alerts.labels(axis, kind, "firing")
        self.registry.register(_StoreCollector(store, self._sinks))
        ProcessCollector(registry=self.registry)

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        with self._stages.labels(stage).time(), self._health.busy(stage):
            yield

    def count_records(self, contents: Iterable[Post | Skipped | Unreadable]) -> None:
        for labels, count in Tally(map(_outcome, contents)).items():
            self._records.labels(*labels).inc(count)
        self._last.set(time.time())

    def count_alerts(self, alerts: Iterable[Alert]) -> None:
        for alert in alerts:
            self._alerts.labels(alert.axis, alert.kind, alert.status).inc()

    def add_sink(self, name: str) -> None:
        self._sinks.add(name)
        self._failures.labels(name)

    def count_delivered(self, sink: str, type: str) -> None:
        self._delivered.labels(sink, type).inc()

    def count_failure(self, sink: str) -> None:
        self._failures.labels(sink).inc()

    def serving(self, address: str) -> AbstractContextManager[str]:
        return serving(address, self.registry, self._health)


class _StoreCollector(Collector):
    def __init__(self, store: Store, sinks: set[str]) -> None:
        self._store = store
        self._sinks = sinks

    def collect(self) -> Iterator[Metric]:
        # The worker's own figures are needed most while the database is away.
        with suppress(PolarError), self._store.read() as transaction:
            yield from _stored(transaction, self._sinks)


def _stored(transaction: Transaction, sinks: set[str]) -> Iterator[Metric]:
    yield GaugeMetricFamily("polar_stream_authors", "Authors in the store.", transaction.authors.count())
    open_alerts, axes = transaction.alerts.open_by_axis(), transaction.axes.watched
    for name, text, value in (
        ("open_alerts", "Alerts that are firing.", lambda w: open_alerts.get(w.axis.name, 0)),
        ("platform_hit_ratio", "Recent hit share of typical authors.", lambda w: w.standing.climate.recent),
        ("platform_lift_ratio", "That share over its usual level.", lambda w: w.standing.climate.lift),
        ("floor_ratio", "The floor in force.", lambda w: w.standing.climate.floor(w.axis.floor)),
    ):
        yield _gauge(name, text, "axis", {watched.axis.name: value(watched) for watched in axes})
    lags = {name: at.lag for name, at in transaction.positions.all().items() if at.lag is not None}
    yield _gauge("lag_records", "Offsets between the store and the log's end.", "partition", lags)
    ours = {name: at.delivered for name, at in transaction.sinks.all().items() if name in sinks}
    waiting = {name: transaction.alerts.count_queued(delivered) for name, delivered in ours.items()}
    yield _gauge("undelivered_alerts", "Entries of the outbox that a sink has not taken.", "sink", waiting)


def _gauge(name: str, text: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"polar_stream_{name}", text, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family


def _outcome(content: Post | Skipped | Unreadable) -> tuple[str, str]:
    if isinstance(content, Skipped):
        return "skipped", content.reason
    return "scored" if isinstance(content, Post) else "dead_letter", ""
