"""All that the store holds of one person, for an appeal or a data request. It names nobody else."""

import time
from typing import Any

from polar_stream.detection.authors.author import Author
from polar_stream.review.alert_lines import AlertFormatter
from polar_stream.review.author_summary import summarise
from polar_stream.review.cases import Case, Note
from polar_stream.store.transaction import Transaction
from polar_stream.text.times import format_time


def personal_data(author: Author, transaction: Transaction, formatter: AlertFormatter) -> dict[str, Any]:
    summary, axes = summarise(author, transaction, formatter), transaction.axes.of_authors
    return {
        "exported": format_time(time.time()),
        **summary,
        "alerts": [_own_part(case, author) for case in summary["alerts"]],
        "allowances": list(map(_unsigned, summary["allowances"])),
        "axes": {active.axis.name: active.axis.description for active in axes},
        "months": [
            {
                "month": f"{month // 100}-{month % 100:02}",
                "axis": a.axis.name,
                "posts": posts,
                "mean": sums.totals[a.id] / posts,
            }
            for month, sums in sorted(author.months.items())
            for a in axes
            if (posts := sums.posts.get(a.id))
        ],
        "vector": author.vector.tolist(),
        "unreadable_records": [
            {"received": format_time(letter.received), "record": letter.raw.decode(errors="backslashreplace")}
            for letter in transaction.dead_letters
            if letter.authors == {author.account}
        ],
        "accesses": [
            {"time": format_time(entry.time), "action": entry.action}
            for _, entry in transaction.audit.latest(author.token, None, None)
        ],
    }


def _own_part(case: Case, author: Author) -> dict[str, Any]:
    """A group's alert tells of its other members, and so may its notes."""
    own = {key: value for key, value in case.items() if key not in ("explain", "members", "shared", "claimed_by")}
    verdicts, notes = list(map(_unsigned, case["verdicts"])), list(map(_unsigned, case["notes"]))
    if "members" in case:
        verdicts, notes = [verdict | {"note": None} for verdict in verdicts], []
        own |= {"author": author.account, "token": author.token, "previous": None}
    return own | {"verdicts": verdicts, "notes": notes}


def _unsigned(note: Note) -> dict[str, Any]:
    return {key: value for key, value in note.items() if key != "by"}
