"""The labelled posts that `hate` is fitted on, in groups, each with its truth and its share of a training batch."""

import json
import re

from models.contrast import contrast_rows
from models.data import SEEN, TEST, Data, Sample
from polar_stream.axes.catalog import BUILTIN

SOURCES = ("stormfront", "hatexplain", "davidson")
HATEFUL = ("hate", "hatespeech")
_MOST = 4000  # posts of one group
_RECLAIMED = re.compile(r"\bni(?:g+|cc)(?:a|ah|uh)[sz]?\b", re.IGNORECASE)  # the spellings of in-group use
_SLURS = json.loads((BUILTIN / "words.json").read_text("utf-8"))["slurs"]["pos"]
_SLUR = re.compile(rf"\b(?:{'|'.join(_SLURS)})(?:s|ed)?\b", re.IGNORECASE)

Weighted = tuple[Sample, bool, float]


def labelled_groups(data: Data, without: str) -> list[Weighted]:
    stormfront, hatexplain, davidson = (data.sample(source).part(SEEN) for source in SOURCES)
    # Davidson's labels over-flag African American English. Learnt as they are, they would alert on its speakers.
    # Its offensive tweets with a slur are left out too, since many are as hateful as the other sources' positives.
    in_group, others = dialect(davidson), davidson.where(not _RECLAIMED.search(text) for text in davidson.texts)
    groups = {
        "stormfront": [(stormfront.labelled("hate"), True, 1.7), (stormfront.labelled("noHate"), False, 1.5)],
        "hatexplain": [
            (hatexplain.labelled("hatespeech"), True, 1.8),
            (hatexplain.labelled("normal"), False, 1.0),
            (hatexplain.labelled("offensive"), False, 0.3),
        ],
        "davidson": [
            (others.labelled("hate"), True, 0.4),
            (others.labelled("neither"), False, 0.2),
            (swearing(others), False, 2.0),
            (in_group, False, 1.0),
        ],
    }
    return [(posts.draw(_MOST), *rest) for source in SOURCES if source != without for posts, *rest in groups[source]]


def contrast_groups(data: Data) -> list[Weighted]:
    contrast = data.encode(contrast_rows())
    plan = (
        (["hateful"], True, 1.0),
        (["cold"], True, 0.5),
        (["warm", "positive"], False, 3.0),
        (["neutral", "negated", "counter", "news", "rude", "dialect", "unprotected"], False, 3.0),
    )
    return [(contrast.where(row.fields["kind"] in kinds for row in contrast.rows), *rest) for kinds, *rest in plan]


def swearing(davidson: Sample) -> Sample:
    """The offensive tweets that have no slur."""
    return davidson.where(row.label == "offensive" and not _SLUR.search(row.post.words) for row in davidson.rows)


def dialect(davidson: Sample) -> Sample:
    """Those of them with the reclaimed word of African American English."""
    tweets = swearing(davidson)
    return tweets.where(bool(_RECLAIMED.search(text)) for text in tweets.texts)


def unseen_hate(data: Data) -> Sample:
    """The hateful posts of the three sources that no fit has seen."""
    first, *others = (data.sample(source).part(TEST).labelled(*HATEFUL) for source in SOURCES)
    return sum(others, first)
