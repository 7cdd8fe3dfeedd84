"""POLAR's association score and its permutation test (Bento et al. 2026, arXiv:2603.15950)."""

import numpy as np

SHUFFLES = 2000


def association(vectors: np.ndarray, pos: np.ndarray, neg: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`s` and its two-sided permutation p for each of `vectors` (authors, width), given unit word vectors.

    Every author gets the same shuffles, so a p does not depend on who else is scored. A zero vector gets 0 and 1.
    """
    # `s` divides by the spread of the cosines, so a vector's length cancels; and no shuffle changes that spread.
    near = vectors.astype(np.float64) @ np.concatenate([pos, neg]).T
    contrast = np.repeat([1 / len(pos), -1 / len(neg)], [len(pos), len(neg)])
    shuffled = np.random.default_rng(0).permuted(np.tile(contrast, (SHUFFLES, 1)), axis=1)
    gap, spread = near @ contrast, near.std(axis=1)
    as_large = np.abs(near @ shuffled.T) >= (np.abs(gap) - 1e-9 * spread)[:, None]  # a tie counts, rounding aside
    s = np.divide(gap, spread, out=np.zeros_like(gap), where=spread > 0)
    return s, np.where(spread > 0, (1 + as_large.sum(axis=1)) / (1 + SHUFFLES), 1.0)
