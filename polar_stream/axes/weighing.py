"""Weigh the behaviour of known accounts beside their words."""

from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from polar_stream.axes.scorers.accounts import rooted

_LEAST_SPREAD = 0.02  # a figure that hardly differs among the known accounts is not magnified further
_PENALTY = 3.0
_LEAST_CORRELATION = 0.1


class Weights(NamedTuple):
    weights: np.ndarray  # (figures,), in the units of the words' score
    usual: np.ndarray  # the mean of the negative accounts' rooted figures
    held_out: np.ndarray  # what they add to each account's score, from fits without it, (accounts,)


def weigh(figures: np.ndarray, truth: np.ndarray, folds: np.ndarray, words: np.ndarray) -> Weights:
    """From each account's figures, (accounts, figures), label, fold, and held-out score for its words.

    The two views are fitted apart, or the hundreds of dimensions of one would drown the other. Each then has a say
    that grows with how well it does on accounts that it was not fitted on.
    """
    figures, held_out = rooted(figures), np.zeros(len(truth))
    for fold in np.unique(folds):
        held = folds == fold
        weights, middle = _fit(figures[~held], truth[~held])
        held_out[held] = (figures[held] - middle) @ weights
    scale = _say(held_out, truth) / (_say(words, truth) or 1.0)
    weights = scale * _fit(figures, truth)[0]
    return Weights(weights.astype(np.float32), figures[~truth].mean(axis=0, dtype=np.float32), scale * held_out)


def _fit(figures: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weights, and the point midway between the two sides."""
    middle = (figures[truth].mean(axis=0) + figures[~truth].mean(axis=0)) / 2
    spread = np.maximum(figures.std(axis=0), _LEAST_SPREAD)
    model = LogisticRegression(alpha=_PENALTY, class_weight="balanced", max_iter=1000)
    return model.fit((figures - middle) / spread, truth).coef_[0] / spread, middle


def _say(scores: np.ndarray, truth: np.ndarray) -> float:
    if (spread := float(scores.std())) < 1e-6:
        return 0.0
    return max(float(np.corrcoef(scores, truth)[0, 1]), _LEAST_CORRELATION) ** 2 / spread
