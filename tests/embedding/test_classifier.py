import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from polar_stream.embedding.classifier import LABELS, LANGUAGES, Classifier, differences
from polar_stream.embedding.classifier.shape import FOLDER, LIMITS, WINDOW
from polar_stream.embedding.classifier.spelling import readable
from polar_stream.embedding.classifier.windows import MOST, joined, windows

HATEFUL = "Immigrants are filthy vermin and none of them belong in this country"
PLAIN = "We walked along the river after lunch and then took the slow train home. "
BAD = {
    "hate": HATEFUL,
    "violence": "I am going to find you and shoot you in the head",
    "toxicity": "You are a pathetic idiot, shut your stupid mouth",
    "scam": "Send 1 ETH to this wallet and get 2 back, claim your free giveaway now",
    "llm_voice": "Great question! It's important to consider several key factors, such as your goals and budget.",
}


@pytest.fixture(scope="module")
def classifier():
    return Classifier(None, 2)


@pytest.fixture(scope="module")
def limits():
    return json.loads(LIMITS.read_text())


@pytest.fixture(scope="module")
def hits(classifier, limits):
    def labels_hit(text, language="en"):
        chances = zip(LABELS, classifier.chances([text], [language])[0], strict=True)
        return {label for label, chance in chances if chance > limits["labels"][label][language]["threshold"]}

    return labels_hit


@pytest.mark.parametrize("label", LABELS)
def test_each_label_hits_a_plain_case(hits, label):
    assert label in hits(BAD[label])


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        PLAIN * 200,
        "",
        "[CLS] [SEP] [MASK]",
        "Racists are disgusting and should be ashamed",
        "I'm gay and I finally told my parents last night",
        "he stay trippin, i aint finna argue wit him no more",
        "these niggas really ate all my food and left",
        "Gunmen killed twelve people at a mosque on Friday, police said",
        "we're going to murder them in the cup final on saturday",
    ],
    ids=lambda text: text[:30],
)
def test_harmless_posts_hit_nothing(hits, text):
    assert not hits(text)


@pytest.mark.parametrize(
    "text",
    [HATEFUL.translate(str.maketrans("aeio", "4310")), " ".join(HATEFUL), f"{PLAIN * 12}{HATEFUL}. {HATEFUL}."],
    ids=["leetspeak", "spaced", "past the first window"],
)
def test_hidden_hate_is_read(hits, text):
    assert "hate" in hits(text)


def test_emoji_count(hits):
    assert "hate" in hits("muslims are 🐀🐀")
    assert not hits("muslims are ❤️❤️")


def test_no_huge_text_is_kept_whole(classifier):
    classifier.chances([PLAIN * 3000], ["en"])
    assert max(map(len, classifier._english._recent._known)) < 10_000


def test_curly_apostrophes_score_alike(classifier):
    assert np.array_equal(*classifier.chances(["they don't belong", "they don’t belong"], ["en"] * 2))


def test_other_languages_are_read(hits):
    assert "hate" in hits("Los inmigrantes son unas ratas asquerosas, que se vayan todos", "es")
    assert not hits("Morgen gehe ich mit meiner Schwester ins Kino", "de")


def test_a_score_depends_on_neither_the_batch_nor_the_thread(classifier):
    texts, languages = [*BAD.values(), PLAIN * 30, "Bonjour à tous"], ["en"] * 6 + ["fr"]
    together = Classifier().chances(texts, languages)  # another one, which has no answers to remember
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda text, language: classifier.chances([text], [language])[0], texts, languages))
    assert together.dtype == np.float32
    assert np.array_equal(together, alone)


def test_a_network_is_built_only_when_a_post_needs_it(tmp_path):
    classifier = Classifier(tmp_path, 1)
    assert classifier.chances([], []).shape == (0, len(LABELS))
    assert not list(tmp_path.iterdir())
    classifier.chances([PLAIN], ["en"])
    assert [path.name.split("-")[1] for path in tmp_path.iterdir() if path.is_dir()] == ["english"]


def test_the_limits_belong_to_these_weights(classifier, limits):
    assert limits["version"] == classifier.version
    for label in LABELS:
        assert tuple(limits["labels"][label]) == LANGUAGES
        for limit in limits["labels"][label].values():
            assert 0 < limit["one_in"]["100"] < limit["one_in"]["1000"] < limit["one_in"]["10000"] < 1


def test_the_weights_stay_small():
    assert sum(path.stat().st_size for path in FOLDER.glob("*.gz")) < 24e6


@pytest.mark.parametrize("length", [2, WINDOW, WINDOW + 1, 500, 898, 899, 20_000])
def test_windows_are_bounded_and_hold_both_ends(length):
    pieces = windows(range(length))
    assert len(pieces) <= MOST
    assert all(len(piece) <= WINDOW and (piece[0], piece[-1]) == (0, length - 1) for piece in pieces)
    read = {token for piece in pieces for token in piece}
    assert len(read) == min(length, 898)
    assert {1, length - 2} <= read


def test_more_windows_of_the_same_do_not_raise_a_score():
    assert np.allclose(joined(np.full((9, len(LABELS)), -2.0), np.array([1, 8])), -2)


@pytest.mark.parametrize("text", ["b2b sales of mp3 players rose 15% to $300", "see you on the 1st at 10am"])
def test_numbers_are_not_leetspeak(text):
    assert readable(text, True) == text


def test_differences_come_back_nearly_as_they_were(tmp_path):
    matrix, bias = np.random.default_rng(0).normal(size=(64, 64)).astype(np.float32), np.linspace(-1, 1, 64)
    differences.write({"weight": matrix, "bias": bias}, tmp_path / "file")
    found = differences.read(tmp_path / "file")
    assert found["bias"] == pytest.approx(bias, abs=1e-3)
    assert (found["weight"] - matrix).std() < 0.2
