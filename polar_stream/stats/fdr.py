"""Benjamini-Hochberg for tests that keep arriving, each weighted by its place in the order of arrival."""

from collections.abc import Mapping

import numpy as np

ALPHA = 0.05  # the default bound on the false share of all alerts
MAX_P = 0.001  # weaker evidence never alerts, however many other alerts there are


def adjusted(p: np.ndarray) -> np.ndarray:
    """Plain BH's adjusted p-values, for tests that are all known. SciPy's takes a third of a second to import."""
    falling, found = np.argsort(p)[::-1], np.empty(len(p))
    found[falling] = np.minimum.accumulate(p[falling] * len(p) / np.arange(len(p), 0, -1))
    return found


def weighted(p: float, arrival: int) -> float:
    """The q of the `arrival`-th test (from 1). The weights, p / q, sum to less than 1 however many tests come."""
    if arrival <= 10**8:
        return p * 15 * max(arrival, 100)  # these sum to 0.988
    return p * arrival**2 / 10**6  # and these to 0.01


def step_up(waiting: Mapping[str, float], rejected: int, alpha: float) -> list[str]:
    """The tests to reject now, given the q of each that is `waiting` and how many were `rejected` before.

    A q only falls, so BH over all tests keeps every earlier rejection, and those need only be counted.
    """
    bound = alpha * (rejected + len(waiting))
    ranked = sorted((q, test) for test, q in waiting.items() if q <= bound)
    while ranked and ranked[-1][0] > alpha * (rejected + len(ranked)):
        ranked.pop()
    return [test for _, test in ranked]
