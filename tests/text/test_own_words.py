"""Nobody is to be scored for what they quote, repost or never wrote."""

import pytest

from polar_stream.text.words import own_words
from tests.feeds.support import plain, read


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


def test_names_never_reach_the_models():
    (record,) = read([plain(0, "scunthorpe_fan", text="@dickens_reader and u/cockburn, see www.essex.example now")])
    assert record.post.words == "and , see now"
