"""The posts of a study as token ids, author by author."""

import logging
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from polar_stream.errors import PolarError
from polar_stream.post import Post

log = logging.getLogger(__name__)

MAX_AUTHORS = 200_000  # each is a row of the softmax
MAX_POSTS = 10_000_000


@dataclass
class Timeline:
    account: str
    posts: list[tuple[float | None, Sequence[int]]] = field(default_factory=list)  # time and token ids, oldest first
    labels: Counter[str] = field(default_factory=Counter)  # of the posts

    @property
    def label(self) -> str | None:
        return max(sorted(self.labels), key=self.labels.__getitem__, default=None)


def gather(
    batches: Iterable[list[Post]], tokenize: Callable[[list[str]], list[list[int]]], min_posts: int
) -> list[Timeline]:
    """In the order in which the authors first appear. A timeline that lacks any time keeps the order of the file."""
    found: dict[str, Timeline] = {}
    total = 0
    for posts in batches:
        for post, ids in zip(posts, tokenize([post.words for post in posts]), strict=True):
            if ids:
                timeline = found.get(post.author) or found.setdefault(post.author, Timeline(post.author))
                timeline.posts.append((post.time, array("i", ids)))
                if post.label:
                    timeline.labels[post.label.casefold()] += 1
        total += len(posts)
        if total > MAX_POSTS or len(found) > MAX_AUTHORS:
            raise PolarError(f"a study takes up to {MAX_AUTHORS:,} authors and {MAX_POSTS:,} posts; give it a sample")
    kept = [timeline for timeline in found.values() if len(timeline.posts) >= min_posts]
    if len(kept) < 2:
        raise PolarError(
            f"a study needs 2 authors with at least {min_posts} posts (--min-posts); {len(kept)} of {len(found)} have"
        )
    if len(kept) < len(found):
        log.info("left out %d authors with fewer than %d posts", len(found) - len(kept), min_posts)
    for timeline in kept:
        if all(time is not None for time, _ in timeline.posts):
            timeline.posts.sort(key=lambda post: post[0] or 0.0)
    return kept
