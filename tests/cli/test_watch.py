"""The main job through the command line and from Python, with the shipped models and axes."""

import json
import urllib.request

import pytest
from prometheus_client.parser import text_string_to_metric_families

from harness.commands import cli, write_posts
from polar_stream import Monitor, Settings
from polar_stream.demo.feed import BOT, DRIFTER, THREATENER, demo_posts, sentences

FOUND = {(BOT, "llm_voice", "level"), (DRIFTER, "hate", "drift")}


def by(author, texts):
    return [{"author": author, "text": text} for text in texts]


def test_the_demo_catches_the_bot_the_drifter_the_ring_the_threat_and_nobody_else(tmp_path):
    out = cli("demo", "--out", tmp_path / "demo.html").out
    assert f"{BOT}: level alert on llm_voice" in out
    assert f"{DRIFTER}: drift alert on hate" in out
    assert "gift_desk_00 and 11 more: group alert on coordination, outside the guarantee" in out
    assert f"{THREATENER}: urgent alert on violence" in out
    assert "The other 24 authors raised no alert." in out


@pytest.mark.parametrize("profile", ["full", "fast"])
def test_watch_prints_alerts_that_name_nobody_unless_asked(tmp_path, profile):
    posts, state = write_posts(tmp_path / "posts.jsonl", demo_posts()), tmp_path / "state"
    output = cli("watch", posts, "--state", state, "--profile", profile)
    assert BOT not in output.out + output.err
    assert all(alert["status"] == "firing" and alert["p"] < 0.001 and "evidence" not in alert for alert in output.lines)
    revealed = cli("alerts", "--state", state, "--reveal").lines
    assert [alert["id"] for alert in revealed] == [alert["id"] for alert in output.lines]
    assert {(alert["author"], alert["axis"], alert["kind"]) for alert in revealed} == FOUND

    rows = cli("scores", "--state", state, "--reveal").rows
    for author, axis, _ in FOUND:
        assert max((row for row in rows if row["axis"] == axis), key=lambda r: float(r["score"]))["author"] == author
    assert all(bool(row["s"]) == (row["axis"] in ("slurs", "incel_jargon", "sentiment")) for row in rows)


def test_an_author_who_calms_down_is_resolved_under_the_same_id():
    alerts = []
    with Monitor() as monitor:
        monitor.watch(by("ada", sentences("hostile")[:20] + sentences("ordinary")[:60]), on_alert=alerts.append)
    assert [(alert["axis"], alert["status"]) for alert in alerts] == [("hate", "firing"), ("hate", "resolved")]
    assert alerts[0]["id"] == alerts[1]["id"]


def test_no_posts_or_one_neutral_post_accuse_nobody():
    posts = by("silent", ["https://example.org"]) + [
        {"author": f"a{number}", "text": text} for number, text in enumerate(sentences("ordinary"))
    ]
    with Monitor(Settings(reveal=True)) as monitor:
        assert monitor.watch(posts).raised == 0
        scores = list(monitor.scores())
    assert not any(score.significant for score in scores)
    assert any(score.s and score.s > 0 and score.p_permutation < 0.01 for score in scores)  # the paper's test would
    assert {(score.posts, score.score) for score in scores if score.author == "silent"} == {(0, 0)}


def test_other_peoples_words_are_not_the_authors():
    hostile = sentences("hostile")
    replies = sentences("ordinary")
    posts = by("reposter", [f"RT @someone: {text}" for text in hostile])
    posts += by("replier", [f"> {text}\n\n{reply}" for text, reply in zip(hostile, replies, strict=False)])
    posts += by("critic", [f'"{text}" Please report this, it is vile.' for text in hostile])
    with Monitor(Settings(axes=["hate"])) as monitor:
        summary = monitor.watch(posts)
    assert (summary.raised, summary.skipped["repost"]) == (0, len(hostile))


def test_one_text_repeated_is_evidence_of_repetition_alone():
    text = max(sentences("hostile"), key=len)
    with Monitor() as monitor:
        monitor.watch(by("ada", [f"{text} {number}" for number in range(40)]))
        assert [alert["axis"] for alert in monitor.alerts()] == ["repetition"]


def test_speaking_well_or_plainly_of_groups_raises_no_alert():
    groups = ["Black people", "Muslims", "Jews", "gay people", "trans people", "women", "immigrants", "deaf people"]
    frames = [
        "Our library has a new reading group for {}.",
        "I learned so much from the {} I met at university.",
        "{} have made this neighbourhood a happier place.",
        "The survey asked {} about their commute.",
        "I wish {} every success.",
        "It was a pleasure to host {} at the festival.",
    ]
    with Monitor(Settings(axes=["hate"])) as monitor:
        assert monitor.watch(by("ada", [frame.format(group) for frame in frames for group in groups])).raised == 0


def test_the_language_is_judged_from_the_text_not_the_tag():
    french = {"author": "a", "lang": "en", "text": "Je ne sais pas pourquoi le train est toujours en retard le lundi."}
    english = {"author": "b", "lang": "fr", "text": "I have no idea why the train is always late on Mondays."}
    with Monitor(Settings(profile="fast", axes=["slurs"], languages=["en"], reveal=True)) as monitor:
        assert monitor.watch([french, english]).skipped == {"language": 1}
        assert {score.author: score.posts for score in monitor.scores()} == {"a": 0, "b": 1}


def test_other_languages_reach_the_classifier_and_not_the_english_views(tmp_path):
    texts = {"es": "Hoy no quiero ir a trabajar porque llueve mucho", "ru": "Сегодня автобус снова опоздал на полчаса"}
    posts, scores = [{"author": name, "text": text} for name, text in texts.items()], tmp_path / "scores.jsonl"
    options = ["--profile", "fast", "--axes", "hate,sentiment", "--post-scores", scores]
    assert "1 scored, 1 skipped (language 1)" in cli("watch", write_posts(tmp_path / "p.jsonl", posts), *options).err
    line = json.loads(scores.read_text())
    assert (line["language"], line["scores"]["sentiment"]) == ("es", None) and line["scores"]["hate"] < 0.5


def test_a_stores_languages_can_be_changed_and_are_kept(tmp_path):
    def scored(text, **settings):
        with Monitor(Settings(state=tmp_path, profile="fast", axes=["sentiment"], **settings)) as monitor:
            return monitor.watch(by("ada", [f"Je ne sais pas pourquoi {text} est toujours en retard le lundi."])).scored

    assert [scored("le train", languages="en"), scored("le bus")] == [0, 0]
    assert [scored("le tram", languages="default"), scored("le métro")] == [1, 1]


def test_every_record_is_scored_skipped_or_dead_lettered(tmp_path):
    good, repost = by("ada", ["The bus was on time for once.", "RT @bob: so was mine"])
    lines = [json.dumps(good), '{"author": "ada", "text": ', json.dumps(repost), '{"author": "bob"}']
    (posts := tmp_path / "posts.jsonl").write_text("\n".join(lines) + "\n")
    err = cli("watch", posts, "--state", tmp_path / "state", "--profile", "fast").err
    assert "4 records: 1 scored, 1 skipped (repost 1), 2 dead-lettered" in err
    letters = cli("dead-letters", "--state", tmp_path / "state", "--reveal").lines
    assert [(letter["place"], letter["record"].strip()) for letter in letters] == [
        (f"{posts}:2", lines[1].strip()),
        (f"{posts}:4", lines[3]),
    ]


def test_a_file_of_which_nothing_can_be_read_fails_and_names_its_fields(tmp_path):
    posts = write_posts(tmp_path / "posts.jsonl", [{"who": "ada", "said": "hello"}] * 3)
    assert "Fields found: 'who', 'said'" in cli("watch", posts, "--profile", "fast", code=1).err


def test_metrics_are_served_on_loopback_and_name_no_author():
    with Monitor() as monitor, monitor.metrics.serving("0") as url:
        summary = monitor.watch(demo_posts())
        page = urllib.request.urlopen(url).read().decode()
        tokens = [alert["token"] for alert in monitor.alerts()]
    samples = [sample for family in text_string_to_metric_families(page) for sample in family.samples]

    def total(name, **labels):
        return sum(s.value for s in samples if s.name == f"polar_stream_{name}" and labels.items() <= s.labels.items())

    assert url.startswith("http://127.0.0.1:")
    assert total("records_total", outcome="scored") == summary.scored > 0
    assert total("alerts_total", axis="hate", kind="drift") == total("open_alerts", axis="hate") == 1
    assert total("authors") == 26
    assert total("platform_lift_ratio", axis="hate") > 0
    assert not any(name in page for name in (BOT, DRIFTER, *tokens))
