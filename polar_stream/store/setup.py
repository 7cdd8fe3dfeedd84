"""The settings that a store owns, because its vectors and tests mean nothing under others."""

from typing import Literal

import msgspec


class StoreSetup(msgspec.Struct, kw_only=True):
    profile: Literal["full", "fast"]
    words_model: str
    meaning_model: str
    versions: dict[str, str]  # by view, in the order of the vector: the fingerprint of its model's weights
    languages: list[str]  # those that are read
    embedded: list[str]  # those of them that the views take; the others are for the classifier alone
    alpha: float

    @property
    def models(self) -> str:
        """All the versions in one word, as figures and axis files give them."""
        return "-".join(self.versions.values())

    def described(self) -> dict[str, object]:
        return {**msgspec.structs.asdict(self), "models": self.models}
