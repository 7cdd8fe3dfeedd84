"""Texts to vectors, on all cores."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, pairwise
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from polar_stream.embedding import mlm
from polar_stream.embedding.building import hub
from polar_stream.embedding.building.cache import exported
from polar_stream.embedding.network import Cores, Network, Tokens
from polar_stream.stats.vectors import unit

_MAX_CHARACTERS = 2000  # far more than the tokens that are read, and it bounds the tokenizer's time
_GRADIENT_POSTS = 256  # more would not fit in a CPU's cache


class Models(NamedTuple):
    """Each is a Hugging Face name or a folder."""

    profile: Literal["full", "fast"] = "full"
    words_model: str = hub.WORDS
    meaning_model: str = hub.MEANING  # not used by the fast profile
    review_model: str = hub.REVIEW


@dataclass(frozen=True)
class Encoded:
    """A row of `features` starts with the post's vector: the words view, then the meaning view, each of length 1.

    The models' inner states follow. They carry tone and negation, and serve the axes that have a head.
    """

    texts: list[str]
    features: np.ndarray  # (posts, features)
    masked: list[mlm.Masked]

    def where(self, kept: np.ndarray) -> Encoded:
        return Encoded([*compress(self.texts, kept)], self.features[kept], [*compress(self.masked, kept)])


class Encoder:
    """`precision` is int8, or fp32 to measure what int8 costs."""

    def __init__(self, models: Models, cache: Path, threads: int | None = None, precision: str = "int8") -> None:
        self._models, self._cache, self.precision, self.cores = models, cache, precision, Cores(threads)
        self._words = self._network("words", models.words_model)
        self._meaning = self._network("meaning", models.meaning_model) if models.profile == "full" else None
        self.head = mlm.Head(self._words.folder)
        networks = {"words": self._words, "meaning": self._meaning}
        self.versions = {view: network.fingerprint for view, network in networks.items() if network}
        self.fingerprint = "-".join(self.versions.values())
        self.words_width = self.head.embeddings.shape[1]
        views, inner, _ = self._run(["a"])
        self.width = sum(view.shape[1] for view in views)
        self._features = self.width + sum(part.shape[1] for part in inner)

    def encode(self, texts: Sequence[str]) -> Encoded:
        texts = [text[:_MAX_CHARACTERS] for text in texts]
        if not texts:
            return Encoded([], np.empty((0, self._features), np.float32), [])
        views, inner, masked = self._run(texts)
        return Encoded(texts, np.hstack([*map(unit, views), *inner]), masked)

    def gradients(self, posts: Sequence[mlm.Masked]) -> np.ndarray:
        """`Head.gradients`, on all cores."""
        parts = [posts[start : start + _GRADIENT_POSTS] for start in range(0, len(posts), _GRADIENT_POSTS)]
        return np.concatenate([self.head.embeddings[:0], *self.cores.map(self.head.gradients, parts)])

    @cached_property
    def reviewer(self) -> Network:
        """Loaded only for an axis that needs it."""
        return self._network("review", self._models.review_model)

    def review(self, texts: Sequence[str]) -> np.ndarray:
        """The review model's features of one text or more, (texts, features)."""
        return self.reviewer.run(Tokens.of(self.reviewer.tokenize(texts)))[0]

    def word_vector(self, word: str) -> np.ndarray | None:
        """POLAR's vector of a word or phrase; None if the model's vocabulary cannot spell it."""
        (tokens,) = self._words.tokenize([word.encode(errors="replace").decode()[:_MAX_CHARACTERS]])
        ids = [id for id in tokens.ids if id not in self._words.framing]
        if not ids or self._words.unknown in ids:
            return None
        return unit(unit(self.head.embeddings[ids]).mean(axis=0))

    def _network(self, view: str, name: str) -> Network:
        return Network(exported(view, name, self._cache, self.precision), self.cores)

    def _run(self, texts: Sequence[str]) -> tuple[list[np.ndarray], list[np.ndarray], list[mlm.Masked]]:
        """The views and the inner states, each (posts, width), and the masked posts."""
        tokens = Tokens.of(self._words.tokenize(texts))
        at, counts = self._word_positions(tokens)
        seeds = [zlib.crc32(text.encode()) for text in texts]  # from the post, so that a replay repeats
        words, (chosen, masks) = tokens.ids[at], mlm.choose_masks(counts, seeds)
        hidden = tokens.ids.copy()
        hidden[at[chosen]] = self._words.mask
        states, middle = self._words.run(Tokens(hidden, tokens.lengths))
        views, inner = [self.head.mean_embeddings(words, counts)], [middle]
        if self._meaning:
            if self._meaning.vocabulary != self._words.vocabulary:
                tokens = Tokens.of(self._meaning.tokenize(texts))
            sentence, middle = self._meaning.run(tokens)
            views.append(sentence)
            inner.append(middle)
        parts = _pieces(words, counts), _pieces(words[chosen], masks), _pieces(states[at[chosen]], masks)
        return views, inner, list(map(mlm.Masked, *parts, seeds, strict=False))

    def _word_positions(self, tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
        """Where the posts' own tokens are, and how many each post has."""
        post = np.repeat(np.arange(len(tokens.lengths)), tokens.lengths)
        is_word = ~np.isin(tokens.ids, self._words.framing)
        is_word |= (np.bincount(post, is_word) == 0)[post]  # the tokenizer dropped every character
        return np.flatnonzero(is_word), np.bincount(post[is_word])


def _pieces(rows: np.ndarray, counts: np.ndarray) -> list[np.ndarray]:
    return [rows[start:end] for start, end in pairwise([0, *np.cumsum(counts).tolist()])]
