"""Metrics of what the models make of the posts. They are on the scoring path, so they work on whole batches."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from threading import Lock

import numpy as np
from prometheus_client import CollectorRegistry, Metric, Summary
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from polar_stream.detection.authors.author import Author
from polar_stream.detection.authors.detector import ActiveAxis
from polar_stream.embedding.mlm import Head, Masked
from polar_stream.pipeline.learning import Scored

_CHANCES = np.arange(1, 11) / 10
_PROJECTIONS = np.array([-3, -2, -1, -0.5, 0, 0.5, 1, 1.5, 2, 2.5, 3, 4, 6])
LOSS_SECONDS = 1  # between samples; an exact loss costs as much as scoring several posts


@dataclass
class _Tally:
    bounds: np.ndarray
    counts: np.ndarray  # by bucket, the last for scores over every bound
    hits: int = 0

    @classmethod
    def new(cls, active: ActiveAxis) -> _Tally:
        bounds = _PROJECTIONS if active.axis.scorer.width else _CHANCES
        return cls(bounds, np.zeros(len(bounds) + 1, np.int64))


class PostScores(Collector):
    """A histogram and a count of hits for each axis in use. The library's histogram takes one value at a time."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._tallies: dict[tuple[int, str], _Tally] = {}

    def add(self, scored: Scored) -> None:
        table = np.array(scored.scores).reshape(-1, len(scored.axes))
        with self._lock:
            before, self._tallies = self._tallies, {}
            for active, scores in zip(scored.axes, table.T, strict=True):
                key = active.id, active.axis.name
                tally = self._tallies[key] = before.get(key) or _Tally.new(active)
                tally.counts += np.bincount(
                    np.searchsorted(tally.bounds, scores[~np.isnan(scores)]), minlength=len(tally.counts)
                )
                over = np.flatnonzero(scores > active.axis.threshold)
                tally.hits += sum(active.axis.tests(scored.posts[at].language) for at in over)

    def collect(self) -> Iterator[Metric]:
        hits = CounterMetricFamily("polar_stream_hits", "Posts over the axis's threshold.", labels=["axis"])
        scores = HistogramMetricFamily("polar_stream_post_score", "The scores of posts.", labels=["axis"])
        with self._lock:
            for (_, name), tally in self._tallies.items():
                totals = tally.counts.cumsum().tolist()
                hits.add_metric([name], tally.hits)
                # No sum: scores can be negative, and a sum that falls reads as a restart.
                bounds = [*map(str, tally.bounds.tolist()), "+Inf"]
                scores.add_metric([name], list(zip(bounds, totals, strict=True)), None)
        yield from (hits, scores)


class Loss:
    def __init__(self, registry: CollectorRegistry) -> None:
        text = "The MLM loss of sampled posts, a masked word, with the author's vector from before the post."
        self._summary = Summary("polar_stream_mlm_loss_nats", text, registry=registry)
        self._due = 0.0

    def sample(self, head: Head, posts: Sequence[Masked], authors: Sequence[Author]) -> None:
        """Takes the batch's first post if one is due. Call it before the authors have stepped."""
        if posts and (now := time.monotonic()) >= self._due:
            self._due = now + LOSS_SECONDS
            self._summary.observe(head.loss(posts[0], authors[0].vector[: head.embeddings.shape[1]]))
