"""A batch of posts as the scorers get it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from polar_stream.embedding.encoder import Encoded, Encoder
from polar_stream.post import Post, Record
from polar_stream.text.words import wording


@dataclass(frozen=True)
class EncodedPosts:
    """Every post, in order. One with no words of its author's to read, such as a repost, has None for a wording."""

    posts: list[Post]
    wordings: list[str | None]
    embedded: list[bool]  # whether the post has a row in `encoded`
    encoded: Encoded

    @classmethod
    def of(cls, records: Sequence[Record], encoder: Encoder) -> EncodedPosts:
        posts = [post for record in records if (post := record.post)]
        read = [isinstance(record.content, Post) for record in records if record.post]
        wordings = [wording(post.words) if is_read else None for post, is_read in zip(posts, read, strict=True)]
        return cls(posts, wordings, read, encoder.encode([post.words for post in compress(posts, read)]))

    @classmethod
    def of_words(cls, texts: Iterable[str], encoder: Encoder) -> EncodedPosts:
        """Of texts that are clean already, and nobody's."""
        return cls.of([Record(Post("", text, text), b"", "", b"") for text in texts], encoder)

    @property
    def read(self) -> list[bool]:
        """Whether each post has words of its author's that are read."""
        return [wording is not None for wording in self.wordings]

    def by_post(self, values: Iterable[Any], otherwise: Any = math.nan) -> list[Any]:
        """From a value for each row of `encoded`, one for each post."""
        rows = iter(values)
        return [next(rows) if is_embedded else otherwise for is_embedded in self.embedded]

    def where(self, kept: Sequence[bool]) -> EncodedPosts:
        posts, wordings, embedded = ([*compress(part, kept)] for part in (self.posts, self.wordings, self.embedded))
        rows = np.array([*compress(kept, self.embedded)], bool)
        return EncodedPosts(posts, wordings, embedded, self.encoded.where(rows))  # type: ignore[arg-type]
