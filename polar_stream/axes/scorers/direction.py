"""A direction among the vectors, which scores a post and, from their stored vector alone, an author."""

import numpy as np

from polar_stream.axes.reference import Reference
from polar_stream.axes.scorer import Scorer
from polar_stream.embedding.encoder import Encoder
from polar_stream.embedding.posts import EncodedPosts


class Direction(Scorer, kw_only=True):
    direction: np.ndarray  # over the leading part of the vector
    offset: float = 0.0

    def prepare(self, batch: EncodedPosts, encoder: Encoder, reference: Reference) -> list[float]:
        return batch.by_post((self.project(batch.encoded.vectors) + self.offset).tolist())

    @property
    def width(self) -> int:
        return len(self.direction)

    def project(self, vectors: np.ndarray) -> np.ndarray:
        return vectors[..., : len(self.direction)] @ self.direction
