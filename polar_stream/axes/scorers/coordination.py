"""What a post has that others can share. It scores no author: `detection.groups` takes what it prepares."""

import math
from functools import cache
from typing import ClassVar, NamedTuple

from polar_stream.axes import catalog
from polar_stream.axes.reference import Reference
from polar_stream.axes.scorer import Scorer
from polar_stream.embedding.encoder import Encoder
from polar_stream.embedding.posts import EncodedPosts
from polar_stream.post import Post
from polar_stream.text.items import Item, items_of

_HOSTILE = ("toxicity", "hate", "violence")
_shipped = cache(catalog.classified)


class Shared(NamedTuple):
    items: list[Item]
    scam: float | None = None  # the classifier's score, where it is trusted in the post's language
    hostile: bool = False


class Coordination(Scorer, kw_only=True):
    about_groups: ClassVar[bool] = True

    classify: bool = True  # without the classifier there is no mob, and no ring that only its words give away

    def prepare(self, batch: EncodedPosts, encoder: Encoder, reference: Reference) -> list[Shared]:
        items = [items_of(post) if has_a_moment(post) else [] for post in batch.posts]
        if not self.classify or not any(items):
            return list(map(Shared, items))
        scam, *hostile = (_trusted(label, batch, encoder, reference) for label in ("scam", *_HOSTILE))
        return [
            Shared(own, None if math.isnan(score) else score, any(other > 0.5 for other in others))
            for own, score, *others in zip(items, scam, *hostile, strict=True)
        ]

    def score(self, prepared: Shared, memory: bytearray, repeated: bool) -> float:
        return math.nan


def has_a_moment(post: Post) -> bool:
    """A bare date is read as midnight, which would put a whole day's posts in one second."""
    return post.time is not None and post.time % 86400 != 0


def _trusted(label: str, batch: EncodedPosts, encoder: Encoder, reference: Reference) -> list[float]:
    """A label's scores, and NaN in the languages that its axis does not test."""
    axis = _shipped(label)
    scores = axis.scorer.prepare(batch, encoder, reference)
    return [score if axis.tests(post.language) else math.nan for post, score in zip(batch.posts, scores, strict=True)]
