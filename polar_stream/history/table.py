"""A history reduced to what the tests see, and its replay through them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import isnan, nan

import msgspec
import numpy as np

from polar_stream.axes.axis import Axis
from polar_stream.axes.reference import Reference
from polar_stream.behaviour.signs import ACTIVE_POSTS, FEWEST_ACCOUNTS
from polar_stream.detection.alert import Alert, raise_alert
from polar_stream.detection.authors.author import Author
from polar_stream.detection.authors.detector import ActiveAxis, AxisState, Detector, StartedTests
from polar_stream.detection.authors.track import Evidence
from polar_stream.detection.urgent import raise_urgent
from polar_stream.embedding.encoder import Encoder
from polar_stream.embedding.posts import EncodedPosts
from polar_stream.errors import PolarError
from polar_stream.pipeline.learning import final_scores
from polar_stream.post import Post
from polar_stream.text.second_hand import is_second_hand

_NEEDS_A_CROWD = f": these axes wait for {FEWEST_ACCOUNTS} accounts with {ACTIVE_POSTS} posts each"


@dataclass(frozen=True)
class ScoreTable:
    """A row for each post that has a score, in the order of the stream."""

    authors: np.ndarray  # numbered from 0, (posts,)
    times: np.ndarray  # NaN where there is none, (posts,)
    repeated: np.ndarray  # whether the author had used the wording before, (posts,)
    scores: np.ndarray  # (posts, axes); NaN where the axis does not test the post
    first_hand: np.ndarray | None = None  # whether the post may raise an urgent alert, (posts,); None if none may

    @classmethod
    def of(
        cls, batches: Iterable[EncodedPosts], axes: Sequence[Axis], reference: Reference, encoder: Encoder
    ) -> ScoreTable:
        known: dict[str, Author] = {}
        active, parts = _active(axes), []
        for batch in batches:
            authors = [known.setdefault(post.author, _author(len(known))) for post in batch.posts]
            prepared = [axis.scorer.prepare(batch, encoder, reference) for axis in axes]
            rows = zip(batch.posts, authors, final_scores(batch, authors, active, prepared, reference), strict=True)
            parts += [
                (
                    int(author.token),
                    nan if post.time is None else post.time,
                    repeated,
                    _tested(scores, post, axes),
                    _may_be_urgent(scores, post, axes),
                )
                for post, author, (scores, repeated) in rows
                if not all(map(isnan, scores))
            ]
        if not parts:
            raise PolarError(
                "the history has no post to score" + _NEEDS_A_CROWD * all(a.scorer.follows_crowd for a in axes)
            )
        numbers, times, repeats, table, first_hand = map(np.array, zip(*parts, strict=True))
        return cls(np.unique(numbers, return_inverse=True)[1], times, repeats, table, first_hand)

    def counted(self, axis: Axis, column: int) -> np.ndarray:
        """Which posts the axis's test sees."""
        return (~self.repeated | axis.scorer.counts_repeats) & ~np.isnan(self.scores[:, column])

    def replay(self, axes: Sequence[Axis], alpha: float) -> list[Alert]:
        """The alerts that `watch` would raise on an empty store. Each one's `account` is its author's number."""
        alerts: list[Alert] = []

        def on_episode(author: Author, active: ActiveAxis, begins: bool) -> None:
            if begins and active.axis.alerts:
                alerts.append(raise_alert(author, active))

        def on_urgent(author: Author, active: ActiveAxis, evidence: list[Evidence]) -> None:
            alerts.append(raise_urgent(author, active, evidence))

        nothing = bytearray(4 * max(axis.scorer.width for axis in axes))  # the tests never read a vector
        authors = [Author(str(number), str(number), nothing) for number in range(self.authors.max() + 1)]
        axes = [msgspec.structs.replace(axis, languages=None) for axis in axes]  # the table has applied them
        detector = Detector(
            _active(axes), StartedTests(), alpha, lambda token: authors[int(token)], on_episode, on_urgent
        )
        first_hand = np.zeros(len(self.authors), bool) if self.first_hand is None else self.first_hand
        rows = zip(self.authors, self.times, self.repeated, self.scores, first_hand, strict=True)
        for number, time, repeated, scores, is_own in rows:
            post = Post(
                "", "", "", language="en", time=None if np.isnan(time) else float(time), quoted="" if is_own else "?"
            )
            detector.observe(authors[number], post, scores.tolist(), repeated)
        return alerts


def _tested(scores: list[float], post: Post, axes: Sequence[Axis]) -> np.ndarray:
    return np.where([axis.tests(post.language) for axis in axes], scores, nan).astype(np.float32)


def _may_be_urgent(scores: list[float], post: Post, axes: Sequence[Axis]) -> bool:
    grave = any(axis.urgent and score > axis.urgent.together for axis, score in zip(axes, scores, strict=True))
    return grave and not is_second_hand(post)


def _active(axes: Sequence[Axis]) -> list[ActiveAxis]:
    return [ActiveAxis(index, 1, axis, AxisState.new(axis)) for index, axis in enumerate(axes)]


def _author(number: int) -> Author:
    return Author(str(number), "", bytearray())
