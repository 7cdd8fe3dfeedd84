"""Put posts in time order, since a history that is read backwards turns a drift into a recovery."""

import math
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from threading import Event

from tqdm import tqdm

from polar_stream.errors import PolarError
from polar_stream.feeds.batch import BATCH_RECORDS
from polar_stream.feeds.files.disk_sort import DiskSorter
from polar_stream.feeds.read_ahead import ReadAhead, Stopped
from polar_stream.feeds.records.plain import DELETIONS, Draft
from polar_stream.feeds.records.reader import Entry
from polar_stream.feeds.records.subset import left_out
from polar_stream.settings.reading import ReadSettings

WINDOW_SECONDS = 1.0  # how long the posts of a pipe wait to be sorted
_LATE_SECONDS = 2 * 3600  # Jetstream can replay an hour
_MANY_LATE = 20
_KEPT_AUTHORS = 200_000


class _Backwards(PolarError):
    """The one failure after which the posts that were read are not to be scored."""


def in_order(entries: Iterable[Entry], reading: ReadSettings) -> Iterator[Entry]:
    """Reads to the end, then gives the posts oldest first. If the source fails, what it gave comes before the error."""
    by_time, latest, failure = reading.order != "arrival", -math.inf, None
    posts: Counter[str | None] = Counter()
    with closing(DiskSorter()) as spool:
        for entry in _until_failure(entries):
            if isinstance(entry, Exception):
                failure = entry
            elif not isinstance(draft := entry.content, Draft) or not (draft.has_post or draft.skip in DELETIONS):
                yield entry
            else:
                if by_time and draft.time is not None:
                    latest = max(latest, draft.time)
                if reading.min_posts > 1:
                    posts[draft.author] += draft.skip is None
                elif latest == -math.inf:  # nothing can come before it
                    yield entry
                    continue
                # A deletion, or a post without a time, stays behind all that was read before it.
                if not by_time or draft.time is None or not draft.has_post:
                    spool.add((latest, math.inf), entry)
                else:  # ids that are numbers order the posts of one time, which may be a whole day
                    spool.add((draft.time, float(draft.id) if draft.id and draft.id.isdecimal() else math.inf), entry)
        for entry in tqdm(spool, "in time order", spool.count, unit=" posts", disable=None, leave=False, delay=1):
            draft = entry.content
            few = posts and isinstance(draft, Draft) and draft.has_post and posts[draft.author] < reading.min_posts
            yield left_out(entry, "few_posts") if few else entry
    if failure:
        raise failure


def windows(entries: Iterable[Entry], stop: Event, caught_up: Event | None = None) -> Iterator[Iterator[Entry]]:
    """Cut a source that may never end into pieces that do. The first lasts at least until `caught_up` is set."""
    ended = False

    def window() -> Iterator[Entry]:
        nonlocal ended
        deadline, last = math.inf, False
        while not last:
            # Asked before taking, so that all which came before the file's end is in this window.
            last = time.monotonic() > deadline and (caught_up is None or caught_up.is_set())
            taken = ahead.take(BATCH_RECORDS)
            if stop.is_set():
                raise Stopped
            if taken is None:
                ended = True
                return
            if taken:
                deadline = min(deadline, time.monotonic() + WINDOW_SECONDS)
            yield from taken

    with closing(ReadAhead([entries], BATCH_RECORDS)) as ahead:
        while not ended:
            yield window()


class OrderCheck:
    """Refuses a pipe that runs backwards. A few late posts are usual in a live feed, and are taken as they come."""

    def __init__(self) -> None:
        self._latest: dict[str | None, float] = {}  # by author, in the windows before

    def checked(self, window: Iterable[Entry]) -> Iterator[Entry]:
        latest: dict[str | None, float] = {}
        known = late = 0
        for entry in window:
            draft = entry.content
            if isinstance(draft, Draft) and draft.has_post and draft.time is not None:
                before = self._latest.get(draft.author)
                latest[draft.author] = max(draft.time, latest.get(draft.author, before or draft.time))
                known += before is not None
                late += before is not None and draft.time < before - _LATE_SECONDS
                if late >= _MANY_LATE and 2 * late > known:
                    raise _Backwards(
                        f"{entry.place}: most posts are older than those read before them, and a stream can be sorted "
                        "only a second at a time. Start again with a new --state, and name the file or give --order "
                        "time, which waits for the end. --order arrival takes the posts as they come."
                    )
            yield entry
        if len(self._latest) > _KEPT_AUTHORS:
            self._latest.clear()
        self._latest |= latest


def _until_failure(entries: Iterable[Entry]) -> Iterator[Entry | Exception]:
    try:
        yield from entries
    except Stopped, _Backwards:
        raise
    except Exception as error:
        yield error
