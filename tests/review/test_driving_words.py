"""The words that are shown beside a post."""

import pytest

from polar_stream.axes.axis import Axis
from polar_stream.axes.scorer import Scorer
from polar_stream.review.driving_words import driving_words


class Vermin(Scorer):
    def prepare(self, batch, encoder, reference):
        return [0.9 if "vermin" in post.words or "害虫" in post.words else 0.1 for post in batch.posts]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Those people are vermin, all of them", ["vermin"]),
        ("他们都是害虫应该离开这里", ["害虫"]),
        ("vermin", ["vermin"]),
    ],
)
def test_they_are_words_even_where_a_script_has_no_spaces(encoder, text, words):
    axis = Axis(name="a", scorer=Vermin(), alerts=True, threshold=0.5, floor=0.1, usual=0.01)
    assert driving_words(text, axis, encoder, None) == words
