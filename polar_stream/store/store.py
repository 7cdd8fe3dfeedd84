"""Open a state folder, and run transactions on it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
from sqlalchemy import Connection, inspect, select
from sqlalchemy.exc import DatabaseError

from polar_stream import codec
from polar_stream.axes.axis import Axis
from polar_stream.axes.reference import Reference
from polar_stream.detection.alert import Alert
from polar_stream.detection.detector import Arrivals
from polar_stream.errors import PolarError
from polar_stream.settings import Settings
from polar_stream.store import migrations, schema, sqlite
from polar_stream.store.secret import Secret
from polar_stream.store.setup import Setup
from polar_stream.store.transaction import Transaction

DATABASE, SECRET = "store.db", "secret"


class Store:
    """`setup` is None until `initialise` has run on this folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
            if not (folder / DATABASE).exists():
                Secret.create(folder / SECRET)
            self.secret = Secret.load(folder / SECRET)
            self._engine = sqlite.connect(folder / DATABASE)
        except (OSError, DatabaseError) as error:
            raise PolarError(f"cannot use {folder} as the state folder: {getattr(error, 'orig', error)}") from error
        self._decoded: dict[Any, Any] = {}
        self.setup = self._open()

    @classmethod
    def open(cls, settings: Settings) -> "Store":
        assert settings.state
        return cls(settings.state)

    @classmethod
    def existing(cls, settings: Settings) -> "Store":
        if (folder := settings.state) is None:
            raise PolarError("no store was named: give --state, the folder that `watch` was given")
        if not (folder / DATABASE).exists() or (store := cls(folder)).setup is None:
            raise PolarError(f"{folder} holds no store; `polar-stream watch SOURCE --state {folder}` makes one")
        return store

    def initialise(self, setup: Setup, reference: Reference, axes: Sequence[Axis]) -> None:
        """Does nothing if another process got there first."""
        with self._connection(write=True) as connection:
            if not _is_initialised(connection):
                schema.metadata.create_all(connection)
                connection.execute(
                    schema.store.insert().values(
                        format=migrations.current_format(),
                        secret_check=self.secret.check,
                        setup=msgspec.json.encode(setup),
                        arrivals=msgspec.json.encode(Arrivals()),
                    )
                )
                connection.execute(schema.reference.insert().values(version=1, definition=codec.encode(reference)))
                for axis in axes:
                    Transaction(connection, self.secret, self._decoded).axes.add(axis)
        self.setup = self._open()

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        """One consistent view, which does not hold up a writer."""
        with self._connection(write=False) as connection:
            yield Transaction(connection, self.secret, self._decoded)

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """All or nothing. The authors and standings that were fetched are written back as they were left."""
        with self._connection(write=True) as connection:
            transaction = Transaction(connection, self.secret, self._decoded)
            yield transaction
            transaction.flush()

    def drain_outbox(self) -> Iterator[Alert]:
        """Each undelivered alert, oldest first. One is marked delivered when the next is asked for."""
        while True:
            with self.read() as transaction:
                waiting = transaction.alerts.next_undelivered()
            if waiting is None:
                return
            yield waiting[1]
            with self.write() as transaction:
                transaction.alerts.mark_delivered(waiting[0])

    def position(self, partition: str) -> int | None:
        with self.read() as transaction:
            return transaction.records.position(partition)

    def set_position(self, partition: str, offset: int) -> None:
        with self.write() as transaction:
            transaction.records.set_position(partition, offset)

    def close(self) -> None:
        self._engine.dispose()

    def _open(self) -> Setup | None:
        with self._connection(write=False) as connection:
            if not _is_initialised(connection):
                return None
            current = migrations.is_current(connection)
            if connection.scalar(select(schema.store.c.secret_check)) != self.secret.check:
                raise PolarError(f"{self.folder / SECRET} is not the secret of this store: restore the right one")
        with self._connection(write=not current) as connection:
            if not current:
                migrations.migrate(connection, self.secret)
            return msgspec.json.decode(connection.execute(select(schema.store.c.setup)).scalar_one(), type=Setup)

    @contextmanager
    def _connection(self, write: bool) -> Iterator[Connection]:
        try:
            with self._engine.connect().execution_options(write=write) as connection, connection.begin():
                yield connection
        except DatabaseError as error:
            raise PolarError(f"the store in {self.folder} failed: {error.orig}. What it committed is kept.") from error


def _is_initialised(connection: Connection) -> bool:
    return inspect(connection).has_table(schema.store.name)
