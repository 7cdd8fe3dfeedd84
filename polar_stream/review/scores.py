"""Every author's cumulative scores, and POLAR's statistics on word axes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from polar_stream.axes.scorers.words import Words
from polar_stream.detection.alert import cumulatives
from polar_stream.detection.authors.author import Author
from polar_stream.detection.authors.detector import ActiveAxis
from polar_stream.detection.authors.track import Track
from polar_stream.embedding.mlm import PRIOR_POSTS
from polar_stream.stats.association import association
from polar_stream.stats.fdr import adjusted
from polar_stream.store.store import Store
from polar_stream.store.tables.authors import Authors


class Score(NamedTuple):
    author: str
    axis: str
    posts: int
    skipped: int
    score: float | None  # None on an axis that cannot be read from the vector and has seen no post of the author's
    mean: float | None  # the score, not shrunk toward zero
    hit_share: float | None
    p_sequential: float
    firing: bool
    s: float | None
    p_permutation: float | None
    p_permutation_bh: float | None
    significant: bool | None


def scores(store: Store, reveal: bool = False) -> Iterator[Score]:
    """In the order of the authors' tokens."""
    assert store.setup
    with store.read() as transaction:
        axes = transaction.axes.of_authors
        polar, start = _word_statistics(transaction.authors, axes), 0
        for page in transaction.authors.pages():
            vectors, rows = np.array([author.vector for author in page]), slice(start, start + len(page))
            start += len(page)
            names = [author.account if reveal else author.token for author in page]
            columns = []
            for active in axes:
                figures = polar[active.id][rows].tolist() if active.id in polar else repeat(None)
                score = partial(score_row, active, store.setup.alpha)
                columns.append(map(score, page, names, cumulatives(page, vectors, active), figures, strict=False))
            yield from chain.from_iterable(zip(*columns, strict=True))


def _word_statistics(authors: Authors, axes: Sequence[ActiveAxis]) -> dict[int, np.ndarray]:
    """By word axis, every author's s, p and adjusted p. BH needs all of them first, so the authors are read twice."""
    poles = {active.id: scorer.poles for active in axes if isinstance(scorer := active.axis.scorer, Words)}
    pages = defaultdict(list)
    for vectors in authors.vector_pages() if poles else ():
        for axis, words in poles.items():
            width = words.pos_vectors.shape[1]
            pages[axis].append(association(vectors[:, :width], words.pos_vectors, words.neg_vectors))
    found = {axis: np.hstack(parts) for axis, parts in pages.items()}
    return {axis: np.column_stack([s, p, adjusted(p)]) for axis, (s, p) in found.items()}


def score_row(
    active: ActiveAxis, alpha: float, author: Author, name: str, score: float, polar: list[float] | None
) -> Score:
    track = author.tracks.get(active.id) or Track()
    test = None if track.is_stale(active.version) else track.test
    firing = test is not None and track.firing
    posts = author.posts_in("words") if active.axis.scorer.width else track.posts
    s, p, p_bh = polar or (None, None, None)
    return Score(  # by position, since there is one for every author and axis
        name,
        active.axis.name,
        author.posts,
        author.skipped,
        score if posts or not author.posts or active.axis.scorer.follows_crowd else None,  # zero until it can tell
        score * (posts + PRIOR_POSTS) / posts if posts else None,
        track.hits / track.posts if track.posts else None,
        test.p if test else 1.0,
        firing,
        s,
        p,
        p_bh,
        # The permutation test compares two word lists and ignores how much was written: alone, it accuses anyone.
        (firing and polar[0] > 0 and polar[2] <= alpha) if polar else None,
    )
