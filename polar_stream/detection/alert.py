"""An alert: one episode of one author on one axis."""

import hashlib
from collections.abc import Sequence
from typing import Literal

import msgspec
import numpy as np

from polar_stream.detection.author import Author
from polar_stream.detection.detector import Watched
from polar_stream.detection.track import CALM_BURSTS, Evidence

Verdict = Literal["confirmed", "dismissed"]
CALMED = f"Hits have been back at the ordinary level for {CALM_BURSTS} bursts."


class Onset(msgspec.Struct):
    post: int  # its number among the author's scored posts
    time: float | None


class Alert(msgspec.Struct, kw_only=True):
    id: str
    token: str
    account: str
    axis: str
    kind: Literal["level", "drift"]
    status: Literal["firing", "resolved"] = "firing"
    p: float
    posts: int
    time: float | None  # of the author's latest post
    score: float
    onset: Onset
    share_before: float | None
    share_after: float
    reason: str
    evidence: list[Evidence]
    verdict: Verdict | None = None

    def resolved(self, author: Author, watched: Watched, reason: str, verdict: Verdict | None = None) -> Alert:
        now = {"posts": author.posts, "time": author.time, "score": cumulative(author, watched)}
        return msgspec.structs.replace(self, status="resolved", reason=reason, verdict=verdict, **now)


def cumulative(author: Author, watched: Watched) -> float:
    track = author.tracks.get(watched.id)
    return watched.axis.cumulative(author.vector, track.total if track else 0.0, track.posts if track else 0)


def cumulatives(authors: Sequence[Author], vectors: np.ndarray, watched: Watched) -> list[float]:
    """`cumulative` for many, given their vectors, (authors, width)."""
    if watched.axis.direction is not None:
        return watched.axis.project(vectors).tolist()
    return [cumulative(author, watched) for author in authors]


def alert_id(author: Author, watched: Watched) -> str:
    """Of the author's latest episode. It follows from the posts alone, so a replay gives the same one.

    A forgotten author's episodes are counted anew, and a receiver would drop an id that it has had: hence `life`.
    """
    episode = f"{author.token} {author.life} {watched.id} {author.tracks[watched.id].episodes}"
    return "al" + hashlib.sha256(episode.encode()).hexdigest()[:16]


def raise_alert(author: Author, watched: Watched) -> Alert:
    """The alert for a test that was just rejected."""
    axis, track = watched.axis, author.tracks[watched.id]
    assert track.test
    onset, before, after = track.history.split(axis.floor)
    first = onset or track.history.first
    assert first
    what = "posts" if axis.kind == "repetition" else "distinct posts"
    what += f" hit {axis.name}" + (f" ({axis.description})" if axis.description else "")
    if before is None:
        reason = f"{after:.0%} of this author's {what}, where an ordinary author stays under {axis.floor:.0%}."
    else:
        reason = (
            f"Since post {first.post} of {author.posts}, {after:.0%} of this author's {what}, up from {before:.0%}."
        )
    return Alert(
        id=alert_id(author, watched),
        token=author.token,
        account=author.account,
        axis=axis.name,
        kind="drift" if onset else "level",
        p=track.test.p,
        posts=author.posts,
        time=author.time,
        score=cumulative(author, watched),
        onset=Onset(first.post, first.time),
        share_before=before,
        share_after=after,
        reason=reason,
        evidence=sorted(track.evidence, key=lambda hit: (hit.post < first.post, -hit.score)),
    )
