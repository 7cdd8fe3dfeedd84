"""A direction that was taught from known accounts, with weights on how they post."""

import numpy as np

from polar_stream.axes.scorers.direction import Direction
from polar_stream.behaviour.habits import Habits, Traits
from polar_stream.embedding.mlm import PRIOR_POSTS


def rooted(figures: np.ndarray) -> np.ndarray:
    """Most figures are shares, of which 1% against 5% says as much as 50% against 70%."""
    return np.sqrt(figures.clip(0))


class Accounts(Direction, kw_only=True):
    """Behaviour counts in an author's score, and never makes a hit.

    A few known people cannot stand for every harmless habit: beside people on Twitter, all of Reddit looks automated.
    """

    weights: np.ndarray  # over the leading figures, rooted
    usual_figures: np.ndarray  # of the negative accounts

    def __post_init__(self) -> None:
        if not (self.weights.ndim == 1 and self.weights.shape == self.usual_figures.shape):
            raise ValueError("its weights and usual_figures must be two lists of one length")
        if len(self.weights) > len(Traits._fields):
            raise ValueError(f"it weighs {len(self.weights)} figures, and this release keeps {len(Traits._fields)}")

    def of_habits(self, habits: Habits) -> float:
        apart = rooted(np.array(habits.figures[: len(self.weights)])) - self.usual_figures
        return float(apart @ self.weights) * habits.posts / (habits.posts + PRIOR_POSTS)
