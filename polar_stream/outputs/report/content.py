"""What the report says, from one consistent view of the store. Only `reveal` lets an account id or a post in."""

import time
from typing import Any

import numpy as np

from polar_stream.detection.alert import Alert, cumulative
from polar_stream.detection.authors.track import Evidence
from polar_stream.detection.subject import Group
from polar_stream.outputs.report.distribution import Distribution
from polar_stream.review.explanation import trajectory
from polar_stream.review.group_lines import shared
from polar_stream.review.service import ReviewService
from polar_stream.review.shortlist import Selection, shortlist
from polar_stream.review.similar import Neighbours
from polar_stream.system.release import RELEASE
from polar_stream.system.runtime import one_blas_thread, rare_collections
from polar_stream.text.escaping import printable
from polar_stream.text.times import format_time

_SHARED_POSTS = 100  # of each group


def gather(review: ReviewService, selection: Selection) -> dict[str, Any]:
    store = review.store
    assert store.setup
    with store.read() as transaction, one_blas_thread, rare_collections:
        alerts, matching = shortlist(transaction, selection)
        authors = transaction.authors.find(alert.token for alert in alerts)
        neighbours = Neighbours(list(authors.values()))
        axes = {active.axis.name: active for active in transaction.axes.active}
        distributions = {name: Distribution(active) for name, active in axes.items()}
        for page in transaction.authors.pages():
            neighbours.add(page)
            vectors = np.array([author.vector for author in page])
            for distribution in distributions.values():
                distribution.add(page, vectors)

        def entry(alert: Alert) -> dict[str, Any]:
            author = authors[alert.token]
            line = {**review.line(alert, evidence=0), "posts_now": author.posts, "trajectory": []}
            if isinstance(alert.subject, Group):
                return _named(line) | _group(alert.subject, review.reveal) | {"similar": []}
            if review.reveal:
                line["evidence"] = list(map(_quote, alert.authors[0].evidence))
            if active := axes.get(alert.axis):
                score = cumulative(author, active)
                line["trajectory"] = trajectory(author, active)
                line["standing"] = {"score": round(score, 4), "above": distributions[alert.axis].share_below(score)}
            similar = neighbours.of(author, transaction, review.reveal)
            return _named(line) | {"similar": list(map(_named, similar))}

        counts, open_alerts = transaction.counts.all(), transaction.alerts.open_by_axis()
        return {
            "written": format_time(round(time.time())),
            "release": RELEASE,
            "profile": store.setup.profile,
            "alpha": store.setup.alpha,
            "revealed": review.reveal,
            "authors": counts["authors"],
            "posts": counts["posts"],
            "open": sum(open_alerts.values()),
            "selection": selection._asdict(),
            "matching": matching,
            "alerts": list(map(entry, alerts)),
            "axes": [
                {
                    "name": name,
                    "description": printable(active.axis.description),
                    "alerts": active.axis.alerts,
                    "groups": active.axis.scorer.about_groups,
                    "floor": active.axis.floor,
                    "open": open_alerts.get(name, 0),
                    "histogram": distributions[name].histogram(),
                }
                for name, active in sorted(axes.items(), key=lambda item: not item[1].axis.alerts)
            ],
        }


def _quote(hit: Evidence) -> dict[str, Any]:
    """Without the words that drove its score, which cost many runs of the models for each post."""
    return {
        "post": hit.post,
        "id": hit.id and printable(hit.id),
        "url": hit.url and printable(hit.url),
        "time": format_time(hit.time),
        "text": printable(" ".join(hit.text.split())),
    }


def _group(group: Group, reveal: bool) -> dict[str, Any]:
    posts = shared(group, reveal, _SHARED_POSTS)
    return {
        "members": [printable(one.account) if reveal else one.token for one in group.members],
        "shared": [{key: value and printable(" ".join(str(value).split())) for key, value in p.items()} for p in posts],
    }


def _named(line: Any) -> dict[str, Any]:
    return {**line, "author": printable(line["author"])}
