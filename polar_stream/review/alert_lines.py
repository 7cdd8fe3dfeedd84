"""An alert as users get it."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Final, Literal, NotRequired, TypedDict

from polar_stream.detection.alert import Alert, AlertKind, Status, Verdict
from polar_stream.detection.authors.author import Author
from polar_stream.detection.authors.track import Evidence
from polar_stream.detection.subject import Group, NamedAuthor, Sign
from polar_stream.embedding.encoder import Encoder
from polar_stream.post import is_named_after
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


class PreviousLine(TypedDict):
    id: str
    verdict: Verdict
    raised: str | None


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
    communities: list[str]  # those of its evidence, the most frequent first
    previous: PreviousLine | None  # the last alert with a verdict on the same account and axis
    members: NotRequired[list[str]]  # of a group, named as `author` is, who is the first of them
    signs: NotRequired[list[Sign]]  # the rules that found a group
    shared: NotRequired[list[SharedLine]]  # a group's first posts
    evidence: NotRequired[list[EvidenceLine]]  # posts of `author`
    deleted_evidence: NotRequired[list[OnsetLine]]  # those that `author` has deleted since


def whom(alert: AlertLine) -> str:
    others = len(alert.get("members", ())) - 1
    return alert["author"] + (f" and {others} more" if others > 0 else "")


def backing(alert: AlertLine) -> str:
    """What stands behind an alert, for a line of text."""
    return "outside the guarantee" if alert["p"] is None else f"p = {alert['p']}"


def deleted_lines(hits: list[Evidence]) -> list[OnsetLine]:
    return [OnsetLine(post=hit.post, time=format_time(hit.time)) for hit in hits if hit.deleted]


class AlertFormatter:
    def __init__(
        self, store: Store, settings: Settings, encoder: Callable[[], Encoder] | None, revealed: Callable[[str], object]
    ) -> None:
        """Without an `encoder`, evidence has no driving words. `revealed` gets the token of each who is named."""
        self._store = store
        self._settings = settings
        self._encoder = encoder
        self._revealed = revealed
        self.reveal = settings.reveal

    def name(self, who: Author | NamedAuthor) -> str:
        if not self.reveal:
            return who.token
        self._revealed(who.token)
        return who.account

    def line(self, alert: Alert, evidence: int | None = TOP_EVIDENCE) -> AlertLine:
        """With at most that many posts. None leaves the field out."""
        state, reveal = self._settings.state, self.reveal
        place = str(state.absolute() if isinstance(state, Path) else state)
        explain = ["polar-stream", "explain", alert.id, "--reveal", "--state", place]
        line = AlertLine(
            type="alert",
            schema=SCHEMA,
            id=alert.id,
            author=self.name(alert.authors[0]),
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
            communities=[name for name in alert.communities if reveal or not _names_an_author(name, alert)],
            previous=None,
        )
        if before := alert.previous:
            line["previous"] = PreviousLine(id=before.id, verdict=before.verdict, raised=format_time(before.raised))
            whom = "one of them" if alert.kind == "group" else "this account"
            line["reason"] += f" An earlier alert for {whom} on this axis was {before.verdict}."
        if isinstance(alert.subject, Group):
            line["members"] = list(map(self.name, alert.subject.members))
            line["signs"], line["shared"] = alert.subject.signs, shared(alert.subject, reveal, TOP_SHARED)
        if reveal and evidence is not None:
            hits = alert.authors[0].evidence
            line["evidence"] = [self.evidence(hit, alert.axis) for hit in [h for h in hits if not h.deleted][:evidence]]
            if deleted := deleted_lines(hits):
                line["deleted_evidence"] = deleted
        return line

    def evidence(self, hit: Evidence, axis: str) -> EvidenceLine:
        return EvidenceLine(
            post=hit.post,
            id=hit.id,
            url=hit.url,
            time=format_time(hit.time),
            score=round(hit.score, 4),
            text=hit.text,
            words=self._words(hit.text, axis),
        )

    def _words(self, text: str, name: str) -> list[str]:
        if not self._encoder:
            return []
        with self._store.read() as transaction:
            axis = next((active.axis for active in transaction.axes.of_authors if active.axis.name == name), None)
            reference = transaction.axes.reference
        return driving_words(text, axis, self._encoder(), reference) if axis else []


def _names_an_author(community: str, alert: Alert) -> bool:
    """A post knows only its own author, and a group's alert has others."""
    return any(is_named_after(community, author.account) for author in alert.authors)
