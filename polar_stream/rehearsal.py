"""The MLM gradients of a batch, worked out before the write lock that all workers share is taken."""

import numpy as np

from polar_stream.detection.detector import Arrivals, Detector
from polar_stream.detection.learning import learn
from polar_stream.embedding.encoder import Encoded
from polar_stream.embedding.mlm import Head, Masked
from polar_stream.feeds.post import Post
from polar_stream.store.tombstones import Forgotten
from polar_stream.store.transaction import Transaction


class Rehearsed(Head):
    """A gradient is reused only at the very same vector, so an author who has moved meanwhile still steps exactly."""

    def __init__(self, head: Head) -> None:
        self._head = head
        self._known: dict[tuple[int, bytes], np.ndarray] = {}

    def gradient(self, post: Masked, vector: np.ndarray) -> np.ndarray:
        if (key := (id(post), vector.tobytes())) not in self._known:
            self._known[key] = self._head.gradient(post, vector)
        return self._known[key]


def rehearse(posts: list[Post], encoded: Encoded, head: Head, reading: Transaction) -> Head:
    """Steps copies of the authors, on no axis, in a transaction that writes nothing."""
    rehearsed, reference = Rehearsed(head), reading.axes.reference
    authors = reading.authors.of_posts(posts, len(reference.mean), Forgotten())
    idle = Detector([], Arrivals(), 0, reading.authors.get, lambda *_: None)
    learn(
        posts, [authors[post.author] for post in posts], encoded, np.empty((len(posts), 0)), rehearsed, reference, idle
    )
    return rehearsed
