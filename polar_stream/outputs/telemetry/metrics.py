"""Prometheus metrics. No label names an author."""

import time
from collections import Counter as Tally
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Info, ProcessCollector

from polar_stream.detection.alert import Alert
from polar_stream.detection.authors.detector import ActiveAxis
from polar_stream.outputs.telemetry.endpoints import serving
from polar_stream.outputs.telemetry.health import Health
from polar_stream.outputs.telemetry.score_metrics import Loss, PostScores
from polar_stream.outputs.telemetry.store_metrics import StoreCollector
from polar_stream.pipeline.learning import Scored
from polar_stream.post import Post, Skipped, Unreadable
from polar_stream.store.store import Store
from polar_stream.system.release import RELEASE

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120)


class Metrics:
    def __init__(self, store: Store, health: Health) -> None:
        self._health = health
        self._sinks: set[str] = set()
        self.registry = CollectorRegistry()
        ours: dict[str, Any] = {"namespace": "polar_stream", "registry": self.registry}
        self._records = Counter("records", "Records read, by what became of them.", ["outcome", "reason"], **ours)
        self._alerts = Counter(
            "polar_stream_alerts", "Alerts raised and resolved.", ["axis", "kind", "status"], registry=None
        )
        self._stages = Histogram("batch_seconds", "A batch's time in a stage.", ["stage"], buckets=_SECONDS, **ours)
        self._last = Gauge("last_batch_timestamp_seconds", "When the latest batch was committed.", **ours)
        self._age = Gauge("post_age_seconds", "How old the latest post was when it was scored.", **ours)
        self._delivered = Counter("delivered", "Alerts and digests that a sink took.", ["sink", "type"], **ours)
        self._failures = Counter("sink_failures", "Attempts to deliver that failed.", ["sink"], **ours)
        Gauge("healthy", "0 while progress is stalled.", **ours).set_function(lambda: not health.stalled())
        assert store.setup
        build = {"version": RELEASE, "profile": store.setup.profile, "models": store.setup.models}
        Info("build", "The release and the models.", **ours).info(build)
        for outcome in ("scored", "dead_letter"):
            self._records.labels(outcome, "")
        self._scores, self._alert_labels = PostScores(), set[tuple[str, str, str]]()
        with store.read() as transaction:
            self._follow(transaction.axes.active)
        self.loss = Loss(self.registry)
        self.registry.register(StoreCollector(store, self._sinks, self._follow))  # first, since it changes the others
        self.registry.register(self._alerts)
        self.registry.register(self._scores)
        ProcessCollector(registry=self.registry)

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        with self._stages.labels(stage).time(), self._health.busy(stage):
            yield

    def count_records(self, contents: Iterable[Post | Skipped | Unreadable]) -> None:
        for labels, count in Tally(map(_outcome, contents)).items():
            self._records.labels(*labels).inc(count)
        self._last.set(time.time())

    def count_scores(self, scored: Scored) -> None:
        self._scores.add(scored)
        if scored.posts:
            written = scored.posts[-1].time
            self._age.set(0 if written is None else max(0, time.time() - written))

    def count_alerts(self, alerts: Iterable[Alert]) -> None:
        for alert in alerts:
            self._alert_counter(alert.axis, alert.kind, alert.status).inc()

    def add_sink(self, name: str) -> None:
        self._sinks.add(name)
        self._failures.labels(name)
        self._delivered.labels(name, "alert")

    def count_delivered(self, sink: str, type: str) -> None:
        self._delivered.labels(sink, type).inc()

    def count_failure(self, sink: str) -> None:
        self._failures.labels(sink).inc()

    def serving(self, address: str) -> AbstractContextManager[str]:
        return serving(address, self.registry, self._health)

    def _follow(self, axes: Sequence[ActiveAxis]) -> None:
        """Keep a series for each axis that the store has now, and for no other."""
        self._scores.add(Scored([], [], axes, []))
        names = {active.axis.name for active in axes}
        for labels in [labels for labels in self._alert_labels.copy() if labels[0] not in names]:
            self._alert_labels.discard(labels)
            self._alerts.remove(*labels)
        for axis in (active.axis for active in axes if active.axis.alerts):
            kinds = ["group"] if axis.scorer.about_groups else ["level", "drift"] + ["urgent"] * bool(axis.urgent)
            for kind in kinds:
                self._alert_counter(axis.name, kind, "firing")  # a counter that first appears at 1 shows no increase

    def _alert_counter(self, axis: str, kind: str, status: str) -> Counter:
        self._alert_labels.add((axis, kind, status))
        return self._alerts.labels(axis, kind, status)


def _outcome(content: Post | Skipped | Unreadable) -> tuple[str, str]:
    if isinstance(content, Skipped):
        return "skipped", content.reason
    return "scored" if isinstance(content, Post) else "dead_letter", ""
