"""Everything that is kept of one author. Stored by position, like the structs of `track`."""

from collections.abc import Sequence
from time import gmtime

import msgspec
import numpy as np

from polar_stream.detection.authors.repeats import Recent
from polar_stream.detection.authors.track import Track

KEPT_MONTHS = 120


class Month(msgspec.Struct, array_like=True, gc=False):
    """By axis id, the number of the month's posts and the sum of their scores."""

    posts: dict[int, int] = {}
    totals: dict[int, float] = {}


class VectorOwner(msgspec.Struct, array_like=True, gc=False):
    token: str
    account: str
    raw_vector: bytearray


class Author(VectorOwner):
    posts: int = 0
    skipped: int = 0
    time: float | None = None  # of the latest scored post
    recent: Recent = msgspec.field(default_factory=Recent)
    tracks: dict[int, Track] = {}  # by axis id
    months: dict[int, Month] = {}  # by year * 100 + month, in UTC
    newest: float | None = None  # the highest time of any post, scored or not
    life: int = 0  # how often the account had been forgotten, or had expired after an alert, before these posts

    @classmethod
    def new(cls, token: str, account: str, width: int, life: int = 0) -> Author:
        """An author starts at zero, the reference's centre: no evidence."""
        return cls(token, account, bytearray(4 * width), life=life)

    def add_to_month(self, time: float, axes: Sequence[int], scores: Sequence[float]) -> None:
        date = gmtime(time)
        month = self.months.setdefault(date.tm_year * 100 + date.tm_mon, Month())
        for axis, score in zip(axes, scores, strict=True):
            month.posts[axis] = month.posts.get(axis, 0) + 1
            month.totals[axis] = month.totals.get(axis, 0.0) + score
        if len(self.months) > KEPT_MONTHS:
            del self.months[min(self.months)]

    @property
    def vector(self) -> np.ndarray:
        """Both views side by side, centred on the reference; writable in place."""
        return np.frombuffer(self.raw_vector, "<f4")
