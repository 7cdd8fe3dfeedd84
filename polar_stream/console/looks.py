"""Write to the audit log who was shown which accounts.

A worker may hold the write lock for a whole batch, and a page must not wait that long. So one thread does the writing.
"""

import logging
import time
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from threading import Lock

from polar_stream.errors import Busy, PolarError
from polar_stream.review.audit_lines import add_looks
from polar_stream.store.store import Store
from polar_stream.store.tables.audit import AuditEntry

log = logging.getLogger(__name__)

_WAIT_SECONDS = 0.03  # for which a page waits for its entry
_LONGEST_SECONDS = 30  # for which an entry may stay unwritten before nothing more is revealed
_AGAIN_SECONDS = 600  # within which a live list does not log the same account twice


class Looks:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock, self._writer = Lock(), ThreadPoolExecutor(1)
        self._unwritten: list[AuditEntry] = []
        self._listed: set[tuple[str, str]] = set()
        self._listed_since = time.monotonic()

    def check(self) -> None:
        if (waiting := self._unwritten[:1]) and time.time() - waiting[0].time > _LONGEST_SECONDS:
            self._writer.submit(self._write)
            raise Busy("the audit log cannot be written at the moment, so no account can be shown")

    def record(self, entry: AuditEntry, is_list: bool) -> None:
        with self._lock:
            if is_list:
                if time.monotonic() - self._listed_since > _AGAIN_SECONDS:
                    self._listed, self._listed_since = set(), time.monotonic()
                entry.authors = [token for token in entry.authors if (entry.user, token) not in self._listed]
                self._listed.update((entry.user, token) for token in entry.authors)
            if not entry.authors:
                return
            self._unwritten.append(entry)
        wait([self._writer.submit(self._write)], _WAIT_SECONDS)

    def flush(self) -> None:
        self._writer.submit(self._write).result()

    def close(self) -> None:
        self.flush()
        self._writer.shutdown()

    def _write(self) -> None:
        if not (entries := self._unwritten[:]):
            return
        try:
            self._store.with_retries(partial(add_looks, entries), alone=False)
        except PolarError as error:
            log.error("the audit log waits: %s", error)
            return
        with self._lock:
            del self._unwritten[: len(entries)]
