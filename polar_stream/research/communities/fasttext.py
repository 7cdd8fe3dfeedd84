"""The paper's baseline: FastText word vectors (Bojanowski et al. 2017), averaged over a post."""

import hashlib
import logging
import struct
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from joblib import cpu_count

from polar_stream.errors import PolarError
from polar_stream.outputs.private import replacing
from polar_stream.research.communities.archive import Archive
from polar_stream.research.communities.views import Dense, View, terms
from polar_stream.stats.vectors import unit

try:
    from gensim.models import fasttext
except ImportError:
    raise PolarError("the fasttext encoder needs gensim: pip install gensim") from None

log = logging.getLogger(__name__)

# fastText's own defaults for skip-gram, with a tenth of its 2,000,000 slots for parts of words.
_TRAINING = {"sg": 1, "vector_size": 100, "epochs": 5, "alpha": 0.05, "sample": 1e-4, "min_count": 5, "bucket": 200_000}


class _Sentences:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive

    def __iter__(self) -> Iterator[list[str]]:
        return map(terms, self._archive.all_texts())


def trained_view(archive: Archive, threads: int | None) -> View:
    """Trained on the archive's posts, and kept beside them."""
    path = archive.folder / f"fasttext-{archive.digest()}.bin"
    if not path.exists():
        model = fasttext.FastText(**_TRAINING, workers=threads or cpu_count())
        model.build_vocab(_Sentences(archive))
        if not len(model.wv):
            raise PolarError(f"too little text to train FastText: no word occurs {model.min_count} times")
        log.info("training FastText on %d words", model.corpus_total_words)
        model.train(_Sentences(archive), total_examples=model.corpus_count, epochs=model.epochs)
        with replacing(path) as partial:
            fasttext.save_facebook_model(model, str(partial))
    return saved_view(path)


def saved_view(path: Path) -> View:
    """From a model in fastText's binary format."""
    with path.open("rb") as file:
        key = hashlib.file_digest(file, "sha256").hexdigest()[:16]

    @cache
    def model() -> Any:  # loaded only if something is left to encode
        try:
            return fasttext.load_facebook_vectors(str(path))
        except (ValueError, AssertionError, NotImplementedError, MemoryError, struct.error) as error:
            raise PolarError(f"{path} is not a FastText model in the .bin format: {error}") from None

    def vectors(texts: Sequence[str]) -> list[np.ndarray]:
        posts = [terms(text) or [text] for text in texts]
        known = {word: unit(model()[word]) for word in set().union(*posts)}
        return [np.mean([known[word] for word in words], axis=0) for words in posts]

    return Dense(path.name, f"fasttext_{key}", vectors)
