"""Batches that are under way at the same time on PostgreSQL, each held just before it takes the common lock."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from pathlib import Path
from threading import Event, local

import numpy as np
import psycopg
import pytest

from harness.commands import cli, wait_for
from polar_stream import Monitor, Settings
from polar_stream.axes.scorers.coordination import Coordination
from polar_stream.feeds.sources import Sources
from polar_stream.pipeline.summary import Summary
from polar_stream.post import Deletion
from polar_stream.stats import fdr
from polar_stream.store.backends.postgres import Postgres
from polar_stream.store.privacy.erasure import apply_deletions
from polar_stream.store.transaction import Transaction
from tests.detection.test_groups import NOON, names, sentence
from tests.pipeline.test_groups import ring, sightings
from tests.support import LIGHT, chatter, counts, reading, spam, without

AXES = f"{LIGHT['axes']},automation,{Path(__file__).parents[1] / 'coordination.json'}"


class Workers:
    """Threads with a connection each. The store keeps nothing between transactions that they could share."""

    def __init__(self, database, monkeypatch):
        self.state, self.conflicts = database, []
        self.monitor = Monitor(Settings(state=database, **LIGHT | {"axes": AXES}))
        self.pool, self._own, self._gates = ThreadPoolExecutor(8), local(), []
        lock, is_conflict = Transaction.lock_common, Postgres.is_conflict

        def held(transaction):
            if gate := vars(self._own).pop("gate", None):
                gate[0].set()
                gate[1].wait()
            lock(transaction)

        monkeypatch.setattr(Transaction, "lock_common", held)
        monkeypatch.setattr(Postgres, "is_conflict", lambda *a: self.conflicts.append(a[1].orig) or is_conflict(*a))
        monkeypatch.setattr(self.monitor, "_core", nullcontext())  # or these would take turns

    def commit(self, records, gate=None):
        summary, monitor = Summary(), self.monitor
        vars(self._own)["gate"] = gate
        for piece in monitor._pieces(map(monitor._prepare, Sources([records], monitor.settings).ending(Event()))):
            monitor._finish(piece, False, None, summary)
        return summary

    def hold(self, records):
        """Returns what lets the batch go on, and gives its summary."""
        self._gates.append(gate := (Event(), Event()))
        running = self.pool.submit(self.commit, records, gate)
        wait_for(lambda: gate[0].is_set() or (running.done() and running.result()))
        return lambda: gate[1].set() or running.result()

    def start_and_block(self, job, *arguments):
        running = self.pool.submit(job, *arguments)
        with psycopg.connect(self.state, autocommit=True) as connection:
            wait_for(
                lambda: running.done() or connection.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchone()
            )
        assert not running.done(), running.result()
        return running

    def alerted(self):
        return sorted(alert["author"] for alert in cli("alerts", "--reveal", "--state", self.state).lines)

    def close(self):
        for _, opened in self._gates:
            opened.set()
        self.pool.shutdown()
        self.monitor.close()


@pytest.fixture
def workers(database, monkeypatch):
    with closing(Workers(database, monkeypatch)) as workers:
        yield workers


def check_bh(state):
    """The rejected tests are those of plain BH over all tests, and no two tests have one place in the order."""
    with reading(state) as transaction:
        active, alpha = transaction.axes.named("repetition"), fdr.ALPHA
        authors, alerting = list(transaction.authors), {w.id for w in transaction.axes.active if w.axis.alerts}
        places = [t.test.arrival for a in authors for axis, t in a.tracks.items() if t.test and axis in alerting]
        assert sorted(places) == list(range(1, transaction.arrivals.started(alerts=True) + 1))
        tracks = {author.token: author.tracks[active.id] for author in authors}
        qs = {token: fdr.weighted(t.test.p, t.test.arrival) for token, t in tracks.items() if t.test.p <= fdr.MAX_P}
        most = max((k for k, q in enumerate(sorted(qs.values()), 1) if q <= alpha * k), default=0)
        rejected = {token for token, q in qs.items() if q <= alpha * most}
        assert {token for token, track in tracks.items() if track.firing} == rejected
        assert sorted(alert.token for alert in transaction.alerts.find() if alert.axis == "repetition") == sorted(
            rejected
        )
        assert active.state.rejected == len(rejected)
        assert active.state.waiting == {token: q for token, q in qs.items() if token not in rejected}
        return len(rejected), len(active.state.waiting)


def bots(prefix, count):
    """Without times, so that they are no group."""
    return without([post for name in names(count, prefix) for post in spam(name, 20)], "time")


def test_a_batch_ends_while_another_is_under_way_and_what_they_share_adds_up(workers, folder):
    def town(prefix):
        return [post | {"community": "town"} for name in names(3, prefix) for post in chatter(name, 20)]

    first = workers.hold(town("a"))
    assert workers.commit(town("b")).scored == 60 == sum(counts(workers.state).values())
    assert first().scored == 60
    with Monitor(Settings(state=folder, **LIGHT | {"axes": AXES})) as alone:
        alone.watch(town("b"), town("a"))
    with reading(workers.state) as ours, reading(folder) as theirs:
        assert ours.counts.all()["posts"] == 120 and ours.authors.count() == 6
        for one, other in zip(ours.axes.active, theirs.axes.active, strict=True):
            assert (one.state.hit_rate, one.state.crowd) == (other.state.hit_rate, other.state.crowd)
        assert ours.axes.named("automation").state.crowd.accounts == 6
        assert ours.axes.named("repetition").state.hit_rate.bursts > 0
        (joined,), (whole,) = ours.communities.find(), theirs.communities.find()
        assert joined.posts == 120 and np.allclose(joined.vector, whole.vector, atol=1e-6)
    assert not workers.conflicts


def test_a_test_that_is_tipped_while_another_batch_has_its_author_is_rejected_by_that_batch(workers):
    workers.commit(spam("near", 13))
    assert check_bh(workers.state) == (0, 1)
    held = workers.hold(chatter("near", 1, first=13))
    workers.commit(bots("bot", 20))
    assert workers.alerted() == names(20, "bot")
    assert held().raised == 1
    assert check_bh(workers.state) == (21, 0)


def test_a_test_that_two_batches_tip_is_rejected_once(workers, monkeypatch):
    workers.commit(spam("near", 13))
    detector = Transaction.detector

    def overtaken(*arguments):
        copy = detector(*arguments)
        monkeypatch.setattr(Transaction, "detector", detector)
        workers.pool.submit(workers.commit, bots("early", 20)).result()
        return copy

    monkeypatch.setattr(Transaction, "detector", overtaken)
    assert workers.commit(bots("late", 20)).raised == 20
    assert check_bh(workers.state) == (41, 0)


def test_only_the_posts_of_an_author_whom_another_batch_has_wait_for_it(workers):
    workers.commit(chatter("ada", 1))
    held = workers.hold(chatter("ada", 2, first=1))
    both = workers.start_and_block(workers.commit, chatter("ada", 4, first=2) + chatter("bo", 5))
    assert counts(workers.state) == {"ada": 1, "bo": 5}
    assert (held().scored, both.result().scored, both.result().skipped) == (2, 8, {"already_seen": 1})
    assert counts(workers.state) == {"ada": 6, "bo": 5}


def test_a_ring_and_a_lockstep_are_found_across_batches_that_are_under_way(workers):
    ends = [workers.hold(ring(12)[start::4]) for start in range(4)]
    assert sum(end().raised for end in ends) == 1
    ends = [
        workers.hold([{"author": name, "time": NOON + 3700 * turn, "text": sentence(turn)} for turn in range(1, 5)])
        for name in names(3)
    ]
    assert sum(end().raised for end in ends) == 1
    found = [sorted(alert["members"]) for alert in cli("alerts", "--reveal", "--state", workers.state).lines]
    assert found == [names(12, "ring_"), names(3)]


@pytest.mark.parametrize("stored", [0, 3], ids=["new", "stored"])
@pytest.mark.parametrize("way", ["command", "feed"])
def test_forgetting_wins_a_race_with_a_commit(workers, way, stored):
    def forget():
        if way == "command":
            return workers.monitor.review.forget("bot")
        return workers.commit([{"author": "bot", "deleted": "account", "time": NOON + 10**7}])

    workers.commit(spam("bot", stored) + chatter("ada", 1))
    held = workers.hold(spam("bot"))
    forgetting = workers.start_and_block(forget)
    assert held().raised == 1
    forgetting.result()
    assert workers.commit(spam("bot", 5, first=30)).skipped == {"forgotten": 5}
    assert counts(workers.state) == {"ada": 1} and not workers.alerted()
    assert "bot" not in {one.account for one in sightings(workers.state)}
    with reading(workers.state) as transaction:
        assert transaction.authors.count() == 1 and not transaction.alerts.count_queued(0)


def test_a_first_post_waits_for_its_accounts_deletion(workers):
    held = workers.hold([{"author": "bot", "deleted": "account", "time": NOON + 10**7}])
    posting = workers.start_and_block(workers.commit, spam("bot"))
    held()
    assert posting.result().skipped == {"forgotten": 30} and not counts(workers.state)


def test_an_account_that_is_deleted_meanwhile_joins_no_group(workers):
    workers.commit(ring(6))
    held = workers.hold(ring(12, 6))
    workers.commit([{"author": "ring_000", "deleted": "account"}])
    held()
    (alert,) = cli("alerts", "--reveal", "--state", workers.state).lines
    assert sorted(alert["members"]) == names(12, "ring_")[1:]


@pytest.mark.parametrize("order", [1, -1])
def test_a_deleted_post_is_not_quoted_whichever_batch_ends_first(workers, order):
    deletions = [{"id": post["id"], "deleted": True} for post in spam("bot")]
    for end in [workers.hold(spam("bot")), workers.hold(deletions)][::order]:
        end()
    (alert,) = cli("alerts", "--reveal", "--state", workers.state).lines
    assert "cheap watches" not in cli("explain", alert["id"], "--reveal", "--state", workers.state).out


def test_a_post_that_is_deleted_meanwhile_is_not_quoted_by_a_group(workers, monkeypatch):
    prepare = Coordination.prepare
    monkeypatch.setattr(Coordination, "prepare", lambda *given: [one._replace(scam=0.9) for one in prepare(*given)])
    posts = [post | {"text": f"{post['text']} {7770 + number}"} for number, post in enumerate(ring(6))]
    workers.commit(posts[:4])
    held = workers.hold(posts[4:])
    workers.commit([{"id": "post_0", "deleted": True}])
    held()
    (alert,) = cli("alerts", "--state", workers.state).lines
    told = cli("explain", alert["id"], "--reveal", "--state", workers.state).out
    assert "hari 7771" in told and "hari 7770" not in told


def test_a_batch_that_needs_anothers_author_at_its_end_is_done_again_alone(workers):
    workers.commit(spam("bot"))
    held = workers.hold(chatter("bot", 1, first=30))
    deletions = [{"id": post["id"], "deleted": True} for post in spam("bot")]
    deleting = workers.start_and_block(workers.commit, deletions + chatter("ada", 2))
    assert (held().scored, deleting.result().scored) == (1, 2)
    assert [type(error) for error in workers.conflicts] == [psycopg.errors.LockNotAvailable]
    assert counts(workers.state) == {"bot": 31, "ada": 2}
    (alert,) = cli("alerts", "--reveal", "--state", workers.state).lines
    assert "cheap watches" not in cli("explain", alert["id"], "--reveal", "--state", workers.state).out


def test_eight_workers_on_posts_that_are_not_keyed_and_come_twice(workers):
    rng = random.Random(0)
    posts = [post for name in names(60) for post in spam(name, rng.randrange(9, 18))]
    posts = [post | {"community": f"c{rng.randrange(3)}"} for post in without(posts, "time")]
    feed = rng.sample(posts, len(posts)) + rng.sample(posts, 100) + [{"id": "gone", "deleted": True}] * 20
    rng.shuffle(feed)
    summaries = list(workers.pool.map(workers.commit, (feed[start::40] for start in range(40))))
    assert sum(summary.scored for summary in summaries) == len(posts)
    assert counts(workers.state) == Counter(post["author"] for post in posts)
    rejected, _ = check_bh(workers.state)
    assert 0 < rejected < 60 and sum(summary.raised for summary in summaries) == rejected
    with reading(workers.state) as transaction:
        assert (
            transaction.counts.all()["posts"] == sum(one.posts for one in transaction.communities.find()) == len(posts)
        )
        assert transaction.authors.count() == 60
    assert not any(isinstance(error, psycopg.errors.DeadlockDetected) for error in workers.conflicts)


def in_private(author, first=0):
    return [post | {"community": "Bo Lind", "personal": True} for post in chatter(author, 2, first=first)]


def posts_in_means(state):
    with reading(state) as transaction:
        return sum(one.posts for one in transaction.communities.find())


def test_an_accounts_deletion_reaches_a_private_chat_that_another_batch_is_adding_to(workers):
    workers.commit(in_private("bo"))
    held = workers.hold(in_private("cy"))
    erasing = workers.start_and_block(workers.commit, [{"author": "bo", "deleted": "account"}])
    held(), erasing.result()
    assert posts_in_means(workers.state) == 0
    assert [type(error) for error in workers.conflicts] == [psycopg.errors.LockNotAvailable]


def test_a_batch_does_not_write_back_a_mean_that_is_being_erased(workers):
    workers.commit(in_private("bo"))
    with workers.monitor.store.write(alone=False) as transaction:
        transaction.lock_common()
        apply_deletions(transaction, [Deletion("bo", None)])
        adding = workers.start_and_block(workers.commit, in_private("cy"))
    assert adding.result().scored == 2 == posts_in_means(workers.state) and not workers.conflicts
