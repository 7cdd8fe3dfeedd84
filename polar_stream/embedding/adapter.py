"""A low-rank change to the meaning model, which turns it into a classifier (LoRA; Hu et al. 2021, arXiv:2106.09685)."""

import hashlib
from functools import cached_property

import msgspec
import numpy as np


class Adapter(msgspec.Struct, dict=True):
    base: str  # the fingerprint of the meaning model that it changes
    changes: dict[str, tuple[np.ndarray, np.ndarray]]  # by layer: two factors, whose product is added to its weights
    output: np.ndarray  # from the mean of the last states to the score, (width,)
    offset: float

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(msgspec.msgpack.encode(self, enc_hook=lambda array: array.tobytes())).hexdigest()
