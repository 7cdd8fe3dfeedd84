"""Writes the sample store of the present format. Run it once for each new format, and keep the older samples."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from polar_stream import Monitor, Settings
from polar_stream.store.erasure import forget_named
from polar_stream.store.migrations import current_format
from tests.workers.support import LIGHT, chatter, spam

folder = Path(__file__).with_name(f"format{current_format()}")
assert not folder.exists()
posts = [{**post, "community": "town"} for post in chatter("ada", 12)]
posts += [*spam("bot"), *spam("suspect", 5), *chatter("gone", 2), {"author": "bo"}]
with Monitor(Settings(state=folder, keep_authors=0, keep_evidence=0, keep_dead_letters=0, **LIGHT)) as monitor:
    with suppress(ZeroDivisionError):  # so that the alert stays in the outbox
        monitor.watch(posts, on_alert=lambda alert: 1 / 0)
    with monitor.store.write() as transaction:
        forget_named(transaction, ["gone"])
        progress = transaction.sinks.all()["on_alert"]
        progress.holder = ""  # this host's name
        transaction.sinks.save("on_alert", progress)
with closing(sqlite3.connect(folder / "store.db")) as database:
    database.executescript("PRAGMA journal_mode=DELETE; PRAGMA page_size=1024; VACUUM")  # to keep the file small
for lock in folder.glob("*.lock"):
    lock.unlink()
