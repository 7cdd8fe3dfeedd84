"""The Faust agent: batches from a Kafka topic, acknowledged once the store has them."""

import asyncio
import hashlib
import logging
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from queue import Empty, Queue
from threading import Event
from typing import Any, Literal, Protocol

import faust
import msgspec

from polar_stream.errors import PolarError
from polar_stream.feeds import faust_driver
from polar_stream.feeds.messages import Messages
from polar_stream.feeds.post import BATCH_RECORDS, BATCH_SECONDS, Advance, Batch, Record
from polar_stream.feeds.topic import Topic
from polar_stream.settings import Settings

log = logging.getLogger(__name__)


class Positions(Protocol):
    """The store, whose positions rule over the consumer group's."""

    def position(self, partition: str) -> int | None: ...
    def set_position(self, partition: str, offset: int) -> None: ...


class Options(msgspec.Struct, forbid_unknown_fields=True):
    group_id: str
    session_timeout_ms: int = 10_000
    out_of_range: Literal["stop", "earliest"] = "stop"
    api_version: str = ""  # publish's, so that one settings file serves both; the consumer asks the broker


class KafkaSource:
    def __init__(self, topic: Topic, settings: Settings, positions: Positions, group: str) -> None:
        try:
            self._options = msgspec.convert({"group_id": group, **settings.kafka}, Options, strict=False)
        except msgspec.ValidationError as error:
            known = ", ".join(Options.__struct_fields__)
            raise PolarError(f"Kafka options: {error}. watch takes {known}") from None
        self._topic = topic
        self._positions = positions
        self._messages = Messages(settings)
        self._gaps = faust_driver.Gaps()
        self._batches: Queue[Batch] = Queue()
        self._done = Event()
        self._error: Exception | None = None

    def batches(self, stop: Event) -> Generator[Batch]:
        # Faust gets a thread and an event loop of its own, so it keeps its heartbeat and works in a notebook.
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(asyncio.run, self._run())
            try:
                while not stop.is_set() and not running.done():
                    try:
                        yield self._batches.get(timeout=BATCH_SECONDS)
                    except Empty:
                        continue
            finally:
                self._done.set()
        error = self._error or running.exception()
        if error and not stop.is_set():
            raise error if isinstance(error, PolarError) else PolarError(f"cannot read {self._topic}: {error!r}")

    async def _run(self) -> None:
        app = self._app()
        starting = asyncio.create_task(app.start())
        try:
            while not self._done.is_set() and not self._error:
                await asyncio.sleep(BATCH_SECONDS)
                if error := faust_driver.crash_reason(app) or (starting.done() and starting.exception()):
                    raise error
        finally:
            starting.cancel()
            await asyncio.wait([asyncio.create_task(app.stop())], timeout=10)

    def _app(self) -> faust.App:
        session = self._options.session_timeout_ms / 1000
        app = faust.App(
            self._options.group_id,
            broker=[f"kafka://{broker}" for broker in self._topic.brokers],
            loop=asyncio.get_running_loop(),
            store="memory://",
            web_enabled=False,  # it would listen on every interface
            topic_allow_declare=False,
            topic_disable_leader=True,
            consumer_auto_offset_reset="none",  # anything else lets retention skip posts silently
            broker_session_timeout=session,
            broker_heartbeat_interval=session / 5,
            broker_max_poll_records=BATCH_RECORDS,
            stream_buffer_maxsize=2 * BATCH_RECORDS,
            stream_wait_empty=False,  # what is not in the store is read again
        )
        faust_driver.install(app, self._start, self._gaps)
        app.agent(app.topic(self._topic.name, key_serializer="raw", value_serializer="raw", allow_empty=True))(
            self._agent()
        )
        return app

    def _agent(self) -> Any:
        async def posts(stream: Any) -> None:
            loop = asyncio.get_running_loop()
            async for events in stream.noack_take(BATCH_RECORDS, within=BATCH_SECONDS):
                messages = [event.message for event in events]
                advances = tuple(self._advance(message.partition, message.offset) for message in messages)
                acknowledge = partial(self._acknowledge, loop, events)
                self._batches.put(
                    Batch([record for message in messages for record in self._records(message)], advances, acknowledge)
                )
                while not self._batches.empty():
                    await asyncio.sleep(0.01)

        return posts

    def _acknowledge(self, loop: asyncio.AbstractEventLoop, events: list[Any]) -> None:
        if not self._done.is_set():
            loop.call_soon_threadsafe(lambda: [event.ack() for event in events])

    def _records(self, message: Any) -> list[Record]:
        place = f"{self._topic.name} partition {message.partition} offset {message.offset}"
        raw = message.value or b""
        origin = hashlib.blake2b(f"{place} {message.timestamp} ".encode() + raw, digest_size=16).digest()
        return self._messages.records(raw, place, origin)

    def _advance(self, partition: int, offset: int) -> Advance:
        return Advance(f"{self._topic}/{partition}", self._gaps.since(partition, offset), offset)

    def _start(self, partition: int, first: int, end: int) -> int:
        name = f"{self._topic}/{partition}"
        offset = self._positions.position(name)
        if offset is None or not first <= offset <= end:
            if offset is not None and self._options.out_of_range == "stop":
                self._error = PolarError(
                    f"the store is at offset {offset} of {name}, but the log runs from {first} to {end}: retention "
                    "removed unread posts, or the topic was made anew. To go on from the start of the log, add "
                    "--kafka-option out_of_range=earliest"
                )
                raise self._error
            self._positions.set_position(name, offset := first)
        log.info("reading %s from offset %d", name, offset)
        return offset
