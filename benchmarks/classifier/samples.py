"""Labelled posts for the comparison. They are drawn by class, which leaves an AUROC as it is."""

from typing import NamedTuple

import numpy as np

from models.classifier.sets import Sets, Text, draw
from models.classifier.truths import HATEFUL
from polar_stream.embedding.classifier import LANGUAGES

UNSEEN_HATE = ("gab_hate", "antisemitism_tweets", "reddit_misogyny")
UNSEEN_THREATS = ("gab_hate", "reddit_misogyny")


class Sample(NamedTuple):
    texts: list[Text]
    truth: np.ndarray  # (posts,)

    @property
    def words(self) -> list[str]:
        return [text.words for text in self.texts]


def hate(sets: Sets, source: str, bad: int = 350, good: int = 650, without: str = "") -> Sample:
    texts = [
        text for text in sets.read(source, "test", LANGUAGES) if text.label not in (without, "relation", "idk/skip")
    ]
    return _drawn(
        [one for one in texts if one.label in HATEFUL], [one for one in texts if one.label not in HATEFUL], bad, good
    )


def threats(sets: Sets, source: str) -> Sample:
    """Against the source's other posts, the hateful ones too."""
    texts = sets.read(source, "test")
    return _drawn(
        [one for one in texts if one.fields["threat"]], [one for one in texts if not one.fields["threat"]], 200, 600
    )


def _drawn(bad: list[Text], good: list[Text], most_bad: int, most_good: int) -> Sample:
    bad, good = draw(bad, most_bad), draw(good, most_good)
    return Sample(bad + good, np.arange(len(bad) + len(good)) < len(bad))


def compared(sets: Sets) -> dict[tuple[str, str], Sample]:
    """By label and name."""
    return {
        **{("hate", source): hate(sets, source) for source in UNSEEN_HATE},
        ("hate", "stormfront"): hate(sets, "stormfront"),
        ("hate", "hatexplain, against normal"): hate(sets, "hatexplain", 400, 400, without="offensive"),
        ("hate", "hatexplain, against normal and offensive"): hate(sets, "hatexplain"),
        ("hate", "hatecheck"): hate(sets, "hatecheck", 2000, 2000),
        **{("violence", source): threats(sets, source) for source in UNSEEN_THREATS},
    }
