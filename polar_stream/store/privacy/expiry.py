"""How long things are kept. The store owns these times, so that a run without the settings file deletes nothing."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

import msgspec
from sqlalchemy import select

from polar_stream.detection.groups.sighting import KEPT_DAYS
from polar_stream.settings import Settings
from polar_stream.store import clock
from polar_stream.store.privacy.erasure import remove_authors
from polar_stream.store.tables import schema
from polar_stream.store.transaction import Transaction

if TYPE_CHECKING:
    from polar_stream.store.store import Store

_AUTHORS, _ROWS = 200, 5000  # in one step, so that other writers get their turn


class Retention(msgspec.Struct):
    """In days from when a thing reached the store; 0 is for ever."""

    keep_authors: int = 365
    keep_evidence: int = 90
    keep_dead_letters: int = 30
    keep_seen: int | None = None  # None is as long as the post's author
    keep_audit: int = 365


def retention(transaction: Transaction) -> Retention:
    stored = transaction.connection.execute(select(schema.store.c.retention)).scalar_one()
    return msgspec.json.decode(stored, type=Retention)


def set_retention(transaction: Transaction, settings: Settings) -> None:
    given = settings.model_dump(include=set(Retention.__struct_fields__), exclude_none=True)
    changed = msgspec.structs.replace(retention(transaction), **given)
    transaction.connection.execute(schema.store.update().values(retention=msgspec.json.encode(changed)))


def expiry_steps(store: Store) -> Iterator[Counter[str]]:
    """One round, in bounded steps, each with what went. The bulk of it does not stop other workers."""
    for step, alone in ((_expire_content, True), (_expire_keys, False)):
        while (expired := store.with_retries(step, alone=alone)) is not None:
            yield expired


def _expire_content(transaction: Transaction) -> Counter[str] | None:
    """Returns what went, or None once there is nothing left to do."""
    keep = retention(transaction)
    idle = transaction.authors.idle(_first_kept(keep.keep_authors), _AUTHORS)
    # A receiver drops an alert whose id it has had, so one who returns must not count their episodes from 1 again.
    alerted = [
        a
        for a in transaction.authors.find(idle).values()
        if any(t.episodes or t.urgent_alerts for t in a.tracks.values())
    ]
    transaction.tombstones.add({author.account: None for author in alerted}, erased=False)
    remove_authors(transaction, idle)  # with their chats' means, which no later `forget` could trace to them
    expired = +Counter(
        authors=len(idle),
        excerpts=transaction.excerpts.expire(_first_kept(keep.keep_evidence), _AUTHORS),
        dead_letters=transaction.dead_letters.expire(_first_kept(keep.keep_dead_letters), _ROWS),
        allowances=transaction.allowances.expire(),
        audit_entries=transaction.audit.expire(_first_kept(keep.keep_audit), _AUTHORS),
        community_days=transaction.community_days.expire(_first_kept(keep.keep_authors), _ROWS),
    )
    return expired or None


def _expire_keys(transaction: Transaction) -> Counter[str] | None:
    """These are a row or more for each post. It leaves out any that a batch has locked, and so waits for none."""
    keep = retention(transaction)
    key_days = keep.keep_authors if keep.keep_seen is None else keep.keep_seen
    keys, renewed = transaction.records.expire(_first_kept(key_days), _ROWS, with_authors=keep.keep_seen is None)
    sightings = transaction.groups.expire(max(map(_first_kept, (KEPT_DAYS, keep.keep_evidence))), _ROWS)
    expired = +Counter(post_keys=keys, group_index=sightings)
    return expired if expired or renewed else None


def _first_kept(days: int) -> int:
    return clock.today() - days if days else 0
