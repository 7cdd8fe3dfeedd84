"""Everything that is kept of one author. Stored by position, like the structs of `track`."""

import msgspec
import numpy as np

from polar_stream.detection.repeats import Recent
from polar_stream.detection.track import Track


class Author(msgspec.Struct, array_like=True):
    token: str
    account: str
    raw_vector: bytearray
    posts: int = 0
    skipped: int = 0
    time: float | None = None  # of the latest scored post
    recent: Recent = msgspec.field(default_factory=Recent)
    tracks: dict[int, Track] = {}  # by axis id

    @classmethod
    def new(cls, token: str, account: str, width: int) -> "Author":
        """An author starts at zero, the reference's centre: no evidence."""
        return cls(token, account, bytearray(4 * width))

    @property
    def vector(self) -> np.ndarray:
        """Both views side by side, centred on the reference; writable in place."""
        return np.frombuffer(self.raw_vector, "<f4")
