"""Bring a store of any earlier format up to this release's."""

from collections.abc import Callable

from sqlalchemy import Connection, select

from polar_stream.errors import PolarError
from polar_stream.store.migrations import format2
from polar_stream.store.privacy.secret import Secret
from polar_stream.store.tables import schema

# The step at index i turns format i + 1 into format i + 2. Each format keeps a sample store in tests/store/.
STEPS: list[Callable[[Connection, Secret], None]] = [format2.upgrade]


def current_format() -> int:
    return len(STEPS) + 1


def is_current(connection: Connection) -> bool:
    found = _stored_format(connection)
    if found > current_format():
        raise PolarError(f"the store has format {found}, and this release reads up to {current_format()}: upgrade it")
    return found == current_format()


def migrate(connection: Connection, secret: Secret) -> None:
    """Run in one transaction, so that an interrupted upgrade leaves the store as it was."""
    for step in STEPS[_stored_format(connection) - 1 :]:
        step(connection, secret)
    connection.execute(schema.store.update().values(format=current_format()))


def _stored_format(connection: Connection) -> int:
    return connection.execute(select(schema.store.c.format)).scalar_one()
