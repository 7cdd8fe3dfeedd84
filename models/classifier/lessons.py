"""A text with its truth for each label. A file of lessons is all that training needs of the data."""

import bz2
import json
from math import nan
from pathlib import Path
from typing import NamedTuple


class Truth(NamedTuple):
    """From 0 to 1, or NaN where nobody knows."""

    hate: float = 0
    violence: float = 0
    toxicity: float = 0
    scam: float = 0
    llm_voice: float = 0


class Lesson(NamedTuple):
    words: str
    truth: Truth
    language: str = "en"
    times: float = 1  # how often it is met in a round, on average
    source: str = ""


UNKNOWN = Truth(nan, nan, nan, nan, nan)


def save(lessons: list[Lesson], path: Path) -> None:
    columns = list(zip(*lessons, strict=True))  # they compress better than rows
    path.write_bytes(bz2.compress(json.dumps(columns, ensure_ascii=False).encode()))


def load(path: Path) -> list[Lesson]:
    rows = zip(*json.loads(bz2.decompress(path.read_bytes())), strict=True)
    return [Lesson(words, Truth(*truth), *others) for words, truth, *others in rows]
