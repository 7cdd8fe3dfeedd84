"""An author's running figures, and the crowd that they are held against."""

import math
import random

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from polar_stream.behaviour.description import describe
from polar_stream.behaviour.form import HASHTAG, LINK, MENTION, WORDS, form_of, parts_of
from polar_stream.behaviour.habits import Habits
from polar_stream.behaviour.signs import LOWEST_BARS, Crowd, Signs, signs_of
from tests.behaviour.feeds import account, as_post, form_letter, forum, headline, tweet

PIECES = ["RT @bo: ", "@bo ", "#bus ", "https://a.example/b ", "I see ", "今天天气很好", "\n> hi\n"]
RECORDS = st.fixed_dictionaries(
    {
        "author": st.just("ada"),
        "text": st.lists(st.sampled_from(PIECES) | st.text(max_size=8), max_size=12).map("".join),
        "time": st.none() | st.integers(1_600_000_000, 1_600_100_000),
    }
)


def habits_of(records):
    habits = Habits()
    for record in records:
        habits.add(form_of(as_post(record)))
    return habits


def crowd_of(signs):
    crowd = Crowd()
    for each in signs:
        crowd.add(each)
    return crowd


@pytest.mark.parametrize(
    ("fields", "parts"),
    [
        ({"text": "Storm hits the west, what now? https://t.co/a #news #rain"}, [WORDS, LINK, HASHTAG]),
        ({"text": "@user @user see www.example.org when home"}, [MENTION, WORDS, LINK, WORDS]),
        ({"text": "Storm hits the coast", "links": ["https://t.co/a"]}, [WORDS, LINK]),
        ({"text": "https://t.co/a"}, [LINK]),
        ({"text": "RT @bo: Storm hits the coast https://t.co/a"}, []),
        ({"text": "Thanks a lot!"}, []),
    ],
)
def test_a_shape_is_the_order_of_a_posts_own_parts(fields, parts):
    assert parts_of(form_of(as_post({"author": "ada"} | fields)).shape) == parts


@given(st.lists(RECORDS, max_size=25))
def test_figures_are_the_means_of_the_traits_whether_or_not_they_were_stored(records):
    stored, traits = Habits(), []
    for record in records:
        traits.append(stored.add(form_of(as_post(record))))
        stored = msgspec.msgpack.decode(msgspec.msgpack.encode(stored), type=Habits)
    assert stored == habits_of(records)
    if records:
        assert list(stored.figures) == pytest.approx([sum(of) / len(of) for of in zip(*traits, strict=True)], abs=1e-4)
    assert all(map(math.isfinite, signs_of(stored)))
    describe(stored, crowd_of([Signs(0, 0, 0)] * 100))


def test_the_memory_of_an_author_is_bounded_and_holds_no_words():
    packed = msgspec.msgpack.encode(habits_of(account("ada", lambda rng: f"zebra {tweet(rng)}", 1000, 777)))
    assert len(packed) < 1700 and b"zebra" not in packed


@pytest.mark.parametrize(
    ("write", "pause", "over"),
    [
        (forum, None, []),
        (tweet, None, []),
        (lambda rng: f"RT @bo: {headline(rng)}", None, []),
        (lambda rng: "thanks a lot", None, []),
        (tweet, 86_400 / 1440, []),
        (headline, None, ["mould"]),
        (form_letter, None, ["mould", "template"]),
        (tweet, 1800, ["clockwork"]),
    ],
)
def test_which_signs_an_account_shows(write, pause, over):
    signs = signs_of(habits_of(account("ada", write, 100, pause)))
    assert [name for name, sign, bar in zip(Signs._fields, signs, LOWEST_BARS, strict=True) if sign > bar] == over


def test_dates_alone_are_no_rhythm():
    records = [record | {"time": f"2024-01-{n + 1:02}"} for n, record in enumerate(account("ada", tweet, 30))]
    assert habits_of(records).figures.on_beat == 0


@given(st.integers(0, 1000), st.floats(-1, 2))
def test_a_fifth_of_bots_cannot_move_the_bars(seed, wherever):
    rng, machine = random.Random(seed), Signs(1, 1, 1)
    people = [Signs(rng.gauss(-0.15, 0.2), rng.gauss(0.03, 0.03), 0) for _ in range(100)]
    mixed = crowd_of(people + [Signs(wherever, wherever, wherever)] * 25)
    assert mixed.excess(machine) == crowd_of(people).excess(machine)


def test_the_reason_is_in_plain_words():
    records = account("ada", tweet, 3, 1800) + account("ada", headline, 100, 1800)[3:]
    assert describe(habits_of(records), crowd_of([Signs(0, 0, 0)] * 1200)) == (
        "97 of its last 100 posts are a headline and a link, of much the same length; 98% of its posts come on a "
        "timer, one every 30 minutes, day and night. "
        "That is far from the typical one of the 1,200 active accounts here."
    )
