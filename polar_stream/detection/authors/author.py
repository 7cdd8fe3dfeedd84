"""Everything that is kept of one author. Stored by position, like the structs of `track`."""

import zlib
from collections.abc import Iterable, Sequence
from math import isnan
from time import gmtime

import msgspec
import numpy as np

from polar_stream.behaviour.habits import Habits
from polar_stream.detection.authors.track import Track
from polar_stream.embedding.mlm import PRIOR_POSTS

KEPT_MONTHS = 120
KEPT_WORDINGS = 256


class Month(msgspec.Struct, array_like=True, gc=False):
    """By axis id, the number of the month's posts and the sum of their scores."""

    posts: dict[int, int] = {}
    totals: dict[int, float] = {}


class Remark(msgspec.Struct, array_like=True, gc=False):
    time: float
    sketch: bytes


class VectorOwner(msgspec.Struct, array_like=True, gc=False):
    token: str
    account: str
    raw_vector: bytearray


class Author(VectorOwner):
    posts: int = 0
    skipped: int = 0
    time: float | None = None  # of the latest scored post
    wordings: list[int] = []  # checksums of the distinct ones, the most recently used last
    tracks: dict[int, Track] = {}  # by axis id
    months: dict[int, Month] = {}  # by year * 100 + month, in UTC
    newest: float | None = None  # the highest time of any post, scored or not
    life: int = 0  # how often the account had been forgotten, or had expired after an alert, before these posts
    memories: dict[int, bytearray] = {}  # what the scorers keep, by axis id
    missed: dict[str, int] = {}  # by view, how many of the posts are not in its part of the vector
    remarks: list[Remark] = []  # the latest posts that hit, to tell their rewordings by
    habits: Habits = msgspec.field(default_factory=Habits)  # the view of their behaviour
    personal: set[int] = set()  # the keys of the personal communities that they wrote in, which go when they do

    @classmethod
    def new(cls, token: str, account: str, width: int, life: int = 0) -> Author:
        """An author starts at zero, the reference's centre: no evidence."""
        return cls(token, account, bytearray(4 * width), life=life)

    def repeats(self, wording: str) -> bool:
        """Note a post's wording, and tell whether the author has used it before."""
        checksum = zlib.crc32(wording.encode())
        if repeated := checksum in self.wordings:
            self.wordings.remove(checksum)
        self.wordings.append(checksum)
        del self.wordings[:-KEPT_WORDINGS]
        return repeated

    def posts_in(self, view: str) -> int:
        return self.posts - self.missed.get(view, 0)

    def miss(self, views: Iterable[str], posts: int) -> None:
        self.missed |= {view: self.missed.get(view, 0) + posts for view in views}

    def recentre(self, view: str, part: slice, shift: np.ndarray) -> None:
        """Make a view's `part` of the vector what it would be had each post's target been `shift` higher."""
        self.vector[part] += shift * (self.posts_in(view) / (self.posts_in(view) + PRIOR_POSTS))

    def add_to_month(self, time: float, axes: Sequence[int], scores: Sequence[float]) -> None:
        if not (given := [(axis, score) for axis, score in zip(axes, scores, strict=True) if not isnan(score)]):
            return
        date = gmtime(time)
        number = date.tm_year * 100 + date.tm_mon
        month = self.months.get(number) or self.months.setdefault(number, Month())
        posts, totals = month.posts, month.totals
        for axis, score in given:
            posts[axis] = posts.get(axis, 0) + 1
            totals[axis] = totals.get(axis, 0.0) + score
        if len(self.months) > KEPT_MONTHS:
            del self.months[min(self.months)]

    @property
    def vector(self) -> np.ndarray:
        """Both views side by side, centred on the reference; writable in place."""
        return np.frombuffer(self.raw_vector, "<f4")
