"""One message that stands for many alerts."""

import hashlib
import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal, TypedDict

from polar_stream.detection.alert import Alert
from polar_stream.review.alert_lines import SCHEMA
from polar_stream.review.service import ReviewService

LISTED = 500
Cause = Literal["backfill", "flood"]


class Listed(TypedDict):
    id: str
    author: str
    axis: str
    kind: str
    status: str
    p: float | None


class Digest(TypedDict):
    type: Literal["digest"]
    schema: int
    id: str
    cause: Cause
    firing: dict[str, int]  # by axis
    resolved: dict[str, int]
    reason: str
    alerts: list[Listed]  # those without a p, then those with the lowest


def digest(alerts: Iterable[Alert], cause: Cause, review: ReviewService) -> Digest:
    """The same alerts give the same id."""
    counts: dict[str, Counter[str]] = {"firing": Counter(), "resolved": Counter()}
    identity = hashlib.sha256(cause.encode())

    def counted() -> Iterator[Alert]:
        for alert in alerts:
            counts[alert.status][alert.axis] += 1
            identity.update(f"{alert.id} {alert.status} {alert.revision}".encode())
            yield alert

    lines = (review.line(alert, 0) for alert in heapq.nsmallest(LISTED, counted(), key=lambda alert: alert.rank))
    listed = [
        Listed(id=a["id"], author=a["author"], axis=a["axis"], kind=a["kind"], status=a["status"], p=a["p"])
        for a in lines
    ]
    firing, resolved = counts["firing"], counts["resolved"]
    by_axis = " (" + ", ".join(f"{axis} {count}" for axis, count in firing.most_common()) + ")" if firing else ""
    if cause == "backfill":
        reason = f"After a run with sinks off, {firing.total()} alerts are open{by_axis}."
    else:
        reason = f"Past this sink's rate, {firing.total()} alerts were raised{by_axis} and {resolved.total()} resolved."
    return Digest(
        type="digest",
        schema=SCHEMA,
        id="dg" + identity.hexdigest()[:16],
        cause=cause,
        firing=dict(firing),
        resolved=dict(resolved),
        reason=f"{reason} `polar-stream alerts` lists them all.",
        alerts=listed,
    )
