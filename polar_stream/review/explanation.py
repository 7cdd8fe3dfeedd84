"""Everything that a moderator needs to check one alert."""

from collections.abc import Iterator
from itertools import pairwise
from typing import TypedDict

from polar_stream.axes.scorers.accounts import Accounts
from polar_stream.detection.authors.author import Author
from polar_stream.detection.authors.detector import ActiveAxis
from polar_stream.detection.authors.track import KEPT_EVIDENCE, Point
from polar_stream.detection.subject import Group
from polar_stream.review.alert_lines import AlertFormatter, AlertLine, backing
from polar_stream.review.group_lines import shared, shared_as_text
from polar_stream.review.similar import Similar, most_similar
from polar_stream.store.store import Store
from polar_stream.text.escaping import printable
from polar_stream.text.times import format_time

_BAR = 20
_FIGURES = {
    "link": "have a link",
    "repost": "are reposts",
    "reply": "are replies",
    "same_shape": "of pairs have words, links, mentions and hashtags in the same order",
    "template": "of phrases are repeated",
    "on_beat": "come after the same pause as an earlier one",
}


class Stretch(TypedDict):
    """A run of the author's posts."""

    first_post: int
    last_post: int
    time: str | None
    hit_share: float
    score: float  # the mean of these posts; zero is ordinary


class Explanation(TypedDict):
    alert: AlertLine
    floor: float | None
    trajectory: list[Stretch]
    behaviour: dict[str, float]  # the author's running figures, where the axis reads them
    similar: list[Similar]


def explain(alert_id: str, store: Store, formatter: AlertFormatter) -> Explanation:
    with store.read() as transaction:
        alert = transaction.alerts.get(alert_id)
        if isinstance(alert.subject, Group):  # its first member's history says nothing of the others
            line = formatter.line(alert, KEPT_EVIDENCE)
            line["shared"] = shared(alert.subject, formatter.reveal)
            return Explanation(alert=line, floor=None, trajectory=[], similar=[], behaviour={})
        author = transaction.authors.get(alert.token)
        active = next((active for active in transaction.axes.active if active.axis.name == alert.axis), None)
        return Explanation(
            alert=formatter.line(alert, KEPT_EVIDENCE),
            floor=active.axis.floor if active else None,
            trajectory=trajectory(author, active) if active else [],
            behaviour=_behaviour(author, active) if active else {},
            similar=most_similar(author, transaction, formatter.reveal),
        )


def trajectory(author: Author, active: ActiveAxis) -> list[Stretch]:
    if (track := author.tracks.get(active.id)) is None:
        return []
    points = [Point(0, None, 0.0, 0), *track.path, Point(track.posts, author.time, track.total, track.hits)]
    before = max(0, author.posts - track.posts)  # an axis may score reposts too
    return [
        Stretch(
            first_post=before + start.posts + 1,
            last_post=before + end.posts,
            time=format_time(end.time),
            hit_share=round((end.hits - start.hits) / (end.posts - start.posts), 3),
            score=round((end.total - start.total) / (end.posts - start.posts) - active.axis.centre, 3),
        )
        for start, end in pairwise(points)
        if end.posts > start.posts
    ]


def _behaviour(author: Author, active: ActiveAxis) -> dict[str, float]:
    if not (active.axis.scorer.follows_crowd or isinstance(active.axis.scorer, Accounts)) or not author.habits.posts:
        return {}
    return {name: round(figure, 3) for name, figure in author.habits.figures._asdict().items()}


def as_text(explanation: Explanation) -> str:
    return "\n".join(map(printable, _lines(explanation)))


def _lines(explanation: Explanation) -> Iterator[str]:
    alert = explanation["alert"]
    yield f"{alert['id']}: {alert['kind']} on {alert['axis']}, {alert['verdict'] or alert['status']}, {backing(alert)}"
    if "members" in alert:
        yield from (f"Members ({len(alert['members'])}): {', '.join(alert['members'])}", alert["reason"], "")
        yield "What they shared" if "evidence" in alert else "When they posted (add --reveal for accounts and posts)"
        yield from shared_as_text(alert["shared"])
        return
    yield f"Author: {alert['author']}"
    yield alert["reason"]
    yield f"Onset: post {alert['onset']['post']}, {alert['onset']['time'] or 'time unknown'}. Score: {alert['score']}"
    yield from ("", "Evidence" if "evidence" in alert else "Add --reveal for the account and its posts.")
    for hit in alert.get("evidence", []):
        yield "  " + "  ".join(
            filter(None, [f"post {hit['post']}", hit["id"] and f"id {hit['id']}", hit["time"], hit["url"]])
        )
        yield f"    {' '.join(hit['text'].split())}"
        if hit["words"]:
            yield f"    driven by: {', '.join(hit['words'])}"
    if explanation["trajectory"]:
        yield from (
            "",
            f"Trajectory: the share of hits (ordinary is under {explanation['floor']:.0%})",
        )
    for stretch in explanation["trajectory"]:
        bar = "#" * round(_BAR * stretch["hit_share"])
        day = (stretch["time"] or "")[:10]
        yield f"  to post {stretch['last_post']:>6}  {day:10}  {stretch['hit_share']:>4.0%} {bar}"
    if figures := explanation["behaviour"]:
        yield from ("", "Behaviour, over the latest posts")
        yield from (f"  {max(figures[name], 0):>4.0%} {label}" for name, label in _FIGURES.items() if name in figures)
    yield from ("", "Most similar accounts (writing alike is no evidence against them)")
    for other in explanation["similar"]:
        firing = f", firing on {', '.join(other['firing'])}" if other["firing"] else ""
        yield f"  {other['similarity']:.2f}  {other['author']}  ({other['posts']} posts{firing})"
