"""What a moderator does with an alert."""

import json
import shlex
import shutil

import pytest

from harness.commands import cli, write_posts
from polar_stream.demo.feed import BOT, DRIFTER, demo_posts, sentences


@pytest.fixture(scope="module")
def active(tmp_path_factory):
    folder = tmp_path_factory.mktemp("watched")
    posts = [post | {"url": f"https://forum.example/{post['id']}"} for post in demo_posts()]
    cli("watch", write_posts(folder / "posts.jsonl", posts), "--state", folder / "state")
    return folder / "state"


@pytest.fixture
def state(active, tmp_path):
    return ["--state", shutil.copytree(active, tmp_path / "my state")]


@pytest.fixture
def drift(state):
    (alert,) = cli("alerts", *state, "--axis", "hate", "--reveal").lines
    return alert


def test_an_alert_says_when_and_how_much_and_shows_the_authors_own_posts(drift):
    own = [post for post in demo_posts() if post["author"] == DRIFTER]
    first = next(number for number, post in enumerate(own, 1) if post["text"] in sentences("hostile"))
    assert first - 1 <= drift["onset"]["post"] <= first + 5  # it is the first post of a burst
    assert drift["share_before"] < 0.02 < 0.25 < drift["share_after"]
    assert drift["score"] > 0
    for hit in drift["evidence"]:
        assert (hit["id"], hit["text"]) == (own[hit["post"] - 1]["id"], own[hit["post"] - 1]["text"])
        assert hit["text"] in sentences("hostile")
        assert hit["words"]
        assert all(word in hit["text"] for word in hit["words"])


def test_the_pasted_line_gives_the_account_links_trajectory_and_similar_accounts(drift):
    out = cli(*shlex.split(drift["explain"])[1:]).out
    assert f"Author: {DRIFTER}" in out
    assert drift["evidence"][0]["url"] in out
    assert "neighbour_" in out
    path = json.loads(cli(*shlex.split(drift["explain"])[1:], "--json").out)["trajectory"]
    assert path[0]["hit_share"] == 0 < path[-1]["hit_share"]


def test_without_reveal_explain_shows_no_account_and_no_post(drift, state):
    out = cli("explain", drift["id"], *state).out
    assert drift["token"] in out
    assert not any(private in out for private in (DRIFTER, "neighbour_", drift["evidence"][0]["text"], "https:"))


def test_an_author_is_found_by_id_or_token(drift, state):
    for author in (DRIFTER, drift["token"]):
        assert [alert["id"] for alert in cli("alerts", *state, "--author", author).lines] == [drift["id"]]


def test_a_dismissal_settles_one_episode_and_gives_no_immunity(drift, state, tmp_path):
    cli("dismiss", drift["id"], *state)
    said = {post["text"] for post in demo_posts() if post["author"] == DRIFTER}
    more = [{"author": DRIFTER, "text": text} for text in sentences("hostile") if text not in said]
    settled, again = cli("watch", write_posts(tmp_path / "more.jsonl", more), *state).lines
    assert (settled["id"], settled["status"], settled["verdict"]) == (drift["id"], "resolved", "dismissed")
    assert (again["token"], again["status"]) == (drift["token"], "firing")
    assert again["id"] != drift["id"]


def test_verdicts_export_as_labels_for_one_axis(drift, state):
    (bot,) = cli("alerts", *state, "--author", BOT).lines
    cli("confirm", bot["id"], *state)
    cli("dismiss", drift["id"], *state)
    assert "give --axis" in cli("alerts", *state, "--labels", code=2).err
    rows = cli("alerts", *state, "--labels", "--axis", "llm_voice").rows
    assert rows == [{"author": bot["token"], "label": "confirmed"}]


def test_an_unknown_alert_settles_none_of_the_others(drift, state):
    assert "no alert 'al0'" in cli("confirm", drift["id"], "al0", *state, code=1).err
    assert len(cli("alerts", *state, "--status", "firing").lines) == 2


def test_a_name_or_post_stays_text_in_a_terminal_and_a_spreadsheet(tmp_path):
    posts = [{"author": "=1+1\x1b[2J", "text": f"\x1b[31m {text}"} for text in sentences("hostile")]
    state = ["--state", tmp_path / "state", "--reveal"]
    alert = cli("watch", write_posts(tmp_path / "posts.jsonl", posts), *state, "--axes", "hate").lines[0]
    assert "\x1b" not in cli("explain", alert["id"], *state).out
    assert cli("scores", *state).rows[0]["author"] == "'=1+1\\x1b[2J"
