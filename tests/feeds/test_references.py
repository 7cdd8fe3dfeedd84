"""A post's links, hashtags, mentions, reply target, original and quotation, from every format."""

import json
import time

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from polar_stream.feeds.records import references
from polar_stream.feeds.records.messages import Messages
from polar_stream.feeds.records.names import MAX_NAME
from polar_stream.post import Post, Skipped
from polar_stream.settings.reading import ReadSettings
from tests.feeds.support import START, bluesky_v1, bluesky_v2, plain, read, reddit, saved, status, tweet_v1, tweet_v2

A, B = "https://a.example/x,y?z=1&w=2", "https://b.example/"
ORIGINAL = "at://did:plc:bo/app.bsky.feed.post/k"
NOTHING = {"links": (), "hashtags": (), "mentions": (), "reply_to": None, "repost_of": None}
NOTHING |= {"repost": False, "quoted": ""}


def record_of(value, origin=b"", **reading):
    (record,) = Messages(ReadSettings(**reading), forwarding=True).records(json.dumps(value).encode(), "", origin)
    return record


def found(post):
    return {name: getattr(post, name) for name, empty in NOTHING.items() if getattr(post, name) != empty}


def facet(kind, **value):
    return {"features": [{"$type": f"app.bsky.richtext.facet#{kind}", **value}]}


def bluesky_repost(**fields):
    return bluesky_v1(0, collection="app.bsky.feed.repost", subject={"uri": ORIGINAL}) | fields


V1_ENTITIES = {
    "urls": [{"url": "https://t.co/a", "expanded_url": A}],
    "media": [{"url": "https://t.co/b", "expanded_url": B}],
    "hashtags": [{"text": "Bus"}],
    "user_mentions": [{"id": 8, "id_str": "8", "screen_name": "bo"}],
}
V2_ENTITIES = {"urls": V1_ENTITIES["urls"], "hashtags": [{"tag": "Bus"}], "mentions": [{"id": "8", "username": "bo"}]}
TWEET = "@bo the #Bus https://t.co/a"
TOOT = (
    '<p><a href="https://town.example/@bo" class="u-url mention">@<span>bo</span></a> the '
    '<a href="https://town.example/tags/bus" class="mention hashtag" rel="tag">#<span>Bus</span></a> '
    f'<a href="{A.replace("&", "&amp;")}" rel="nofollow">is late</a></p>'
)
REPLY = {"links": (A,), "hashtags": ("bus",), "mentions": ("8",), "reply_to": "8"}
CASES = [
    (plain(0), {}),
    (
        plain(0, text=f"@cy @user #Bus {B}", links=[A, B], mentions=["@bo", 9], reply_to="@bo"),
        {"links": (A, B), "hashtags": ("bus",), "mentions": ("bo", "9", "cy"), "reply_to": "bo"},
    ),
    (plain(0, repost_of=17.0), {"repost": True, "repost_of": "17"}),
    (plain(0, repost_of="1.66E+18"), {"repost": True}),
    (plain(0, text="RT @bo: late"), {"repost": True, "mentions": ("bo",), "quoted": "RT @bo: late"}),
    (plain(0, text='He said "it was late" again', quoted_text="Theirs"), {"quoted": '"it was late"\nTheirs'}),
    (
        tweet_v1(
            extended_tweet={"full_text": TWEET, "entities": V1_ENTITIES},
            entities={"urls": [{"expanded_url": "https://x.example/itself"}]},
            in_reply_to_user_id_str="8",
            quoted_status=tweet_v1(text="Theirs &amp; more"),
        ),
        REPLY | {"links": (A, B), "quoted": "Theirs & more"},
    ),
    (
        tweet_v1(entities={"urls": []}, retweeted_status=tweet_v1(id_str="5", entities=V1_ENTITIES)),
        {"repost": True, "repost_of": "5", "links": (A, B), "hashtags": ("bus",)},
    ),
    (tweet_v2(text=TWEET, entities=V2_ENTITIES, in_reply_to_user_id="8"), REPLY),
    (tweet_v2(text=TWEET), {"links": ("https://t.co/a",), "hashtags": ("bus",), "mentions": ("bo",)}),
    (tweet_v2(referenced_tweets=[{"type": "retweeted", "id": "5"}]), {"repost": True, "repost_of": "5"}),
    (tweet_v2(referenced_tweets=[{"type": "quoted", "id": "5", "text": "Theirs"}]), {"quoted": "Theirs"}),
    (
        tweet_v2(text=TWEET, in_reply_to_user_id="8")
        | {"entities.urls": json.dumps([A]), "entities.mentions": json.dumps(V2_ENTITIES["mentions"])},
        REPLY,
    ),
    (tweet_v2(mentions=["bo"], reply_to="bo"), {"mentions": ("bo",), "reply_to": "bo"}),
    ({"user_id": 9, "tweets": [tweet_v2(text=TWEET, entities=V2_ENTITIES, in_reply_to_user_id=8)]}, REPLY),
    ({"user_id": 9, "tweets": [f"@bo see {B}"]}, {"links": (B,), "mentions": ("bo",)}),
    (status(TOOT, mentions=[{"id": "8", "acct": "bo"}], tags=[{"name": "bus"}], in_reply_to_account_id="8"), REPLY),
    (status("", reblog=status(id="5")), {"repost": True, "repost_of": "5", "quoted": "The bus was late"}),
    (status(quote={"state": "accepted", "quoted_status": status("<p>Theirs</p>")}), {"quoted": "Theirs"}),
    (status(quote={"quoted_status": status(visibility="private")}), {}),
    (
        bluesky_v2(
            0,
            text="@bo.example the #Bus",
            facets=[facet("mention", did="did:plc:bo"), facet("tag", tag="Bus"), facet("link", uri=A)],
            embed={"external": {"uri": B}},
            reply={"parent": {"uri": ORIGINAL}},
        ),
        {"links": (A, B), "hashtags": ("bus",), "mentions": ("did:plc:bo",), "reply_to": "did:plc:bo"},
    ),
    (bluesky_v1(0, embed={"record": {"uri": ORIGINAL}}), {"links": (ORIGINAL,)}),
    (bluesky_repost(), {"repost": True, "repost_of": ORIGINAL}),
    (
        reddit(body=f"&gt; theirs\n\nu/cy, [see]({B})", parent_id="t3_z", link_id="t3_z", link_author="bo"),
        {"links": (B,), "mentions": ("cy",), "reply_to": "bo", "quoted": "> theirs"},
    ),
    (reddit(body="Late", parent_id="t1_y", link_id="t3_z", link_author="bo"), {}),
    (reddit(body="Late", parent_author="[deleted]"), {}),
    (reddit(title="Bus", url=A, is_self=False), {"links": (A,)}),
    (reddit(title="Bus", url="https://www.reddit.com/r/Town/a1/", permalink="/r/Town/a1/"), {}),
    (
        reddit(title="Bus", url="/r/City/b2/", crosspost_parent_list=[{"title": "Theirs"}]),
        {"links": ("https://www.reddit.com/r/City/b2/",), "quoted": "Theirs"},
    ),
]


@pytest.mark.parametrize(("value", "expected"), CASES)
def test_every_format_fills_them_and_publish_carries_them(value, expected):
    record = record_of(value, dates="dmy")  # with a setting, what is forwarded is the plain record
    assert found(record.post) == expected
    assert isinstance(record.content, Skipped) == record.post.repost
    assert record_of(json.loads(record.raw)).content == record.content


def test_a_bare_link_is_skipped_with_its_post():
    content = record_of(plain(0, text=B)).content
    assert (content.reason, content.post.links) == ("no_words", (B,))


def test_a_bluesky_repost_has_its_author_and_keeps_the_identity_that_stores_hold():
    record = record_of(bluesky_repost(), b"its origin")
    assert (record.content.reason, record.post.author, record.post.time) == ("repost", "did:plc:ada", START)
    assert record.identity == b"its origin"


@pytest.mark.parametrize("fault", [{"time_us": "soon"}, {"did": ["d"]}, {"did": "d" * MAX_NAME}])
def test_a_broken_bluesky_repost_is_no_dead_letter(fault):
    assert record_of(bluesky_repost(**fault)).content == Skipped("not_a_post")


@pytest.mark.parametrize("value", ["", " ", "NULL", "NaN", "false", "0", "-1", 0, False, [], {}, float("nan"), None])
def test_the_ways_to_write_none(value):
    record = record_of(plain(0) | dict.fromkeys(["links", "hashtags", "mentions", "reply_to", "repost_of"], value))
    assert found(record.content) == {}


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        ("bo cy", ("bo", "cy")),
        ("@bo, @cy, @bo, @user", ("bo", "cy")),
        ("Bo Lind; Cy Young", ("Bo Lind", "Cy Young")),
        ("[bo, cy]", ("bo", "cy")),
        ("['bo', \"o'cy\"]", ("bo", "o'cy")),
        ('{bo,"cy young"}', ("bo", "cy young")),
        ("[{'id': 8, 'name': None}]", ("8",)),
        ("[8, 9]", ("8", "9")),
        ("[deleted]", ()),
        (np.array(["bo", "cy"]), ("bo", "cy")),
    ],
)
def test_names_as_people_write_them(cell, names):
    assert references.mentions(cell) == names


SPELLINGS = [json.dumps, str, " ".join, ", ".join, ",".join, ";".join, "|".join, "\n".join]
SPELLINGS += [lambda items: str(np.array(items)), lambda items: f"c({json.dumps(items, ensure_ascii=False)[1:-1]})"]
LINKS = st.from_regex(r"https://[a-z]{1,5}\.example/([a-z]{1,3}[,;=?&/]){0,3}[a-z]", fullmatch=True)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(LINKS, unique=True, max_size=4),
    st.lists(st.from_regex(r"x[a-zé_0-9]{1,20}", fullmatch=True), unique=True, max_size=4),
)
def test_a_list_is_the_same_however_it_is_spelled(links, names):
    for spell in SPELLINGS:
        assert references.links(spell(links)) == tuple(links)
        assert references.mentions(spell(names)) == tuple(names)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"[]{}()'\",;| @#0.\n\ud800é", "c(", "null", "user", A, "1.5e+18"])).map("".join))
def test_any_cell_is_read_and_reads_the_same_once_published(cell):
    fields = dict.fromkeys(["links", "hashtags", "mentions", "reply_to", "quoted_text"], cell)
    record = record_of(plain(0) | fields, dates="dmy")
    assert isinstance(record.content, Post)
    assert record_of(json.loads(record.raw)).content == record.content


def test_tables_and_mappings(tmp_path):
    expected = {"links": (A, B), "mentions": ("bo", "cy"), "reply_to": "801"}
    table = saved(tmp_path / "posts.csv", f'author,text,Links,to,reply_to,repost_of\nada,Bus,"{A} {B}",bo|cy,801.0,\n')
    row = plain(0, links=[A, B], to=[{"id": "bo"}, {"id": "cy"}], reply_to=801, repost_of=None)
    pq.write_table(pa.Table.from_pylist([row]), tmp_path / "posts.parquet")
    for source in (table, tmp_path / "posts.parquet"):
        assert [found(record.content) for record in read(source, fields={"mentions": "to"})] == [expected]


def test_a_header_may_spell_a_reference_in_words(tmp_path):
    (record,) = read(saved(tmp_path / "posts.csv", "Author,Text,Reply To,Repost Of\nada,Bus,bo,7\n"))
    assert (record.post.reply_to, record.post.repost_of) == ("bo", "7")


def test_two_columns_of_links_do_not_cost_the_file(tmp_path):
    (record,) = read(saved(tmp_path / "posts.csv", "author,text,links,links\nada,Bus,2,3\n"))
    assert found(record.content) == {}


def test_the_limits():
    text = " ".join(f"@n{number} #t{number} {B}{number}" for number in range(200))
    post = record_of(plain(0, text=text, links=[B + "x" * MAX_NAME, A], reply_to="x" * (MAX_NAME + 1))).post
    assert {len(post.links), len(post.mentions), len(post.hashtags)} == {references.MAX_ITEMS}
    assert (post.links[0], post.reply_to) == (A, None)


@pytest.mark.parametrize("piece", ["[", "'", ",a", "a.", " ", "1", "@", "www.", "(", "#", ",a.a-"])
def test_a_hostile_cell_takes_no_time(piece):
    started = time.process_time()
    for cell in (piece * 40_000, f"[{piece * 40_000}]"):
        assert record_of(plain(0, text=cell, links=cell, mentions=cell, reply_to=cell[:999])).post
    assert time.process_time() - started < 2
