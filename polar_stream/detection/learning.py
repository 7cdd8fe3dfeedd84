"""What a batch of encoded posts does to its authors: one vector step and one round of tests a post."""

from collections.abc import Iterator, Sequence

import numpy as np

from polar_stream.axes.axis import Axis
from polar_stream.axes.reference import Reference
from polar_stream.detection.author import Author
from polar_stream.detection.detector import Detector
from polar_stream.detection.repeats import Recent
from polar_stream.embedding import mlm
from polar_stream.embedding.encoder import Encoded
from polar_stream.feeds.post import Post


def post_scores(
    axes: Sequence[Axis], reference: Reference, posts: Sequence[Post], features: np.ndarray, memories: Sequence[Recent]
) -> Iterator[tuple[list[float], bool]]:
    """Each post's score on every axis, and whether it repeats its author. `memories` has that author's, by post."""
    table = np.reshape([axis.score(features) for axis in axes], (len(axes), len(posts))).T.tolist()
    centred = features[:, : len(reference.mean)] - reference.mean
    repetition = [index for index, axis in enumerate(axes) if axis.kind == "repetition"]
    for post, scores, vector, memory in zip(posts, table, centred, memories, strict=True):
        repeated, nearness = memory.note(post.words, vector)
        for index in repetition:
            scores[index] = nearness
        yield scores, repeated


def learn(
    posts: Sequence[Post],
    authors: Sequence[Author],
    encoded: Encoded,
    head: mlm.Head,
    reference: Reference,
    detector: Detector,
) -> None:
    """`authors` and `encoded` have an entry for each post."""
    axes = [watched.axis for watched in detector.axes]
    scored = post_scores(axes, reference, posts, encoded.features, [author.recent for author in authors])
    targets = encoded.features[:, : len(reference.mean)] - reference.target
    words = len(reference.gradient)
    for post, author, masked, target in zip(posts, authors, encoded.masked, targets, strict=True):
        vector = author.vector
        target[:words] += head.gradient(masked, vector[:words])
        mlm.step(vector, target, author.posts + 1)
        detector.observe(author, post, *next(scored))
