"""An axis: how a post is scored, and what counts as a hit."""

import math
import re
from collections.abc import Sequence
from typing import Literal

import msgspec
import numpy as np
from scipy.special import expit

from polar_stream.embedding.encoder import Encoder
from polar_stream.embedding.mlm import PRIOR_POSTS
from polar_stream.errors import PolarError

_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,63}", re.ASCII)


class Poles(msgspec.Struct):
    """The words of a word axis, with their unit vectors, (words, width)."""

    pos: list[str]
    neg: list[str]
    pos_vectors: np.ndarray
    neg_vectors: np.ndarray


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


class Axis(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """Kinds `words` and `direction` project a vector, and so can score an author from their stored vector alone.

    Kinds `head` and `repetition` score a post from 0 to 1, and an author by the running mean of those scores.
    """

    format: Literal[1] = 1
    name: str
    kind: Literal["words", "direction", "head", "repetition"]
    description: str = ""
    models: str = ""  # the fingerprint of the models that it was made for; empty for any
    source: str = ""  # a digest of the definition that the store was given
    alerts: bool
    threshold: float  # a post that scores above it is a hit
    relative: bool = False  # whether the threshold marks the top of the reference, and so moves with it
    floor: float  # the hit share that the test must rule out
    usual: float  # the hit share of ordinary posts
    recall: float = 1.0  # the hit share of the positive pole's posts
    centre: float = 0.0  # the mean score of ordinary posts
    offset: float = 0.0
    direction: np.ndarray | None = None  # over the leading part of the vector
    layers: Layers | None = None
    review: Review | None = None
    poles: Poles | None = None

    def __post_init__(self) -> None:
        self.check()

    def check(self) -> None:
        check_name(self.name)
        if not 0 < self.floor < 1 or not 0 < self.usual < 1:
            raise PolarError(f"axis {self.name}: a floor is a share between 0 and 1, not {self.floor}")
        if not math.isfinite(self.threshold):
            raise PolarError(f"axis {self.name}: a threshold is a finite number, not {self.threshold}")
        needed: dict[str, list[object]] = {
            "words": [self.direction, self.poles],
            "direction": [self.direction],
            "head": [self.layers],
        }
        if any(part is None for part in needed.get(self.kind, [])):
            raise PolarError(f"axis {self.name} lacks the weights that a {self.kind} axis needs")

    def check_models(self, encoder: Encoder) -> None:
        """Scoring no posts finds weights of the wrong shape, and another review model."""
        try:
            self.score([], encoder.encode([]).features, encoder)
        except ValueError, TypeError:
            raise PolarError(f"the weights of axis {self.name} do not fit these models; fit it again") from None

    def score(self, texts: Sequence[str], features: np.ndarray, encoder: Encoder) -> np.ndarray:
        """The score of each post. Zero for `repetition`, which needs the author's past."""
        if self.direction is not None:
            return self.project(features) + self.offset
        if self.layers is None:
            return np.zeros(len(features), np.float32)
        scores = self.layers.chance(features)
        if self.review:
            if encoder.reviewer.fingerprint != self.review.model:
                raise PolarError(f"axis {self.name} was fitted with another review model; leave out --review-model")
            if suspect := np.flatnonzero(scores > self.review.above).tolist():
                more = encoder.review([texts[index] for index in suspect])
                scores[suspect] = self.review.layers.chance(np.hstack([features[suspect], more]))
        return scores

    def project(self, vectors: np.ndarray) -> np.ndarray:
        assert self.direction is not None
        return vectors[..., : len(self.direction)] @ self.direction

    def cumulative(self, vector: np.ndarray, total: float, posts: int) -> float:
        """An author's score: zero is ordinary. `total` is the sum of the scores of their `posts` on this axis."""
        if self.direction is not None:
            return float(self.project(vector))
        return (total - posts * self.centre) / (posts + PRIOR_POSTS)


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise PolarError(f"{name[:80]!r} cannot name an axis: use up to 64 letters, digits, '_', '-' and '.'")
