"""Fitted layers over the models' inner states."""

import msgspec
import numpy as np
from scipy.special import expit

from polar_stream.axes.reference import Reference
from polar_stream.axes.scorer import Scorer
from polar_stream.embedding.encoder import Encoder
from polar_stream.embedding.posts import EncodedPosts
from polar_stream.errors import PolarError


class Layers(msgspec.Struct):
    """One hidden layer of rectified units over a post's features."""

    hidden: np.ndarray  # (features, units)
    bias: np.ndarray  # (units,)
    output: np.ndarray  # (units,)
    offset: float

    def chance(self, features: np.ndarray) -> np.ndarray:
        """From 0 to 1, for each row of (posts, features)."""
        return expit(np.maximum(features @ self.hidden + self.bias, 0) @ self.output + self.offset)


class Review(msgspec.Struct):
    """A slower model reads the few posts that the quick layers find suspect, and has the last word on them."""

    above: float
    model: str  # its fingerprint
    layers: Layers  # over the post's features, then the review model's


class Head(Scorer, kw_only=True):
    layers: Layers
    review: Review | None = None

    def prepare(self, batch: EncodedPosts, encoder: Encoder, reference: Reference) -> list[float]:
        texts, features = batch.encoded.texts, batch.encoded.features
        scores = self.layers.chance(features)
        if self.review:
            if encoder.reviewer.fingerprint != self.review.model:
                raise PolarError("an axis was fitted with another review model; leave out --review-model")
            if suspect := np.flatnonzero(scores > self.review.above).tolist():
                more = encoder.review([texts[index] for index in suspect])
                scores[suspect] = self.review.layers.chance(np.hstack([features[suspect], more]))
        return batch.by_post(scores.tolist())
