import json

import pytest

from polar_stream.errors import PolarError
from polar_stream.feeds.records.messages import Messages
from polar_stream.post import Deletion, Skipped, Unreadable
from polar_stream.settings import Settings
from polar_stream.settings.reading import ReadSettings
from tests.feeds.support import (
    START,
    bluesky_v1,
    bluesky_v2,
    lines,
    outcomes,
    posts,
    read,
    reddit,
    saved,
    status,
    tweet_v1,
    tweet_v2,
    v2_message,
)

AT = "at://did:plc:ada/app.bsky.feed.post/k0"
BSKY = "https://bsky.app/profile/did:plc:ada/post/k0"
TOOT = "https://town.example/@ada/11"
TWEET = "https://x.com/i/web/status/11"


def contents(record, **reading):
    return [
        found.content for found in Messages(ReadSettings(**reading)).records(json.dumps(record).encode(), "here", b"")
    ]


def one(record, **reading):
    (content,) = contents(record, **reading)
    return content


@pytest.mark.parametrize(
    ("record", "author", "words", "id", "url"),
    [
        (bluesky_v1(0), "did:plc:ada", "The bus was late on day 0", AT, BSKY),
        (bluesky_v1(0, "update"), "did:plc:ada", "The bus was late on day 0", AT, BSKY),
        (bluesky_v2(0), "did:plc:ada", "The bus was late on day 0", AT, BSKY),
        (status(spoiler_text="Transport"), "7", "Transport The bus was late", "11", TOOT),
        (status(visibility="unlisted"), "7", "The bus was late", "11", TOOT),
        ({"event": "update", "payload": json.dumps(status())}, "7", "The bus was late", "11", TOOT),
        ({"event": "status.update", "payload": json.dumps(status())}, "7", "The bus was late", "11", TOOT),
        (tweet_v1(extended_tweet={"full_text": "The bus &amp; the tram"}), "7", "The bus & the tram", "11", TWEET),
        (tweet_v1(full_text="The whole bus"), "7", "The whole bus", "11", TWEET),
        ({"data": tweet_v2(note_tweet={"text": "The long bus"})}, "7", "The long bus", "11", TWEET),
        (tweet_v2(id="12", edit_history_tweet_ids=["11", "12"]), "7", "The bus", "11", TWEET),
        (tweet_v2(author={"id": "7"}, referenced_tweets=[{"type": "quoted"}]), "7", "The bus", "11", TWEET),
        (tweet_v2(author_id=2**64 + 1), str(2**64 + 1), "The bus", "11", TWEET),
        (
            reddit(body="&gt; theirs\n\nMine", link_id="t3_z", created_utc=str(START)),
            *("ada", "Mine", "t1_a1", "https://www.reddit.com/comments/z/_/a1/"),
        ),
        (
            reddit(title="Bus", selftext="is late", permalink="/r/Town/a1/"),
            *("ada", "Bus is late", "t3_a1", "https://www.reddit.com/r/Town/a1/"),
        ),
        (
            {
                "kind": "Listing",
                "data": {"children": [{"kind": "t3", "data": reddit(title="Bus", selftext="[removed]")}]},
            },
            *("ada", "Bus", "t3_a1", "https://www.reddit.com/comments/a1/"),
        ),
        ({"user_id": 9, "user_tweets": [tweet_v1()]}, "9", "The bus", "11", TWEET),
        (
            {"meta": {}, "posts": [{"Author": "ada", "Text": "Bus", "Timestamp": START * 1000}]},
            "ada",
            "Bus",
            None,
            None,
        ),
    ],
)
def test_a_platforms_post_is_recognised(record, author, words, id, url):
    post = one(record)
    assert (post.author, post.words, post.id, post.time, post.url) == (author, words, id, START, url)


def test_votes_communities_and_labels_are_kept():
    assert (one(reddit(body="Bus")).community, one(reddit(body="Bus")).votes) == ("Town", 5)
    assert one(status()).votes == 4
    assert one(tweet_v1(favorite_count=0)).votes == 0
    assert one(tweet_v2(public_metrics={"like_count": 3})).votes == 3
    assert one({"user_id": 9, "label": "bot", "tweets": ["Bus"]}).label == "bot"
    assert one({"author": "ada", "text": "Bus", "post_label": 0}).label == "0"


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        (bluesky_v1(0, collection="app.bsky.feed.like"), "not_a_post"),
        (bluesky_v1(0, "delete", "app.bsky.graph.follow"), "not_a_post"),
        (bluesky_v1(0, collection="app.bsky.feed.repost"), "repost"),
        (bluesky_v1(0, text=""), "no_words"),
        ({"did": "d", "time_us": 1, "kind": "identity", "identity": {}}, "notice"),
        ({"did": "d", "time_us": 1, "kind": "account", "account": {"status": "deactivated"}}, "notice"),
        (v2_message("info", name="OutdatedCursor"), "notice"),
        (v2_message("sync", did="d", seq=1, sync={}), "notice"),
        ({"$type": "error", "error": "ConsumerTooSlow"}, "notice"),
        (status("", reblog=status()), "repost"),
        (status(visibility="private"), "private"),
        (status(visibility="direct"), "private"),
        ({"event": "notification", "payload": "{}"}, "notice"),
        (tweet_v1(retweeted_status=tweet_v1()), "repost"),
        (tweet_v2(referenced_tweets=[{"type": "retweeted", "id": "1"}]), "repost"),
        ({"limit": {"track": 3}}, "notice"),
        ({"meta": {"result_count": 0}}, "notice"),
        (reddit(author="[deleted]", body="[deleted]"), "deleted_author"),
        (reddit(author="AutoModerator", body="Read the rules"), "automoderator"),
        (reddit(body="[removed]"), "removed"),
        ({"author": "ada", "text": "Marked as gone", "deleted": True}, "removed"),
        ({"author": "ada", "text": "", "deleted": True}, "removed"),
        ({"author": "NULL", "text": "By nobody in particular"}, "deleted_author"),
    ],
)
def test_what_holds_nothing_to_score_is_skipped_for_a_reason(record, reason):
    assert (one(record).reason, one(record).deletion) == (reason, None)


@pytest.mark.parametrize(
    ("record", "author", "id"),
    [
        (bluesky_v1(0, "delete"), "did:plc:ada", AT),
        (bluesky_v2(0, "delete"), "did:plc:ada", AT),
        ({"did": "d", "time_us": 1, "kind": "account", "account": {"status": "deleted"}}, "d", None),
        (v2_message("account", did="d", seq=1, account={"status": "deleted"}), "d", None),
        ({"event": "delete", "payload": "11"}, None, "11"),
        ({"delete": {"status": {"id_str": "11", "user_id_str": "7"}}}, "7", "11"),
        ({"data": {"delete": {"tweet": {"id": "11", "author_id": "7"}}}}, "7", "11"),
        ({"data": {"user_delete": {"user": {"id": "7"}}}}, "7", None),
        ({"author": "ada", "id": 11, "deleted": True}, "ada", "11"),
        ({"author": "ada", "deleted": "account"}, "ada", None),
    ],
)
def test_a_deletion_names_its_post_or_account(record, author, id):
    assert one(record) == Skipped("delete" if id else "account_deleted", deletion=Deletion(author, id))


@pytest.mark.parametrize("id", [None, "", " "])
def test_a_delete_that_lost_its_id_does_not_erase_the_account(id):
    assert isinstance(one({"delete": {"status": {"id_str": id, "user_id_str": "7"}}}), Unreadable)


def test_mastodons_html_keeps_paragraphs_apart_and_links_whole():
    link = '<a href="x"><span class="invisible">https://</span><span>town.exa</span><span>mple/news</span></a>'
    mention = '<span class="h-card"><a>@<span>bo</span></a></span>'
    content = f"<p>One</p><p>two<br />three {link} {mention} <a>#<span>bus</span></a></p>"
    quoted = "<blockquote><p>their</p><p>words</p></blockquote><p>&gt; theirs too</p><p>it&#39;s mine</p>"
    assert one(status(content + quoted)).words == "One two three #bus it's mine"


def test_a_shortened_bluesky_link_is_no_words_but_linked_words_are():
    def link(start, end):
        feature = {"$type": "app.bsky.richtext.facet#link", "uri": "https://town.example/late-bus"}
        return {"index": {"byteStart": start, "byteEnd": end}, "features": [feature]}

    record = bluesky_v1(0, text="Café town.example/la... read this.", facets=[link(25, 35), link(6, 24)])
    assert one(record).words == "Café read this."


def test_mastodons_stream_over_http(tmp_path):
    events = f":)\nevent: update\ndata: {json.dumps(status())}\n\n:thump\nevent: delete\ndata: 11\n\n"
    assert outcomes(read(saved(tmp_path / "stream", events))) == {"post": 1, "delete": 1}


def test_a_page_gives_its_tweets_oldest_first_and_one_bad_tweet_costs_only_itself():
    page = {"data": [tweet_v2(id="3", created_at=START + 9), tweet_v2(author_id=None), tweet_v2(id="1")]}
    bad, first, second = contents(page | {"includes": {"tweets": [tweet_v2(id="8")]}})
    assert (bad.reason, first.id, second.id) == ('"author_id" is missing or empty', "1", "3")


def test_a_timeline_without_times_is_reversed_and_counts_once_when_it_grows(tmp_path):
    def timeline(*tweets):
        return read(saved(tmp_path / "users.json", json.dumps([{"user_id": "u", "tweets": tweets}], indent=1)))

    before, after = timeline("second", {"text": "first"}), timeline("third", "second", {"text": "first"})
    assert [post.text for post in posts(after)] == ["first", "second", "third"]
    assert [record.identity for record in before] == [record.identity for record in after[:2]]
    assert timeline("other")[0].identity != before[0].identity


def test_a_folder_of_text_files_with_their_index(tmp_path):
    saved(tmp_path / "all_files" / "1_1.txt", "The bus was late")
    saved(tmp_path / "secret.txt", "Not a post")
    rows = "file_id,user_id,subforum_id,label\n1_1,7,30,noHate\n1_2,7,30,hate\n../secret,7,30,hate\n"
    index = saved(tmp_path / "index.csv", rows)
    for source in (tmp_path, index):
        records = read(source)
        assert outcomes(records) == {"post": 1, "no_text_file": 1, "dead": 1}
        assert [(p.author, p.text, p.community, p.label) for p in posts(records)] == [
            ("7", "The bus was late", "30", "noHate")
        ]
    with pytest.raises(PolarError, match="name the CSV of file_id and user_id"):
        read(tmp_path / "all_files")


def test_platforms_are_recognised_in_tables_too(tmp_path):
    comments = saved(tmp_path / "reddit.csv", f"id,author,created_utc,subreddit,body\na1,ada,{START}.0,Town,Late\n")
    twarc = saved(tmp_path / "twarc.csv", "id,author_id,text,referenced_tweets.retweeted.id\n1,7,Late,\n2,7,Theirs,1\n")
    assert [(post.id, post.time) for post in posts(read(comments))] == [("t1_a1", START)]
    assert outcomes(read(twarc)) == {"post": 1, "repost": 1}


def test_a_forums_record_with_an_author_id_keeps_its_own_fields():
    record = {"author_id": "ada", "id": 21, "text": "The bus was late", "community": "town"}
    (post,) = posts(read([record]))
    assert (post.community, post.url) == ("town", None)
    assert outcomes(read([record | {"repost": True}])) == {"repost": 1}


def test_the_format_can_be_forced():
    both = reddit(body="From the body", text="From the text")
    assert (one(both).text, one(both, format="reddit").text) == ("From the text", "From the body")
    assert isinstance(one(tweet_v1(), format="plain"), Unreadable)


def test_a_mapping_reads_any_json_or_table(tmp_path):
    record = {"by": [{"name": "ada"}], "head": "Bus", "post": {"body": "late"}, "author": "not her", "id": 4}
    fields = {"author": "by.0.name", "text": "head+post.body"}
    table = saved(tmp_path / "own.csv", "By.0.Name;Head;post.body;ID\nada;Bus;late;4\n")
    for post in (
        one(record, fields=fields),
        one({"items": [record]}, fields=fields),
        *posts(read(table, fields=fields)),
    ):
        assert (post.author, post.words, post.id) == ("ada", "Bus late", "4")


def test_a_mapped_path_that_no_record_has_is_pointed_out(tmp_path, caplog):
    read(
        saved(tmp_path / "own.jsonl", lines([{"author": "ada", "text": "Bus", "sent": START}])), fields={"time": "snet"}
    )
    assert "has 'snet', so its posts have no time" in caplog.text


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"fields": {"writer": "name"}}, "NAME is one of author"),
        ({"fields": {"author": "name"}, "format": "reddit"}, "only one of them"),
        ({"format": "myspace"}, "'bluesky'"),
        ({"sample": 10}, "less than or equal to 1"),
        ({"since": "2024"}, "whole date"),
        ({"since": "2024-02-01", "until": "2024-01-01"}, "later than since"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(PolarError, match=message):
        Settings(**settings)


@pytest.mark.parametrize(
    ("key", "created", "time"),
    [
        ("3jui7kd54zh2y", "2999-01-01T00:00:00Z", 1682739741),
        ("no-time-in-it", "2020-01-01T00:00:00Z", 1577836800),
        ("3ke6kg3wk2222", "2020-01-01T00:00:00Z", START),  # a new post that claims to be old
    ],
)
def test_a_post_that_jetstream_sends_again_after_a_sync_keeps_its_own_time(key, created, time):
    event = bluesky_v2(1, createdAt=created)
    event["payload"]["rkey"] = key
    (post,) = posts(read([event]))
    assert int(post.time) == time
