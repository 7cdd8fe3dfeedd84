"""The queue and an author's summary, from Python and from the command line."""

import json
import re
import time
from unittest.mock import patch

import pytest

from harness.commands import cli
from polar_stream import AlertFilter, Monitor, NotFound, PolarError, Settings, open_review
from polar_stream.review import service
from polar_stream.store import clock
from polar_stream.store.privacy.secret import Secret
from polar_stream.store.tables.authors import Authors
from polar_stream.text.times import parse_time
from tests.support import LIGHT, chatter, post, reading, spam, watch

BOTS = [f"bot_{n}" for n in range(5)]


@pytest.fixture
def review(state):
    """An alert for each of the bots, in their order."""
    for posts in (*map(spam, BOTS), chatter("quiet_ada", 4)):
        watch(state, posts)
    with open_review(Settings(state=state, reveal=True)) as review:
        yield review


def authors(lines):
    return [line["author"] for line in lines]


def test_the_queue_filters_by_every_column(review, state):
    first, second, *_ = review.alerts()
    review.settle(first["id"], verdict="dismissed")
    review.settle(first["id"], second["id"], verdict="confirmed", replaces=1)
    between = time.time()
    watch(state, spam("late"))

    def found(**wanted):
        return authors(review.queue(AlertFilter(**wanted)).alerts)

    assert found(verdict="confirmed") == found(status="resolved") == BOTS[:2]
    assert found(verdict="none", until=between) == BOTS[2:]
    assert found(since=between) == found(author="late", kind="level", axis="repetition") == ["late"]
    assert found(author=second["token"]) == [BOTS[1]]
    assert found(verdict="dismissed") == found(kind="drift") == found(axis="\0") == []
    with pytest.raises(NotFound):
        found(author="nobody")
    assert review.alert(first["id"])["raised"] == first["raised"]
    assert between - 600 < parse_time(first["raised"]) <= between


@pytest.mark.parametrize("newest_first", [False, True])
def test_a_cursor_keeps_its_place_when_its_alert_is_erased(review, state, newest_first):
    order = BOTS[::-1] if newest_first else BOTS
    page = review.queue(limit=2, newest_first=newest_first)
    assert authors(page.alerts) == order[:2]
    cli("forget", order[1], "--state", state)
    page = review.queue(limit=3, cursor=page.cursor, newest_first=newest_first)
    assert (authors(page.alerts), page.cursor) == (order[2:], None)


def test_a_lookup_unseals_only_what_it_shows(review):
    def unsealed(lookup):
        with patch.object(Secret, "unseal", autospec=True, side_effect=Secret.unseal) as unseal:
            lookup(review.revealing(False))
        return unseal.call_count

    assert unsealed(lambda review: review.queue(AlertFilter(author=BOTS[3]))) == 2  # the author, and their alert
    assert unsealed(lambda review: review.queue(limit=2)) == 3  # one more tells whether a next page exists
    assert unsealed(lambda review: review.author(BOTS[3])) == 2


@pytest.mark.parametrize("state", ["folder"], indirect=True)
class TestCommands:
    def test_alerts_prints_a_page_and_how_to_go_on(self, review, state):
        command = ["alerts", "--state", state, "--reveal", "--newest-first", "--since", "2020-01-01"]
        page = cli(*command, "--limit", 2)
        rest = cli(*command, "--cursor", re.search(r"--cursor (\S+)", page.err)[1])
        assert (authors(page.lines), authors(rest.lines)) == (BOTS[:2:-1], BOTS[2::-1])
        assert "--cursor" not in cli(*command, "--limit", 5).err

    def test_what_is_mistyped_is_refused(self, review, state):
        assert "write it like" in cli("alerts", "--state", state, "--since", "lately", code=2).err
        assert "every verdict" in cli("alerts", "--state", state, "--labels", "--limit", 1, code=2).err
        for cursor in ("al0", "9" * 30):
            assert "is no cursor" in cli("alerts", "--state", state, "--cursor", cursor, code=1).err
        unknown = cli("author", "nobody_here", "--state", state, code=1).err
        assert "no such author" in unknown and "nobody_here" not in unknown
        with pytest.raises(PolarError, match="confirmed or dismissed"):
            review.settle(next(review.alerts())["id"], verdict="confirm")
        with pytest.raises(PolarError, match="at least one"):
            review.queue(limit=0)

    def test_author_shows_the_account_and_its_posts_only_with_reveal(self, review, state):
        (alert,) = review.alerts(AlertFilter(author="bot_1"))
        review.settle(alert["id"], verdict="dismissed")
        for form in ([], ["--json"]):
            hidden = cli("author", "bot_1", "--state", state, *form).out
            shown = cli("author", alert["token"], "--state", state, "--reveal", *form).out
            assert all(public in hidden for public in (alert["token"], alert["id"], "dismissed"))
            assert all(private in shown and private not in hidden for private in ("bot_1", "cheap watches"))

    def test_an_authors_scores_are_those_of_the_table(self, review, state):
        for name, posts, alerts in (("quiet_ada", 4, 0), ("bot_0", 30, 1)):
            (summary,) = cli("author", name, "--state", state, "--json").lines
            assert (summary["posts"], len(summary["alerts"])) == (posts, alerts)
            rows = [row for row in review.scores() if row.author == name]
            for score, row in zip(summary["scores"], rows, strict=True):
                assert (score["axis"], score["firing"]) == (row.axis, row.firing)
                assert (score["score"], score["hit_share"]) == pytest.approx((row.score, row.hit_share), abs=1e-4)
        assert authors(review.similar("bot_0")) and "bot_0" not in authors(review.similar("bot_0"))


def test_after_a_verdict_the_next_threat_is_urgent_again(folder, tmp_path):
    axis = {"name": "again", "kind": "repetition", "alerts": True, "threshold": 0.9, "floor": 0.9, "usual": 0.01}
    (file := tmp_path / "axis.json").write_text(
        json.dumps(axis | {"urgent": {"alone": 0.9, "together": 0.9, "posts": 1}})
    )
    with Monitor(Settings(state=folder, **LIGHT | {"axes": str(file)})) as monitor:
        monitor.watch(spam("ada", 3))
        (first,) = monitor.alerts()
        monitor.review.settle(first["id"], verdict="dismissed")
        monitor.watch(spam("ada", 2, first=3))
        assert [(a["kind"], a["status"]) for a in monitor.alerts()] == [("urgent", "resolved"), ("urgent", "firing")]


def test_an_author_whose_language_the_views_do_not_take_is_like_nobody(folder):
    spanish = [post("eva", n, "Hoy no quiero ir a trabajar porque está lloviendo mucho") for n in range(5)]
    with Monitor(Settings(state=folder, reveal=True, **LIGHT | {"languages": None})) as monitor:
        monitor.watch([*spam("ada", 5), *spam("bo", 5), *spanish])
        assert monitor.review.author("eva")["posts"] == 5
        assert [authors(monitor.review.similar(name)) for name in ("ada", "eva")] == [["bo"], []]


def test_explain_reads_no_other_author_of_a_large_store_unless_asked(review, state, monkeypatch):
    command = ["explain", next(review.alerts())["id"], "--state", state]
    similar = cli(*command, "--json").lines[0]["similar"]
    monkeypatch.setattr(service, "COMPARED_UNASKED", len(BOTS))
    assert cli(*command, "--json", "--similar").lines[0]["similar"] == similar and len(similar) == len(BOTS) - 1
    monkeypatch.delattr(Authors, "_packed")
    assert cli(*command, "--json").lines[0]["similar"] is None and "Add --similar" in cli(*command).out


def test_a_persons_export_names_no_moderator(review, state):
    id, moderator = next(review.alerts())["id"], review.acting_as("mona_mod")
    moderator.note(id, "Asked to appeal")
    moderator.claim(id)
    assert "mona_mod" not in json.dumps(moderator.export_author(BOTS[0]))
    moderator.settle(id, verdict="dismissed", note="A shop", allow_days=1)
    exported = cli("export-author", BOTS[0], "--state", state)
    (data,) = exported.lines
    assert "mona_mod" not in exported.out
    assert [data["alerts"][0][part][0]["note"] for part in ("notes", "verdicts")] == ["Asked to appeal", "A shop"]
    assert data["allowances"][0]["axis"] == "repetition" and "export" in [one["action"] for one in data["accesses"]]


def test_what_a_command_reveals_is_in_the_audit_log(review, state, tmp_path):
    first, *_ = alerts = list(review.alerts())
    review.allow(BOTS[0], "repetition")
    tokens = sorted(alert["token"] for alert in alerts)
    for command, named in [
        (["alerts"], tokens),
        (["explain", first["id"]], tokens),  # with the similar accounts
        (["author", BOTS[0]], [first["token"]]),
        (["allowances"], [first["token"]]),
        (["report", "--out", tmp_path / "report.html"], tokens),
        (["scores"], []),
        (["dead-letters"], []),
        (["export", tmp_path / "export"], []),
    ]:
        before = review.audit()
        cli(*command, "--state", state)
        cli(*command, "--state", state, "--reveal")
        entry, *rest = review.audit()
        assert (entry["action"], sorted(entry["authors"]), rest) == ("reveal", named, before)
        assert entry["detail"] == f"the command {command[0]}" + ", of all accounts" * (not named)


def test_forgetting_reaches_a_private_chat_whatever_its_name(review, state):
    def kept():
        with review.store.read() as transaction:
            return {one.name for one in transaction.communities.find()} & {"Bo Lind", "Cy", "Town"}

    for number, (author, chat) in enumerate([("user1", "Bo Lind"), ("user2", "Bo Lind"), ("user1", "Cy")]):
        said = {"author": author, "text": "The bus was late again today."}
        private = said | {"id": f"p{number}", "community": chat, "personal": True}
        watch(state, [private, said | {"id": f"t{number}", "community": "Town"}])
    assert kept() == {"Bo Lind", "Cy", "Town"}
    review.forget("user2")
    assert kept() == {"Cy", "Town"}


def test_a_chats_mean_starts_afresh_when_a_member_expires(folder, monkeypatch):
    def say(author, id):
        said = {"author": author, "id": id, "text": "The bus was late again today."}
        watch(folder, [said | {"community": "Bo Lind", "personal": True}])

    say("bo", "p1")
    later = clock.today() + 366
    monkeypatch.setattr(clock, "today", lambda: later)
    say("cy", "p2")
    cli("expire", "--state", folder)
    say("cy", "p3")
    with reading(folder) as transaction:
        assert [(one.account, one.posts) for one in transaction.authors] == [("cy", 2)]
        assert [one.posts for one in transaction.communities.find()] == [1]
