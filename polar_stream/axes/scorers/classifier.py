"""One label of the tuned classifier, from 0 to 1."""

import math
from itertools import compress
from typing import ClassVar

import numpy as np
from scipy.special import expit, logit

from polar_stream.axes.reference import Reference
from polar_stream.axes.scorer import Scorer
from polar_stream.embedding.classifier import LABELS, LANGUAGES
from polar_stream.embedding.encoder import Encoder
from polar_stream.embedding.posts import EncodedPosts


class Classified(Scorer, kw_only=True):
    # What a threshold may let through of a group of look-alikes, since some authors write nothing but such posts.
    lowest_floor: ClassVar[float] = 0.02

    label: str
    shifts: dict[str, float] = {}  # by language, in log-odds: they put each language's measured threshold at 0.5

    def __post_init__(self) -> None:
        if self.label not in LABELS:
            raise ValueError(f"its label must be one of {', '.join(LABELS)}")

    def prepare(self, batch: EncodedPosts, encoder: Encoder, reference: Reference) -> list[float]:
        if Classified not in batch.shared:  # one run gives every label
            batch.shared[Classified] = _logits(batch, encoder)
        shifts = [self.shifts.get(post.language or "", 0.0) for post in batch.posts]
        return expit(batch.shared[Classified][:, LABELS.index(self.label)] + shifts).tolist()


def _logits(batch: EncodedPosts, encoder: Encoder) -> np.ndarray:
    """(posts, labels); NaN for a post in none of the classifier's languages."""
    known = [post.language in LANGUAGES for post in batch.posts]
    logits, posts = np.full((len(known), len(LABELS)), math.nan), [*compress(batch.posts, known)]
    if posts:
        chances = encoder.classifier.chances([post.words for post in posts], [str(post.language) for post in posts])
        logits[known] = logit(chances.astype(float).clip(1e-9, 1 - 1e-9))
    return logits
