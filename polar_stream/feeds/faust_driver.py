"""Every use of Faust's internals: a consumer that starts from the store's positions and notes the gaps it crosses."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any

import faust
from faust.transport.drivers import aiokafka as driver
from faust.types import TP

Start = Callable[[int, int, int], int]  # a partition, its first offset and its end -> the offset to read from


class Gaps:
    """Where the broker itself skipped offsets (compaction, transaction markers), as against records lost on the way."""

    def __init__(self) -> None:
        self._expected: dict[int, int] = {}
        self._since: dict[tuple[int, int], int] = {}

    def seek(self, partition: int, offset: int) -> None:
        self._expected[partition] = offset

    def fetched(self, partition: int, offset: int) -> None:
        if self._expected[partition] < offset:
            self._since[partition, offset] = self._expected[partition]
        self._expected[partition] = offset + 1

    def since(self, partition: int, offset: int) -> int:
        return self._since.pop((partition, offset), offset)


def install(app: faust.App, start: Start, gaps: Gaps) -> None:
    """Give `app` a transport whose consumer reads from wherever `start` says."""

    class Thread(driver.AIOKafkaConsumerThread):
        logger = driver.logger  # or Faust would log under our name

        def _create_worker_consumer(self, transport: Any) -> Any:
            consumer = super()._create_worker_consumer(transport)
            consumer._isolation_level = "read_committed"  # Faust's default also reads aborted records
            return consumer

        async def seek_to_committed(self) -> Mapping[TP, int]:
            # Faust calls this after each rebalance, and so undoes a seek that is made anywhere else.
            return await self.call_thread(self._seek_to_store)

        async def _seek_to_store(self) -> Mapping[TP, int]:
            consumer = self._ensure_consumer()
            assigned = list(consumer.assignment())
            if not assigned:
                return {}
            first, end = await consumer.beginning_offsets(assigned), await consumer.end_offsets(assigned)
            offsets = {tp: await asyncio.to_thread(start, tp.partition, first[tp], end[tp]) for tp in assigned}
            for tp, offset in offsets.items():
                consumer.seek(tp, offset)
                gaps.seek(tp.partition, offset)
            sought.set()
            return offsets

        async def on_partitions_revoked(self, revoked: Any) -> None:
            sought.clear()
            await super().on_partitions_revoked(revoked)

        async def _fetch_records(self, *args: Any, **kwargs: Any) -> Any:
            if not sought.is_set():  # until then aiokafka has no position, or the group's stale one
                await asyncio.sleep(0.05)
                return {}
            fetched = await super()._fetch_records(*args, **kwargs)
            for tp, records in fetched.items():
                for record in records:
                    gaps.fetched(tp.partition, record.offset)
            return fetched

    class Consumer(driver.Consumer):
        logger = driver.logger

        def _new_consumer_thread(self) -> Thread:
            return Thread(self, loop=self.loop, beacon=self.beacon)

        def _new_offset(self, tp: TP) -> int | None:
            # Faust waits at a gap for acks that never come. The group's offset only shows lag, so take the highest.
            acked = self._acked.pop(tp, None)
            self._acked_index.pop(tp, None)
            return max(acked) + 1 if acked else None

        async def _add_gap(self, tp: TP, offset_from: int, offset_to: int) -> None:
            pass

    sought = asyncio.Event()
    transport = driver.Transport(app.conf.broker_consumer, app)
    transport.Consumer = Consumer
    app.transport = transport


def crash_reason(app: faust.App) -> BaseException | None:
    """Why the app, or the thread that talks to the brokers, has stopped working."""
    services = [app, app.consumer, app.consumer._thread]
    return next((service.crash_reason for service in services if service.crash_reason), None)
