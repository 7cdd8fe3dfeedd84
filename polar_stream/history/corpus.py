"""Past posts, encoded once and read as often as a job needs."""

import logging
import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from tempfile import TemporaryFile
from threading import Event

from tqdm import tqdm

from polar_stream.embedding.encoder import Encoded
from polar_stream.feeds.language import screen
from polar_stream.feeds.post import Post, Record, Skipped, Unreadable
from polar_stream.feeds.sources import Source, Sources
from polar_stream.opening import Scoring
from polar_stream.outputs.summary import Summary

log = logging.getLogger(__name__)


def encoded_posts(
    sources: Sequence[Source], scoring: Scoring, wanted: Callable[[Post], bool] = lambda post: True
) -> Iterator[tuple[list[Post], Encoded]]:
    """The posts that `watch` would score and that are `wanted`, in batches. Logs what became of the rest."""
    summary, seen = Summary(), set()

    def sift(record: Record) -> Post | Skipped | Unreadable:
        if (key := hash(record.identity)) in seen:
            return Skipped("already_seen")
        seen.add(key)
        content = screen(record, scoring.setup.languages).content
        return Skipped("not_wanted") if isinstance(content, Post) and not wanted(content) else content

    batches = Sources.files(sources, scoring.settings).ending(Event())
    with closing(batches), tqdm(unit=" records", disable=None, leave=False) as bar:
        for batch in batches:
            records = [replace(record, content=sift(record)) for record in batch.records]
            summary.add(records)
            bar.update(len(records))
            if posts := [record.content for record in records if isinstance(record.content, Post)]:
                yield posts, scoring.encoder.encode([post.words for post in posts])
    log.info("%s", summary.counts())


class Spool:
    """Keeps batches in a file that has no name, so that a second pass costs neither the models nor memory."""

    def __init__(self) -> None:
        self._file = TemporaryFile()  # noqa: SIM115
        self._batches = 0

    def add(self, posts: list[Post], encoded: Encoded) -> None:
        pickle.dump((posts, replace(encoded, masked=[])), self._file)
        self._batches += 1

    def __iter__(self) -> Iterator[tuple[list[Post], Encoded]]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._batches))

    def close(self) -> None:
        self._file.close()
