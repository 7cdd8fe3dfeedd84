"""Texts to vectors, on all cores."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress, pairwise
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from polar_stream.embedding import mlm
from polar_stream.embedding.building import hub
from polar_stream.embedding.building.cache import exported
from polar_stream.embedding.classifier import Classifier
from polar_stream.embedding.classifier.windows import shortened
from polar_stream.embedding.network import Cores, Network, Tokens
from polar_stream.embedding.recent import Recent
from polar_stream.stats.vectors import unit
from polar_stream.text import emoji_names

CLASSIFIER = "classifier"  # as the meaning model: its estimate of `hub.MEANING`, which costs nothing more
_MAX_CHARACTERS = 2000  # far more than the tokens that are read, and it bounds the tokenizer's time
_GRADIENT_POSTS = 256  # more would not fit in a CPU's cache


class Models(NamedTuple):
    """Each is a Hugging Face name or a folder, or `CLASSIFIER`."""

    profile: Literal["full", "fast"] = "full"
    words_model: str = hub.WORDS
    meaning_model: str = CLASSIFIER  # not used by the fast profile


@dataclass(frozen=True)
class Encoded:
    """A post's vector is the words view, then the meaning view, each of length 1."""

    texts: list[str]
    vectors: np.ndarray  # (posts, width)
    masked: list[mlm.Masked]

    def where(self, kept: np.ndarray) -> Encoded:
        return Encoded([*compress(self.texts, kept)], self.vectors[kept], [*compress(self.masked, kept)])


class Encoder:
    """The views' models and the classifier. `precision` is int8, or fp32 to measure it in all but the classifier."""

    def __init__(self, models: Models, cache: Path, threads: int | None = None, precision: str = "int8") -> None:
        self.models, self._cache, self.precision, self.cores = models, cache, precision, Cores(threads)
        self._words = self._network("words", models.words_model)
        self.head, self.classifier = mlm.Head(self._words.folder), Classifier(cache, self.cores.count)
        self.versions, self._meaning = {"words": self._words.fingerprint}, None
        if models.profile == "full":
            self.versions["meaning"], self._meaning = self._meaning_view(models.meaning_model)
        self.fingerprint = "-".join(self.versions.values())
        self.words_width = self.head.embeddings.shape[1]
        self._recent = Recent(self.run)
        self.width = len(self.run(["a"])[0][0])

    def encode(self, texts: Sequence[str]) -> Encoded:
        if not texts:
            return Encoded([], np.empty((0, self.width), np.float32), [])
        vectors, masked = zip(*self._recent([*map(shortened, texts)]), strict=True)
        return Encoded([text[:_MAX_CHARACTERS] for text in texts], np.array(vectors), list(masked))

    def gradients(self, posts: Sequence[mlm.Masked]) -> np.ndarray:
        """`Head.gradients`, on all cores."""
        parts = [posts[start : start + _GRADIENT_POSTS] for start in range(0, len(posts), _GRADIENT_POSTS)]
        return np.concatenate([self.head.embeddings[:0], *self.cores.map(self.head.gradients, parts)])

    def word_vector(self, word: str) -> np.ndarray | None:
        """POLAR's vector of a word or phrase; None if the model's vocabulary cannot spell it."""
        (tokens,) = self._words.tokenize([word.encode(errors="replace").decode()[:_MAX_CHARACTERS]])
        ids = [id for id in tokens.ids if id not in self._words.framing]
        if not ids or self._words.unknown in ids:
            return None
        return unit(unit(self.head.embeddings[ids]).mean(axis=0))

    def run(self, texts: Sequence[str]) -> list[tuple[np.ndarray, mlm.Masked]]:
        """Each text's vector and masked form, worked out afresh."""
        meanings = [self._meaning(texts)] if self._meaning else []
        texts = [*map(_spelt, texts)]
        tokens = Tokens.of(self._words.tokenize(texts))
        at, counts = self._word_positions(tokens)
        seeds = [zlib.crc32(text.encode()) for text in texts]  # from the post, so that a replay repeats
        words, (chosen, masks) = tokens.ids[at], mlm.choose_masks(counts, seeds)
        hidden = tokens.ids.copy()
        hidden[at[chosen]] = self._words.mask
        (states,) = self._words.run(Tokens(hidden, tokens.lengths))
        views = [self.head.mean_embeddings(words, counts), *meanings]
        parts = _pieces(words, counts), _pieces(words[chosen], masks), _pieces(states[at[chosen]], masks)
        return list(zip(np.hstack([*map(unit, views)]), map(mlm.Masked, *parts, seeds, strict=False), strict=True))

    def _meaning_view(self, name: str) -> tuple[str, Callable[[Sequence[str]], np.ndarray]]:
        """Its fingerprint, and what gives texts' vectors."""
        if name == CLASSIFIER:
            return self.classifier.meaning_fingerprint, lambda texts: self.classifier.meanings(texts)
        network = self._network("meaning", name)
        return network.fingerprint, lambda texts: network.run(Tokens.of(network.tokenize([*map(_spelt, texts)])))[0]

    def _network(self, view: str, name: str) -> Network:
        return Network(exported(view, name, self._cache, self.precision), self.cores)

    def _word_positions(self, tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
        """Where the posts' own tokens are, and how many each post has."""
        post = np.repeat(np.arange(len(tokens.lengths)), tokens.lengths)
        is_word = ~np.isin(tokens.ids, self._words.framing)
        is_word |= (np.bincount(post, is_word) == 0)[post]  # the tokenizer dropped every character
        return np.flatnonzero(is_word), np.bincount(post[is_word])


def _spelt(text: str) -> str:
    """An emoji stays beside its name, since an axis may have been taught that its unknown token is a sign."""
    return emoji_names.named(text[:_MAX_CHARACTERS], kept=True)


def _pieces(rows: np.ndarray, counts: np.ndarray) -> list[np.ndarray]:
    return [rows[start:end] for start, end in pairwise([0, *np.cumsum(counts).tolist()])]
