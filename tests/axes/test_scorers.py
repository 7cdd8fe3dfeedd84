"""What every kind of axis must do, and that one file makes a new kind."""

import json
import math
import sys

import msgspec
import numpy as np
import pytest

from harness.commands import cli, write_posts
from polar_stream.axes import catalog, scorer, scorers
from polar_stream.axes.axis import Axis
from polar_stream.axes.scorers.accounts import Accounts
from polar_stream.embedding.posts import EncodedPosts
from polar_stream.post import Post, Record, Skipped
from polar_stream.text.language import screen
from tests.support import chatter, post

STREAKS = '''
from polar_stream.axes.scorer import Scorer


class Streak(Scorer, kw_only=True):
    """1 for a post that follows so many without words of their own."""

    length: int

    def prepare(self, batch, encoder, reference):
        return batch.read

    def score(self, prepared, memory, repeated):
        memory[:] = b"" if prepared else memory[-self.length :] + b"x"
        return float(len(memory) > self.length)
'''


@pytest.fixture
def new_kind(tmp_path, monkeypatch):
    (tmp_path / "streak.py").write_text(STREAKS)
    monkeypatch.setattr(scorers, "__path__", [*scorers.__path__, str(tmp_path)])
    scorer.kinds.cache_clear()
    settings = {"name": "relay", "kind": "streak", "alerts": True, "threshold": 0.5, "floor": 0.1, "usual": 0.01}
    (tmp_path / "relay.json").write_text(json.dumps(settings | {"length": 2}))
    yield tmp_path / "relay.json"
    scorer.kinds.cache_clear()
    sys.modules.pop(f"{scorers.__name__}.streak", None)


def test_one_file_adds_a_kind_that_sees_reposts_and_bare_links_and_remembers(new_kind, tmp_path):
    texts = ["RT @bo: the bus is late", "https://example.org/bus"]
    relayed, options = [post("ada", n, texts[n % 2]) for n in range(12)], ["--state", tmp_path / "state", "--reveal"]
    alerts = []
    for start in range(0, 12, 2):  # no run is long enough for a streak, unless the store keeps the memory
        posts = write_posts(tmp_path / "posts.jsonl", relayed[start : start + 2] + chatter("bo", 2, start))
        alerts += cli("watch", posts, "--axes", new_kind, "--profile", "fast", *options).lines
    assert [(alert["author"], alert["axis"], alert["evidence"]) for alert in alerts] == [("ada", "relay", [])]
    assert {(row["author"], row["posts"], row["skipped"]) for row in cli("scores", *options).rows} == {
        ("ada", "0", "12"),
        ("bo", "12", "0"),
    }


@pytest.fixture(scope="module")
def built_in(encoder):
    reference = catalog.shipped_reference(encoder.fingerprint)
    return catalog.load_axes(None, encoder, reference), reference


def test_every_kind_is_saved_whole_and_scores_own_words_alone(built_in, encoder):
    axes, reference = built_in
    own = Post("ada", text := "The bus was on time for once this week", text)
    contents = [Skipped("repost", own), own, Skipped("not_a_post"), Skipped("no_words", Post("ada", "", ""))]
    batch = EncodedPosts.of([screen(Record(content, b"", "", b""), ["en"]) for content in contents], ["en"], encoder)
    weights = np.ones(3, np.float32)
    taught = Accounts(direction=reference.mean, weights=weights, usual_figures=weights)
    axes = [*axes, msgspec.structs.replace(catalog.REPETITION, scorer=taught)]
    assert {axis.kind for axis in axes} == scorer.kinds().keys()
    for axis in axes:
        saved = Axis.decode(axis.encode())
        assert Axis.decode(saved.encode()).encode() == saved.encode()
        scores = [saved.scorer.score(v, bytearray(), False) for v in saved.scorer.prepare(batch, encoder, reference)]
        assert list(map(math.isnan, scores)) == [True, saved.scorer.follows_crowd or saved.scorer.about_groups, True]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"kind": "os"}, "its kind must be one of"),
        ({"kind": "direction"}, "missing required field `direction`"),
        ({"flor": 0.2}, "unknown field `flor`"),
        ({"format": 9}, "it has format 9"),
    ],
)
def test_a_bad_axis_file_is_refused_with_the_cause(tmp_path, fields, message):
    (tmp_path / "axis.json").write_text(json.dumps(json.loads(catalog.REPETITION.encode()) | fields))
    assert message in cli("axis", "check", tmp_path / "axis.json", code=1).err
