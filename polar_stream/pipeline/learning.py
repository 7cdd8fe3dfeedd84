"""What a batch of encoded posts does to its authors: one vector step and one round of tests a post."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from polar_stream.axes.axis import Axis
from polar_stream.axes.reference import Reference
from polar_stream.detection.authors.author import Author
from polar_stream.detection.authors.detector import ActiveAxis, Detector
from polar_stream.detection.authors.repeats import Recent
from polar_stream.embedding import mlm
from polar_stream.embedding.encoder import Encoded
from polar_stream.post import Post


class Scored(NamedTuple):
    """The posts of one committed batch."""

    posts: list[Post]
    tokens: list[str]  # of their authors
    axes: Sequence[ActiveAxis]
    scores: list[list[float]]  # by post, then by axis


def with_repetition(
    axes: Sequence[Axis], table: np.ndarray, encoded: Encoded, reference: Reference, memories: Sequence[Recent]
) -> Iterator[tuple[list[float], bool]]:
    """Each row of the scores in `table`, (posts, axes), completed by what needs the memory of that post's author.

    Also gives whether the post repeats its author's wording.
    """
    centred = encoded.features[:, : len(reference.mean)] - reference.mean
    repetition = [index for index, axis in enumerate(axes) if axis.kind == "repetition"]
    for text, scores, vector, memory in zip(encoded.texts, table.tolist(), centred, memories, strict=True):
        repeated, nearness = memory.note(text, vector)
        for index in repetition:
            scores[index] = nearness
        yield scores, repeated


def learn(
    posts: Sequence[Post],
    authors: Sequence[Author],
    encoded: Encoded,
    gradients: np.ndarray,
    table: np.ndarray,
    head: mlm.Head,
    reference: Reference,
    detector: Detector,
) -> list[list[float]]:
    """`authors`, `encoded`, `gradients` and `table` have an entry for each post. Returns the completed table."""
    axes = [active.axis for active in detector.axes]
    scored = list(with_repetition(axes, table, encoded, reference, [author.recent for author in authors]))
    targets = encoded.features[:, : len(reference.mean)] - reference.target
    words, ids = len(reference.gradient), [active.id for active in detector.axes]
    for post, author, gradient, target, (scores, repeated) in zip(
        posts, authors, gradients, targets, scored, strict=True
    ):
        vector = author.vector
        target[:words] += head.at(gradient, vector[:words])
        mlm.step(vector, target, author.posts + 1)
        detector.observe(author, post, scores, repeated)
        if post.time is not None:
            author.add_to_month(post.time, ids, scores)
    return [scores for scores, _ in scored]
