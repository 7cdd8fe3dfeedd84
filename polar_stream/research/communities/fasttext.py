"""The paper's baseline: FastText word vectors (Bojanowski et al. 2017), averaged over a post."""

import hashlib
import logging
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import numpy as np
from joblib import cpu_count

from polar_stream.errors import PolarError
from polar_stream.research.communities.archive import Archive
from polar_stream.research.communities.fasttext_file import check_model, not_a_model
from polar_stream.research.communities.views import Dense, View, terms
from polar_stream.stats.vectors import unit
from polar_stream.system.private_files import replacing

try:
    import fasttext
except ImportError:
    raise PolarError("the fasttext encoder needs a library: pip install fasttext-community") from None

log = logging.getLogger(__name__)

_FEWEST = 5  # uses of a word that gets a vector of its own
_SLOTS = 200_000  # for parts of words: a tenth of fastText's default. Its other defaults for skip-gram stay.


def trained_view(archive: Archive, threads: int | None) -> View:
    """Trained on the archive's posts, and kept beside them."""
    path = archive.folder / f"fasttext-{archive.digest()}.bin"
    if not path.exists():
        model = _train(archive, threads or cpu_count())
        with replacing(path) as partial:
            model.save_model(str(partial))
            check_model(partial)  # the library does not notice a full disk
    return saved_view(path)


def _train(archive: Archive, threads: int) -> Any:
    uses = Counter[str]()
    with NamedTemporaryFile("w", encoding="utf-8", dir=archive.folder, prefix=".") as lines:
        for words in map(terms, archive.all_texts()):
            uses.update(words)
            print(*words, file=lines)
        lines.flush()
        if max(uses.values(), default=0) < _FEWEST:
            raise PolarError(f"too little text to train FastText: no word occurs {_FEWEST} times")
        log.info("training FastText on %d words", uses.total())
        # No term holds a space, so none is taken for a label.
        return fasttext.train_unsupervised(
            lines.name, minCount=_FEWEST, bucket=_SLOTS, label=" ", thread=threads, verbose=0
        )


def saved_view(path: Path) -> View:
    """From a model in fastText's binary format."""
    check_model(path)
    with path.open("rb") as file:
        key = hashlib.file_digest(file, "sha256").hexdigest()[:16]

    @cache
    def model() -> Any:  # loaded only if something is left to encode
        try:
            return fasttext.load_model(str(path))
        except ValueError as error:
            raise not_a_model(path, error) from None

    def vectors(texts: Sequence[str]) -> list[np.ndarray]:
        posts = [terms(text) or [text] for text in texts]
        found = {word: model()[word] for word in set().union(*posts)}
        if not all(np.isfinite(vector).all() for vector in found.values()):
            raise not_a_model(path, "some of its vectors are not numbers")
        known = {word: unit(vector) for word, vector in found.items()}
        return [np.mean([known[word] for word in words], axis=0) for words in posts]

    return Dense(path.name, f"fasttext_{key}", vectors)
