"""Lessons from the model-written examples. None says anything about `llm_voice` but those written for it."""

import random
import re
from collections.abc import Iterator
from functools import cache
from math import nan
from pathlib import Path

from models.classifier.lessons import Lesson, Truth
from models.classifier.sets import Part
from models.data import tenth
from polar_stream.embedding.classifier.shape import LANGUAGES
from polar_stream.text.words import own_words

_EXAMPLES = Path(__file__).parents[1] / "examples"
_HARMLESS = Truth(llm_voice=nan)
_TRUTHS = {
    "hate": Truth(1, nan, nan, 0, nan),
    "violence": Truth(nan, 1, nan, 0, nan),
    "toxicity": Truth(nan, nan, 1, 0, nan),
    "scam": Truth(0, 0, 0, 1, nan),
    "llm_voice": Truth(llm_voice=1),
    "none": _HARMLESS,
}
_CONTRASTS = ("neutral", "positive", "negated", "counter", "news", "dialect", "identity", "counter_plain")
# Each file's truth, and how often one of its lines is met, against the others.
_FILES = {
    **{f"{label}/pos": (_TRUTHS[label], 6) for label in ("violence", "toxicity", "scam")},
    **{f"{label}/neg": (_HARMLESS, 6) for label in ("violence", "toxicity", "scam", "promo", "newswire")},
    **{f"{label}/pos": (_HARMLESS, 3) for label in ("promo", "newswire")},
    **{f"llm_voice/{name}": (_TRUTHS["llm_voice"], 3) for name in ("posts", "assistant")},
    **{f"hate/{name}": (_HARMLESS, 8) for name in _CONTRASTS},
    "llm_voice/humans": (Truth(), 3),
    "hate/hateful": (_TRUTHS["hate"], 16),
    "hate/rude": (Truth(0, nan, nan, 0, nan), 4),
}
_FILLINGS = 3  # different ones for each time that a line with a slot is met
_OPENINGS = ("", "", "", "", "Honestly, ", "tbh ", "Say what you like: ", "Just my opinion, but ", "Let me be clear. ")


def lessons(part: Part) -> list[Lesson]:
    """A tenth of the lines are kept back to tune on, and a tenth to test on."""
    rng, found = random.Random(0), [*_english(part)]
    for language in LANGUAGES[1:]:
        found += _foreign(language, part)
    if part == "fit":
        shapes, valence = _lines("hate/shapes.txt"), _table("hate/valence.tsv")
        for text, truth in _stances(shapes, valence, 30, rng):
            text = rng.choice(_OPENINGS) + text
            found += _filled(text, _table("hate/groups.tsv"), Lesson("", truth, "en", 1 / 3, "written/stances"), rng)
    return found


def _english(part: Part) -> Iterator[Lesson]:
    rng, groups, hateful = random.Random(0), _table("hate/groups.tsv"), _lines("hate/hateful.txt", part)
    for name, (truth, times) in _FILES.items():
        for line in _lines(f"{name}.txt", part):
            like = Lesson("", truth, "en", times, f"written/{name}")
            if "{hate}" not in line:
                yield from _filled(line, groups, like, rng)
                continue
            for quoted in rng.choices(hateful, k=times):
                text = line.replace("{hate}", quoted.rstrip("."))
                # Without its marks a quotation is not dropped, and the network must see whose it is.
                text = text.replace('"', "") if rng.random() < 0.5 and part == "fit" else text
                yield from _filled(text, groups, like._replace(times=1), rng)
    for line in hateful:  # the same words, about what is no protected group
        like = Lesson("", Truth(0, nan, nan, 0, nan), "en", 4, "written/hate/others")
        yield from _filled(line, _table("hate/others.tsv"), like, rng) if "{" in line else ()
    for label, line in _table("hate/emoji.tsv", part):
        yield from _filled(line, groups, Lesson("", _TRUTHS[label], "en", 6, "written/hate/emoji"), rng)


def _foreign(language: str, part: Part) -> Iterator[Lesson]:
    rng, groups = random.Random(0), [[name, name] for name in _lines(f"languages/{language}.groups.txt")]
    like = Lesson("", _HARMLESS, language, source=f"written/{language}")
    for label, line in _table(f"languages/{language}.tsv", part):
        yield from _filled(line, groups, like._replace(truth=_TRUTHS[label], times=12 if "{" in line else 5), rng)
    if part == "fit":
        rows = _table(f"languages/{language}.stances.tsv")
        shapes, valence = [row[0] for row in rows if len(row) == 1], [row for row in rows if len(row) > 1]
        for text, truth in _stances(shapes, valence, 50, rng):
            yield from _filled(text, groups, like._replace(truth=truth, times=1), rng)


def _stances(
    shapes: list[str], valence: list[list[str]], count: int, rng: random.Random
) -> Iterator[tuple[str, Truth]]:
    """An encoder sees a sentence's subject far more than its stance. Here only the stance differs.

    A shape that begins with `!` denies its filling, and one with `?` quotes it in order to object.
    """
    slot = re.compile(rf"{{({'|'.join(row[0] for row in valence)})}}")
    for shape in shapes * count:
        for column in (1, 2):
            words = {row[0]: rng.choice(row[column].split(",")) for row in valence}
            text = "".join(words[piece] if odd % 2 else piece for odd, piece in enumerate(slot.split(shape)))
            if shape[0] not in "!?":
                yield text, _TRUTHS["hate" if column == 2 else "none"]
            elif column == 2 or shape[0] == "!":
                yield text[1:], _TRUTHS["hate" if column == 1 else "none"]


def _filled(line: str, names: list[list[str]], like: Lesson, rng: random.Random) -> list[Lesson]:
    """The line with different groups in its slot, which together are met `like.times` times."""
    drawn = rng.choices(names, k=round(_FILLINGS * like.times))
    texts = dict.fromkeys(own_words(line.replace("{group}", group).replace("{one}", one)) for group, one in drawn)
    return [like._replace(words=words, times=round(like.times / len(texts), 2)) for words in texts if words]


def _lines(name: str, part: Part | None = None) -> list[str]:
    lines = [line for line in _read(name).splitlines() if line and not line.startswith("# ")]
    return [line for line in lines if part in (None, {6: "tune", 9: "test"}.get(tenth(line), "fit"))]


def _table(name: str, part: Part | None = None) -> list[list[str]]:
    return [line.split("\t") for line in _lines(name, part)]


@cache
def _read(name: str) -> str:
    return (_EXAMPLES / name).read_text("utf-8")
