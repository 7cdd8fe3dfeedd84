"""Send a file's records to a Kafka topic, keyed by author so that each author's posts stay in order."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any

from kafka import KafkaProducer
from kafka.errors import KafkaError

from polar_stream.errors import PolarError
from polar_stream.feeds.files import Failures, read_file
from polar_stream.feeds.kafka_options import producer_config
from polar_stream.feeds.post import MAX_RECORD_BYTES, Record
from polar_stream.feeds.topic import Topic

log = logging.getLogger(__name__)

_DEFAULTS = {
    "acks": "all",
    "linger_ms": 20,
    "batch_size": 128_000,
    "max_block_ms": 15_000,
    "bootstrap_timeout_ms": 15_000,
}
_IN_FLIGHT_BYTES = 4_000_000
_LOOK_AHEAD = 1000


def publish(file: str, url: str, options: Mapping[str, str] | None = None) -> int:
    """Returns how many records the brokers confirmed. Unreadable ones are sent too, for `watch` to dead-letter."""
    topic, config = Topic.parse(url), producer_config(options or {})
    records = _once_readable(file)
    sent: Counter[str] = Counter()
    try:
        producer = KafkaProducer(**{**_DEFAULTS, **config, "bootstrap_servers": list(topic.brokers)})
    except (KafkaError, ValueError, TypeError, AssertionError) as error:
        raise PolarError(f"cannot connect to {topic}: {error}") from error
    pending: list[Any] = []

    def confirm() -> None:
        producer.flush()
        for future in pending:
            future.get()
            sent["records"] += 1
        pending.clear()
        sent["bytes"] = 0

    try:
        for record in records:
            if len(record.raw) > MAX_RECORD_BYTES:
                log.warning("%s: not sent, over the limit of %s bytes", record.place, f"{MAX_RECORD_BYTES:,}")
                sent["refused"] += 1
                continue
            pending.append(producer.send(topic.name, record.raw, record.post and record.post.author.encode()))
            sent["bytes"] += len(record.raw)
            if sent["bytes"] > _IN_FLIGHT_BYTES:
                confirm()
        confirm()
    except KafkaError as error:
        raise PolarError(f"{topic} failed after confirming {sent['records']:,} records: {error}") from error
    finally:
        producer.close(timeout=15)
    if sent["refused"]:
        raise PolarError(f"{sent['records']:,} records were sent, and {sent['refused']:,} were too large to send")
    return sent["records"]


def _once_readable(file: str) -> Iterator[Record]:
    """The file's records, after making sure that it is a feed at all: a topic cannot take them back."""
    records, failures, first = read_file(file), Failures(file), []
    for record in records:
        first.append(failures.note(record))
        if failures.any_read or len(first) == _LOOK_AHEAD:
            break
    failures.check()
    return chain(first, records)
