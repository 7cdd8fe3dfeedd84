"""Run a slow or blocking iterator in a thread of its own, a bounded way ahead of its reader."""

import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from queue import Empty, Full, Queue
from threading import Event, Thread
from typing import Self

from polar_stream.feeds.batch import BATCH_SECONDS


class Stopped(Exception):
    """Leaves a source at once, so that a half-written record or a half-sorted file is not taken for a whole one."""


class ReadAhead[T]:
    """Merges iterators. Their errors reach the reader after the items that came before."""

    def __init__(self, sources: Iterable[Iterable[T]], size: int) -> None:
        self._queue: Queue[T | BaseException] = Queue(size)
        self._closed = Event()
        self._threads = [Thread(target=self._fill, args=(source,), daemon=True) for source in sources]
        self._running = len(self._threads)
        self._error: BaseException | None = None
        for thread in self._threads:
            thread.start()

    def take(self, most: int) -> list[T] | None:
        """What arrives within a short wait, which may be nothing; None at the end."""
        items: list[T] = []
        deadline = time.monotonic() + BATCH_SECONDS
        with suppress(Empty):
            while len(items) < most and self._running and not self._error:
                item = self._queue.get(timeout=max(0, deadline - time.monotonic()))
                if isinstance(item, StopIteration):
                    self._running -= 1
                elif isinstance(item, BaseException):
                    self._error = item
                else:
                    items.append(item)
        if self._error and not items:
            raise self._error
        return items if items or self._running else None

    def __iter__(self) -> Iterator[T]:
        while (items := self.take(1)) is not None:
            yield from items

    def close(self) -> None:
        """Without waiting: a thread may be blocked on a pipe for good."""
        self._closed.set()

    @contextmanager
    def stopping(self, stop: Event) -> Iterator[Self]:
        """For iterators that end soon after `stop` is set: if the reader fails, set it and wait for them."""
        try:
            yield self
        except BaseException:
            stop.set()
            self.close()
            for thread in self._threads:
                thread.join()
            raise

    def _fill(self, source: Iterable[T]) -> None:
        try:
            for item in source:
                if not self._put(item):
                    return
            self._put(StopIteration())
        except BaseException as error:
            self._put(error)
        finally:
            if isinstance(source, Generator):
                source.close()

    def _put(self, item: T | BaseException) -> bool:
        while not self._closed.is_set():
            with suppress(Full):
                self._queue.put(item, timeout=BATCH_SECONDS)
                return True
        return False
