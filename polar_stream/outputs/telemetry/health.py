"""Whether a worker is making progress."""

import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from threading import Event


class Health:
    """A source with nothing to read still sends empty batches, and those too go through the store."""

    def __init__(self, stall_seconds: float) -> None:
        self._limit = stall_seconds
        self._busy: dict[object, tuple[str, float]] = {}  # each stage that is under way, and since when
        self._heard: dict[str, float] = {}  # from each live source
        self._starting: set[str] = set()
        self._stop: Event | None = None

    @contextmanager
    def watching(self, sources: Collection[str], stop: Event) -> Iterator[None]:
        self._heard, self._starting, self._stop = dict.fromkeys(sources, time.monotonic()), set(sources), stop
        try:
            yield
        finally:
            self._heard, self._stop = {}, None

    @contextmanager
    def busy(self, stage: str) -> Iterator[None]:
        self._busy[key := object()] = stage, time.monotonic()
        try:
            yield
        finally:
            del self._busy[key]

    def heard_from(self, source: str) -> None:
        if source in self._heard:
            self._heard[source] = time.monotonic()
            self._starting.discard(source)

    def stalled(self) -> str | None:
        for name, since in [*self._busy.copy().values(), *self._heard.copy().items()]:
            if (waited := time.monotonic() - since) > self._limit:
                return f"no progress for {waited:.0f} s: {name}"
        return None

    def not_ready(self) -> str | None:
        if self._stop is None or self._stop.is_set():
            return "not watching"
        return self.stalled() or next((f"waiting for {source}" for source in self._starting.copy()), None)
