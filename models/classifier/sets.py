"""The public sets as the classifier meets them, each split by author into parts to fit, to tune and to test on."""

import csv
import gzip
import json
import random
from collections.abc import Container, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

import py3langid

from models.data import remembered, tenth
from polar_stream.text.words import is_repost, own_words

type Part = Literal["fit", "tune", "test"]

UNSEEN = ("gab_hate", "antisemitism_tweets", "reddit_misogyny", "hatecheck", "hatecheck_multi", "twitter_aae")
# The part that each tenth of a set's authors belongs to. Labelled posts are too scarce to tune on a fifth of them.
_USUAL = ["fit"] * 5 + ["tune"] * 2 + ["test"] * 3
_SCARCE = ["fit"] * 6 + ["tune"] + ["test"] * 3
_LARGE = ["fit"] * 6 + ["tune", "fit", "fit", "test"]
_SPLITS: dict[str, list[str]] = {
    **dict.fromkeys(UNSEEN, ["test"] * 10),
    **dict.fromkeys(("stormfront", "hatexplain", "x_crypto_scams", "youtube_spam"), _SCARCE),
    **dict.fromkeys(("dynahate", "measuring_hate", "cad", "edos", "hatemoji", "civil_toxic_spans"), _LARGE),
    **dict.fromkeys(("de_gahd", "de_germeval18", "es_offendes", "fr_mlma", "ar_mlma", "hi_uli"), _LARGE),
}
_MANY_LANGUAGES = ("twitter_stream", "telegram_far_right", "ira_days_2017", "botornot_fr")
_FEW_AUTHORS = 10  # so few are dealt out evenly, or a part might get none


class Text(NamedTuple):
    words: str
    language: str
    tenth: int
    fields: dict[str, Any]  # the whole record

    @property
    def label(self) -> str:
        return self.fields["post_label"]


class Sets:
    """A folder of `NAME.jsonl.gz` and `NAME.labels.csv` files."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()

    def read(self, name: str, part: Part, languages: Container[str] = ("en",)) -> list[Text]:
        parts = _SPLITS.get(name, _USUAL)
        return [text for text in _kept(self.folder, name) if parts[text.tenth] == part and text.language in languages]

    def accounts(self, name: str, label: str, part: Part, languages: Container[str] = ("en",)) -> list[Text]:
        """The posts of the authors with that label."""
        with (self.folder / f"{name}.labels.csv").open() as file:
            authors = {row["author"] for row in csv.DictReader(file) if row["label"] == label}
        return [text for text in self.read(name, part, languages) if text.fields["author"] in authors]


def draw[T](items: Sequence[T], count: int) -> list[T]:
    """The same ones each time, in an order of chance; all of them if there are no more."""
    return random.Random(0).sample(items, min(count, len(items)))


@remembered
def _read(folder: Path, name: str) -> bytes:
    """As JSON, which joblib stores far faster than many small objects."""
    with gzip.open(folder / f"{name}.jsonl.gz") as file:
        records = [fields for fields in map(json.loads, file) if not is_repost(fields["text"])]
    owners = [str(fields.get("pair") or fields["author"]) for fields in records]  # a pair is two edits of one text
    tenths = {owner: tenth(f"{name} {owner}") for owner in sorted(set(owners))}
    if len(tenths) <= _FEW_AUTHORS:
        tenths = {owner: 10 * at // len(tenths) for at, owner in enumerate(tenths)}
    rows = [
        (words, py3langid.classify(words)[0] if name in _MANY_LANGUAGES else fields.get("language", "en"), at, fields)
        for fields, at in zip(records, map(tenths.get, owners), strict=True)
        if (words := own_words(fields["text"]))
    ]
    return json.dumps(rows).encode()


@cache
def _kept(folder: Path, name: str) -> list[Text]:
    same = {"pcm": "en", "ary": "ar", "arz": "ar", "wuu": "zh", "yue": "zh"}  # the detector's varieties of a language
    return [Text(words, same.get(code, code), *others) for words, code, *others in json.loads(_read(folder, name))]
