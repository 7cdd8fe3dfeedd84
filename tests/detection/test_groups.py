"""The rules of groups, on the real index, with the classifier's verdicts given."""

import random
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from polar_stream.axes.scorers.coordination import Shared, has_a_moment
from polar_stream.detection.groups import membership
from polar_stream.history.groups import GroupReplay
from polar_stream.post import Post
from polar_stream.text.items import disguised_name, items_of
from polar_stream.text.words import own_words

NOON = 1_767_268_800
LINK = ("https://gifts.example/claim",)
LONG = "daftar sekarang juga di situs kami dan dapatkan bonus besar setiap hari"


def said(author, seconds, text, scam=None, hostile=False, **fields):
    post = Post(author, text, own_words(text), f"{author}/{seconds}", NOON + seconds, **fields)
    return post, Shared(items_of(post) if has_a_moment(post) else [], scam, hostile)


def sentence(*seed):
    rng = random.Random(str(seed))
    return " ".join("".join(rng.choices("abcdefghijklmnop", k=5)) for _ in range(6))


def names(count, prefix="a"):
    return [f"{prefix}{n:03}" for n in range(count)]


def at_once(count, text, prefix="a", start=0, **fields):
    """`text` may be a function of the account."""
    accounts = enumerate(names(count, prefix))
    return [said(name, start + n, text(name) if callable(text) else text, **fields) for n, name in accounts]


def in_step(accounts, occasions, topic="", start=0):
    return [said(name, start + 3700 * turn, sentence(topic, turn)) for turn in range(occasions) for name in accounts]


def regulars():
    return [said(f"regular{n % 5}", n - 5000, sentence(n)) for n in range(300)]


def alerts(feed, size=256):
    with closing(GroupReplay("coordination")) as replay:
        for start in range(0, len(feed), size):
            replay.add(*zip(*feed[start : start + size], strict=True))
        return replay.alerts()


def found(feed):
    firing = [alert for alert in alerts(feed) if alert.status == "firing"]
    return [(alert.subject.signs, sorted(one.account for one in alert.authors)) for alert in firing]


def reposts(accounts, occasions):
    posts = [(turn, name) for turn in range(occasions) for name in accounts]
    return [said(name, 3700 * turn, "", repost=True, repost_of=f"original{turn}") for turn, name in posts]


def replies(accounts, start=0, **fields):
    return [said(name, start + 60 * n, sentence(name), reply_to="victim", **fields) for n, name in enumerate(accounts)]


GROUPS = {
    "texts in step": ("lockstep", in_step(names(12), 5)),
    "reposts in step": ("lockstep", reposts(names(12), 7)),
    "a reworded scam with a link": ("scam", at_once(12, sentence, scam=0.9, links=LINK)),
    "a reworded scam": ("scam", at_once(12, lambda name: f"{LONG} {sentence(name)[:11]}", scam=0.9)),
    "a hostile text": ("hostile_text", at_once(12, sentence(), scam=0, hostile=True)),
    "a styled name": ("disguise", at_once(12, lambda name: f"{sentence(name)} 𝗚𝗔𝗖𝗢𝗥𝟴𝟴 ya")),
    "a text that no model reads": ("flood", at_once(12, LONG)),
    "a short text, again and again": ("flood", at_once(12, LONG[:30]) + at_once(12, LONG[:30], start=60)),
    "strangers with one link": ("flood", regulars() + at_once(12, sentence, links=LINK)),
    "a link sent to many": ("pushed_link", [said(a, 9, "look", links=LINK, reply_to=a + "x") for a in names(12)]),
    "a mob": ("mob", replies(names(12), hostile=True) + replies(names(9, "friend"))),
}
CROWDS = {
    "a greeting": regulars() + at_once(200, "Happy new year to all of you and your families!"),
    "the news reposted": regulars() + at_once(200, LONG, repost=True, repost_of="news"),
    "a shared headline": at_once(200, LONG, scam=0, links=LINK),
    "a few false hits on the news": at_once(40, sentence, "b", scam=0, links=LINK)
    + at_once(6, sentence, start=50, scam=0.9, links=LINK),
    "fans, of whom the same are first": reposts(names(100), 12),
    "two accounts of one newsroom": in_step(names(2), 20),
    "friends who greet each other daily": [said(a, 86400 * day, LONG) for day in range(7) for a in names(5)],
    "one busy occasion": [said(a, 20 * turn, sentence(turn)) for turn in range(20) for a in names(5)],
    "rude replies among many": replies(names(40, "b")) + replies(names(8), start=2400, hostile=True),
    "one author's many insults": [said("a", n, sentence(n), hostile=True, reply_to="victim") for n in range(30)],
    "posts that have only a date": [said(a, 12 * 3600, LONG, scam=0.9) for a in names(30)],
    "a scam over days": [said(a, 7000 * n, LONG, scam=0.9) for n, a in enumerate(names(30))],
}


@pytest.mark.parametrize(("sign", "feed"), GROUPS.values(), ids=GROUPS)
def test_a_group_is_one_alert_with_all_its_members(sign, feed):
    assert found(feed) == [([sign], names(12))]


@pytest.mark.parametrize("feed", CROWDS.values(), ids=CROWDS)
def test_a_crowd_is_no_group(feed):
    assert found(feed) == []


def test_a_mobs_target_is_not_named_for_answering_in_kind():
    answers = [said("victim", 70 * n, sentence(n), hostile=True, reply_to=name) for n, name in enumerate(names(12))]
    own_thread = [said("victim", 900, sentence(), hostile=True, reply_to="Victim")]
    assert found(replies(names(12), hostile=True) + answers + own_thread) == [(["mob"], names(12))]


def test_one_who_warns_of_a_rings_link_is_not_named():
    feed = at_once(12, sentence, scam=0.9, links=LINK)
    feed.insert(8, said("warner", 8, "do not open this", scam=0.02, links=LINK, reply_to="friend"))
    assert found(feed) == [(["scam"], names(12))]


def test_a_flood_goes_on_growing_once_it_has_crowded_out_the_regulars():
    assert found(regulars() + at_once(150, sentence, links=LINK)) == [(["flood"], names(150))]


def test_two_groups_that_turn_out_to_be_one_are_joined():
    first, second = names(4), names(3, "b")
    feed = in_step(first, 5) + in_step(second, 5, "b") + in_step([first[0], second[0]], 5, "c", start=50_000)
    assert found(feed) == [(["lockstep"], first + second)]
    assert [alert.status for alert in alerts(feed)] == ["firing", "resolved"]


def test_a_full_group_goes_on_in_another_alert(monkeypatch):
    monkeypatch.setattr(membership, "MOST_MEMBERS", 20)
    assert [members for _, members in found(at_once(30, LONG, scam=0.9))] == [names(30)[:20], names(30)[20:]]


@pytest.mark.parametrize("feed", [feed for _, feed in GROUPS.values()], ids=GROUPS)
def test_partitions_may_be_read_one_after_another(feed):
    lagging = sorted(feed, key=lambda one: (one[0].author[0] == "a", one[0].author[-1] in "02468"))
    assert [members for _, members in found(lagging)] == [names(12)]


@settings(max_examples=15)
@given(st.randoms(use_true_random=True), st.integers(1, 40))
def test_alerts_do_not_depend_on_the_size_of_batches(rng, size):
    def outline(alert):
        return alert.status, alert.revision, alert.reason[:25], [(one.account, one.evidence) for one in alert.authors]

    kinds = [{}, {"scam": 0.9}, {"links": LINK}, {"hostile": True, "reply_to": "victim"}]
    moments = [(2000 * turn + rng.randrange(200), turn) for turn in range(10) for _ in range(15)]
    feed = [said(rng.choice(names(25)), at, sentence(turn), **rng.choice(kinds)) for at, turn in moments]
    assert list(map(outline, alerts(feed, size))) == list(map(outline, alerts(feed))) != []


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("main di 𝐆𝐀𝐂𝐎𝐑𝟖𝟖 ya", "gacor88"),
        ("coba ⭐ G A C O R 8 8 ⭐", "gacor88"),
        ("coba G͟A͟C͟O͟R͟ deh", "gacor"),
        ("𝐁𝐑𝐄𝐀𝐊𝐈𝐍𝐆: the bridge is closed", None),
        ("𝐇𝐚𝐩𝐩𝐲 𝟐𝟎𝟐𝟔 everyone", None),
        ("ＡＫＢ４８が好きです", None),
        ("covid19 is back", None),
    ],
)
def test_a_disguised_name_is_told_from_a_word_that_is_styled_for_show(text, name):
    assert disguised_name(said("a", 0, text)[0]) == name
