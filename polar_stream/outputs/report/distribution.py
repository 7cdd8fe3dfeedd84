"""How all authors score on one axis."""

from collections.abc import Sequence
from functools import cached_property
from typing import TypedDict

import numpy as np

from polar_stream.detection.alert import cumulative, cumulatives
from polar_stream.detection.authors.author import Author
from polar_stream.detection.authors.detector import ActiveAxis

BINS = 40


class Histogram(TypedDict):
    edges: list[float]  # one more than there are bins
    authors: list[int]
    firing: list[int]  # those of them who have an open alert on this axis
    median: float


class Distribution:
    """Give `add` every page of the store first. An author counts once they have a score on the axis."""

    def __init__(self, active: ActiveAxis) -> None:
        self._active = active
        self._pages = [np.empty(0)]
        self._firing: list[float] = []

    def add(self, page: Sequence[Author], vectors: np.ndarray) -> None:
        """`vectors` are those of the page, (authors, width)."""
        active = self._active
        scores, scorer = np.array(cumulatives(page, vectors, active)), active.axis.scorer
        scored = [
            a.posts_in("words") > 0 if scorer.width else scorer.follows_crowd or active.id in a.tracks for a in page
        ]
        self._pages.append(scores[scored])
        if active.axis.alerts:
            firing = (author for author in page if (track := author.tracks.get(active.id)) and track.firing)
            self._firing += [cumulative(author, active) for author in firing]

    @cached_property
    def _sorted(self) -> np.ndarray:
        return np.sort(np.concatenate(self._pages))

    def histogram(self) -> Histogram | None:
        if not len(scores := self._sorted):
            return None
        # Zero is the reference's centre, and is always in view.
        counts, edges = np.histogram(scores, BINS, (min(scores[0], 0), max(scores[-1], 0)))
        firing, _ = np.histogram(np.clip(self._firing, scores[0], scores[-1]), edges)
        return Histogram(
            edges=edges.tolist(), authors=counts.tolist(), firing=firing.tolist(), median=float(np.median(scores))
        )

    def share_below(self, score: float) -> float:
        """Of the other authors. The margin covers rounding, by which a score could lie below itself."""
        return int(np.searchsorted(self._sorted, score - 1e-5)) / max(1, len(self._sorted) - 1)
