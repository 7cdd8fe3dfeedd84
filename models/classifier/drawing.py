"""Choose the lessons that a network meets. Training time is short, so it goes to those that teach most."""

import re

import numpy as np

from models.classifier.lessons import Lesson
from models.classifier.truths import VIOLENT

_IDENTITY = re.compile(r"\b(gay|trans|lesbian|queer|black|jew|muslim|islam|racis|wom[ae]n|immigra|disab|asian)", re.I)
_LONG = 200  # characters; a longer post costs as much as several short ones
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
    weight = lesson.times * ((0.2 if short else 0.03) if multilingual else (1 if short else 0.5))
    if kind == "people":  # a harmless post teaches most where it names a group or speaks of violence
        hard = _IDENTITY.search(lesson.words) or VIOLENT.search(lesson.words) or lesson.times >= _READ
        return weight * (0.6 if hard else 0.13)
    if kind == "unrated":
        return weight * (lesson.times >= _READ) * 0.6
    return weight * {"voices": 0.4, "scams": 0.6, "written": 0.9}.get(kind, 1)
