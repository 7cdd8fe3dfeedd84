import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from polar_stream.post import Post
from polar_stream.text.excerpt import EXCERPT, excerpt
from polar_stream.text.words import own_words, split_text

LONG = "the bus was late again " * 40


def shown(text):
    return excerpt(Post("ada", text, own_words(text), quoted="What the platform sent along"))


def test_a_short_post_without_a_quotation_stays_as_it_is():
    text = '@bo  it was *"late"*\n&amp; full https://a.example'
    assert shown(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("> they are *all* vile\n\nPlease stop.", "> [quoted] they are all vile\n\nPlease stop."),
        ('He said "they are all vile" and left.', "He said “[quoted] they are all vile” and left."),
        ("Please stop. RT @bo: they are vile", "> [quoted] RT : they are vile\n\nPlease stop."),
    ],
)
def test_a_quotation_is_marked(text, expected):
    assert shown(text) == expected


@pytest.mark.parametrize(
    "before", [f"> {LONG}\n\n", f'"{LONG}" ', f"<blockquote>{LONG}</blockquote>", f"https://a.example/{'x' * 700} "]
)
def test_the_scored_words_show_after_whatever_is_long(before):
    text = shown(before + "You people are vermin.")
    assert text.endswith("You people are vermin.")
    assert len(text) < 200


def test_a_quotation_that_is_its_authors_is_not_marked():
    assert shown("> you are all vermin") == "> you are all vermin"
    assert shown(f"> {LONG}").startswith("the bus was late")


def test_a_quotation_that_the_platform_attributes_stays_someone_elses():
    text = '"they are all vile" lol'
    kept = excerpt(Post("ada", text, split_text(text, attributed=True).words))
    assert (kept, own_words(kept)) == ("“[quoted] they are all vile” lol", '"" lol')


def test_a_text_without_spaces_is_cut_too():
    assert shown("好" * 1000) == "好" * EXCERPT


PIECES = ["you", "are", "late", "don't", "kids'", "5 > 4", "&amp;gt;", "@bo", "https://a.example/x", "*so*", "😀", LONG]
PIECES += [
    '"it was late"',
    "“it wasn't so late”",
    "«it was late»",
    "'it was late'",
    '"fine"',
    f'"{LONG}"',
    "\n",
    "\n\n",
]
PIECES += ["\n> their line\n", f"\n> {LONG}\n\n", "<blockquote>their words</blockquote>", "RT @cy: theirs\n", ">"]
PIECES += ["lol", "𝐛𝐨𝐥𝐝", "it’s", "„es war spät“", "h@te"]


@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map(" ".join))
def test_an_excerpt_is_short_and_gives_the_authors_words_again(text):
    words, again = own_words(text), own_words(shown(text))
    assert len(shown(text)) <= EXCERPT
    assert words.startswith(again)
    assert again == words or len(shown(text)) > EXCERPT - 100
