"""A text with its truth for each label."""

from math import nan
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
    times: float = 1  # its weight when lessons are drawn
    source: str = ""


UNKNOWN = Truth(nan, nan, nan, nan, nan)
