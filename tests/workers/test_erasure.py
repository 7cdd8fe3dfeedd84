import json
import sqlite3
import subprocess
from contextlib import closing

import pytest

from polar_stream import Monitor, Settings
from polar_stream.outputs.local_sinks import Stdout
from polar_stream.store import clock, schema
from tests.support import cli, write_posts
from tests.workers.support import LIGHT, chatter, counts, reading, spam, status, watch, without


def evidence(state):
    """The ids of all posts whose words the store holds, wherever it does."""
    with reading(state) as transaction:
        tracks = [track for a in transaction.authors for track in a.tracks.values()]
        alerts = [*transaction.alerts.find(), *(alert for _, alert in transaction.alerts.queued(0))]
        return {hit.id for holder in (*tracks, *alerts) for hit in holder.evidence}


def with_a_backlog(state, *posts):
    """Leaves the alerts in the outbox too, since a sink that has fallen behind needs them."""
    watch(state, [], on_alert=print)
    watch(state, *posts, sinks=[Stdout()])


def test_forget_leaves_nothing_and_a_replay_brings_nothing_back(state, tmp_path):
    broken = [{"author": "zoë", "text": 5}, {"author": "zoëlle", "text": 5}]
    posts = spam("zoë") + spam("waits", 13) + without(chatter("untimed", 5), "time") + chatter("stays", 5) + broken
    with_a_backlog(state, write_posts(tmp_path / "posts.jsonl", posts))
    (alert,) = cli("alerts", "--state", state).lines
    with reading(state) as transaction:
        assert transaction.axes.named("repetition").standing.waiting and transaction.alerts.count_queued(0)
    (tmp_path / "list.txt").write_text("waits\n\nuntimed\nnobody\n")
    told = cli("forget", alert["token"], "--from", tmp_path / "list.txt", "--state", state)
    assert "Forgot 3 authors, with 1 alerts and 1 dead letters" in told.out and "number 4 of" in told.err
    assert all(word in told.out for word in ("sinks", "backups", "fitted axes"))

    for replay in ([], posts[::-1], without(spam("zoë"), "id")):
        watch(state, replay)
        assert counts(state) == {"stays": 5} and status(state)["counts"]["authors"] == 1
        with reading(state) as transaction:
            assert not [*transaction.alerts.find(), *transaction.alerts.queued(0)]
            assert not transaction.axes.named("repetition").standing.waiting
            assert not transaction.connection.execute(schema.excerpts.select()).all()
            assert {json.loads(letter.raw)["author"] for letter in transaction.dead_letters} == {"zoëlle"}

    watch(state, spam("zoë", first=100))
    (again,) = cli("alerts", "--state", state).lines
    assert counts(state)["zoë"] == 30 and again["token"] == alert["token"] and again["id"] != alert["id"]


def test_the_forgotten_bytes_leave_the_files_while_a_worker_has_them_open(folder):
    with Monitor(Settings(state=folder, **LIGHT)) as monitor:
        monitor.watch(spam("ada") + chatter("bo", 5))
        token = monitor.store.secret.token("ada")
        with closing(sqlite3.connect(folder / "store.db")) as database:
            rows = [database.execute(f"SELECT sealed FROM {t} WHERE token = ?", [token]) for t in ("authors", "alerts")]
            traces = [token.encode(), *(sealed[-40:] for found in rows for (sealed,) in found)]

        def on_disk():
            # In another process: closing the file in this one would drop SQLite's locks.
            files = subprocess.run(["cat", *folder.iterdir()], capture_output=True, check=True).stdout
            return [trace in files for trace in traces]

        assert on_disk() == [True] * 3
        cli("forget", "ada", "--state", folder)
        assert on_disk() == [False] * 3


@pytest.mark.parametrize("named", [True, False])
def test_a_deleted_post_loses_its_excerpt(state, named):
    with_a_backlog(state, spam("ada") + spam("bo", 5))
    held = evidence(state)
    gone = [min(id for id in held if id.startswith(author)) for author in ("ada", "bo")]
    watch(
        state, [{"id": id, "deleted": True} | ({"author": id.split("/")[0]} if named else {}) for id in gone], sinks=[]
    )
    assert evidence(state) == held - set(gone) and counts(state) == {"ada": 30, "bo": 5}


def test_a_deletion_holds_when_it_overtakes_its_post_and_not_for_another_author(folder):
    watch(folder, [{"id": "ada/2", "deleted": True}, {"id": "ada/3", "author": "bo", "deleted": True}])
    watch(folder, [*spam("ada", 5), {"id": "ada/4", "deleted": True}, {"id": "ada/1", "author": "bo", "deleted": True}])
    assert evidence(folder) == {"ada/1", "ada/3"}


def test_a_deleted_account_is_forgotten_once_however_the_feed_is_batched(state):
    before, after = spam("ada"), chatter("ada", 4, first=40)
    deletion = {"author": "ada", "deleted": "account", "time": before[-1]["time"] + 9000}
    summary = watch(state, [*before, deletion, *after])
    assert summary.scored == 34 and counts(state) == {"ada": 4} and not evidence(state)
    late = chatter("ada", 1, first=31)  # written before the deletion, and never seen
    assert watch(state, [deletion, *late]).skipped == {"already_seen": 1, "forgotten": 1}
    assert counts(state) == {"ada": 4} and not cli("alerts", "--state", state).lines


def test_things_expire_by_when_they_came_and_not_by_when_they_were_posted(state, monkeypatch):
    def days_later(days):
        monkeypatch.setattr(clock, "today", lambda: start + days)
        return cli("expire", "--state", state).lines[0]

    start = clock.today()
    old = [{**post, "time": post["time"] - 20 * 365 * 86400} for post in spam("idle") + spam("waits", 13)]
    watch(state, [*old, *chatter("active", 5), {"author": "", "text": ""}])
    assert days_later(30) == {} and days_later(31) == {"dead_letters": 1}
    assert days_later(90) == {} and evidence(state)
    assert days_later(91).keys() == {"excerpts", "post_keys"} and not evidence(state)
    watch(state, chatter("active", 1, first=5))
    assert days_later(365) == {"post_keys": 1} and len(cli("alerts", "--state", state).lines) == 1
    monkeypatch.setattr(clock, "today", lambda: start + 366)
    watch(state, [])  # which expires too
    assert counts(state) == {"active": 6} and not cli("alerts", "--state", state).lines


def test_the_store_keeps_the_times_it_was_given(folder, monkeypatch):
    with Monitor(Settings(state=folder, keep_authors=0, keep_seen=0, **LIGHT)) as monitor:
        monitor.watch(chatter("ada", 5))
    later = clock.today() + 5000
    monkeypatch.setattr(clock, "today", lambda: later)
    watch(folder, [])
    assert watch(folder, chatter("ada", 5)).scored == 0 and counts(folder) == {"ada": 5}
