"""From what the user named to one stream of batches."""

import os
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from threading import Event
from typing import TYPE_CHECKING

from polar_stream.errors import PolarError
from polar_stream.feeds.files import check_file, read_file, read_objects
from polar_stream.feeds.flow import batched
from polar_stream.feeds.post import Batch, Record
from polar_stream.feeds.topic import SCHEME, Topic
from polar_stream.settings import Settings

if TYPE_CHECKING:
    from polar_stream.feeds.kafka import Positions

Source = str | os.PathLike[str] | Iterable[Mapping[str, object]]


def read(source: Source, follow_until: Event | None = None) -> Iterator[Record]:
    """The records of a file, or of an iterable of dictionaries."""
    if isinstance(source, str | os.PathLike):
        return read_file(os.fspath(source), follow_until)
    return read_objects(source)


class Sources:
    """Sources that end are read one after another, then the live ones side by side."""

    def __init__(self, sources: Sequence[Source], settings: Settings) -> None:
        self._settings = settings
        self._topics: list[Topic] = []
        self._ending: list[Source] = []
        self._followed: list[Source] = []
        for source in sources:
            if isinstance(source, str) and source.startswith(SCHEME):
                self._topics.append(Topic.parse(source))
            elif isinstance(source, str | os.PathLike):
                check_file(os.fspath(source))
                (self._followed if settings.follow else self._ending).append(source)
            else:
                self._ending.append(source)
        if (self._topics or self._followed) and not settings.state:
            raise PolarError("a live source needs a store that lasts: give --state FOLDER")

    @classmethod
    def files(cls, sources: Sequence[Source], settings: Settings) -> "Sources":
        """For a job that needs its input to end."""
        if any(isinstance(source, str) and "://" in source for source in sources):
            raise PolarError("this command reads files, not a live source")
        return cls(sources, settings.model_copy(update={"follow": False}))

    def ending(self, stop: Event) -> Generator[Batch]:
        return batched(chain.from_iterable(map(read, self._ending)), stop)

    def endless(self, stop: Event, store: "Positions", group: str) -> list[Generator[Batch]]:
        streams = [batched(read(source, stop), stop) for source in self._followed]
        for topic in self._topics:
            from polar_stream.feeds.kafka import KafkaSource  # Faust takes half a second to import

            streams.append(KafkaSource(topic, self._settings, store, f"{group}-{topic.name}").batches(stop))
        return streams
