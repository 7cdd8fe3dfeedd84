"""Everything that a moderator needs to check one alert."""

from collections.abc import Iterator
from itertools import pairwise
from typing import TypedDict

from polar_stream.detection.authors.author import Author
from polar_stream.detection.authors.detector import ActiveAxis
from polar_stream.detection.authors.track import KEPT_EVIDENCE, Point
from polar_stream.review.alert_lines import AlertFormatter, AlertLine, backing
from polar_stream.review.similar import Similar, most_similar
from polar_stream.store.store import Store
from polar_stream.text.escaping import printable
from polar_stream.text.times import format_time

_BAR = 20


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
    similar: list[Similar]


def explain(alert_id: str, store: Store, formatter: AlertFormatter) -> Explanation:
    with store.read() as transaction:
        alert = transaction.alerts.get(alert_id)
        author = transaction.authors.get(alert.token)
        active = next((active for active in transaction.axes.active if active.axis.name == alert.axis), None)
        return Explanation(
            alert=formatter.line(alert, KEPT_EVIDENCE),
            floor=active.axis.floor if active else None,
            trajectory=trajectory(author, active) if active else [],
            similar=most_similar(author, transaction, formatter.reveal),
        )


def trajectory(author: Author, active: ActiveAxis) -> list[Stretch]:
    if (track := author.tracks.get(active.id)) is None:
        return []
    points = [Point(0, None, 0.0, 0), *track.path, Point(track.posts, author.time, track.total, track.hits)]
    return [
        Stretch(
            first_post=author.posts - track.posts + start.posts + 1,
            last_post=author.posts - track.posts + end.posts,
            time=format_time(end.time),
            hit_share=round((end.hits - start.hits) / (end.posts - start.posts), 3),
            score=round((end.total - start.total) / (end.posts - start.posts) - active.axis.centre, 3),
        )
        for start, end in pairwise(points)
        if end.posts > start.posts
    ]


def as_text(explanation: Explanation) -> str:
    return "\n".join(map(printable, _lines(explanation)))


def _lines(explanation: Explanation) -> Iterator[str]:
    alert = explanation["alert"]
    yield f"{alert['id']}: {alert['kind']} on {alert['axis']}, {alert['verdict'] or alert['status']}, {backing(alert)}"
    yield f"Author: {alert['author']}"
    if "members" in alert:
        yield f"Members: {', '.join(alert['members'])}"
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
    yield from ("", "Most similar accounts (writing alike is no evidence against them)")
    for other in explanation["similar"]:
        firing = f", firing on {', '.join(other['firing'])}" if other["firing"] else ""
        yield f"  {other['similarity']:.2f}  {other['author']}  ({other['posts']} posts{firing})"
