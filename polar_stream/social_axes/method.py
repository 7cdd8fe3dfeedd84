"""The settings of a ranking."""

from collections.abc import Sequence
from dataclasses import dataclass

from polar_stream.errors import PolarError

ENCODERS = ("meaning", "terms")
MAX_DRAWS = 1000
MAX_PULLS = 100


@dataclass(frozen=True, kw_only=True)
class Method:
    encoders: Sequence[str] = ()  # words, meaning, terms, fasttext, fasttext:FILE, or a sentence encoder's name
    augment: bool = False
    whiten: bool = False
    top: int | None = None  # posts of each community, by votes
    by_year: bool = False
    by_file: bool = False
    at_least: int = 1  # posts, or the community is left out
    bootstrap: int = 200  # draws; 0 for no intervals
    pulls: int = 3  # posts toward each side

    def __post_init__(self) -> None:
        if isinstance(self.encoders, str):
            object.__setattr__(self, "encoders", [self.encoders])
        if self.bootstrap != 0 and not 10 <= self.bootstrap <= MAX_DRAWS:
            raise PolarError(f"the bootstrap takes 10 to {MAX_DRAWS} draws, or 0 for none; not {self.bootstrap}")
        if not 0 <= self.pulls <= MAX_PULLS:
            raise PolarError(f"pulls must be from 0 to {MAX_PULLS}, not {self.pulls}")
        for name, posts in (("top", self.top), ("at least", self.at_least)):
            if posts is not None and not 1 <= posts <= 10**12:
                raise PolarError(f"{name} is a number of posts from 1 up, not {posts}")
