"""Which posts are wanted. This is decided before a text is cleaned or a model runs."""

import hashlib
from collections.abc import Iterable, Iterator

from polar_stream.feeds.records.plain import Draft
from polar_stream.feeds.records.reader import Entry
from polar_stream.settings.reading import ReadSettings


class Subset:
    def __init__(self, reading: ReadSettings) -> None:
        self._reading = reading
        self._communities = {community_key(name) for name in reading.community or ()}
        self._timed = reading.since is not None or reading.until is not None

    def sift(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        """Every entry, with the unwanted posts skipped. Deletions always pass: an earlier run may have the post."""
        everything = not self._communities and not self._timed and self._reading.sample == 1
        return iter(entries) if everything else map(self._sift, entries)

    def _sift(self, entry: Entry) -> Entry:
        draft = entry.content
        reason = self._why_not(draft) if isinstance(draft, Draft) and draft.has_post else None
        return left_out(entry, reason) if reason else entry

    def _why_not(self, draft: Draft) -> str | None:
        reading = self._reading
        if self._communities and community_key(draft.community or "") not in self._communities:
            return "other_community"
        if self._timed:
            if draft.time is None:
                return "no_time"
            if reading.since is not None and draft.time < reading.since:
                return "too_early"
            if reading.until is not None and draft.time >= reading.until:
                return "too_late"
        if reading.sample < 1 and _lot(draft.author or "", reading.seed) >= reading.sample:
            return "not_sampled"
        return None


def left_out(entry: Entry, reason: str) -> Entry:
    """Without its post, so that the store learns nothing of its author."""
    return Entry(Draft(reason), b"", entry.place, entry.origin)


def community_key(name: str) -> str:
    """The same however its name is typed."""
    return name.strip().casefold().removeprefix("/").removeprefix("r/")


def _lot(author: str, seed: int) -> float:
    """From 0 to 1, the same in every file and on every worker, so a larger sample holds each smaller one."""
    return int.from_bytes(hashlib.blake2b(f"{seed} {author}".encode(), digest_size=6).digest()) / 2**48
