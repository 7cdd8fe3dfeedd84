"""Forgetting authors on request, and on their platform's word."""

import time
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from polar_stream.post import Deletion, own_pages
from polar_stream.store.privacy.secret import TOKEN
from polar_stream.store.tables.audit import ERASE, AuditEntry
from polar_stream.store.transaction import Transaction

if TYPE_CHECKING:
    from polar_stream.store.store import Store


class Erased(NamedTuple):
    unknown: list[str]  # the names that stood for no stored author
    alerts: int
    dead_letters: int


def apply_deletions(transaction: Transaction, deletions: Sequence[Deletion]) -> None:
    transaction.excerpts.delete([deletion for deletion in deletions if deletion.id is not None])
    if accounts := {d.author: d.time for d in deletions if d.id is None and d.author is not None}:
        if known := transaction.authors.find(map(transaction.secret.token, accounts)):
            transaction.audit.add(AuditEntry("(the feed)", ERASE, list(known)))
        _forget(transaction, accounts)


def forget_named(transaction: Transaction, names: Sequence[str], by: str) -> Erased:
    """Each name is a token or an account id. All that they wrote until now stays out, read by this store or not."""
    tokens = {name: transaction.authors.token_of(name) for name in names}
    stored = transaction.authors.find(tokens.values())
    accounts = [stored[token].account if token in stored else name for name, token in tokens.items()]
    unknown = [name for name, token in tokens.items() if token not in stored]
    transaction.tombstones.add_tokens(filter(TOKEN.fullmatch, unknown), now := time.time())
    erased = Erased(unknown, *_forget(transaction, dict.fromkeys(accounts, now)))
    transaction.audit.add(
        AuditEntry(by, ERASE, [n if n in unknown and TOKEN.fullmatch(n) else t for n, t in tokens.items()])
    )
    return erased


def _forget(transaction: Transaction, accounts: Mapping[str, float | None]) -> tuple[int, int]:
    """Posts up to the time given for an account, or up to its newest in the store, stay out for good."""
    authors = transaction.authors.find(map(transaction.secret.token, accounts))
    newest = {author.account: author.newest for author in authors.values()}
    transaction.tombstones.add(
        {account: max(filter(None, (at, newest.get(account))), default=None) for account, at in accounts.items()}
    )
    transaction.communities.remove(transaction.communities.key(page) for one in accounts for page in own_pages(one))
    return remove_authors(transaction, authors), transaction.dead_letters.erase(accounts)


def remove_authors(transaction: Transaction, tokens: Collection[str]) -> int:
    """With their evidence, alerts and private chats, and their places in groups and BH's queue. Counts the alerts."""
    if not tokens:
        return 0
    transaction.authors.flush()
    transaction.communities.remove({key for one in transaction.authors.find(tokens).values() for key in one.personal})
    transaction.authors.remove(tokens)
    transaction.excerpts.remove(tokens)
    transaction.groups.remove(tokens)
    transaction.allowances.remove(tokens)
    transaction.audit.remove(tokens)
    for active in transaction.axes.active:
        for token in tokens:
            active.state.waiting.pop(token, None)
    return transaction.alerts.remove(tokens)


def wait_for_sinks(store: Store) -> None:
    """Wait out the turns that are under way, so that nothing which a sink read before now is still to be sent."""

    def turns(transaction: Transaction) -> set[tuple[str, float]]:
        return {(name, progress.held_until) for name, progress in transaction.sinks.all().items() if progress.is_held}

    under_way = store.with_retries(turns, write=False)
    while under_way := under_way & store.with_retries(turns, write=False):
        time.sleep(0.05)
