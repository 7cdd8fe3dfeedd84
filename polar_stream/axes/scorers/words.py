"""The direction from one list of words to another, as in POLAR."""

from typing import Self

import msgspec
import numpy as np

from polar_stream.axes.reference import Reference
from polar_stream.axes.scorers.direction import Direction


class Poles(msgspec.Struct):
    """The words, with their unit vectors, (words, width)."""

    pos: list[str]
    neg: list[str]
    pos_vectors: np.ndarray
    neg_vectors: np.ndarray


class Words(Direction, kw_only=True):
    poles: Poles

    def centred(self, reference: Reference) -> Self:
        """So that scores read as standard deviations from the reference's mean."""
        direction = self.direction / reference.spread(self.direction)
        offset = -float(reference.mean[: len(direction)] @ direction)
        return msgspec.structs.replace(self, direction=direction, offset=offset)
