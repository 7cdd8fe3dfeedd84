"""What keeps writers apart on PostgreSQL. SQLite has one writer at a time, so there these do nothing.

A writer waits for them only in this order, so no two can wait for each other:

1. The write lock, which batches share, and which any other writer has alone.
2. The rows of a batch's authors, and then those of its records, each in the order of their keys. Then those of its
   lane, which only the holder of the common lock can have.
3. The common lock, for what all batches change. Whoever has it waits for nothing else.
"""

from sqlalchemy import Connection

from polar_stream.errors import PolarError
from polar_stream.store.backends.sql import is_postgres

WRITE_LOCK, COMMON_LOCK, _LANE_LOCKS = range(0x706F6C72, 0x706F6C75)
LANES = 256


class Conflict(PolarError):
    """Another writer has what this one needs. It would not, if this one had the write lock alone."""


def lock_common(connection: Connection) -> None:
    if is_postgres(connection):
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({COMMON_LOCK})")


def take_lane(connection: Connection) -> int:
    """The lowest number that no other writer has. A total that is kept as a row for each lane needs no lock."""
    if not is_postgres(connection):
        return 0
    free = f"SELECT n FROM generate_series(0, {LANES - 1}) n WHERE pg_try_advisory_xact_lock({_LANE_LOCKS}, n) LIMIT 1"
    if (lane := connection.exec_driver_sql(free).scalar()) is None:
        raise Conflict(f"more than {LANES} workers are committing at once")
    return lane
