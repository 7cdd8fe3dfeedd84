"""What `axis fit` learns from behaviour, and when it keeps an axis from alerting."""

import random
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.commands import cli, write_posts
from polar_stream.axes.axis import Axis
from polar_stream.axes.fitting import derive_limits
from polar_stream.demo.feed import sentences
from polar_stream.stats.floors import HIGHEST
from tests.behaviour.feeds import account

FAST = ["--profile", "fast"]
CLAIMS = [
    f"{who} {what} in {where}"
    for who in ("Officials", "The machines", "Poll workers", "They")
    for what in ("switched the votes", "burned the ballots", "counted dead voters", "rigged the election")
    for where in ("Georgia", "Arizona", "the night")
]


def test_behaviour_tells_apart_accounts_whose_words_are_alike(tmp_path):
    def accounts(numbers):
        def person(rng):
            return rng.choice(["{}", "@bo {}", "RT @bo: {}", "{} https://t.co/a"]).format(rng.choice(texts))

        def bot(rng):
            return f"{rng.choice(texts)} https://t.co/a"

        return [post for n in numbers for kind in (person, bot) for post in account(f"{kind.__name__}{n}", kind, 15)]

    texts, axis, labels = sentences("ordinary"), tmp_path / "bots.json", tmp_path / "labels.csv"
    labels.write_text("author,label\n" + "".join(f"bot{n},bot\nperson{n},human\n" for n in range(10)))
    known = write_posts(tmp_path / "known.jsonl", accounts(range(10)))
    out = cli("axis", "fit", "bots", known, "--labels", labels, "--positive", "bot", "--out", axis, *FAST).out
    whole, words = map(float, re.findall(r"AUROC ([\d.]+)", out))
    assert words < 0.85 and whole > 0.95
    state = ["--state", tmp_path / "state"]
    cli("watch", write_posts(tmp_path / "new.jsonl", accounts(range(10, 15))), "--axes", "sentiment", *state, *FAST)
    cli("axis", "add", axis, *state)
    rows = [row for row in cli("scores", "--reveal", *state).rows if row["axis"] == "bots"]
    ranked = [row["author"][:3] for row in sorted(rows, key=lambda row: float(row["score"]))]
    assert ranked == ["per"] * 5 + ["bot"] * 5


@pytest.mark.parametrize(
    ("negatives", "warning"),
    [
        ([], "Give 10 or more of theirs with --negative-examples"),
        (CLAIMS[1::2], "cannot tell the examples from the negative examples"),
        ([f"Fact check: there is no evidence for the false claim that {claim}" for claim in CLAIMS[1::2]], ""),
    ],
)
def test_an_axis_from_examples_alerts_only_if_it_tells_them_from_their_lookalikes(tmp_path, negatives, warning):
    ordinary = [{"author": f"a{n % 20}", "text": text} for n, text in enumerate(sentences("ordinary"))]
    command = ["axis", "fit", "lies", write_posts(tmp_path / "posts.jsonl", ordinary), "--out", tmp_path / "lies.json"]
    examples = random.Random(0).sample(CLAIMS, 24)
    for option, lines in (("--examples", examples), ("--negative-examples", negatives)):
        if lines:
            (tmp_path / option[2:]).write_text("\n".join(lines))
            command += [option, tmp_path / option[2:]]
    result = cli(*command, *FAST)
    assert warning in result.err and "ordinary posts: median score" in result.out
    assert ("24 negative examples: median score" in result.out) == bool(negatives)
    assert Axis.decode((tmp_path / "lies.json").read_bytes()).alerts == (not warning)


@given(st.integers(0, 1000), st.floats(0, 6))
def test_the_floor_is_above_the_hit_share_of_the_negative_examples(seed, their_mean):
    rng = np.random.default_rng(seed)
    alike = rng.normal(their_mean, size=30)
    limits = derive_limits(rng.normal(4, size=30), rng.normal(size=40), np.arange(40) % 10, alike)
    assert limits["floor"] > np.mean(alike > limits["threshold"]) or limits["floor"] == HIGHEST
