"""From the sums of posts' vectors to a unit vector for each community."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, issparse

SHRINKAGE = 3.0  # of the mean eigenvalue
TERMS_WEIGHT = 3.0  # against 1 for an embedding: cosines between word counts vary far less
MAX_TERMS = 100_000  # the most widespread are kept


type Matrix = np.ndarray | csr_array


class CommunityPosts(NamedTuple):
    communities: Sequence[str]  # of each post
    texts: np.ndarray  # their ids
    vectors: list[Matrix]  # by view


@dataclass(frozen=True)
class Totals:
    """The first `ranked` are communities. The rest are outside texts, which only seed the axis."""

    names: list[str]
    ranked: int
    posts: np.ndarray  # (names,)
    sums: list[Matrix]  # by view, (names, width)

    @classmethod
    def of(cls, communities: Iterable[str], outside: Iterable[str], batches: Iterable[CommunityPosts]) -> Totals:
        names = list(communities)
        ranked = len(names)
        rows = {name: row for row, name in enumerate([*names, *outside])}
        posts, sums = np.zeros(len(rows), int), list[Matrix]()
        for batch in batches:
            owners = np.array([rows[name] for name in batch.communities])
            posts += np.bincount(owners, minlength=len(rows))
            parts = [membership(owners, len(rows)) @ vectors for vectors in batch.vectors]
            sums = [total + part for total, part in zip(sums, parts, strict=True)] if sums else parts
        return cls(list(rows), ranked, posts, sums)


def membership(rows: np.ndarray, size: int) -> csr_array:
    """Multiplied by something of each post, it gives the sum for each community."""
    posts = np.arange(len(rows), dtype=np.int32)
    return csr_array((np.ones(len(rows), np.float32), (rows.astype(np.int32), posts)), shape=(size, len(rows)))


class MeanEmbeddings:
    """Mean embeddings. Whitening centres them, and damps the broad topics in which communities differ most."""

    def __init__(self, sums: np.ndarray, totals: Totals, whiten: bool, length: float) -> None:
        means = sums / totals.posts[:, None].astype(np.float32)
        self._centre, self._turn = np.zeros(means.shape[1], np.float32), np.eye(means.shape[1], dtype=np.float32)
        if whiten:
            self._centre = means[: totals.ranked].mean(axis=0)
            variances, directions = np.linalg.eigh(np.cov(means[: totals.ranked].T))
            # A few communities span a few dimensions. Against a mean over all, they would come out equally far apart.
            typical = max(variances.sum() / min(totals.ranked - 1, len(variances)), 1e-12)
            self._turn = (directions / np.sqrt(variances / typical + SHRINKAGE)).astype(np.float32)
        vectors = (means - self._centre) @ self._turn
        scale = length / np.maximum(np.linalg.norm(vectors, axis=1), 1e-6)
        self.vectors: Matrix = vectors * scale[:, None]
        self._each = (scale / totals.posts).astype(np.float32)

    def shares(self, posts: Matrix, rows: np.ndarray) -> Matrix:
        return (posts - self._centre) @ self._turn * self._each[rows, None]


class Counted:
    """TF-IDF, with a term's frequency the log of the number of posts that use it."""

    def __init__(self, sums: csr_array, length: float) -> None:
        spread = np.bincount(sums.indices, minlength=sums.shape[1])
        widest = np.argsort(-spread, kind="stable")[:MAX_TERMS]
        self._terms = np.sort(widest[spread[widest] > 1])  # a word of one community says nothing of any other
        counts = sums[:, self._terms].sorted_indices()
        rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
        rarity = (1 + np.log((1 + counts.shape[0]) / (1 + spread[self._terms]))).astype(np.float32)
        weights = (1 + np.log(counts.data)) * rarity[counts.indices]
        weights *= (length / np.sqrt(np.bincount(rows, weights**2).clip(1e-12))).astype(np.float32)[rows]
        self.vectors: Matrix = csr_array((weights, counts.indices, counts.indptr), shape=counts.shape)
        self._cells, self._each = rows * len(self._terms) + counts.indices, weights / counts.data

    def shares(self, posts: Matrix, rows: np.ndarray) -> Matrix:
        used: csr_array = posts[:, self._terms]
        cells = np.repeat(rows, np.diff(used.indptr)) * len(self._terms) + used.indices
        return csr_array((self._each[np.searchsorted(self._cells, cells)], used.indices, used.indptr), shape=used.shape)


class Space:
    """A community's vector has a part for each view, and length 1 in all.

    A part's `shares` splits it among the community's posts, (posts, width): they sum to the part.
    """

    def __init__(self, totals: Totals, whiten: bool) -> None:
        self.names, self.ranked, self.posts = totals.names, totals.ranked, totals.posts
        self.rows = {name: row for row, name in enumerate(totals.names)}
        weights = np.array([TERMS_WEIGHT if issparse(sums) else 1 for sums in totals.sums])
        self.parts = [
            MeanEmbeddings(sums, totals, whiten, length) if isinstance(sums, np.ndarray) else Counted(sums, length)
            for sums, length in zip(totals.sums, np.sqrt(weights / weights.sum()).tolist(), strict=True)
        ]

    def signs(self, pairs: Sequence[tuple[int, int]]) -> np.ndarray:
        """How often each community is on the right of a pair, less on the left."""
        left, right = (np.bincount(side, minlength=len(self.names)) for side in zip(*pairs, strict=True))
        return (right - left).astype(np.float32)

    def direction(self, pairs: Sequence[tuple[int, int]]) -> list[np.ndarray]:
        """The sum of the pairs' differences, by part."""
        return [self.signs(pairs) @ part.vectors for part in self.parts]

    def project(self, direction: Sequence[np.ndarray]) -> np.ndarray:
        return np.sum([part.vectors @ own for part, own in zip(self.parts, direction, strict=True)], axis=0)
