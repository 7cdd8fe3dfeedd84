"""How like a machine's an author's posting is, against the store's own crowd, from 0 to 1."""

import math
from typing import ClassVar

from polar_stream.axes.reference import Reference
from polar_stream.axes.scorer import Scorer
from polar_stream.behaviour.description import describe
from polar_stream.behaviour.habits import Habits, Traits
from polar_stream.behaviour.signs import ACTIVE_POSTS, Crowd, shown_by, signs_of
from polar_stream.embedding.encoder import Encoder
from polar_stream.embedding.posts import EncodedPosts

_SLOPE = 8


class Automation(Scorer):
    """A post scores over 0.5 if a sign of its author's is over the crowd's bar, and the post bears that sign out."""

    counts_repeats: ClassVar[bool] = True
    follows_crowd: ClassVar[bool] = True

    def prepare(self, batch: EncodedPosts, encoder: Encoder, reference: Reference) -> list[float]:
        return [math.nan] * len(batch.posts)

    def score_in_crowd(self, post: Traits, habits: Habits, memory: bytearray, crowd: Crowd) -> float:
        if habits.posts < ACTIVE_POSTS:
            return math.nan
        signs = signs_of(habits)
        if not memory:  # it notes that the author has been counted
            memory.append(1)
            crowd.add(signs)
        if not crowd.is_known:
            return math.nan
        each = zip(crowd.excess(signs), shown_by(post), strict=True)
        return 1 / (1 + math.exp(-_SLOPE * max(excess if shown else min(excess, 0) for excess, shown in each)))

    def reason(self, habits: Habits, crowd: Crowd) -> str:
        return describe(habits, crowd)
