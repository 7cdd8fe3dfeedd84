"""New texts made of the lessons, for the teacher to score. They show a student which words a score hangs on."""

import random
import re
from collections.abc import Iterator

from models.classifier.lessons import UNKNOWN, Lesson

_GROUPS = """
women men girls feminists blacks whites jews muslims christians hindus catholics immigrants refugees mexicans arabs
asians africans indians gays lesbians foreigners liberals conservatives democrats republicans cops politicians people
racists nazis teachers kids dogs fans
""".split()  # noqa: SIM905
_GROUP = re.compile(rf"\b(?:(?:black|white|gay|trans|jewish|disabled) people|{'|'.join(_GROUPS)})\b", re.IGNORECASE)
_KINDS = ("black", "white", "gay", "trans", "jewish", "disabled", "chinese", "autistic", "rich", "rude", "these")


def remixes(lessons: list[Lesson], count: int = 300_000) -> Iterator[Lesson]:
    rng = random.Random(0)
    english = [lesson for lesson in lessons if lesson.language == "en"]
    rated = [lesson.words for lesson in english if lesson.source.startswith("rated/")]
    others = [lesson.words for lesson in english if lesson.source.startswith("people/")]
    scarce = [lesson.words for lesson in english if lesson.truth.violence > 0.5 or lesson.truth.scam > 0.5]
    scarce += [lesson.words for lesson in english if lesson.source.startswith(("written/violence", "written/scam"))]
    for _ in range(count):
        words = rng.choice(scarce if rng.random() < 0.12 else rated)
        kind = rng.random()
        if kind < 0.4 and _GROUP.search(words):
            words = _GROUP.sub(rng.choice([*_GROUPS, *(f"{one} people" for one in _KINDS)]), words)
        elif kind < 0.55:
            words = _part(words, rng)
        elif kind < 0.75:
            words = f"{_part(words, rng)} {_part(rng.choice(rated), rng)}"
        else:  # one remark in a long post
            parts = [words, *(_part(other, rng) for other in rng.sample(others, rng.randint(1, 4)))]
            words = " ".join(rng.sample(parts, len(parts)))
        yield Lesson(words, UNKNOWN, times=0.45, source="remix")


def _part(text: str, rng: random.Random) -> str:
    words = text.split()
    length = max(min(4, len(words)), round(len(words) * rng.uniform(0.3, 0.9)))
    start = rng.choice([0, len(words) - length, rng.randint(0, len(words) - length)])
    return " ".join(words[start : start + length])
