"""Which words of a post drove its score."""

import numpy as np

from polar_stream.axes.axis import Axis
from polar_stream.axes.reference import Reference
from polar_stream.embedding.encoder import Encoder
from polar_stream.embedding.posts import EncodedPosts
from polar_stream.text.words import own_words

MAX_PIECES = 24  # each costs a run of the models; a longer post is taken a few words at a time
SHOWN = 3


def driving_words(text: str, axis: Axis, encoder: Encoder, reference: Reference) -> list[str]:
    """The words whose removal lowers the score most, strongest first."""
    words = own_words(text).split()
    if axis.scorer.counts_repeats or not words:
        return []
    if len(words) == 1:
        return words
    size = -(-len(words) // MAX_PIECES)
    starts = range(0, len(words), size)
    variants = [words, *(words[:start] + words[start + size :] for start in starts)]
    batch = EncodedPosts.of_words(map(" ".join, variants), encoder)
    prepared = axis.scorer.prepare(batch, encoder, reference)
    scores = np.array([axis.scorer.score(value, bytearray(), False) for value in prepared])
    drops = scores[0] - scores[1:]
    strongest = [index for index in np.argsort(-drops)[:SHOWN] if drops[index] > 0]
    return [" ".join(words[starts[index] : starts[index] + size]).strip('.,;:!?"()') for index in strongest]
