"""Format 2's alerts: each has a subject, and columns to be filtered by."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Connection, Table, bindparam, select

from polar_stream.store.privacy.secret import Secret
from polar_stream.store.tables import schema

_PAGE = 500


def give_alerts_subjects(connection: Connection, secret: Secret) -> None:
    """The tables are altered, not made anew: a sink's progress is a number of the outbox, whose count must go on."""
    schema.alert_authors.create(connection)
    for statement in (
        "INSERT INTO alert_authors (token, alert) SELECT token, id FROM alerts",
        "DROP INDEX ix_alerts_token",
        "DROP INDEX ix_outbox_token",
        "ALTER TABLE alerts DROP COLUMN token",
        "ALTER TABLE outbox DROP COLUMN token",
        "ALTER TABLE alerts ADD COLUMN kind TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE alerts ADD COLUMN verdict TEXT",
        "ALTER TABLE alerts ADD COLUMN raised FLOAT",
        "ALTER TABLE outbox ADD COLUMN alert TEXT NOT NULL DEFAULT ''",
    ):
        connection.exec_driver_sql(statement)
    copied = {schema.alerts: {"kind": "kind", "verdict": "verdict"}, schema.outbox: {"alert": "id"}}
    for table, fields in copied.items():
        for page in _unsealed_pages(connection, secret, table):
            rows = []
            for number, alert in page.items():
                alert["subject"] = {"type": "author"} | {
                    key: alert.pop(key) for key in ("token", "account", "evidence")
                }
                columns = {column: alert[field] for column, field in fields.items()}
                rows.append({"row": number, "sealed": secret.seal_value(alert), **columns})
            connection.execute(table.update().where(table.c.number == bindparam("row")), rows)
        for index in table.indexes:
            index.create(connection, checkfirst=True)


def _unsealed_pages(connection: Connection, secret: Secret, table: Table) -> Iterator[dict[int, dict[str, Any]]]:
    page, after = select(table.c.number, table.c.sealed).order_by(table.c.number).limit(_PAGE), 0
    while rows := connection.execute(page.where(table.c.number > after)).all():
        yield {number: secret.unseal_value(sealed, dict) for number, sealed in rows}
        after = rows[-1].number
