"""The settings that a store owns, because its vectors and tests mean nothing under others."""

from typing import Literal

import msgspec


class StoreSetup(msgspec.Struct, kw_only=True):
    profile: Literal["full", "fast"]
    words_model: str
    meaning_model: str
    review_model: str
    models: str  # the fingerprint of the views' weights; an axis names its review model's
    languages: list[str]
    alpha: float
