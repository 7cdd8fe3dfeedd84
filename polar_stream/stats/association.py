"""POLAR's association score and its permutation test (Bento et al. 2026, arXiv:2603.15950)."""

from functools import lru_cache

import numpy as np

SHUFFLES = 2000
_ROWS = 32  # authors whose shuffled scores fit in a CPU's cache


def association(vectors: np.ndarray, pos: np.ndarray, neg: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`s` and its two-sided permutation p for each of `vectors` (authors, width), given unit word vectors.

    Every author gets the same shuffles, so a p does not depend on who else is scored. A zero vector gets 0 and 1.
    """
    # `s` divides by the spread of the cosines, so a vector's length cancels; and no shuffle changes that spread.
    near = vectors.astype(np.float64) @ np.concatenate([pos, neg]).T
    contrast, shuffled = _contrasts(len(pos), len(neg))
    gap, spread = near @ contrast, near.std(axis=1)
    least, as_large = np.abs(gap) - 1e-9 * spread, np.zeros(len(gap))  # a tie counts, rounding aside
    for start in range(0, len(gap), _ROWS):
        rows = slice(start, start + _ROWS)
        as_large[rows] = np.count_nonzero(np.abs(near[rows] @ shuffled.T) >= least[rows, None], axis=1)
    s = np.divide(gap, spread, out=np.zeros_like(gap), where=spread > 0)
    return s, np.where(spread > 0, (1 + as_large) / (1 + SHUFFLES), 1.0)


@lru_cache(16)
def _contrasts(pos: int, neg: int) -> tuple[np.ndarray, np.ndarray]:
    """The weights that give the gap between two lists of these lengths, (words,), and their shuffles."""
    contrast = np.repeat([1 / pos, -1 / neg], [pos, neg])
    return contrast, np.random.default_rng(0).permuted(np.tile(contrast, (SHUFFLES, 1)), axis=1)
