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


def choose_masks(counts: np.ndarray, seeds: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """A uniform sample of each post's words, at least one, from its number of words and its seed.

    Returns indices into the words of all posts laid end to end, and how many each post has. Scores depend on the
    draw, so another way of drawing would change them.
    """
    masks = np.maximum(1, np.round(MASKED_SHARE * counts)).astype(int)
    posts = zip(counts.tolist(), masks.tolist(), seeds, strict=True)
    chosen = np.concatenate([np.random.default_rng(seed).permutation(count)[:most] for count, most, seed in posts])
    return chosen + np.repeat(np.cumsum(counts) - counts, masks), masks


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
        post = np.repeat(np.arange(len(posts)), masks)
        expected = self._expected(states, seeds[post] % len(self._shards), *self._own_words(words, counts, post))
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

    def _own_words(self, words: np.ndarray, counts: np.ndarray, post: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each pair of a masked position and a distinct rare word of its post, given the `post` of each position."""
        rare, size = self._rank[words] >= 0, len(self._bias)
        owner, own = np.divmod(np.unique(np.repeat(np.arange(len(counts)), counts)[rare] * size + words[rare]), size)
        pairs, first = np.bincount(owner, minlength=len(counts))[post], np.searchsorted(owner, post)
        row = np.repeat(np.arange(len(post)), pairs)
        return row, own[np.arange(len(row)) + (first - np.cumsum(pairs) + pairs)[row]]

    def _expected(self, states: np.ndarray, shards: np.ndarray, row: np.ndarray, own: np.ndarray) -> np.ndarray:
        """The embedding that each masked position expects. `row` and `own` are the pairs of `_own_words`."""
        logits = states @ self._common[0].T
        logits += self._common[1]
        top = logits.max(axis=1, keepdims=True)
        odds = np.exp(np.subtract(logits, top, out=logits), out=logits)
        total, sums = odds.sum(axis=1), odds @ self._common[0]
        odds = _odds(np.einsum("ij,ij->i", states[row], self.embeddings[own]) + self._bias[own] - top[row, 0])
        total += np.bincount(row, odds, len(states))
        sums += _sums(self.embeddings, own, odds, np.bincount(row, minlength=len(states)))
        turn, home = np.divmod(self._rank[own], len(self._shards))
        twice = home == shards[row]  # among the post's own, and in its shard
        row, turn, home = row[twice], turn[twice], home[twice]
        for shard in np.unique(shards):
            (embeddings, bias), rows = self._shards[shard], np.flatnonzero(shards == shard)
            odds = _odds(states[rows] @ embeddings.T + bias - top[rows])
            odds[np.searchsorted(rows, row[home == shard]), turn[home == shard]] = 0
            total[rows] += odds.sum(axis=1)
            sums[rows] += odds @ embeddings
        return sums / total[:, None]


def _odds(logits: np.ndarray) -> np.ndarray:
    """Of rare words against the likeliest common one; finite however sure a model is."""
    return np.exp(np.minimum(logits, 60))


def _sums(table: np.ndarray, rows: np.ndarray, weights: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Weighted sums of `rows` of the table, taken `counts` at a time."""
    bounds = np.concatenate([[0], np.cumsum(counts)])
    return csr_array((weights.astype(np.float32), rows, bounds), shape=(len(counts), len(table))) @ table
