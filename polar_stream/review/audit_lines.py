"""The audit log: looks as they are written to it, and its entries as an admin reads them."""

from typing import TypedDict

from polar_stream.store.tables.audit import AuditEntry
from polar_stream.store.transaction import Transaction
from polar_stream.text.times import format_time


class AuditLine(TypedDict):
    number: int
    time: str | None
    user: str
    action: str
    authors: list[str]  # tokens
    alert: str | None
    detail: str


def add_looks(entries: list[AuditEntry], transaction: Transaction) -> None:
    """An author may have been erased meanwhile."""
    for entry in entries:
        entry.authors = transaction.authors.existing(entry.authors)
        transaction.audit.add(entry)


def audit_line(number: int, entry: AuditEntry) -> AuditLine:
    return AuditLine(
        number=number,
        time=format_time(entry.time),
        user=entry.user,
        action=entry.action,
        authors=entry.authors,
        alert=entry.alert,
        detail=entry.detail,
    )
