"""Everything that a moderator needs to check one alert."""

from collections.abc import Callable, Iterator
from typing import NotRequired, TypedDict

from polar_stream.axes.scorers.accounts import Accounts
from polar_stream.detection.alert import Alert, cumulative
from polar_stream.detection.authors.author import Author
from polar_stream.detection.authors.detector import ActiveAxis
from polar_stream.detection.authors.track import KEPT_EVIDENCE
from polar_stream.detection.subject import Group
from polar_stream.review.alert_lines import AlertFormatter, EvidenceLine, backing, deleted_lines
from polar_stream.review.cases import AllowanceLine, Case, allowance_lines, cases, told
from polar_stream.review.group_lines import shared, shared_as_text
from polar_stream.review.similar import Similar
from polar_stream.review.trajectory import FIGURES, Stretch, behaviour, trajectory
from polar_stream.store.tables.alerts import AlertFilter
from polar_stream.store.transaction import Transaction
from polar_stream.text.escaping import printable

ALL_EVIDENCE = 2 * KEPT_EVIDENCE  # what it was raised for, and what came before its verdict
_BAR = 20
_LATEST = 10  # posts, at least, that count as the latest


class Now(TypedDict):
    """An alert's own figures are those of the moment when it was raised."""

    posts: int
    score: float
    hit_share: float  # of all their posts
    latest_posts: int
    latest_hit_share: float


class Member(TypedDict):
    author: str
    token: str


class Explanation(TypedDict):
    alert: Case
    floor: float | None
    now: Now | None
    recent: NotRequired[list[EvidenceLine]]  # the latest other hits, while the alert is open
    trajectory: list[Stretch]
    behaviour: dict[str, float]  # the author's running figures, where the axis reads them
    similar: list[Similar] | None  # None if nothing has been through all authors, as in a large store
    others: list[Case]  # the author's other alerts, oldest first; of a group, the one that it repeats
    allowances: list[AllowanceLine]  # on this axis
    members: list[Member]  # of a group


def explain(
    alert: Alert, transaction: Transaction, formatter: AlertFormatter, similar: Callable[[Author], list[Similar] | None]
) -> Explanation:
    (case,) = cases([alert], transaction, formatter, ALL_EVIDENCE)
    allowances = transaction.allowances.find([one.token for one in alert.authors])
    found = Explanation(
        alert=case,
        floor=None,
        now=None,
        trajectory=[],
        behaviour={},
        similar=[],
        others=[],
        allowances=allowance_lines([one for one in allowances if one.axis == alert.axis], transaction, formatter),
        members=[],
    )
    if isinstance(alert.subject, Group):  # its first member's history says nothing of the others
        case["shared"] = shared(alert.subject, formatter.reveal)
        found["others"] = cases(
            [transaction.alerts.get(alert.previous.id)] if alert.previous else [], transaction, formatter, None
        )
        found["members"] = [Member(author=formatter.name(one), token=one.token) for one in alert.authors]
        return found
    author = transaction.authors.get(alert.token)
    others = [other for other in transaction.alerts.find(AlertFilter(author=alert.token)) if other.id != alert.id]
    found["similar"], found["others"] = similar(author), cases(others, transaction, formatter, None)
    if active := next((active for active in transaction.axes.active if active.axis.name == alert.axis), None):
        found["floor"], found["trajectory"] = active.axis.floor, trajectory(author, active)
        found["now"] = _now(author, active, found["trajectory"])
        if active.axis.scorer.follows_crowd or isinstance(active.axis.scorer, Accounts):
            found["behaviour"] = behaviour(author)
        if formatter.reveal and alert.status == "firing" and (track := author.tracks.get(active.id)):
            held = {hit.post for hit in alert.authors[0].evidence}
            since = [hit for hit in track.evidence if hit.post not in held]
            found["recent"] = [formatter.evidence(hit, alert.axis) for hit in since if not hit.deleted]
            if deleted := deleted_lines([*alert.authors[0].evidence, *since]):
                case["deleted_evidence"] = deleted
    return found


def _now(author: Author, active: ActiveAxis, stretches: list[Stretch]) -> Now | None:
    if not stretches:
        return None
    track, posts, hits = author.tracks[active.id], 0, 0
    for stretch in reversed(stretches):
        if posts < _LATEST and stretch["hit_share"] is not None:
            posts += (size := stretch["last_post"] - stretch["first_post"] + 1)
            hits += round(size * stretch["hit_share"])
    posts, hits = (posts, hits) if posts else (track.posts, track.hits)
    return Now(
        posts=track.posts,
        score=round(cumulative(author, active), 4),
        hit_share=round(track.hits / track.posts, 4),
        latest_posts=posts,
        latest_hit_share=round(hits / posts, 4),
    )


def as_text(explanation: Explanation) -> str:
    return "\n".join(map(printable, _lines(explanation)))


def _lines(explanation: Explanation) -> Iterator[str]:
    alert = explanation["alert"]
    yield f"{alert['id']}: {alert['kind']} on {alert['axis']}, {alert['verdict'] or alert['status']}, {backing(alert)}"
    yield from (f"Verdict {one['number']}: {one['verdict']} {told(one)}" for one in alert["verdicts"])
    yield from (f"Note {told(note)}" for note in alert["notes"])
    if alert["claimed_by"]:
        yield f"Claimed by {alert['claimed_by']}"
    if alert["communities"]:
        yield f"Communities: {', '.join(alert['communities'])}"
    if "members" in alert:
        yield from (f"Members ({len(alert['members'])}): {', '.join(alert['members'])}", alert["reason"], "")
        yield "What they shared" if "evidence" in alert else "When they posted (add --reveal for accounts and posts)"
        yield from shared_as_text(alert["shared"])
        return
    yield f"Author: {alert['author']}"
    yield f"When raised: {alert['reason']}"
    if now := explanation["now"]:
        lately = f"{now['latest_hit_share']:.0%} of the latest {now['latest_posts']}"
        yield f"Now: {now['hit_share']:.0%} of all {now['posts']} posts hit, and {lately}."
    yield f"Onset: post {alert['onset']['post']}, {alert['onset']['time'] or 'time unknown'}. Score: {alert['score']}"
    yield from ("", "Evidence, oldest first" if "evidence" in alert else "Add --reveal for the account and its posts.")
    for hit in sorted([*alert.get("evidence", []), *explanation.get("recent", [])], key=lambda hit: hit["post"]):
        yield "  " + "  ".join(
            filter(None, [f"post {hit['post']}", hit["id"] and f"id {hit['id']}", hit["time"], hit["url"]])
        )
        yield f"    {' '.join(hit['text'].split())}"
        if hit["words"]:
            yield f"    driven by: {', '.join(hit['words'])}"
    yield from (f"  post {gone['post']} was deleted by its author" for gone in alert.get("deleted_evidence", []))
    if explanation["trajectory"]:
        yield from ("", f"Trajectory: the share of hits (ordinary is under {explanation['floor']:.0%})")
    for stretch in explanation["trajectory"]:
        if (share := stretch["hit_share"]) is not None:
            day = (stretch["time"] or "")[:10]
            yield f"  to post {stretch['last_post']:>6}  {day:10}  {share:>4.0%} {'#' * round(_BAR * share)}"
    if figures := explanation["behaviour"]:
        yield from ("", "Behaviour, over the latest posts")
        yield from (f"  {max(figures[name], 0):>4.0%} {label}" for name, label in FIGURES.items())
    yield from ("", "Most similar accounts (writing alike is no evidence against them)")
    if explanation["similar"] is None:
        yield "  Add --similar for them: it reads every author of this large store."
    for other in explanation["similar"] or ():
        firing = f", firing on {', '.join(other['firing'])}" if other["firing"] else ""
        yield f"  {other['similarity']:.2f}  {other['author']}  ({other['posts']} posts{firing})"
