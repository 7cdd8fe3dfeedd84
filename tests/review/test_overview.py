"""Leads, trends and refits: what takes many accounts to tell."""

import random
from contextlib import closing

import numpy as np
import pytest

from harness.commands import cli, wait_for
from harness.stores import multiply
from polar_stream import Monitor, PolarError, Settings
from polar_stream.console.census_keeper import CensusKeeper
from polar_stream.demo.feed import sentences
from polar_stream.review import census
from polar_stream.review.similar import SIMILAR
from polar_stream.stats.shares import change
from polar_stream.stats.vectors import unit
from polar_stream.store import clock
from polar_stream.store.tables.community_days import PARTS, measure
from tests.console.support import spam
from tests.support import LIGHT, START, chatter, watch

TOWNS = "Leeds York Bath Hull Derby Exeter Dover Luton Wigan Ely Truro Perth".split()  # noqa: SIM905
DAY = 86_400


@pytest.fixture
def monitor(folder):
    with Monitor(Settings(state=folder, reveal=True, **LIGHT)) as monitor:
        yield monitor


def forecasts(town, **more):
    return spam(f"weather_{town}", text=f"Weather in {town}: light rain, wind from the west, 12 degrees", **more)


def adverts(town, **more):
    return spam(f"shop_{town}", text=f"Buy cheap watches now, click for the best deals in {town}", **more)


def test_a_refit_learns_from_verdicts_alone_and_can_be_undone(monitor, folder):
    review = monitor.review
    monitor.watch([post for town in TOWNS[:5] for post in (*forecasts(town), *adverts(town))])
    with pytest.raises(PolarError, match="has 0 and 0"):
        review.refit("repetition")
    alerts = review.queue(evidence=None).alerts
    for number, alert in enumerate(sorted(alerts, key=lambda alert: alert["author"])):
        review.settle(alert["id"], verdict="confirmed" if number % 2 else "dismissed")  # whatever the posts say
    assert "does not help" in cli("axis", "refit", "repetition", "--apply", "--state", folder, code=1).err
    for alert in alerts:
        verdict = "dismissed" if alert["author"].startswith("weather") else "confirmed"
        review.acting_as("mona").settle(alert["id"], verdict=verdict, replaces=1)

    def alerted(town):
        monitor.watch([*forecasts(town), *adverts(town)])
        return [bool(review.author(f"{kind}_{town}")["alerts"]) for kind in ("weather", "shop")]

    tried = review.refit("repetition")
    assert [tried[side]["alerts_dropped"] for side in ("dismissed", "confirmed")] == [5, 0]
    assert alerted("Exeter") == [True, True]
    assert cli("axis", "refit", "repetition", "--apply", "--state", folder).lines == [tried | {"applied": True}]
    assert alerted("Dover") == [False, True]
    cli("axis", "refit", "repetition", "--undo", "--state", folder)
    assert alerted("Luton") == [True, True]


def test_leads_rank_high_or_lie_near_a_confirmed_account_and_have_no_alert(monitor, folder):
    quiet = [post for n in range(6) for post in chatter(f"quiet_{n}", 8)]
    monitor.watch([*adverts("York"), *adverts("Bath"), *adverts("Hull", count=6), *forecasts("Ely", count=7), *quiet])
    assert monitor.review.leads()["near_confirmed"] == []
    monitor.review.settle(monitor.review.author("shop_York")["alerts"][0]["id"], verdict="confirmed")
    leads = monitor.review.leads(high=2, near=1)
    assert [lead["author"] for lead in leads["high"]] == ["weather_Ely", "shop_Hull"]
    assert [(lead["author"], lead["like"]) for lead in leads["near_confirmed"]] == [("shop_Hull", "shop_York")]
    monitor.review.allow("weather_Ely", "repetition")
    lines = cli("leads", "--limit", 1, "--state", folder).lines
    assert [line["author"] for line in lines] == [monitor.review.token("shop_Hull")] * 2


def test_a_large_stores_census_is_taken_apart_and_finds_the_nearest(monitor):
    texts = sentences("ordinary")
    monitor.watch([{"author": f"a{n // 5}", "text": text} for n, text in enumerate(texts)])
    multiply(monitor.store, 1000)
    with closing(CensusKeeper(monitor.store, monitor.settings)) as keeper, monitor.store.read() as transaction:
        taken, authors = wait_for(keeper), [author for author in transaction.authors if author.posts >= 5]
    assert sum(taken.distributions["sentiment"].authors) == 1000 > 5 * census.CANDIDATES
    vectors = unit(np.array([author.vector for author in authors]))
    for author, cosines in zip(authors[:20], vectors[:20] @ vectors.T, strict=True):
        nearest = [authors[at].token for at in np.argsort(-cosines)[1 : SIMILAR + 1]]
        assert set(nearest) <= set(taken.near(author))
    assert [other["token"] for other in monitor.review.similar(author.token)] == nearest


def test_a_crowd_makes_a_trend_and_one_loud_account_does_not(state, monkeypatch):
    rng, posts = random.Random(0), []
    for board in ("calm", "turning", "one_loud"):
        for n in range(15):
            days = [*(rng.uniform(0, 27) for _ in range(4)), *(rng.uniform(28, 34) for _ in range(4))]
            own = [*chatter(f"{board}_{n}", 4), *(spam if board == "turning" else chatter)(f"{board}_{n}", 4, 4)]
            posts += [
                post | {"time": START + DAY * day, "community": board} for post, day in zip(own, days, strict=True)
            ]
    posts += [post | {"time": START + DAY * 34 + n, "community": "one_loud"} for n, post in enumerate(spam("bot", 90))]
    watch(state, posts[::2])
    watch(state, posts[1::2])
    rows = cli("trends", "--state", state).rows
    assert rows[0]["community"] == "turning" and float(rows[0]["low"]) > 0
    assert {row["community"]: (row["finding"], row["posts"], row["posts_before"]) for row in rows} == {
        "turning": ("worse", "60", "60"),
        "one_loud": ("unclear", "150", "60"),
        "calm": ("unclear", "60", "60"),
    }
    watch(state, [{"author": "stray", "text": "The bus was late again this morning.", "community": "calm"}])
    assert cli("trends", "--state", state).rows == rows
    assert cli("trends", "--until", "2020-01-01", "--state", state).rows == []
    later = clock.today() + 400
    monkeypatch.setattr(clock, "today", lambda: later)
    assert cli("expire", "--state", state).lines[0]["community_days"] and cli("trends", "--state", state).rows == []


def test_a_large_community_without_a_hit_has_a_trend(monitor):
    with monitor.store.write() as transaction:
        measures = [measure(active.id, active.axis) for active in transaction.axes.of_authors]
        parts = dict.fromkeys(range(PARTS), np.array([[100_000, 0]] * len(measures)))
        transaction.community_days.add(measures, {("city", date): parts for date in (20_000, 20_010)}, 0)
    rows = monitor.review.trends()
    assert {(row["finding"], row["low"], row["high"]) for row in rows} == {("unclear", -0.0001, 0.0001)}


def test_the_interval_of_a_change_covers_zero_when_authors_differ_and_nothing_has_changed():
    rng, missed = np.random.default_rng(0), 0
    for _ in range(400):
        posts = np.ceil(rng.lognormal(1, 1.2, (2, 32, 6))).astype(int)  # by span, part and author
        hits = rng.binomial(posts, rng.beta(0.3, 3, posts.shape))
        found = change(*np.stack([posts.sum(axis=2), hits.sum(axis=2)], axis=-1))
        missed += not found.low <= 0 <= found.high
    assert 4 <= missed <= 28


def test_the_audit_log_and_allowances_expire(monitor, folder, monkeypatch):
    monitor.watch(spam("ada"))
    monitor.review.allow("ada", "repetition", days=1e-9)
    assert monitor.review.allowances() == [] and len(monitor.review.audit("ada")) == 1
    monkeypatch.setenv("POLAR_STREAM_KEEP_AUDIT", "10")
    later = clock.today() + 11
    monkeypatch.setattr(clock, "today", lambda: later)
    assert cli("expire", "--state", folder).lines[0].items() >= {"audit_entries": 1, "allowances": 1}.items()
    assert monitor.review.audit() == []
