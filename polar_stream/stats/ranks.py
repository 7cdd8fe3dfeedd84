"""How well two rankings of the same items agree.

Rank-biased overlap is from Webber, Moffat and Zobel (2010); its two-ended forms are from Demarco, Ortiz de Zarate and
Feuerstein. A ranking is given as a score for each item, and starts at the lowest score.
"""

from typing import NamedTuple

import numpy as np
from scipy.stats import kendalltau, rankdata

PERSISTENCE = 2 / 3  # the weight of each depth against the one before


class Agreement(NamedTuple):
    items: int
    tau: float
    auroc: float
    rbo: float
    two_way_rbo: float
    half_and_half_rbo: float


def agreement(scores: np.ndarray, reference: np.ndarray) -> Agreement:
    """For AUROC, the positive items are those above the reference's mean.

    >>> agreement(np.array([1, 2, 3, 4]), np.array([1, 2, 4, 3])).tau
    0.666...
    """
    half = len(scores) // 2
    from_left, from_right = rbo(scores, reference), rbo(-scores, -reference)
    return Agreement(
        items=len(scores),
        tau=float(kendalltau(scores, reference).statistic),
        auroc=auroc(scores, reference > reference.mean()),
        rbo=from_left,
        two_way_rbo=(from_left + from_right) / 2,
        half_and_half_rbo=(rbo(scores, reference, half) + rbo(-scores, -reference, half)) / 2,
    )


def auroc(scores: np.ndarray, positive: np.ndarray) -> float:
    """The chance that a positive item scores above a negative one. A tie counts half."""
    positives, negatives = int(positive.sum()), int((~positive).sum())
    return float((rankdata(scores)[positive].mean() - (positives + 1) / 2) / negatives)


def rbo(first: np.ndarray, second: np.ndarray, depth: int | None = None, p: float = PERSISTENCE) -> float:
    """Extrapolated rank-biased overlap of the first `depth` places, so that equal rankings give 1.

    Tied items all enter at the first of their places.
    """
    depth = depth or len(first)
    places = [rankdata(scores, method="min").astype(int) - 1 for scores in (first, second)]
    in_first, in_second, in_both = (
        np.bincount(entry, minlength=depth)[:depth].cumsum() for entry in (*places, np.maximum(*places))
    )
    shared = 2 * in_both / (in_first + in_second)
    return float((1 - p) * shared @ p ** np.arange(depth) + shared[-1] * p**depth)
