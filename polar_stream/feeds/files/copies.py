"""Tell identical rows apart where a date is all that they have for a time."""

from collections import Counter
from collections.abc import Iterable, Iterator

from polar_stream.feeds.records.plain import Draft
from polar_stream.feeds.records.reader import Entry
from polar_stream.text.times import is_date

_KEPT_ROWS = 500_000  # distinct ones. Past that the count begins again, so a copy may be lost, and none counts twice.


def numbered(entries: Iterable[Entry]) -> Iterator[Entry]:
    """The entries of one source. A copy's number is the same in any other export that holds its day."""
    before: Counter[int] = Counter()
    for entry in entries:
        draft = entry.content
        if isinstance(draft, Draft) and draft.id is None and draft.has_post and is_date(draft.time):
            if len(before) == _KEPT_ROWS:
                before.clear()
            row = hash((draft.author, draft.time, draft.text))
            entry.copy = before[row]
            before[row] += 1
        yield entry
