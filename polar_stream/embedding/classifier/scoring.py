"""Score posts with the tuned networks."""

import hashlib
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import chain
from pathlib import Path
from threading import Lock

import numpy as np
from platformdirs import user_cache_path
from tokenizers import Tokenizer

from polar_stream.embedding.building.cache import built
from polar_stream.embedding.classifier.shape import ENGLISH, LABELS, MULTILINGUAL, Base
from polar_stream.embedding.classifier.spelling import readable, without_in_group_word
from polar_stream.embedding.classifier.windows import joined, shortened, windows
from polar_stream.embedding.network import Cores, Network, Tokens
from polar_stream.embedding.recent import Recent

_FORMAT = 1  # raise it when the same weights give other scores


class Classifier:
    """Each network is downloaded, built and loaded when the first post needs it. Threads may share a classifier."""

    def __init__(self, cache: Path | None = None, cores: int = 1) -> None:
        cache, pool = cache or user_cache_path("polar-stream"), Cores(cores)
        self._english, self._others = _Reader(ENGLISH, cache, pool), _Reader(MULTILINGUAL, cache, pool)

    @property
    def version(self) -> str:
        """It changes whenever the scores do."""
        return hashlib.sha256(f"{digest(ENGLISH)} {digest(MULTILINGUAL)}".encode()).hexdigest()[:16]

    def chances(self, texts: Sequence[str], languages: Sequence[str]) -> np.ndarray:
        """From 0 to 1, (posts, labels). A text is an author's own words, in plain letters.

        Any language but `en` goes to the multilingual network, which is measured only in `LANGUAGES`.
        """
        if len(texts) != len(languages):
            raise ValueError(f"{len(texts)} texts need as many languages, not {len(languages)}")
        logits = np.empty((len(texts), len(LABELS)))
        english = np.array([language == "en" for language in languages], bool)
        for reader, places in ((self._english, np.flatnonzero(english)), (self._others, np.flatnonzero(~english))):
            if len(places):
                logits[places] = reader.read([texts[at] for at in places.tolist()])[:, : len(LABELS)]
        return (1 / (1 + np.exp(-logits))).astype(np.float32)

    def meanings(self, texts: Sequence[str]) -> np.ndarray:
        """Along the base model's sentence embedding, of any length, (posts, width). `chances` reuses the work."""
        return self._english.read(texts)[:, len(LABELS) :]

    @property
    def meaning_fingerprint(self) -> str:
        return self._english.loaded[0].fingerprint


class _Reader:
    def __init__(self, base: Base, cache: Path, cores: Cores) -> None:
        self._base, self._cache, self._cores, self._loading = base, cache, cores, Lock()
        self._recent = Recent(self._run)

    def read(self, texts: Sequence[str]) -> np.ndarray:
        """Each post's logits, followed by its meaning if the network gives one."""
        return np.array(self._recent([*map(shortened, texts)]), np.float32)

    def _run(self, texts: Sequence[str]) -> np.ndarray:
        with self._loading:
            network, tokenizer = self.loaded
        spelt = [without_in_group_word(readable(text, self._base == ENGLISH)) for text in texts]
        posts = [windows(encoding.ids) for encoding in tokenizer.encode_batch_fast(spelt)]
        pieces = list(chain.from_iterable(posts))
        tokens = Tokens(np.fromiter(chain.from_iterable(pieces), np.int64), np.fromiter(map(len, pieces), np.int64))
        return joined(np.hstack(network.run(tokens)), np.fromiter(map(len, posts), np.int64))

    @cached_property
    def loaded(self) -> tuple[Network, Tokenizer]:
        name = self._base.name
        folder = self._cache / f"classifier-{name}-{digest(self._base)}"
        built(folder, f"the {name} classifier", f"{__package__}.graph:write", name)
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))  # the network's own stops after one window
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True
        return Network(folder, self._cores), tokenizer


@cache
def digest(base: Base) -> str:
    return hashlib.sha256(f"{_FORMAT} {base}".encode() + base.differences.read_bytes()).hexdigest()[:16]
