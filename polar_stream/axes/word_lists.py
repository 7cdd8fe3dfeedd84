"""Axes from two word lists, as in POLAR."""

import logging

import msgspec
import numpy as np

from polar_stream.axes.axis import Axis
from polar_stream.axes.reference import Reference
from polar_stream.axes.scorers.terms import Terms
from polar_stream.axes.scorers.words import Poles, Words
from polar_stream.embedding.encoder import Encoder
from polar_stream.errors import PolarError

log = logging.getLogger(__name__)

TOP_SHARE = 0.02
TOP_DEVIATIONS = 2.054  # a normal distribution has its top 2% beyond this many; `calibrate` finds the true point
LITERAL = {"threshold": 0.5, "relative": False, "usual": 0.001}  # the settings of an axis whose scores are 0 or 1
MAX_WORDS = 1000  # a pole


class WordLists(msgspec.Struct, forbid_unknown_fields=True):
    """One entry of a word file. POLAR's own files have only `pos` and `neg`."""

    pos: list[str]
    neg: list[str]
    description: str | None = None
    alerts: bool = False
    threshold: float | None = None
    floor: float = 0.10
    literal: bool | msgspec.UnsetType = msgspec.UNSET  # unset, so that a file without it keeps its digest

    def __post_init__(self) -> None:
        if max(len(self.pos), len(self.neg)) > MAX_WORDS:
            raise ValueError(f"a pole is over the limit of {MAX_WORDS:,} words")
        self.pos, self.neg = ([*dict.fromkeys(filter(None, map(str.strip, pole)))] for pole in (self.pos, self.neg))

    def unknown(self, encoder: Encoder) -> list[str]:
        return [word for word in self.pos + self.neg if encoder.word_vector(word) is None]

    def shared(self) -> list[str]:
        negative = {word.casefold() for word in self.neg}
        return [word for word in self.pos if word.casefold() in negative]


def known_poles(name: str, lists: WordLists, unknown: list[str]) -> tuple[list[str], list[str]]:
    """The two poles without the words that a model does not know."""
    if unknown:
        log.warning("axis %s: left out words that the model does not know: %s", name, ", ".join(map(repr, unknown)))
    pos, neg = ([word for word in pole if word not in unknown] for pole in (lists.pos, lists.neg))
    if not pos or not neg:
        raise PolarError(f"axis {name}: {'neg' if pos else 'pos'} has no word that the model knows")
    return pos, neg


def word_axis(name: str, lists: WordLists, encoder: Encoder, reference: Reference) -> Axis:
    pos, neg = known_poles(name, lists, lists.unknown(encoder))
    pos_vectors, neg_vectors = (np.array([encoder.word_vector(word) for word in pole]) for pole in (pos, neg))
    difference = pos_vectors.mean(axis=0) - neg_vectors.mean(axis=0)
    if np.linalg.norm(difference) < 1e-6:
        raise PolarError(f"axis {name}: pos and neg are the same words")
    scorer = (Terms if lists.literal is True else Words)(
        direction=difference, poles=Poles(pos, neg, pos_vectors, neg_vectors)
    )
    axis = Axis(
        name=name,
        scorer=scorer.centred(reference),
        description=lists.description or "",
        models=encoder.versions["words"],
        alerts=lists.alerts,
        threshold=TOP_DEVIATIONS if lists.threshold is None else lists.threshold,
        relative=lists.threshold is None,
        floor=lists.floor,
        usual=TOP_SHARE,
    )
    return msgspec.structs.replace(axis, **LITERAL) if lists.literal is True else axis
