"""Communities' places on one axis."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from polar_stream.errors import PolarError
from polar_stream.social_axes import seeds
from polar_stream.social_axes.space import Space

FEWEST_FOR_INTERVAL = 5  # posts


class Place(NamedTuple):
    community: str
    score: float  # the cosine with the axis; higher is nearer RIGHT
    z: float
    z_low: float | None  # the 95% interval
    z_high: float | None
    posts: int
    seed: str | None  # left or right
    year: int | None


@dataclass(frozen=True)
class SocialAxis:
    space: Space
    pairs: list[tuple[int, int]]  # rows of the space
    direction: list[np.ndarray]  # by part, of length 1 in all

    @classmethod
    def of(cls, space: Space, named: Sequence[tuple[str, str]], augment: bool) -> SocialAxis:
        pairs = [(space.rows[left], space.rows[right]) for left, right in named]
        if _length(space.direction(pairs)) < 1e-4:
            raise PolarError("the seeds give no direction: the two sides have the same text, or the pairs cancel out")
        if augment:
            pairs = seeds.augment(space, pairs)
        direction = space.direction(pairs)
        return cls(space, pairs, [part / _length(direction) for part in direction])

    def places(self, errors: np.ndarray | None = None, year: int | None = None) -> list[Place]:
        """From left to right. `errors` are the standard errors of z."""
        space = self.space
        scores = space.project(self.direction)[: space.ranked].astype(float)
        z, signs, places = standardise(scores), space.signs(self.pairs), []
        for row in np.argsort(scores, kind="stable").tolist():
            low = high = None
            if errors is not None and space.posts[row] >= FEWEST_FOR_INTERVAL:
                low, high = float(z[row] - 1.96 * errors[row]), float(z[row] + 1.96 * errors[row])
            side = "right" if signs[row] > 0 else "left" if signs[row] < 0 else None
            score, posts = float(scores[row]), int(space.posts[row])
            places.append(Place(space.names[row], score, float(z[row]), low, high, posts, side, year))
        return places


def standardise(scores: np.ndarray) -> np.ndarray:
    """Over the communities, which run down the first dimension."""
    return (scores - scores.mean(axis=0)) / np.maximum(scores.std(axis=0), 1e-12)


def _length(parts: Sequence[np.ndarray]) -> float:
    return float(np.sqrt(sum(part @ part for part in parts)))
