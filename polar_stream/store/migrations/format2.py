"""The step from store format 1 to format 2."""

import json

from sqlalchemy import Connection, LargeBinary, select

from polar_stream.store.migrations.format2_alerts import give_alerts_subjects
from polar_stream.store.migrations.format2_authors import move_sketches
from polar_stream.store.privacy.secret import Secret
from polar_stream.store.tables import schema

_OLD_KEEP_SEEN = 90


def upgrade(connection: Connection, secret: Secret) -> None:
    _keep_keys_with_their_authors(connection)
    schema.followed.create(connection)
    _give_each_view_its_version(connection)
    move_sketches(connection, secret)
    give_alerts_subjects(connection, secret)


def _give_each_view_its_version(connection: Connection) -> None:
    setup = json.loads(connection.execute(select(schema.store.c.setup)).scalar_one())
    setup["versions"] = dict(zip(("words", "meaning"), setup.pop("models").split("-"), strict=False))
    connection.execute(schema.store.update().values(setup=json.dumps(setup).encode()))
    for row in connection.execute(schema.axes.select()).all():
        if (axis := json.loads(row.definition))["kind"] == "words":  # it reads that view alone
            definition = json.dumps(axis | {"models": setup["versions"]["words"]}).encode()
            connection.execute(schema.axes.update().where(schema.axes.c.id == row.id).values(definition=definition))


def _keep_keys_with_their_authors(connection: Connection) -> None:
    connection.exec_driver_sql(f"ALTER TABLE seen ADD COLUMN owner {LargeBinary().compile(connection.dialect)}")
    retention = json.loads(connection.execute(select(schema.store.c.retention)).scalar_one())
    if retention["keep_seen"] == _OLD_KEEP_SEEN:
        connection.execute(schema.store.update().values(retention=json.dumps(retention | {"keep_seen": None}).encode()))
