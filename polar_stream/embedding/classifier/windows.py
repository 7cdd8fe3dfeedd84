"""Cut long posts into pieces that a network can read, and make one score of the pieces' scores."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from polar_stream.embedding.classifier.shape import LABELS, WINDOW

MOST = 8  # windows of one post; of a longer one, the middle is left unread
_OVERLAP = 16  # tokens, so that a short sentence is whole in some window
_VOICE = LABELS.index("llm_voice")


def windows(ids: Sequence[int]) -> list[Sequence[int]]:
    """Of a post's tokens with their frame. The windows are equally long, and each has the frame."""
    if len(ids) <= WINDOW:
        return [ids]
    first, *words, last = ids
    stride = WINDOW - 2 - _OVERLAP
    if len(words) > (most := MOST * stride + _OVERLAP):
        words = words[: most // 2] + words[-most // 2 :]
    span = len(words) - _OVERLAP
    count = -(-span // stride)
    return [[first, *words[a : b + _OVERLAP], last] for a, b in pairwise(span * at // count for at in range(count + 1))]


def joined(logits: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """(windows, labels) to (posts, labels), where each post has `counts` windows.

    One bad window is enough, but the highest of many would rise with length alone. So their odds are averaged.
    A voice belongs to the whole post, so its logits are.
    """
    starts = np.cumsum(counts) - counts
    posts = np.log(np.add.reduceat(np.exp(logits, dtype=np.float64), starts) / counts[:, None])
    posts[:, _VOICE] = np.add.reduceat(logits[:, _VOICE], starts) / counts
    return posts
