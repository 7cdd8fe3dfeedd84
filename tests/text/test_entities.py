import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from polar_stream.text.entities import hashtags_in, links_in, mentions_in


@pytest.mark.parametrize(
    ("text", "links"),
    [
        ("See https://a.example/x, or (www.b.example/y).", ["https://a.example/x", "www.b.example/y"]),
        (
            "[bus](https://a.example/Bus_(film)) and [tram](https://b.example)s",
            ["https://a.example/Bus_(film)", "https://b.example"],
        ),
        ('<a href="https://a.example/?x=1&amp;y=2">here</a>', ["https://a.example/?x=1&y=2"]),
        ("RT @bo: cut short https://t.co/a…", []),
        ("awww.so sweet, http://", []),
    ],
)
def test_links(text, links):
    assert links_in(text) == links


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (".@Bo, @cy@town.example and @di.bsky.social.", ["Bo", "cy@town.example", "di.bsky.social"]),
        ("u/bo and /u/cy-2, not menu/item", ["bo", "cy-2"]),
        ("@user @USER @ noon, bo@mail.example, https://town.example/@cy https://a.eu/x https://a.example/u/x", []),
    ],
)
def test_mentions(text, names):
    assert mentions_in(text) == names


def test_hashtags():
    assert hashtags_in("#Bus is #1, it&#39;s C# https://a.example/#top #हिंदी") == ["bus", "हिंदी"]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    st.from_regex(r"x[a-z0-9_]{0,8}[a-z]", fullmatch=True),
    st.sampled_from(["", "so ", "(", "\n", '"', "*", "你好"]),
    st.sampled_from(["", " so", ").", ",", "!", '"', "*", "。"]),
)
def test_each_is_found_whole_whatever_stands_around_it(name, before, after):
    assert links_in(f"{before}https://a.example/{name}{after}") == [f"https://a.example/{name}"]
    assert mentions_in(f"{before}@{name}{after}") == hashtags_in(f"{before}#{name}{after}") == [name]
