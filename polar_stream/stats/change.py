"""Did an author's hit share rise at some point, or has it always been high?"""

import numpy as np
from scipy.special import betaln, logsumexp

MIN_CLEAN_BURSTS = 10
MIN_ODDS = 2.0  # for a change, against a steady share


def find_onset(at: np.ndarray, shares: np.ndarray, bursts: int, earlier: float, floor: float) -> int | None:
    """Which hit began a rise, as an index into `at`; None if a steady share explains the history about as well.

    `at` and `shares` are the index and hit share of the latest bursts that had hits, of `bursts` in all; `earlier`
    is the sum of the shares before those. The odds average over every possible onset. Taking only the best one, as
    CUSUM does, finds a change in any lucky streak, and an alert always follows a streak.
    """
    before = earlier + np.cumsum(shares) - shares
    total = earlier + shares.sum()
    after, left = total - before, bursts - at
    possible = (at >= MIN_CLEAN_BURSTS) & (after / left >= 2 * before / np.maximum(at, 1))
    if not possible.any():
        return None
    high = 1.0, 2.0
    ordinary = 0.5, 1 / floor  # a Beta prior whose mean is about half the floor
    changed = _evidence(before, at, *ordinary) + _evidence(after, left, *high)
    # The change may have come in the clean bursts before a hit, each less likely the longer it stayed unseen.
    gaps = np.diff(at, prepend=MIN_CLEAN_BURSTS - 1).clip(1)
    miss = 1 - (after + 1) / (left + 3)
    changed = np.where(possible, changed + np.log((1 - miss**gaps) / (1 - miss)), -np.inf)
    odds = logsumexp(changed) - np.log(bursts) - _evidence(total, bursts, *high)
    return int(np.argmax(changed)) if odds >= np.log(MIN_ODDS) else None


def _evidence(hits: np.ndarray | float, bursts: np.ndarray | int, a: float, b: float) -> np.ndarray:
    """The log chance of such a run of bursts, when their hit share is drawn from Beta(a, b)."""
    return betaln(hits + a, bursts - hits + b) - betaln(a, b)
