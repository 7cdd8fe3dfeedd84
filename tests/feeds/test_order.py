import json
import random
import tempfile
import tracemalloc
from threading import Event

import pytest

from harness.commands import cli
from polar_stream.errors import PolarError
from polar_stream.feeds.files import disk_sort as spool
from polar_stream.feeds.files import order
from polar_stream.feeds.records.messages import Messages
from polar_stream.feeds.sources import Sources
from polar_stream.settings import Settings
from tests.feeds.support import FAST, START, lines, outcomes, plain, posts, read, read_until_failure, saved, stream


@pytest.fixture
def small_runs(monkeypatch):
    monkeypatch.setattr(spool, "RUN_BYTES", 100_000)


@pytest.fixture
def short_windows(monkeypatch):
    monkeypatch.setattr(order, "WINDOW_SECONDS", 0)


def test_files_in_any_order_are_sorted_as_one(tmp_path, small_runs):
    records = [plain(number, f"author {number % 7}") for number in range(4000)]
    shuffled = random.Random(0).sample(records, len(records))
    paths = [saved(tmp_path / f"{part}.jsonl", lines(shuffled[part::2])) for part in range(2)]
    assert [post.text for post in posts(read(*paths))] == [record["text"] for record in records]
    assert [post.text for post in posts(read(paths[0], order="arrival"))] == [
        record["text"] for record in shuffled[::2]
    ]


def test_posts_of_one_time_or_of_none_keep_their_order(small_runs):
    rng = random.Random(0)
    records = [plain(n, id=n, time=rng.choice([None, START, START + 5, START + 9])) for n in range(3000)]
    found = posts(read(records))
    for time in (None, START, START + 5):
        assert [int(post.id) for post in found if post.time == time] == [r["id"] for r in records if r["time"] == time]


def test_numbered_posts_of_one_day_are_read_oldest_first(tmp_path):
    path = saved(tmp_path / "posts.csv", "id,author,date,text\n10,ada,2026-01-01,Later\n9,ada,2026-01-01,Earlier\n")
    assert [post.text for post in posts(read(path))] == ["Earlier", "Later"]


def test_a_deletion_follows_the_post_that_it_deletes():
    records = read([plain(9, id="a"), plain(1, id="b"), {"id": "a", "deleted": True}, plain(0, id="c")])
    assert [record.post and record.post.id for record in records] == ["c", "b", "a", None]


def test_a_drift_is_the_same_in_a_file_that_is_newest_first(tmp_path):
    rng = random.Random(0)
    words = "the a bus tram river lunch garden walked rain was early late quiet market bridge we saw and near"
    history = [plain(n, text="We saw " + " ".join(rng.sample(words.split(), 9))) for n in range(80)]
    history += [plain(n, text="Buy the best cheap watches in our shop today") for n in range(80, 140)]

    def alerts(records):
        found = cli("watch", saved(tmp_path / "posts.jsonl", lines(records)), *FAST, "--languages", "any").lines
        return [(alert["kind"], alert["status"], alert["posts"]) for alert in found]

    (alert,) = alerts(history[::-1])
    assert alert[2] > 80
    assert alerts(history) == [alert]


def test_memory_does_not_grow_with_one_authors_posts(tmp_path, small_runs, monkeypatch):
    monkeypatch.setattr(spool, "_CHUNK_BYTES", 1000)

    def peak(count):
        path = saved(tmp_path / "posts.jsonl", lines(plain(count - number) for number in range(count)))
        tracemalloc.start()
        try:
            assert sum(1 for _ in stream(path, min_posts=2)) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(20_000) < 1.5 * peak(2000)


def test_sorting_leaves_no_named_file_and_says_when_it_has_no_room(tmp_path, small_runs, monkeypatch):
    records = [plain(number) for number in range(3000)]
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    reading = stream(records)
    next(reading)
    assert not list(tmp_path.iterdir())
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    assert "Set TMPDIR" in read_until_failure(records)[1]


def test_a_stop_while_reading_scores_nothing_out_of_order():
    stop = Event()

    class Stopping(list):
        def __iter__(self):
            yield from (plain(9), plain(8))
            stop.set()
            yield plain(1)

    assert not list(Sources([Stopping()], Settings()).ending(stop))


def test_a_long_stream_that_runs_backwards_is_refused_or_sorted_on_request(short_windows):
    records = [plain(3000 - number) for number in range(3000)]
    assert "--order time" in read_until_failure(iter(records))[1]
    assert [post.text for post in posts(read(iter(records), order="time"))] == [r["text"] for r in records[::-1]]
    assert len(read(iter(records), order="arrival")) == 3000


def test_a_stream_grouped_by_author_or_a_little_out_of_order_is_read(short_windows):
    rng = random.Random(0)
    grouped = [plain(number, f"author {author}") for author in range(10) for number in range(300)]
    jittered = [plain(number, time=START + number + rng.randrange(600)) for number in range(3000)]
    jittered[5]["time"] = 4_000_000_000
    assert outcomes(read(iter(grouped + jittered))) == {"post": 6000}


@pytest.mark.parametrize("time", [0, -1, "0001-01-01T00:00:00Z", "2999-01-01T00:00:00Z", "9999-12-31", 1e300])
def test_an_absurd_time_counts_as_none_and_the_post_still_counts_once(time, caplog):
    first, again = read([plain(0, time=time)]), read([plain(0, time=time)])
    assert posts(first)[0].time is None
    assert first[0].identity == again[0].identity
    assert "before 1980 or in the future" in caplog.text


FORUM = [plain(n, f"author {n % 4}", community="Town" if n % 2 else "food") for n in range(12)]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"community": "r/town, other"}, {"post": 6, "other_community": 6}),
        ({"since": START + 3 * 3600, "until": "2023-11-15T03:13:20Z"}, {"post": 2, "too_early": 3, "too_late": 7}),
        ({"sample": 1e-9}, {"not_sampled": 12}),
    ],
)
def test_files_and_messages_take_the_same_subset(settings, expected):
    feed = [*FORUM, {"id": "gone", "deleted": True}]
    messages = Messages(Settings(**settings))
    from_kafka = [record for post in feed for record in messages.records(json.dumps(post).encode(), "", b"")]
    assert outcomes(read(feed, **settings)) == outcomes(from_kafka) == expected | {"delete": 1}


def test_min_posts_counts_what_the_other_filters_keep():
    feed = [*FORUM, plain(20, "author 1", text="RT @bo: theirs"), plain(21, "author 1", time=None)]
    records = read(feed, since=START + 2 * 3600, min_posts=3)
    assert {post.author for post in posts(records)} == {"author 2", "author 3"}
    assert outcomes(records) == {"post": 6, "few_posts": 5, "too_early": 2, "no_time": 1}
    with pytest.raises(PolarError, match="--min-posts"):
        Sources(["kafka://localhost:1/posts"], Settings(state="state", min_posts=3))


def test_a_sample_takes_whole_authors_by_its_seed():
    feed = [plain(number, f"author {number % 1000}") for number in range(2000)]

    def authors(**settings):
        found = [post.author for post in posts(read(feed, **settings))]
        assert len(found) == 2 * len(set(found))
        return set(found)

    assert 70 < len(authors(sample="10%")) < 130
    assert authors(sample=0.1) < authors(sample=0.2) != authors(sample=0.2, seed=1)


def test_what_one_run_left_out_or_misread_is_new_to_the_next(tmp_path):
    path = saved(tmp_path / "own.csv", "who,text,community\nada,The bus was late,town\nbo,The soup was cold,food\n")
    watch = ["watch", path, *FAST, "--state", tmp_path / "state"]
    assert "dead letter" in cli(*watch, "--field", "author=who", "--field", "time=who", code=1).err
    assert "1 scored, 1 skipped (other_community 1)" in cli(*watch, "--field", "author=who", "--community", "town").err
    assert "1 scored, 1 skipped (already_seen 1)" in cli(*watch, "--field", "author=who").err


@pytest.mark.parametrize("impossible", [0, -5, "1970-01-01", 9_999_999_999, "2999-01-01T00:00:00Z"])
@pytest.mark.parametrize("flags", [{}, {"since": "2020-01-01"}, {"until": "2100-01-01"}])
def test_a_time_that_cannot_be_true_is_read_as_none_is(impossible, flags):
    def found(time):
        records = read([plain(3), plain(2), plain(7, time=time), plain(8, time=time), plain(9)], **flags)
        return [(post.text, post.time) for post in posts(records)], outcomes(records)

    assert found(impossible) == found(None)
