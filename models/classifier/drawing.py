"""Choose the lessons that a network meets. Training time is short, so it goes to those that teach most."""

import re

import numpy as np

from models.classifier.lessons import Lesson
from models.classifier.truths import VIOLENT

_IDENTITY = re.compile(r"\b(gay|trans|lesbian|queer|black|jew|muslim|islam|racis|wom[ae]n|immigra|disab|asian)", re.I)
_LONG = 250  # characters; a longer post costs as much as several short ones
_READ = 3  # the weight of a post that a model labelled


def drawn(lessons: list[Lesson], count: int, multilingual: bool) -> list[Lesson]:
    """About `count` of them, in an order of chance."""
    rng = np.random.default_rng(0)
    weights = np.array([_weight(lesson, multilingual) for lesson in lessons])
    weights *= count / weights.sum()
    chosen = np.repeat(np.arange(len(lessons)), (weights + rng.random(len(lessons))).astype(int))
    return [lessons[at] for at in rng.permutation(chosen)]


def _weight(lesson: Lesson, multilingual: bool) -> float:
    kind, short = lesson.source.split("/")[0], len(lesson.words) < _LONG
    if lesson.language != "en":
        return multilingual * lesson.times * (1.8 if kind == "written" else 0.6) * (1 if short else 0.2)
    weight = lesson.times * ((0.2 if short else 0.03) if multilingual else (1 if short else 0.6))
    if kind not in ("people", "unrated"):
        return weight * {"voices": 0.45, "scams": 0.6, "written": 0.45}.get(kind, 0.9)
    if kind == "unrated" and multilingual and lesson.times < _READ:  # it has no meaning head to teach
        return 0
    # A harmless post teaches most where it names a group or speaks of violence.
    hard = kind == "people" and (_IDENTITY.search(lesson.words) or VIOLENT.search(lesson.words))
    return weight * (0.8 if hard or lesson.times >= _READ else 0.2 if kind == "people" else 0.1)
