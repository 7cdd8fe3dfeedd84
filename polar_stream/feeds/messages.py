"""The records in the value of one Kafka message."""

from polar_stream.feeds.post import Record, Skipped
from polar_stream.feeds.reading import Reading
from polar_stream.feeds.records import parse


class Messages:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading

    def records(self, value: bytes | None, place: str, origin: bytes) -> list[Record]:
        return [Record(parse(value) if value else Skipped("null_value"), value or b"", place, origin)]
