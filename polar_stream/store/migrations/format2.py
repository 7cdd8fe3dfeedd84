"""The step from store format 1 to format 2."""

import json

from sqlalchemy import Connection, LargeBinary, select

from polar_stream.store.privacy.secret import Secret
from polar_stream.store.tables import schema

_OLD_KEEP_SEEN = 90


def upgrade(connection: Connection, secret: Secret) -> None:
    _keep_keys_with_their_authors(connection)
    schema.followed.create(connection)


def _keep_keys_with_their_authors(connection: Connection) -> None:
    connection.exec_driver_sql(f"ALTER TABLE seen ADD COLUMN owner {LargeBinary().compile(connection.dialect)}")
    retention = json.loads(connection.execute(select(schema.store.c.retention)).scalar_one())
    if retention["keep_seen"] == _OLD_KEEP_SEEN:
        connection.execute(schema.store.update().values(retention=json.dumps(retention | {"keep_seen": None}).encode()))
