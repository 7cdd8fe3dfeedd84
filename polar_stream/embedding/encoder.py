"""Texts to vectors, on all cores."""

import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from joblib import cpu_count
from tokenizers import Encoding

from polar_stream.embedding import mlm
from polar_stream.embedding.cache import exported
from polar_stream.embedding.network import Network

_MAX_CHARACTERS = 2000  # far more than the tokens that are read, and it bounds the tokenizer's time


class Models(NamedTuple):
    """Each is a Hugging Face name or a folder."""

    profile: Literal["full", "fast"] = "full"
    words_model: str = "google/bert_uncased_L-2_H-128_A-2"
    meaning_model: str = "sentence-transformers/all-MiniLM-L6-v2"  # not used by the fast profile
    review_model: str = "intfloat/e5-small-v2"


@dataclass(frozen=True)
class Encoded:
    """A row of `features` starts with the post's vector: the words view, then the meaning view, each of length 1.

    The models' inner states follow. They carry tone and negation, and serve the axes that have a head.
    """

    texts: list[str]
    features: np.ndarray  # (posts, features)
    masked: list[mlm.Masked]

    def where(self, kept: Sequence[bool]) -> "Encoded":
        return Encoded(
            [*compress(self.texts, kept)], self.features[np.array(kept, bool)], [*compress(self.masked, kept)]
        )


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


class Encoder:
    def __init__(self, models: Models, cache: Path, threads: int | None = None) -> None:
        self._review_model, self._cache = models.review_model, cache
        self._words = Network(exported("words", models.words_model, cache))
        self._meaning = Network(exported("meaning", models.meaning_model, cache)) if models.profile == "full" else None
        self._pool = ThreadPoolExecutor(threads or cpu_count())  # joblib's count respects a container's quota
        self.head = mlm.Head(self._words.folder)
        self.fingerprint = "-".join(network.fingerprint for network in (self._words, self._meaning) if network)
        self.words_width = self.width = self.head.embeddings.shape[1]
        self._features = 2 * self.words_width
        if self._meaning:
            sentence, inner = self._meaning.run(np.array(self._meaning.tokenize(["a"])[0].ids))
            self.width += len(sentence)
            self._features += len(sentence) + len(inner)

    def encode(self, texts: Sequence[str]) -> Encoded:
        texts = [text[:_MAX_CHARACTERS] for text in texts]
        features = np.empty((len(texts), self._features), np.float32)
        words = self._words.tokenize(texts)
        meaning = self._meaning.tokenize(texts) if self._meaning else words
        return Encoded(texts, features, list(self._pool.map(self._encode_one, texts, words, meaning, features)))

    @cached_property
    def reviewer(self) -> Network:
        """Loaded only for an axis that needs it."""
        return Network(exported("review", self._review_model, self._cache))

    def review(self, texts: Sequence[str]) -> list[np.ndarray]:
        """Each text's features from the review model."""
        network = self.reviewer
        return list(self._pool.map(lambda tokens: network.run(np.array(tokens.ids))[0], network.tokenize(texts)))

    def word_vector(self, word: str) -> np.ndarray | None:
        """POLAR's vector of a word or phrase; None if the model's vocabulary cannot spell it."""
        (tokens,) = self._words.tokenize([word.encode(errors="replace").decode()[:_MAX_CHARACTERS]])
        ids = np.array(tokens.ids)[_word_positions(tokens)]
        if not len(ids) or self._words.unknown in ids:
            return None
        return unit(unit(self.head.embeddings[ids]).mean(axis=0))

    def _encode_one(self, text: str, words: Encoding, meaning: Encoding, features: np.ndarray) -> mlm.Masked:
        """Fill in one post's row of features."""
        ids, at = np.array(words.ids), _word_positions(words)
        if not len(at):  # the tokenizer dropped every character
            at = np.arange(len(ids))
        seed = zlib.crc32(text.encode())  # from the post, so that a replay takes the same step
        own, positions = ids[at], mlm.choose_masks(len(at), seed)
        ids[at[positions]] = self._words.mask
        (states,) = self._words.run(ids)
        views, inner = [unit(self.head.embeddings[own].mean(axis=0))], [states.mean(axis=0)]
        if self._meaning:
            sentence, middle = self._meaning.run(np.array(meaning.ids))
            views.append(unit(sentence))
            inner.append(middle)
        np.concatenate(views + inner, out=features)
        return mlm.Masked(own, positions, states[at[positions]], seed)


def _word_positions(tokens: Encoding) -> np.ndarray:
    return np.flatnonzero(np.array(tokens.special_tokens_mask) == 0)
