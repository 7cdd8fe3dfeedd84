"""The second, higher threshold of an axis."""

import numpy as np

from polar_stream.axes.axis import Level
from polar_stream.stats.floors import by_author, derive_floor


def level_at(threshold: float, ordinary: np.ndarray, authors: np.ndarray) -> Level:
    """From the scores of ordinary posts, and their authors."""
    return Level(threshold, derive_floor(*by_author(authors, ordinary > threshold)))
