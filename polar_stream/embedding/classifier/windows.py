"""Cut long posts into pieces that a network can read, and make one score of the pieces' scores."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from polar_stream.embedding.classifier.shape import LABELS, WINDOW

MOST = 8  # windows of one post; of a longer one, the middle is left unread
_LONGEST = 8000  # characters that are spelt and cut into tokens, half from each end
_OVERLAP = 16  # tokens, so that a short sentence is whole in some window
_VOICE = LABELS.index("llm_voice")  # the last label


def shortened(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST // 2]} {text[-_LONGEST // 2 :]}"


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


def joined(outputs: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """From a row for each window to one for each post, which has `counts` windows. A row begins with the logits.

    One bad window is enough, but the highest of many would rise with length alone. So their odds are averaged.
    A voice and a meaning belong to the whole post, so those are plain means.
    """
    starts, counts = np.cumsum(counts) - counts, counts[:, None]
    posts = np.add.reduceat(outputs, starts) / counts
    posts[:, :_VOICE] = np.log(np.add.reduceat(np.exp(outputs[:, :_VOICE], dtype=np.float64), starts) / counts)
    return posts
