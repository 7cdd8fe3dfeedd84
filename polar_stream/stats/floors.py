"""The floor: a hit share that next to no ordinary author exceeds in the long run."""

import numpy as np
from scipy import optimize, stats

LOWEST, HIGHEST = 0.01, 0.8
COVERED = 0.99  # of ordinary authors


def derive_floor(hits: np.ndarray, posts: np.ndarray) -> float:
    """From each ordinary author's number of hits and of posts.

    Observed shares are too noisy to use directly (one hit in five posts), so this fits the spread of the authors'
    true shares, as a beta-binomial, and takes its upper quantile.
    """
    pooled = (hits.sum() + 1) / (posts.sum() + 2)

    def beta(point: np.ndarray) -> tuple[float, float]:
        mean, weight = np.exp(point)
        return mean * weight, (1 - mean) * weight

    best = optimize.minimize(
        lambda point: -stats.betabinom.logpmf(hits, posts, *beta(point)).sum(),
        np.log([min(pooled, 0.9), 20]),
        bounds=np.log([[1e-6, 0.99], [0.1, 1e4]]),
        method="Nelder-Mead",
    )
    floor = max(stats.beta.ppf(COVERED, *beta(best.x)), 2 * pooled)
    return round(float(np.clip(floor, LOWEST, HIGHEST)), 3)
