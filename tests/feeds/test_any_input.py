"""No record can crash the reader or spoil a vector, and none vanishes."""

import json
import math
from contextlib import suppress
from copy import deepcopy
from functools import reduce
from operator import getitem

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from harness.commands import cli
from polar_stream.errors import PolarError
from polar_stream.feeds.records import json_values
from polar_stream.feeds.records.messages import Messages
from polar_stream.monitor import Monitor
from polar_stream.post import Post, Skipped
from polar_stream.settings import Settings
from polar_stream.settings.reading import ReadSettings
from polar_stream.text.language import screen
from polar_stream.text.times import format_time
from tests.feeds.support import (
    FAST,
    bluesky_v1,
    bluesky_v2,
    lines,
    plain,
    read,
    reddit,
    saved,
    status,
    tweet_v1,
    tweet_v2,
)

PIECES = [
    "\0",
    "\ud800",
    "🚌",
    "\u200b",
    "\u0301",
    "[MASK]",
    "<p>",
    "&#0;",
    "&#xd800;",
    '"',
    "> ",
    "\n",
    "bus ",
    "\ufffe",
]
TEXTS = st.text(st.characters(), max_size=30) | st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
TIMES = st.text("0123456789-:+/. TZe", max_size=25)
SCALARS = st.none() | st.booleans() | st.integers() | st.just(10**400) | st.floats() | TEXTS | TIMES
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3), max_leaves=4
)
FACET = {"index": {"byteStart": 0, "byteEnd": 4}, "features": [{"$type": "app.bsky.richtext.facet#link", "uri": "u"}]}
SHAPES = [
    plain(0, id=1, url="u", community="c", votes=1, label="l", deleted=False, repost=False),
    bluesky_v1(0, text="é.c is late", facets=[FACET]),
    plain(0, links=["u"], hashtags=["t"], mentions=[{"id": 1}], reply_to="a", repost_of=None, quoted_text="q"),
    bluesky_v2(0),
    bluesky_v1(0, collection="app.bsky.feed.repost", subject={"uri": "u"}),
    bluesky_v1(0, reply={"parent": {"uri": "at://d/p"}}, embed={"record": {"uri": "u"}}, tags=["t"]),
    status(reblog={"id": "1", "content": "Bus", "mentions": [{"id": "2"}]}, quote={"content": "Tram"}),
    tweet_v1(
        retweeted_status={"id": 1, "entities": {"urls": [{"url": "u"}]}}, entities={"media": []}, quoted_status={}
    ),
    status(),
    {"event": "update", "payload": status()},
    {"event": "delete", "payload": "1"},
    tweet_v1(extended_tweet={"full_text": "Bus"}),
    {"delete": {"status": {"id_str": "1", "user_id_str": "7"}}},
    {"data": [tweet_v2(referenced_tweets=[{"type": "quoted"}], edit_history_tweet_ids=["1"])]},
    reddit(body="Bus", link_id="t3_a", permalink="p"),
    reddit(title="Bus", selftext="late", url="u", permalink="p", crosspost_parent_list=[{"title": "Tram"}]),
    {"user_id": 1, "label": "bot", "tweets": ["Bus", {"text": "Tram"}]},
]
READINGS = [ReadSettings(format=name) for name in ("auto", "plain", "bluesky", "mastodon", "twitter", "reddit")]
READINGS += [
    ReadSettings(fields={"author": "user.id", "text": "title+text"}),
    ReadSettings(community="c", since=10**9, sample=0.9),
]


def paths(value):
    inner = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [(key, *rest) for key, item in inner for rest in [(), *paths(item)]]


def changed(shape, path, value):
    record = deepcopy(shape)
    reduce(getitem, path[:-1], record)[path[-1]] = value
    return record


def check(raw, reading=READINGS[0]):
    records = Messages(reading, forwarding=True).records(raw, "here", b"origin")
    assert records
    for record in records:
        assert screen(record, ["en"]).identity
        if post := record.post:
            assert post.author.encode()
            assert f"{post.text}{post.words}{post.id}{post.url}{post.community}{post.label}".encode()
            assert post.time is None or format_time(post.time)
            assert math.isfinite(post.votes or 0)
            (forwarded,) = Messages(ReadSettings()).records(record.raw, "there", b"")
            assert forwarded.post == post


@settings(max_examples=25)
@given(VALUES)
@example([])
@example({})
@example(" ")
@example(10**400)
@example(math.inf)
@example("\ud800\0")
def test_any_value_in_any_field_of_any_platform(value):
    for shape in SHAPES:
        for path in paths(shape):
            for reading in READINGS:
                check(json.dumps(changed(shape, path, value)).encode(), reading)


@settings(max_examples=300)
@given(st.binary(max_size=60) | TIMES.map(lambda time: json.dumps(plain(0, time=time)).encode()))
def test_any_bytes_or_time_in_a_message(raw):
    check(raw)


@settings(max_examples=200)
@given(
    st.sampled_from([b"", b"author,text\n", b"author\ttext\n", b"[{", b"event:", b"\x1f\x8b\x08", b"BZh9", b"PAR1"]),
    st.lists(st.sampled_from([*(bytes([byte]) for byte in b'a,"\t\r\n\0\xff[]{}:\\'), lines([plain(0)])])).map(
        b"".join
    ),
)
def test_any_file_is_read_or_refused_with_a_message(tmp_path_factory, start, rest):
    with suppress(PolarError):
        for record in read(saved(tmp_path_factory.getbasetemp() / "any", start + rest)):
            assert record.place


@given(st.lists(st.dictionaries(TEXTS, VALUES, max_size=3), min_size=1, max_size=3), st.integers(1, 9))
def test_an_array_is_cut_into_its_items_wherever_the_reads_end(items, size):
    data = json.dumps(items).encode()
    blocks = [data[start : start + size] for start in range(0, len(data), size)]
    assert [raw for _, raw in json_values.split(data, blocks)] == [json.dumps(item).encode() for item in items]


@pytest.fixture(scope="module")
def monitor():
    with Monitor(Settings(profile="fast", axes="sentiment", languages="any")) as monitor:
        yield monitor


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from(["ada", "n\0l", "\ud800"]), TEXTS, st.none() | st.floats()), max_size=8))
@example([("ada", text, None) for text in ("", "🚌🚌", "\0", "\ud800", "ㅤ", "𓀀", "a" * 50_000, "[MASK]")])
def test_no_post_makes_a_vector_non_finite(monitor, posts):
    feed = [plain(0, time=None), *({"author": author, "text": text, "time": time} for author, text, time in posts)]
    assert monitor.watch(feed).records == len(feed)
    scores = [row.score for row in monitor.scores() if row.posts]
    assert scores
    assert all(map(math.isfinite, scores))


@pytest.mark.parametrize("value", [None, b""])
def test_a_null_kafka_value_is_skipped(value):
    assert [record.content for record in Messages(ReadSettings()).records(value, "", b"")] == [Skipped("null_value")]


def test_persian_tagged_as_english_is_skipped():
    (record,) = read([bluesky_v1(0, text="امروز اتوبوس خیلی دیر آمد و ما پیاده به خانه رفتیم", langs=["en"])])
    assert isinstance(record.content, Post)
    assert screen(record, ["en"]).content.reason == "language"


def test_every_record_of_a_run_is_accounted_for(tmp_path):
    feed = [
        plain(0),
        plain(0),
        plain(1, "bo", text="https://bus.example"),
        reddit(author="[deleted]", body="Bus"),
        {"limit": {}},
        {"a": 1},
    ]
    summary = cli("watch", saved(tmp_path / "posts.jsonl", lines(feed)), *FAST).err
    assert "6 records: 1 scored, 4 skipped" in summary
    assert all(part in summary for part in ("already_seen 1", "no_words 1", "deleted_author 1", "notice 1", "jsonl:6"))
