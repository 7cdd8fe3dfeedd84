"""The processes that are watching."""

import os
import socket
import time
from typing import NamedTuple

from sqlalchemy import Connection

from polar_stream.store.backends.sql import upsert
from polar_stream.store.tables.schema import workers
from polar_stream.system.release import RELEASE

SILENT_SECONDS = 180  # after which a worker counts as gone


class Worker(NamedTuple):
    name: str
    release: str
    updated: float


def this_worker() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"


def has_died(worker: str) -> bool:
    """Known only of a process on this host."""
    host, _, pid = worker.rpartition(":")
    if host == socket.gethostname():
        try:
            os.kill(int(pid), 0)
        except OSError as error:
            return isinstance(error, ProcessLookupError)
    return False


class Workers:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def all(self) -> list[Worker]:
        query = workers.select().where(workers.c.updated >= time.time() - SILENT_SECONDS).order_by(workers.c.name)
        return [Worker(*row) for row in self._connection.execute(query) if not has_died(row.name)]

    def report(self) -> None:
        self._connection.execute(workers.delete().where(workers.c.updated < time.time() - SILENT_SECONDS))
        upsert(self._connection, workers, [Worker(this_worker(), RELEASE, time.time())._asdict()])

    def leave(self) -> None:
        self._connection.execute(workers.delete().where(workers.c.name == this_worker()))
