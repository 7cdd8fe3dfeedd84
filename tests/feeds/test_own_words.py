"""Nobody is to be scored for what they quote, repost or never wrote."""

import pytest

from polar_stream.feeds.text import own_words
from tests.feeds.support import outcomes, posts, read, read_until_failure, saved


@pytest.mark.parametrize(
    ("text", "own"),
    [
        ("<blockquote>\n<p>they are all vile</p>\n</blockquote>\n<p>Please stop.</p>", "Please stop."),
        ("<blockquote><blockquote>a</blockquote>vile</blockquote>No.<blockquote>b</blockquote>Stop.", "No. Stop."),
        ("> he wrote:\nthey are all vile\n\nPlease stop.", "Please stop."),
        ("> they are all vile\nPlease stop.", "Please stop."),
        ("> vile\nNo.\n\n> all of them\nStop.", "No. Stop."),
        ("‘They’re all vile, the lot’ is a cruel line.", '"" is a cruel line.'),
        ("He said 'they're all vile' and left.", 'He said "" and left.'),
        ("I don't mind the kids' noise, it's 'fine' really", "I don't mind the kids' noise, it's 'fine' really"),
    ],
)
def test_quoted_text_is_removed(text, own):
    assert own_words(text) == own


def test_a_forums_record_with_an_author_id_keeps_its_own_fields():
    record = {"author_id": "ada", "id": 21, "text": "The bus was late", "community": "town"}
    (post,) = posts(read([record]))
    assert (post.community, post.url) == ("town", None)
    assert outcomes(read([record | {"repost": True}])) == {"repost": 1}


def test_null_is_no_id(tmp_path):
    path = saved(tmp_path / "posts.csv", "id,author,text\nNULL,ada,One bus\n\\N,ada,Two buses\n")
    assert [post.id for post in posts(read(path))] == [None, None]


def test_numbered_posts_of_one_day_are_read_oldest_first(tmp_path):
    path = saved(tmp_path / "posts.csv", "id,author,date,text\n10,ada,2026-01-01,Later\n9,ada,2026-01-01,Earlier\n")
    assert [post.text for post in posts(read(path))] == ["Earlier", "Later"]


def test_the_keys_of_a_file_by_account_are_not_logged(tmp_path):
    _, error = read_until_failure(saved(tmp_path / "posts.json", '{"lovelace": ["Bus"], "babbage": ["Tram"]}'))
    assert "Fields found: none" in str(error)
