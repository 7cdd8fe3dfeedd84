"""One remark, said again in other words within minutes, is one piece of evidence."""

import math

import numpy as np

from polar_stream.detection.authors.author import Author, Remark

MINUTES = 30
KEPT = 12
NEAR = 0.55  # a cosine between centred vectors


def is_rewording(author: Author, centred: np.ndarray, time: float | None) -> bool:
    """Note a post that hit, and tell whether it is near one that hit just before. Without a time, it is not.

    Only hits are ever left out of the tests this way, which can only make them more cautious.
    """
    if time is None:
        return False
    sketch = np.packbits(centred > 0).tobytes()  # the share of signs that differ estimates the angle
    recent = [one for one in author.remarks if abs(time - one.time) < 60 * MINUTES and len(one.sketch) == len(sketch)]
    author.remarks = [*recent[1 - KEPT :], Remark(time, sketch)]
    apart = ((int.from_bytes(sketch) ^ int.from_bytes(one.sketch)).bit_count() for one in recent)
    return math.cos(math.pi * min(apart, default=len(centred)) / len(centred)) > NEAR
