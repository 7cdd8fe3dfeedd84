"""How long things are kept. The store owns these times, so that a run without the settings file deletes nothing."""

from collections import Counter

import msgspec
from sqlalchemy import Column, select

from polar_stream.settings import Settings
from polar_stream.store import clock, schema
from polar_stream.store.erasure import remove_authors
from polar_stream.store.transaction import Transaction

_AUTHORS, _ROWS = 200, 5000  # in one step, so that other writers get their turn


class Retention(msgspec.Struct):
    """In days from when a thing reached the store; 0 is for ever."""

    keep_authors: int = 365
    keep_evidence: int = 90
    keep_dead_letters: int = 30
    keep_seen: int = 90


def retention(transaction: Transaction) -> Retention:
    stored = transaction.connection.execute(select(schema.store.c.retention)).scalar_one()
    return msgspec.json.decode(stored, type=Retention)


def set_retention(transaction: Transaction, settings: Settings) -> None:
    given = settings.model_dump(include=set(Retention.__struct_fields__), exclude_none=True)
    changed = msgspec.structs.replace(retention(transaction), **given)
    transaction.connection.execute(schema.store.update().values(retention=msgspec.json.encode(changed)))


def expire_some(transaction: Transaction) -> Counter[str]:
    """One bounded step. Returns what went, which is nothing once nothing is left to go."""
    keep = retention(transaction)
    idle = transaction.authors.idle(_first_kept(keep.keep_authors), _AUTHORS)
    remove_authors(transaction, idle)
    return +Counter(
        authors=len(idle),
        excerpts=transaction.excerpts.expire(_first_kept(keep.keep_evidence), _AUTHORS),
        dead_letters=_delete_old(transaction, schema.dead_letters.c.number, keep.keep_dead_letters),
        post_keys=_delete_old(transaction, schema.seen.c.key, keep.keep_seen),
    )


def _first_kept(days: int) -> int:
    return clock.today() - days if days else 0


def _delete_old(transaction: Transaction, key: Column, days: int) -> int:
    old = select(key).where(key.table.c.day < _first_kept(days)).order_by(key.table.c.day).limit(_ROWS)
    return transaction.connection.execute(key.table.delete().where(key.in_(old))).rowcount
