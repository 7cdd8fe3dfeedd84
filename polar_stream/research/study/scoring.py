"""POLAR's statistics for the authors' tokens, beside those of a token that saw no text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from polar_stream.axes.word_lists import WordLists, known_poles
from polar_stream.stats.association import association
from polar_stream.stats.fdr import ALPHA, adjusted
from polar_stream.stats.ranks import auroc
from polar_stream.stats.vectors import unit

_ROWS = 2048  # points of trajectories that are scored at once


class Pair(NamedTuple):
    """The two word lists of an axis, as token ids."""

    name: str
    pos: list[list[int]]
    neg: list[list[int]]

    @classmethod
    def of(cls, name: str, lists: WordLists, spell: Callable[[str], list[int]]) -> Pair:
        pos, neg = known_poles(name, lists, [word for word in lists.pos + lists.neg if not spell(word)])
        return cls(name, list(map(spell, pos)), list(map(spell, neg)))

    def associate(self, vectors: np.ndarray, embeddings: np.ndarray) -> np.ndarray:
        """`s` and its permutation p for each of `vectors`, (2, vectors)."""
        pos, neg = (unit(np.array([unit(embeddings[ids]).mean(axis=0) for ids in pole])) for pole in self[1:])
        return np.array(association(vectors, pos, neg))


class AxisSummary(NamedTuple):
    pair: str
    mean_s_minus_blank: float  # what the authors' posts did; the rest of `mean_s` is the word lists' doing
    sd_s: float
    mean_s: float
    s_blank: float
    p_blank: float
    s_blank_untrained: float
    p_blank_untrained: float
    share_significant: float
    auroc: float | None


@dataclass(frozen=True)
class AxisScores:
    pair: Pair
    s: np.ndarray  # (authors,)
    p: np.ndarray
    significant: np.ndarray
    summary: AxisSummary


def score(pair: Pair, embeddings: np.ndarray, untrained: np.ndarray, positive: Sequence[bool | None]) -> AxisScores:
    """`embeddings` end with the authors and the blank token. `untrained` is that token's `s` and p at the start."""
    s, p = pair.associate(embeddings[-len(positive) - 1 :], embeddings)
    (s, s_blank), (p, p_blank) = (s[:-1], float(s[-1])), (p[:-1], float(p[-1]))
    significant = adjusted(p) <= ALPHA
    labelled = [index for index, side in enumerate(positive) if side is not None]
    summary = AxisSummary(
        pair=pair.name,
        mean_s_minus_blank=float((s - s_blank).mean()),
        sd_s=float(s.std()),
        mean_s=float(s.mean()),
        s_blank=s_blank,
        p_blank=p_blank,
        s_blank_untrained=float(untrained[0]),
        p_blank_untrained=float(untrained[1]),
        share_significant=float(significant.mean()),
        auroc=auroc(s[labelled], np.array(positive)[labelled].astype(bool)) if labelled else None,
    )
    return AxisScores(pair, s, p, significant, summary)


def trajectories(
    timelines: Sequence[Sequence[Sequence[int]]], pairs: Sequence[Pair], embeddings: np.ndarray
) -> list[np.ndarray]:
    """For each timeline of token ids, `s` after each post, (posts, pairs).

    A token has one value for the whole history. So the path follows what alignment pulls the token toward: the
    running mean of the posts' mean word embeddings.
    """
    paths: list[np.ndarray] = []
    waiting: list[np.ndarray] = []
    for number, posts in enumerate(timelines, 1):
        waiting.append(np.cumsum([embeddings[ids].mean(axis=0) for ids in posts], axis=0))  # `s` ignores length
        if sum(map(len, waiting)) >= _ROWS or number == len(timelines):
            s = np.column_stack([pair.associate(np.concatenate(waiting), embeddings)[0] for pair in pairs])
            paths += np.split(s, np.cumsum([len(sums) for sums in waiting[:-1]], dtype=int))
            waiting = []
    return paths
