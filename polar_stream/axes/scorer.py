"""What every kind of axis implements. A kind is one module in `scorers/`, named for it, with one subclass of this."""

import pkgutil
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import Any, ClassVar

import msgspec
import numpy as np

from polar_stream.axes import scorers
from polar_stream.axes.reference import Reference
from polar_stream.embedding.encoder import Encoder
from polar_stream.embedding.posts import EncodedPosts


class Scorer(msgspec.Struct, kw_only=True):
    """Its fields are saved with the axis's settings. A score of NaN leaves a post out of the axis's tests."""

    counts_repeats: ClassVar[bool] = False  # whether a wording that its author has used before is evidence again

    def prepare(self, batch: EncodedPosts, encoder: Encoder, reference: Reference) -> Sequence[Any]:
        """The slow work, done outside the write lock: a value for every post, reposts and bare links too."""
        raise NotImplementedError

    def score(self, prepared: Any, memory: bytearray, repeated: bool) -> float:
        """One post's score, under the lock and in its author's order.

        `memory` is this author's and this axis's, and is stored as it is left: keep it small. `repeated` tells
        whether the author has used the post's wording before.
        """
        return prepared

    @property
    def width(self) -> int:
        """How much of an author's vector `project` reads. With 0, their score is the mean of their posts'."""
        return 0

    def project(self, vectors: np.ndarray) -> np.ndarray:
        """The scores of authors, from their vectors, (authors, width)."""
        raise NotImplementedError


def kind_of(scorer: Scorer) -> str:
    return type(scorer).__module__.rpartition(".")[2]


@cache
def kinds() -> dict[str, type[Scorer]]:
    modules = [import_module(f"{scorers.__name__}.{found.name}") for found in pkgutil.iter_modules(scorers.__path__)]
    return {
        module.__name__.rpartition(".")[2]: value
        for module in modules
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Scorer) and value.__module__ == module.__name__
    }
