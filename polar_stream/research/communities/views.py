"""Encoders: each turns a post into a vector that can be saved, and summed over a community."""

import re
import zlib
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
from scipy.sparse import csr_array
from tokenizers import Encoding

from polar_stream.embedding import mlm
from polar_stream.embedding.building.cache import exported, model_key
from polar_stream.embedding.classifier import Classifier
from polar_stream.embedding.encoder import CLASSIFIER
from polar_stream.embedding.network import Cores, Network, Tokens
from polar_stream.settings import Settings
from polar_stream.social_axes.space import Matrix
from polar_stream.stats.vectors import unit

_TERM = re.compile(r"\w\w+")
_TERM_SLOTS = 2**20


class View(Protocol):
    name: str  # for people
    key: str  # the same for as long as the vectors are

    def encode(self, texts: Sequence[str]) -> list[bytes]: ...

    def decode(self, saved: Sequence[bytes]) -> Matrix: ...


class Dense:
    """Unit vectors, saved in half precision."""

    def __init__(self, name: str, key: str, vectors: Callable[[Sequence[str]], Sequence[np.ndarray]]) -> None:
        self.name, self.key, self._vectors = name, key, vectors

    def encode(self, texts: Sequence[str]) -> list[bytes]:
        return [unit(vector).astype("<f2").tobytes() for vector in self._vectors(texts)]

    def decode(self, saved: Sequence[bytes]) -> Matrix:
        return np.frombuffer(b"".join(saved), "<f2").reshape(len(saved), -1).astype(np.float32)


class TermUse:
    """Which words a post uses. Sides that share a topic differ in their words for it, which embeddings blur."""

    name = key = "terms"

    def encode(self, texts: Sequence[str]) -> list[bytes]:
        slots = ({zlib.crc32(term.encode()) % _TERM_SLOTS for term in terms(text)} for text in texts)
        return [np.array(sorted(used), "<i4").tobytes() for used in slots]

    def decode(self, saved: Sequence[bytes]) -> Matrix:
        slots = np.frombuffer(b"".join(saved), "<i4")
        starts = np.cumsum([0, *(len(used) // 4 for used in saved)], dtype=np.int32)
        return csr_array((np.ones(len(slots), np.float32), slots, starts), shape=(len(saved), _TERM_SLOTS))


def terms(text: str) -> list[str]:
    return _TERM.findall(text.casefold())


def words_view(model: str, settings: Settings) -> View:
    """The mean of a post's word embeddings, as the daemon takes it."""
    network = Network(exported("words", model, settings.cache), Cores(settings.threads))
    embeddings = mlm.Head(network.folder).embeddings

    def vector(tokens: Encoding) -> np.ndarray:
        ids = [id for part in _parts(tokens) for id in part.ids[1:-1]]
        return embeddings[ids or tokens.ids].mean(axis=0)

    return Dense(model, f"words_{network.fingerprint}", lambda texts: list(map(vector, network.tokenize(texts))))


def sentence_view(model: str, settings: Settings) -> View:
    if model == CLASSIFIER:
        classifier = Classifier(settings.cache, Cores(settings.threads).count)
        return Dense(
            model, f"meaning_{classifier.version}", lambda texts: [*classifier.meanings(texts)] if texts else []
        )
    network = Network(exported("meaning", model, settings.cache), Cores(settings.threads))

    def vectors(texts: Sequence[str]) -> list[np.ndarray]:
        if not (posts := list(map(_parts, network.tokenize(texts)))):
            return []
        tokens = Tokens.of([part for parts in posts for part in parts])
        weighted = tokens.lengths[:, None] * unit(network.run(tokens)[0])
        return list(np.add.reduceat(weighted, np.cumsum([0, *map(len, posts[:-1])])))

    # The fingerprint is of the weights alone, and a model's folder may pool them in another way.
    return Dense(model, f"meaning_{network.fingerprint}_{model_key(model)}", vectors)


def _parts(tokens: Encoding) -> list[Encoding]:
    """All of a long post, in the pieces that the model can take."""
    return [tokens, *tokens.overflowing]
