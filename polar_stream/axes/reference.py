"""The reference: what ordinary posts look like to a pair of models."""

import msgspec
import numpy as np

from polar_stream.embedding.encoder import Encoded, Encoder


class Reference(msgspec.Struct):
    models: str  # their fingerprint
    posts: int
    mean: np.ndarray  # of posts' vectors, (width,)
    covariance: np.ndarray  # (width, width)
    gradient: np.ndarray  # the mean MLM gradient, (words view's width,)

    @property
    def target(self) -> np.ndarray:
        """Where an ordinary post pulls an author's vector. Every step subtracts it, so that zero means ordinary."""
        return self.mean + np.pad(self.gradient, (0, len(self.mean) - len(self.gradient)))

    @property
    def views(self) -> dict[str, slice]:
        """Each view's part of a vector."""
        words = len(self.gradient)
        return {"words": slice(words)} | ({"meaning": slice(words, None)} if len(self.mean) > words else {})

    def spread(self, direction: np.ndarray) -> float:
        """The standard deviation of ordinary posts along a direction."""
        width = len(direction)
        return float(np.sqrt(direction @ self.covariance[:width, :width] @ direction))


class ReferenceBuilder:
    """Gathers a reference from batches of ordinary posts, in constant memory."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self.posts = 0
        self._sum = np.zeros(encoder.width)
        self._products = np.zeros((encoder.width, encoder.width))
        self._gradient = np.zeros(encoder.words_width)

    def add(self, encoded: Encoded) -> None:
        vectors = encoded.vectors.astype(np.float64)
        self.posts += len(vectors)
        self._sum += vectors.sum(axis=0)
        self._products += vectors.T @ vectors
        self._gradient += self._encoder.gradients(encoded.masked).sum(axis=0)

    def reference(self) -> Reference:
        mean = self._sum / self.posts
        parts = mean, self._products / self.posts - np.outer(mean, mean), self._gradient / self.posts
        return Reference(self._encoder.fingerprint, self.posts, *(part.astype(np.float32) for part in parts))
