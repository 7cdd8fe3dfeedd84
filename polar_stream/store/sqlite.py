"""SQLite, set up for one writer at a time and readers beside it."""

import sqlite3
from pathlib import Path

from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, create_engine, event

LOCK_SECONDS = 120


def connect(path: Path) -> Engine:
    with FileLock(path.with_suffix(".lock"), mode=0o600):  # SQLite does not wait its turn to change the journal mode
        if not path.exists():
            path.touch(0o600)  # the journal files take their mode from this one
        engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": LOCK_SECONDS, "isolation_level": None},
            hide_parameters=True,
        )
        event.listen(engine, "connect", _configure)
        event.listen(engine, "begin", _begin)
        engine.connect().close()
    return engine


def _configure(connection: sqlite3.Connection, _: object) -> None:
    for pragma in ("page_size=16384", "journal_mode=WAL", "synchronous=FULL"):
        connection.execute(f"PRAGMA {pragma}")


def _begin(connection: Connection) -> None:
    # A writer locks at once: a lock upgraded halfway fails without waiting.
    connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("write") else "BEGIN")
