"""An edit's text is scored, and its post still counts once."""

import pytest

from harness.commands import cli, write_posts
from polar_stream import Monitor, Settings
from polar_stream.feeds.batch import BATCH_RECORDS
from polar_stream.history.posts import read_posts
from tests.support import chatter, counts, reading

AXES = {"profile": "fast", "axes": "incel_jargon,repetition,coordination", "languages": "any", "threads": 1}
WORDS = "bus rain soup park dog bread train river music garden".split()  # noqa: SIM905


def edited(post, number):
    return post | {"text": f"The {WORDS[number % 10]} took the blackpill by the {WORDS[number // 10]}"}


def track(state):
    with reading(state) as transaction:
        (axis,) = (active for active in transaction.axes.active if active.axis.name == "incel_jargon")
        return next(author for author in transaction.authors if author.account == "ada").tracks[axis.id]


@pytest.fixture
def monitor(tmp_path):
    with Monitor(Settings(state=tmp_path, **AXES)) as monitor:
        yield monitor


def test_each_text_is_scored_once_wherever_the_batches_end(monitor, tmp_path):
    posts = chatter("ada", BATCH_RECORDS // 16)
    feed = [*posts[:1], *(version for n, post in enumerate(posts) for version in (post, edited(post, n)))]
    assert monitor.watch(iter(feed[:2])).scored == 1
    assert monitor.watch([*chatter("bo", 1), *feed]).scored == 2 * len(posts)
    assert monitor.watch(feed[::-1]).skipped == {"already_seen": len(feed)}
    assert counts(tmp_path) == {"ada": len(posts), "bo": 1}
    assert (track(tmp_path).posts, track(tmp_path).hits) == (len(posts), len(posts))


def test_a_post_hits_once_however_often_it_is_edited(monitor, tmp_path):
    posts = chatter("ada", 3)
    assert monitor.watch([*posts, *(edited(posts[2], n) for n in range(60))]).scored == 63
    assert (track(tmp_path).posts, track(tmp_path).hits, monitor.alerts()) == (3, 1, [])


def test_edits_raise_an_alert_whose_evidence_a_deletion_reaches(tmp_path):
    posts = chatter("ada", 60)
    with Monitor(Settings(state=tmp_path, **AXES)) as monitor:
        cli("axis", "set", "incel_jargon", "--alerts", "--state", tmp_path)
        monitor.watch(posts)
        monitor.watch([edited(post, n) for n, post in enumerate(posts)])
        (alert,) = cli("alerts", "--reveal", "--state", tmp_path).lines
        assert (alert["axis"], alert["posts"]) == ("incel_jargon", 60)
        assert all("blackpill" in hit["text"] for hit in alert["evidence"]) and alert["evidence"]
        monitor.watch([{"author": "ada", "id": post["id"], "deleted": True} for post in posts])
    assert "blackpill" not in cli("alerts", "--reveal", "--state", tmp_path).out
    assert not any(hit.text for hit in track(tmp_path).evidence)


def test_a_history_counts_an_edited_post_once_by_its_first_text(tmp_path):
    posts = chatter("ada", 5)
    first = write_posts(tmp_path / "first.jsonl", [*posts, edited(posts[0], 0)])
    later = write_posts(tmp_path / "later.jsonl", [edited(post, n) for n, post in enumerate(posts)])
    read = [post.text for batch in read_posts([first, later], Settings(**AXES)) for post in batch]
    assert read == [post["text"] for post in posts]
