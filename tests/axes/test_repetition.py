"""What `repetition` counts, and which identical rows are separate posts."""

import random

from hypothesis import given
from hypothesis import strategies as st

from harness.commands import write_posts
from polar_stream import Monitor, Settings
from polar_stream.feeds.files.entries import read_objects
from polar_stream.feeds.records.reader import Reader
from tests.support import counts, watch

SLOGANS = ["Vote Smith for real change", "stop the steal", "坚决支持国家统一反对分裂", "加微信领取免费礼品"]
COURTESIES = ["thanks a lot", "Thank you so much!", "good luck to you", "lol", "muchas gracias amigo", "非常感谢你"]


def test_a_short_or_unspaced_slogan_alerts_and_a_courtesy_does_not():
    with Monitor(Settings(profile="fast", axes="repetition", reveal=True)) as monitor:
        monitor.watch([{"author": text, "text": text} for text in SLOGANS + COURTESIES for _ in range(40)])
        assert {alert["author"] for alert in monitor.alerts()} == set(SLOGANS)


def test_identical_rows_with_only_a_date_are_separate_posts_and_count_once(state, tmp_path):
    def rows(author, time, count, **more):
        return [{"author": author, "text": SLOGANS[0], "time": time, **more}] * count

    first = rows("dated", "2024-01-31", 30) + rows("timed", "2024-01-31T09:30:00Z", 3)
    first += rows("with_id", "2024-01-31", 3, id="1")
    overlapping = rows("dated", "2024-01-30", 2) + rows("dated", "2024-01-31", 31)
    for posts, dated in ((first, 30), (first, 30), (overlapping, 33)):
        watch(state, write_posts(tmp_path / "posts.jsonl", posts))
        assert counts(state) == {"dated": dated, "timed": 1, "with_id": 1}


@given(st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from("xy"), st.integers(1, 3)), min_size=1), st.integers())
def test_the_identities_of_dated_rows_are_distinct_and_the_same_in_any_order(rows, seed):
    def identities(rows):
        records = [{"author": author, "text": text, "time": f"2024-01-0{day}"} for author, text, day in rows]
        return {entry.finish().identity for entry in read_objects(records, Reader(Settings()))}

    assert len(identities(rows)) == len(rows)
    assert identities(random.Random(seed).sample(rows, len(rows))) == identities(rows)
