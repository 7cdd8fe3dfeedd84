"""Everything that a moderator needs to check one alert."""

import heapq
from collections.abc import Iterator
from itertools import pairwise
from typing import TypedDict

import numpy as np

from polar_stream.detection.author import Author
from polar_stream.detection.detector import Watched
from polar_stream.detection.track import KEPT_EVIDENCE, Point
from polar_stream.embedding.encoder import unit
from polar_stream.feeds.times import format_time
from polar_stream.outputs.alerts import AlertLine, Describer
from polar_stream.outputs.text import printable
from polar_stream.store.store import Store
from polar_stream.store.transaction import Transaction

SIMILAR = 5
SIMILAR_POSTS = 5  # with fewer, a vector says little about its author
_BAR = 20


class Stretch(TypedDict):
    """A run of the author's posts."""

    last_post: int
    time: str | None
    hit_share: float
    score: float  # the mean of these posts; zero is ordinary


class Similar(TypedDict):
    author: str
    similarity: float
    posts: int
    firing: list[str]


class Explanation(TypedDict):
    alert: AlertLine
    floor: float | None
    trajectory: list[Stretch]
    similar: list[Similar]


def explain(alert_id: str, store: Store, describer: Describer, reveal: bool) -> Explanation:
    with store.read() as transaction:
        alert = transaction.alerts.get(alert_id)
        author = transaction.authors.get(alert.token)
        watched = next((watched for watched in transaction.axes.watched if watched.axis.name == alert.axis), None)
        return Explanation(
            alert=describer.line(alert, KEPT_EVIDENCE),
            floor=watched.axis.floor if watched else None,
            trajectory=trajectory(author, watched) if watched else [],
            similar=most_similar([author], transaction, reveal)[0],
        )


def trajectory(author: Author, watched: Watched) -> list[Stretch]:
    if (track := author.tracks.get(watched.id)) is None:
        return []
    points = [Point(0, None, 0.0, 0), *track.path, Point(track.posts, author.time, track.total, track.hits)]
    return [
        Stretch(
            last_post=author.posts - track.posts + end.posts,
            time=format_time(end.time),
            hit_share=round((end.hits - start.hits) / (end.posts - start.posts), 3),
            score=round((end.total - start.total) / (end.posts - start.posts) - watched.axis.centre, 3),
        )
        for start, end in pairwise(points)
        if end.posts > start.posts
    ]


def most_similar(authors: list[Author], transaction: Transaction, reveal: bool) -> list[list[Similar]]:
    """For each of `authors`, the others whose vectors point most nearly the same way. One pass over the store."""
    own = unit(np.array([author.vector for author in authors]))
    best: list[list[tuple[float, str, Author]]] = [[] for _ in authors]
    for page in transaction.authors.pages():
        if others := [other for other in page if other.posts >= SIMILAR_POSTS]:
            cosines = own @ unit(np.array([other.vector for other in others])).T
            for author, found, row in zip(authors, best, cosines, strict=True):
                near = [(float(row[at]), others[at].token, others[at]) for at in np.argsort(-row)[: SIMILAR + 1]]
                found[:] = heapq.nlargest(SIMILAR, found + [entry for entry in near if entry[1] != author.token])
    alerting = [watched for watched in transaction.axes.watched if watched.axis.alerts]
    return [
        [
            Similar(
                author=other.account if reveal else other.token,
                similarity=round(cosine, 3),
                posts=other.posts,
                firing=[w.axis.name for w in alerting if w.id in other.tracks and other.tracks[w.id].firing],
            )
            for cosine, _, other in found
        ]
        for found in best
    ]


def as_text(explanation: Explanation) -> str:
    return "\n".join(map(printable, _lines(explanation)))


def _lines(explanation: Explanation) -> Iterator[str]:
    alert = explanation["alert"]
    yield f"{alert['id']}: {alert['kind']} on {alert['axis']}, {alert['verdict'] or alert['status']}, p = {alert['p']}"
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
    yield from ("", "Most similar accounts (writing alike is no evidence against them)")
    for other in explanation["similar"]:
        firing = f", firing on {', '.join(other['firing'])}" if other["firing"] else ""
        yield f"  {other['similarity']:.2f}  {other['author']}  ({other['posts']} posts{firing})"
