"""Past posts as the daemon would take them, before any model."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from threading import Event

from tqdm import tqdm

from polar_stream.feeds.sources import Source, Sources
from polar_stream.pipeline.opening import named_languages
from polar_stream.pipeline.summary import Summary
from polar_stream.post import Post, Record, Skipped
from polar_stream.settings import Settings
from polar_stream.text.language import screen
from polar_stream.text.language_codes import check_languages

log = logging.getLogger(__name__)


def read_posts(
    sources: Sequence[Source], settings: Settings, wanted: Callable[[Post], bool] = lambda post: True
) -> Iterator[list[Post]]:
    """The `wanted` posts whose words `watch` would read, in batches. A mistake in the sources shows at the call."""
    batches = read_records(sources, settings, wanted)
    return filter(None, ([r.content for r in records if isinstance(r.content, Post)] for records in batches))


def read_records(
    sources: Sequence[Source],
    settings: Settings,
    wanted: Callable[[Post], bool],
    note: Callable[[Post], object] = lambda post: None,
) -> Iterator[list[Record]]:
    """Like `read_posts`, with the records that are skipped. `note` gets every post, wanted or not, read or not."""
    languages = named_languages(settings.languages) or ["en"]
    check_languages(languages)
    return _read(Sources.files(sources, settings), languages, wanted, note)


def _read(
    sources: Sources, languages: Sequence[str], wanted: Callable[[Post], bool], note: Callable[[Post], object]
) -> Iterator[list[Record]]:
    summary, seen = Summary(), set()

    def sift(record: Record) -> Record:
        if (key := hash(record.identity)) in seen:
            return replace(record, content=Skipped("already_seen"))
        seen.add(key)
        record = screen(record, languages)
        if record.post:
            note(record.post)
        unwanted = isinstance(record.content, Post) and not wanted(record.content)
        return replace(record, content=Skipped("not_wanted")) if unwanted else record

    with closing(sources.ending(Event())) as batches, tqdm(unit=" records", disable=None, leave=False) as bar:
        for batch in batches:
            records = list(map(sift, batch.records))
            summary.add(records)
            bar.update(len(records))
            yield records
    log.info("%s", summary.counts())
