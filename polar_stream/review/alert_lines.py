"""An alert as users get it."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Final, Literal, NotRequired, TypedDict

from polar_stream.detection.alert import Alert, AlertKind, Status, Verdict
from polar_stream.detection.authors.track import Evidence
from polar_stream.detection.subject import Group, Sign
from polar_stream.embedding.encoder import Encoder
from polar_stream.review.driving_words import driving_words
from polar_stream.review.group_lines import TOP_SHARED, SharedLine, shared
from polar_stream.settings import Settings
from polar_stream.store.store import Store
from polar_stream.text.times import format_time

TOP_EVIDENCE = 3
SCHEMA: Final = 2  # of alert.schema.json; raised when a field goes or changes its meaning


class OnsetLine(TypedDict):
    post: int
    time: str | None


class EvidenceLine(TypedDict):
    post: int  # below zero, its number among those whose words were not read
    id: str | None
    url: str | None
    time: str | None
    score: float
    text: str
    words: list[str]


class AlertLine(TypedDict):
    type: Literal["alert"]
    schema: int
    id: str
    author: str  # the token, or the account id when revealing
    token: str
    axis: str
    kind: AlertKind
    status: Status
    verdict: Verdict | None
    raised: str | None  # None for an alert from a store of format 1
    revision: int
    p: float | None
    posts: int
    time: str | None
    score: float
    onset: OnsetLine
    share_before: float | None
    share_after: float
    reason: str
    explain: str | None  # None for a temporary store, which is gone before anyone could ask
    members: NotRequired[list[str]]  # of a group, named as `author` is, who is the first of them
    signs: NotRequired[list[Sign]]  # the rules that found a group
    shared: NotRequired[list[SharedLine]]  # a group's first posts
    evidence: NotRequired[list[EvidenceLine]]  # posts of `author`


def whom(alert: AlertLine) -> str:
    others = len(alert.get("members", ())) - 1
    return alert["author"] + (f" and {others} more" if others > 0 else "")


def backing(alert: AlertLine) -> str:
    """What stands behind an alert, for a line of text."""
    return "outside the guarantee" if alert["p"] is None else f"p = {alert['p']}"


class AlertFormatter:
    def __init__(self, store: Store, settings: Settings, encoder: Callable[[], Encoder]) -> None:
        self._store = store
        self._settings = settings
        self._encoder = encoder  # only evidence needs the models
        self.reveal = settings.reveal

    def line(self, alert: Alert, evidence: int = TOP_EVIDENCE) -> AlertLine:
        state, reveal = self._settings.state, self.reveal
        place = str(state.absolute() if isinstance(state, Path) else state)
        explain = ["polar-stream", "explain", alert.id, "--reveal", "--state", place]
        line = AlertLine(
            type="alert",
            schema=SCHEMA,
            id=alert.id,
            author=alert.account if reveal else alert.token,
            token=alert.token,
            axis=alert.axis,
            kind=alert.kind,
            status=alert.status,
            verdict=alert.verdict,
            raised=format_time(alert.raised),
            revision=alert.revision,
            p=None if alert.p is None else float(f"{alert.p:.3g}"),
            posts=alert.posts,
            time=format_time(alert.time),
            score=round(alert.score, 4),
            onset=OnsetLine(post=alert.onset.post, time=format_time(alert.onset.time)),
            share_before=None if alert.share_before is None else round(alert.share_before, 4),
            share_after=round(alert.share_after, 4),
            reason=alert.reason,
            explain=shlex.join(explain) if state else None,
        )
        if isinstance(alert.subject, Group):
            line["members"] = [member.account if reveal else member.token for member in alert.subject.members]
            line["signs"], line["shared"] = alert.subject.signs, shared(alert.subject, reveal, TOP_SHARED)
        if reveal:
            line["evidence"] = [self._evidence(hit, alert.axis) for hit in alert.authors[0].evidence[:evidence]]
        return line

    def _evidence(self, hit: Evidence, name: str) -> EvidenceLine:
        with self._store.read() as transaction:
            axis = next((active.axis for active in transaction.axes.active if active.axis.name == name), None)
            reference = transaction.axes.reference
        return EvidenceLine(
            post=hit.post,
            id=hit.id,
            url=hit.url,
            time=format_time(hit.time),
            score=round(hit.score, 4),
            text=hit.text,
            words=driving_words(hit.text, axis, self._encoder(), reference)
            if axis and not axis.scorer.about_groups
            else [],
        )
