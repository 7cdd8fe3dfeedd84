"""What becomes of a verdict, and of an alert that changes while a team works on it."""

import re

import pytest

from polar_stream.post import Post
from tests.console.support import ok, ring, spam
from tests.support import chatter

only_once = pytest.mark.parametrize("team", ["folder"], indirect=True)


def decide(client, alert, verdict, **more):
    return ok(client.post(f"/alerts/{alert['id']}/verdict", json={"verdict": verdict, **more}))


def page(team, path):
    return team.mona.get(team.url + path).text


def again(posts):
    """The same accounts share another text, a month later."""
    text = "menangkan hadiah jutaan rupiah hanya dengan membuka tautan ini sebelum tengah malam"
    return [post | {"id": "2", "time": post["time"] + 30 * 86_400, "text": text} for post in posts]


def test_sinks_hear_of_a_correction_once(team):
    alert = team.alert("wronged", spam("wronged"))
    for verdict, note in (("confirmed", ""), ("dismissed", "Appeal upheld"), ("dismissed", "In other words")):
        decide(team.mona, alert, verdict, note=note)
    with team.store.read() as transaction:
        sent = [one for _, one in transaction.alerts.queued(0) if one.id == alert["id"]]
    assert [(one.status, one.verdict, one.revision) for one in sent] == [
        ("firing", None, 1),
        ("resolved", "confirmed", 1),
        ("resolved", "dismissed", 2),
    ]


def test_a_groups_repeat_says_what_was_decided_until_that_is_erased(team):
    first = team.alert("twice_1", ring("twice"))
    decide(team.milo, first, "dismissed", note="A school class")
    second = team.alert("fresh_1", again([*ring("twice")[:1], *ring("fresh")]))
    assert second["id"] != first["id"] and second["previous"]["id"] == first["id"]
    assert re.search("milo dismissed the last alert.*A school class", page(team, f"/alerts/{second['id']}"))
    decide(team.milo, first, "confirmed")
    assert team.alert("fresh_1")["previous"]["verdict"] == "confirmed"
    ok(team.alma.delete("/authors/twice_0"))
    assert team.alert("fresh_1")["previous"] is None


@only_once
def test_a_verdict_leads_past_the_alerts_that_others_have_taken_meanwhile(team):
    free, claimed, decided, own = (team.alert(name, spam(name)) for name in ("free", "claimed", "decided", "own"))
    with team.client() as browser:
        browser.post("/login", data={"token": team.tokens["mona"]})
        form = dict(re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', browser.get(f"/alerts/{own['id']}").text))
        decide(team.milo, decided, "confirmed")
        ok(team.milo.post(f"/alerts/{claimed['id']}/claim"))
        answer = browser.post(f"/alerts/{own['id']}/verdict?show=all", data=form | {"verdict": "dismissed"})
    assert answer.headers["location"].startswith(f"/alerts/{free['id']}?")


@only_once
def test_a_page_goes_stale_when_its_group_grows(team):
    def revision():
        return re.search('data-revision="(.*?)"', page(team, f"/queue?current={alert['id']}"))[1]

    alert = team.alert("growing_0", ring("growing")[:11])
    before = revision()
    assert len(team.alert("growing_0", ring("growing"))["members"]) == 12 and revision() != before


@only_once
def test_a_hit_since_the_alert_is_shown_as_deleted(team):
    alert = team.alert("sorry", posts := spam("sorry", 60))
    team.send([{"author": "sorry", "id": posts[-1]["id"], "deleted": True}])
    assert re.search(r'class="post deleted" data-post="60"', page(team, f"/alerts/{alert['id']}"))


@only_once
def test_an_urgent_alert_shows_as_open_beside_its_axis(team):
    assert [score["axis"] for score in ok(team.mona.get("/authors/angry"))["scores"] if score["firing"]] == ["violence"]


def test_erasure_takes_a_persons_own_page_and_no_forum_of_their_name(team):
    places = ("u_Paige", "u/paige", "Paige", "u_Other")
    team.send([post | {"community": name} for post, name in zip(chatter("Paige", 4), places, strict=True)])
    ok(team.alma.delete("/authors/Paige"))
    with team.store.read() as transaction:
        assert {one.name for one in transaction.communities.find()} & set(places) == {"Paige", "u_Other"}


@pytest.mark.parametrize("name", ["u_ada", "r/u_ada", "/r/u_ada", "u/ada", "/u/ada", "@Ada", "ada", "Ada's channel"])
def test_a_persons_page_is_no_community_however_it_is_spelt(name):
    assert Post(author="Ada", text="Hello", words="Hello", community=name).public_community is None
