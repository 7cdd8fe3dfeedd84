"""POLAR's masked-language-model objective, with the author's vector added at the head.

With `E` the word embeddings and `h` the frozen state at a masked position, `logits = E (h + u) + b`. The gradient
of the loss in `u` has a closed form, so a step needs no backward pass.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

MASKED_SHARE = 0.15
PRIOR_POSTS = 5  # an author starts as if they had written this many ordinary posts
_SHARD_WORDS = 1024


@dataclass(frozen=True, slots=True)
class Masked:
    """A post with some of its words masked, as the words model saw it."""

    words: np.ndarray  # token ids without the special ones, (words,)
    positions: np.ndarray  # the masked ones, as indices into `words`
    states: np.ndarray  # (masked, width)
    seed: int


def choose_masks(words: int, seed: int) -> np.ndarray:
    """A uniform sample of positions, at least one."""
    return np.random.default_rng(seed).permutation(words)[: max(1, round(MASKED_SHARE * words))]


def step(vector: np.ndarray, target: np.ndarray, posts: int) -> None:
    """Move an author's vector, in place, toward the target of their `posts`-th post."""
    vector += (target - vector) / (posts + PRIOR_POSTS)


class Head:
    """The MLM head. Its softmax is exact over the common words and the post's own, and samples the rest."""

    def __init__(self, folder: Path, common: int = 2048) -> None:
        with np.load(folder / "head.npz") as head:
            self.embeddings: np.ndarray = head["embeddings"]  # (vocabulary, width)
            self._bias: np.ndarray = head["bias"]
            ranked = np.argsort(-head["prior"], kind="stable")
        rare = ranked[common:]
        count = max(1, len(rare) // _SHARD_WORDS)
        # Rare words are dealt into shards. A post uses one, with each word standing for `count` words.
        shards = [rare[index::count] for index in range(count)]
        self._common = self.embeddings[ranked[:common]], self._bias[ranked[:common]]
        self._shards = [(self.embeddings[ids], self._bias[ids] + np.float32(np.log(count))) for ids in shards]
        self._rank = np.argsort(ranked) - common  # of each word among the rare ones; negative if common

    def gradient(self, post: Masked, vector: np.ndarray) -> np.ndarray:
        """An estimate of minus the gradient of the post's MLM loss at the author's `vector`, (width,).

        Masks are a uniform sample, so the mean embedding of all words stands in for that of the masked ones:
        the same on average, with far less noise.
        """
        states = (post.states + vector).T
        own = np.unique(post.words[self._rank[post.words] >= 0])
        turn, shard = np.divmod(self._rank[own], len(self._shards))
        chosen = post.seed % len(self._shards)
        parts = self._common, self._shards[chosen], (self.embeddings[own], self._bias[own])
        logits = [(words @ states).T + bias for words, bias in parts]
        logits[1][:, turn[shard == chosen]] = -np.inf  # already among the post's own
        odds = np.concatenate(logits, axis=1)
        odds = np.exp(odds - odds.max(axis=1, keepdims=True))
        chance = (1 / (len(odds) * odds.sum(axis=1))) @ odds
        gradient, start = self.embeddings[post.words].mean(axis=0), 0
        for words, _ in parts:
            gradient -= chance[start : start + len(words)] @ words
            start += len(words)
        return gradient

    def loss(self, post: Masked, vector: np.ndarray) -> float:
        """The exact MLM loss in nats a masked word, over the whole vocabulary."""
        logits = (post.states + vector) @ self.embeddings.T + self._bias
        logits -= logits.max(axis=1, keepdims=True)
        right = logits[np.arange(len(logits)), post.words[post.positions]]
        return float(np.mean(np.log(np.exp(logits).sum(axis=1)) - right))
