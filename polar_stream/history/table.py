"""A history reduced to what the tests see, and its replay through them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from polar_stream.axes.axis import Axis
from polar_stream.axes.reference import Reference
from polar_stream.detection.alert import Alert, raise_alert
from polar_stream.detection.authors.author import Author
from polar_stream.detection.authors.detector import ActiveAxis, AxisState, Detector, StartedTests
from polar_stream.detection.authors.repeats import Recent
from polar_stream.embedding.encoder import Encoded, Encoder
from polar_stream.errors import PolarError
from polar_stream.pipeline.learning import with_repetition
from polar_stream.post import Post


@dataclass(frozen=True)
class ScoreTable:
    """A row for each post, in the order of the stream."""

    authors: np.ndarray  # numbered from 0, (posts,)
    times: np.ndarray  # NaN where there is none, (posts,)
    repeated: np.ndarray  # whether the author had used the wording before, (posts,)
    scores: np.ndarray  # (posts, axes)

    @classmethod
    def of(
        cls, batches: Iterable[tuple[list[Post], Encoded]], axes: Sequence[Axis], reference: Reference, encoder: Encoder
    ) -> ScoreTable:
        numbers: dict[str, int] = {}
        memories: dict[str, Recent] = defaultdict(Recent)
        parts = []
        for posts, encoded in batches:
            table = np.column_stack([axis.score(encoded.texts, encoded.features, encoder) for axis in axes])
            own = [memories[post.author] for post in posts]
            scores, repeated = zip(*with_repetition(axes, table, encoded, reference, own), strict=True)
            authors = [numbers.setdefault(post.author, len(numbers)) for post in posts]
            parts.append(
                (authors, np.array([post.time for post in posts], float), repeated, np.array(scores, np.float32))
            )
        if not parts:
            raise PolarError("the history has no post to score")
        return cls(*(np.concatenate(column) for column in zip(*parts, strict=True)))

    def counted(self, axis: Axis) -> np.ndarray:
        """Which posts the axis's test sees."""
        return ~self.repeated | (axis.kind == "repetition")

    def replay(self, axes: Sequence[Axis], alpha: float) -> list[Alert]:
        """The alerts that `watch` would raise on an empty store. Each one's `account` is its author's number."""
        alerts: list[Alert] = []

        def on_episode(author: Author, active: ActiveAxis, begins: bool) -> None:
            if begins and active.axis.alerts:
                alerts.append(raise_alert(author, active))

        width = max(len(axis.direction) if axis.direction is not None else 0 for axis in axes)
        nothing = bytearray(4 * width)  # the tests never read a vector
        authors = [Author(str(number), str(number), nothing) for number in range(self.authors.max() + 1)]
        active = [ActiveAxis(index, 1, axis, AxisState.new(axis)) for index, axis in enumerate(axes)]
        detector = Detector(active, StartedTests(), alpha, lambda token: authors[int(token)], on_episode)
        for number, time, repeated, scores in zip(self.authors, self.times, self.repeated, self.scores, strict=True):
            post = Post("", "", "", time=None if np.isnan(time) else float(time))
            detector.observe(authors[number], post, scores.tolist(), repeated)
        return alerts
