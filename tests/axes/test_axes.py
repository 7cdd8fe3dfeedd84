"""Making, checking and changing axes."""

import json
import random
import re

import pytest

from harness.commands import cli, write_posts
from models.data import EXAMPLES, example_lines
from polar_stream import Monitor, Settings
from polar_stream.demo.feed import sentences
from polar_stream.embedding.classifier import LABELS

FOOD = {"food": {"pos": ["bread", "soup", "cake", "dinner", "cheese"], "neg": ["bus", "road", "train", "car"]}}
COOK = [f"{a} and {b} for {meal}" for a in ("bread", "soup") for b in ("cake", "cheese") for meal in ("dinner", "tea")]


def write_json(path, content):
    path.write_text(json.dumps(content))
    return path


def accounts(name, texts, count, posts, seed=0):
    rng = random.Random(seed)
    return [{"author": f"{name}{n}", "text": text} for n in range(count) for text in rng.sample(texts, posts)]


def auroc(output):
    return float(re.search(r"cross-validated AUROC ([\d.]+)", output.out)[1])


@pytest.fixture
def known(tmp_path):
    """Ten sellers and ten people, the command that fits an axis on them, and the texts that it has not seen."""
    adverts, ordinary = example_lines("promo/pos.txt"), sentences("ordinary")
    posts = accounts("seller", adverts[::2], 10, 20) + accounts("person", ordinary[::2], 10, 30)
    command = ["axis", "fit", "ads", write_posts(tmp_path / "posts.jsonl", posts), "--out", tmp_path / "ads.json"]
    command += ["--labels", tmp_path / "labels.csv", "--positive", "spam"]
    lines = [f"seller{n},Spam\nperson{n},fine\n" for n in range(10)]
    (tmp_path / "labels.csv").write_text("author,label\n" + "".join(lines))
    return command, accounts("seller", adverts[1::2], 1, 35) + accounts("person", ordinary[1::2], 10, 60)


def test_an_axis_from_ten_and_ten_accounts_alerts_on_an_unseen_one(known, tmp_path):
    command, unseen = known
    assert auroc(cli(*command)) > 0.95
    posts = write_posts(tmp_path / "unseen.jsonl", unseen)
    alerts = cli("watch", posts, "--axes", tmp_path / "ads.json", "--reveal").lines
    assert [(alert["author"], alert["axis"]) for alert in alerts] == [("seller0", "ads")]
    assert "Fit it again" in cli("watch", posts, "--axes", tmp_path / "ads.json", "--profile", "fast", code=1).err


def test_labels_that_mean_nothing_give_a_warning_and_an_axis_that_does_not_alert(known, tmp_path):
    lines = [f"{name}{n},{'spam' if n < 5 else 'fine'}\n" for name in ("seller", "person") for n in range(10)]
    (tmp_path / "labels.csv").write_text("author,label\n" + "".join(lines))
    assert "cannot be told from chance" in cli(*known[0]).err
    assert cli("axis", "check", tmp_path / "ads.json").out.endswith("does not alert\n")


def test_a_misspelt_label_is_answered_with_the_real_ones(known):
    assert "the labels are: spam (10), fine (10)" in cli(*known[0][:-1], "spma", code=1).err


def test_an_axis_from_labelled_posts_or_from_examples(tmp_path):
    ordinary = [{"author": f"a{n % 20}", "text": text, "label": "ok"} for n, text in enumerate(sentences("ordinary"))]
    scams = [{"author": f"s{n}", "text": text, "label": "scam"} for n, text in enumerate(example_lines("scam/pos.txt"))]
    fit = ["axis", "fit", "scams", "--out", tmp_path / "scams.json"]
    assert auroc(cli(*fit, write_posts(tmp_path / "all.jsonl", ordinary + scams), "--positive", "scam")) > 0.9
    examples = ["--examples", EXAMPLES / "scam/pos.txt", "--negative-examples", EXAMPLES / "scam/neg.txt"]
    assert auroc(cli(*fit, write_posts(tmp_path / "ordinary.jsonl", ordinary), *examples)) > 0.85


def test_check_names_unknown_words_overlap_and_the_references_score(tmp_path):
    words = write_json(tmp_path / "w.json", {"food": {"pos": ["bread", "🥖", "Cake"], "neg": ["bus", "cake"]}})
    out = cli("axis", "check", words).out
    assert "unknown words: 🥖" in out
    assert "in both poles: Cake" in out
    assert "the reference's own score is s = " in out


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"food": {"pos": ["bread"]}}', "axis 'food': Object missing required field `neg`"),
        ('{"food": {"pos": ["bread"], "neg": ["bread"]}}', "pos and neg are the same words"),
        ('{"food": {"pos": ["bread"], "neg": ["bus"], "flor": 0.2}}', "unknown field `flor`"),
        ('{"food": {"pos": ["bread"], "neg": ["bus"], "floor": 2}}', "a floor is a share between 0 and 1"),
        ('{"=cmd": {"pos": ["bread"], "neg": ["bus"]}}', "cannot name an axis"),
        ('{"food": {"pos": ["bread"],\n"neg": ["bus"]', "line 2"),
        ("[" * 100_000, "is not an axis file"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_word_file_is_refused_with_the_cause(tmp_path, content, message):
    (tmp_path / "w.json").write_text(content)
    assert message in cli("axis", "check", tmp_path / "w.json", code=1).err


def test_a_running_monitor_takes_up_added_changed_and_removed_axes(tmp_path):
    state = ["--state", tmp_path / "state"]
    more = [
        {"author": "cook", "text": f"{text} {day}"} for text in COOK for day in ("today", "again", "later", "at home")
    ]
    with Monitor(Settings(state=tmp_path / "state", axes=["slurs"], reveal=True)) as monitor:
        monitor.watch([{"author": "cook", "text": text} for text in COOK] + accounts("p", sentences("ordinary"), 5, 9))

        cli("axis", "add", write_json(tmp_path / "food.json", FOOD), *state)
        top = max((score for score in monitor.scores() if score.axis == "food"), key=lambda score: score.score)
        assert (top.author, top.hit_share, top.p_sequential) == ("cook", None, 1)  # scored at once, and not yet tested

        cli("axis", "set", "food", "--alerts", "--floor", "0.05", *state)
        assert monitor.watch(more).raised == 1
        assert [score.author for score in monitor.scores() if score.significant] == ["cook"]

        cli("axis", "remove", "food", *state)
        assert [alert["status"] for alert in monitor.alerts()] == ["resolved"]
        assert [row["name"] for row in cli("axis", "list", *state).rows] == ["slurs"]


@pytest.mark.parametrize("profile", ["full", "fast"])
def test_only_measured_axes_alert_and_each_has_a_card(profile):
    rows = cli("axis", "list", "--profile", profile).rows
    assert {row["name"] for row in rows if row["alerts"] == "true"} == {
        *LABELS,
        "repetition",
        "automation",
        "coordination",
    }
    assert {row["name"] for row in rows} == {path.stem for path in EXAMPLES.with_name("cards").glob("*.md")}
