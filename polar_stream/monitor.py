"""The one path from a batch of posts to alerts."""

from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Self

from threadpoolctl import threadpool_limits

from polar_stream.detection.learning import Scored, learn
from polar_stream.feeds.flow import Ahead
from polar_stream.feeds.post import Batch, Skipped, Unreadable
from polar_stream.feeds.sources import Source, Sources
from polar_stream.opening import adopt
from polar_stream.outputs.alerts import AlertLine, Describer
from polar_stream.outputs.metrics import Metrics
from polar_stream.outputs.scores import Score, scores
from polar_stream.outputs.summary import Summary
from polar_stream.prepared import Prepared
from polar_stream.settings import Settings
from polar_stream.store.store import Store


class Monitor:
    """Scores posts into a store, and raises alerts. Without a `state` folder the store lasts until `close`.

    >>> with Monitor(Settings(profile="fast")) as monitor:
    ...     print(monitor.watch([{"author": "ada", "text": "The bus was on time for once."}]))
    1 records: 1 scored, 0 skipped, 0 dead-lettered; 0 alerts raised, 0 resolved
    """

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        with ExitStack() as stack:
            folder = self.settings.state or Path(stack.enter_context(TemporaryDirectory(prefix="polar-stream-")))
            self.store = stack.enter_context(closing(Store(folder)))
            self._scoring = adopt(self.settings, self.store)
            self._resources = stack.pop_all()
        self._describer = Describer(self.store, self.settings, lambda: self._scoring.encoder)
        self.metrics = Metrics(self.store)

    def watch(
        self,
        *sources: Source,
        on_alert: Callable[[AlertLine], object] = lambda alert: None,
        on_batch: Callable[[Summary], object] = lambda summary: None,
        on_scores: Callable[[Scored], object] = lambda scored: None,
        stop: Event | None = None,
    ) -> Summary:
        """Read files, Kafka topics or iterables of dictionaries until they end, or `stop` is set.

        `on_alert` gets each alert at least once, also those that an interrupted run had not delivered.
        """
        plan, summary, stop = Sources(sources, self.settings), Summary(), stop or Event()
        endless = plan.endless(stop, self.store, f"polar-stream-{self.store.secret.check[:8]}")
        self._deliver(on_alert, summary)
        with threadpool_limits(1):  # the encoder has the cores, and NumPy's work here is small
            for streams in ([plan.ending(stop)], endless):
                # The next batch is encoded while this one is committed.
                with Ahead(map(self._prepare, streams), size=1).stopping(stop) as ahead:
                    for prepared in ahead:
                        on_scores(self._commit(prepared))
                        summary.add(prepared.records)
                        self.metrics.count_records(record.content for record in prepared.records)
                        prepared.batch.acknowledge()
                        self._deliver(on_alert, summary)
                        on_batch(summary)
        return summary

    def scores(self) -> Iterator[Score]:
        """A row for each author and axis."""
        return scores(self.store, self.settings.reveal)

    def alerts(self) -> list[AlertLine]:
        """Every alert in the store, oldest first."""
        return list(self._describer.stored())

    def close(self) -> None:
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _prepare(self, batches: Generator[Batch]) -> Generator[Prepared]:
        with closing(batches):
            for batch in batches:
                with self.metrics.timing("encode"):
                    prepared = Prepared(batch, self.store, self._scoring)
                yield prepared

    def _commit(self, prepared: Prepared) -> Scored:
        """One transaction, so a batch counts wholly or not at all."""
        encoder = self._scoring.encoder
        with self.metrics.timing("commit"), self.store.write() as transaction:
            # 1. Move the positions, and claim the records: another batch may have taken some meanwhile.
            transaction.records.advance(prepared.batch.advances)
            prepared.keep(transaction.records.claim(prepared.keys))
            records, posts = prepared.records, prepared.posts
            # 2. Account for those that hold nothing to score.
            authors = transaction.authors.of_accounts((r.post.author for r in records if r.post), encoder.width)
            for record in records:
                if isinstance(record.content, Unreadable):
                    transaction.records.add_dead_letter(record, record.content.reason)
                elif isinstance(record.content, Skipped) and record.post:
                    authors[record.post.author].skipped += 1
            # 3. Step the vectors and run the tests. Alerts go to the outbox.
            detector = transaction.detector(self._scoring.setup.alpha)
            writers, table = [authors[post.author] for post in posts], prepared.table(detector.axes)
            scores = learn(posts, writers, prepared.encoded, table, encoder.head, transaction.axes.reference, detector)
            transaction.communities.add(posts, prepared.encoded.features[:, : encoder.width])
        return Scored(posts, [author.token for author in writers], detector.axes, scores)

    def _deliver(self, on_alert: Callable[[AlertLine], object], summary: Summary) -> None:
        """An alert leaves the outbox only after its receiver has returned."""
        for alert in self.store.drain_outbox():
            on_alert(self._describer.line(alert))
            summary.raised += alert.status == "firing"
            summary.resolved += alert.status == "resolved"
            self.metrics.count_alert(alert)
