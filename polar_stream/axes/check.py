"""What an operator should know about an axis before relying on it."""

from collections.abc import Iterator

import numpy as np

from polar_stream.axes import catalog
from polar_stream.axes.reference import Reference
from polar_stream.axes.scorers.direction import Direction
from polar_stream.axes.scorers.words import Words
from polar_stream.axes.word_lists import WordLists
from polar_stream.embedding.encoder import Encoder
from polar_stream.errors import PolarError
from polar_stream.stats.association import association
from polar_stream.stats.vectors import unit


def findings(name: str, definition: catalog.Definition, encoder: Encoder, reference: Reference) -> Iterator[str]:
    if isinstance(definition, WordLists):
        yield f"unknown words: {', '.join(definition.unknown(encoder)) or 'none'}"
        yield f"in both poles: {', '.join(definition.shared()) or 'none'}"
    axis = catalog.build(name, definition, encoder, reference)
    if isinstance(scorer := axis.scorer, Words):
        poles = scorer.poles
        if not isinstance(definition, WordLists):
            raise PolarError(f"axis {name}: check its word file")
        cosine = unit(poles.pos_vectors.mean(axis=0)) @ unit(poles.neg_vectors.mean(axis=0))
        yield f"the poles' means have a cosine of {cosine:.2f}"
        centre = reference.mean[None, : poles.pos_vectors.shape[1]]
        s, p = (float(np.squeeze(value)) for value in association(centre, poles.pos_vectors, poles.neg_vectors))
        yield f"the reference's own score is s = {s:.2f} (p = {p:.4f}); authors are centred on it, so they start at 0"
    else:
        own = float(scorer.project(reference.mean) + scorer.offset) if isinstance(scorer, Direction) else axis.centre
        yield f"the reference's own score is {own:.2f}"
    alerts = f"alerts above a hit share of {axis.floor:.0%}" if axis.alerts else "does not alert"
    yield f"a post hits above {axis.threshold:.2f}, as about {axis.usual:.1%} of ordinary ones do; {alerts}"
