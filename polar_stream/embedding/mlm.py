"""POLAR's masked-language-model objective, with the author's vector added at the head.

With `E` the word embeddings and `h` the frozen state at a masked position, `logits = E (h + u) + b`. The gradient
of the loss in `u` has a closed form, so a step needs no backward pass. `u` moves the logits by hundredths, so the
gradient is that at zero, which needs no author and is worked out for a whole batch, plus a term linear in `u`.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

MASKED_SHARE = 0.15
PRIOR_POSTS = 5  # an author starts as if they had written this many ordinary posts
_SHARD_WORDS = 1024


class Masked(NamedTuple):
    """A post with some of its words masked, as the words model saw it."""

    words: np.ndarray  # token ids without the special ones, (words,)
    hidden: np.ndarray  # those that were masked, (masked,)
    states: np.ndarray  # (masked, width)
    seed: int


def choose_masks(counts: np.ndarray, seeds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A uniform sample of each post's words, at least one, from its number of words and its 32-bit seed.

    Returns indices into the words of all posts laid end to end, and how many each post has.
    """
    post = np.repeat(np.arange(len(counts)), counts)
    place = np.arange(len(post)) - (np.cumsum(counts) - counts)[post]
    lots = (seeds[post] << 16 | place).astype(np.uint64)
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # SplitMix64's mixing
        lots = (lots ^ lots >> 30) * np.uint64(factor)
    masks = np.maximum(1, np.round(MASKED_SHARE * counts)).astype(int)
    shuffled = np.argsort(post << 32 | (lots >> 32).astype(int), kind="stable")
    return shuffled[place < masks[post]], masks


def step(vector: np.ndarray, target: np.ndarray, posts: int) -> None:
    """Move an author's vector, in place, toward the target of their `posts`-th post."""
    vector += (target - vector) / (posts + PRIOR_POSTS)


class Head:
    """The MLM head. Its softmax is exact over the common words and the post's own, and samples the rest."""

    def __init__(self, folder: Path, common: int = 2048) -> None:
        with np.load(folder / "head.npz") as head:
            self.embeddings: np.ndarray = head["embeddings"]  # (vocabulary, width)
            self._bias: np.ndarray = head["bias"]
            self._curvature: np.ndarray = head["curvature"]  # (width, width)
            ranked = np.argsort(-head["prior"], kind="stable")
        rare = ranked[common:]
        count = max(1, len(rare) // _SHARD_WORDS)
        # Rare words are dealt into shards. A post uses one, with each word standing for `count` words.
        shards = [rare[index::count] for index in range(count)]
        self._common = self.embeddings[ranked[:common]], self._bias[ranked[:common]]
        self._shards = [(self.embeddings[ids], self._bias[ids] + np.float32(np.log(count))) for ids in shards]
        self._rank = np.argsort(ranked) - common  # of each word among the rare ones; negative if common

    def mean_embeddings(self, words: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Of posts whose words lie end to end, (posts, width)."""
        return _sums(self.embeddings, words, np.repeat(1 / counts, counts), counts)

    def gradients(self, posts: Sequence[Masked]) -> np.ndarray:
        """An estimate of minus the gradient of each post's MLM loss for an author at zero, (posts, width).

        Masks are a uniform sample, so the mean embedding of all words stands in for that of the masked ones:
        the same on average, with far less noise.
        """
        words, states = np.concatenate([post.words for post in posts]), np.concatenate([post.states for post in posts])
        counts, masks, seeds = np.array([(len(post.words), len(post.states), post.seed) for post in posts]).T
        # Each post's distinct rare words, and each pair of one of those with a masked position of its post.
        rare, size = self._rank[words] >= 0, len(self._bias)
        owner, own = np.divmod(np.unique(np.repeat(np.arange(len(posts)), counts)[rare] * size + words[rare]), size)
        post = np.repeat(np.arange(len(posts)), masks)
        pairs = np.bincount(owner, minlength=len(posts))[post]
        row = np.repeat(np.arange(len(post)), pairs)
        own = own[np.arange(len(row)) + (np.searchsorted(owner, post) - np.cumsum(pairs) + pairs)[row]]
        expected = self._expected(states, seeds[post] % len(self._shards), row, own)
        return self.mean_embeddings(words, counts) - _sums(expected, np.arange(len(post)), 1 / masks[post], masks)

    def at(self, gradient: np.ndarray, vector: np.ndarray) -> np.ndarray:
        """A row of `gradients`, for an author at `vector`."""
        return gradient - self._curvature @ vector

    def loss(self, post: Masked, vector: np.ndarray) -> float:
        """The exact MLM loss in nats a masked word, over the whole vocabulary."""
        logits = (post.states + vector) @ self.embeddings.T + self._bias
        logits -= logits.max(axis=1, keepdims=True)
        right = logits[np.arange(len(logits)), post.hidden]
        return float(np.mean(np.log(np.exp(logits).sum(axis=1)) - right))

    def _expected(self, states: np.ndarray, shards: np.ndarray, row: np.ndarray, own: np.ndarray) -> np.ndarray:
        """The embedding that each masked position expects. `own` holds its post's rare words, in the order of `row`."""
        logits = states @ self._common[0].T
        logits += self._common[1]
        top = logits.max(axis=1, keepdims=True)
        odds = np.exp(np.subtract(logits, top, out=logits), out=logits)
        total, sums = odds.sum(axis=1), odds @ self._common[0]
        odds = np.exp(np.einsum("ij,ij->i", states[row], self.embeddings[own]) + self._bias[own] - top[row, 0])
        total += np.bincount(row, odds, len(states))
        sums += _sums(self.embeddings, own, odds, np.bincount(row, minlength=len(states)))
        turn, home = np.divmod(self._rank[own], len(self._shards))
        twice = home == shards[row]  # among the post's own, and in its shard
        row, turn, home = row[twice], turn[twice], home[twice]
        for shard in np.unique(shards):
            (embeddings, bias), rows = self._shards[shard], np.flatnonzero(shards == shard)
            odds = np.exp(states[rows] @ embeddings.T + bias - top[rows])
            odds[np.searchsorted(rows, row[home == shard]), turn[home == shard]] = 0
            total[rows] += odds.sum(axis=1)
            sums[rows] += odds @ embeddings
        return sums / total[:, None]


def _sums(table: np.ndarray, rows: np.ndarray, weights: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Weighted sums of `rows` of the table, taken `counts` at a time."""
    bounds = np.concatenate([[0], np.cumsum(counts)])
    return csr_array((weights.astype(np.float32), rows, bounds), shape=(len(counts), len(table))) @ table
