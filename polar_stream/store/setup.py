"""The settings that a store owns, because its vectors and tests mean nothing under others."""

from typing import Literal

import msgspec


class Setup(msgspec.Struct, kw_only=True):
    profile: Literal["full", "fast"]
    words_model: str
    meaning_model: str  # in the fast profile it only reviews suspect posts
    models: str  # the fingerprint of their weights
    languages: list[str]
    alpha: float
