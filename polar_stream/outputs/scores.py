"""Every author's cumulative scores, and POLAR's statistics on word axes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from polar_stream.axes.axis import Poles
from polar_stream.detection.author import Author
from polar_stream.detection.detector import Watched
from polar_stream.detection.track import Track
from polar_stream.embedding.mlm import PRIOR_POSTS
from polar_stream.stats.association import association
from polar_stream.stats.fdr import adjusted
from polar_stream.store.store import Store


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
        axes = transaction.axes.watched
        # BH needs every author's p first, so the authors are read twice; only these figures are held.
        pages: dict[int, list[np.ndarray]] = {watched.id: [] for watched in axes if watched.axis.poles}
        for page in transaction.authors.pages() if pages else ():
            vectors = np.array([author.vector for author in page])
            for watched in axes:
                if watched.axis.poles:
                    pages[watched.id].append(_association(vectors, watched.axis.poles))
        polar = {axis: _with_bh(np.concatenate(found)) for axis, found in pages.items() if found}
        for index, author in enumerate(transaction.authors):
            for watched in axes:
                statistics = polar[watched.id][index].tolist() if watched.id in polar else None
                yield _score(author, watched, statistics, store.setup.alpha, reveal)


def _association(vectors: np.ndarray, poles: Poles) -> np.ndarray:
    width = poles.pos_vectors.shape[1]
    return np.column_stack(association(vectors[:, :width], poles.pos_vectors, poles.neg_vectors))


def _with_bh(s_and_p: np.ndarray) -> np.ndarray:
    return np.column_stack([s_and_p, adjusted(s_and_p[:, 1])])


def _score(author: Author, watched: Watched, polar: list[float] | None, alpha: float, reveal: bool) -> Score:
    track = author.tracks.get(watched.id) or Track()
    test = None if track.is_stale(watched.version) else track.test
    firing = test is not None and track.firing
    posts = author.posts if watched.axis.direction is not None else track.posts
    score = watched.axis.cumulative(author.vector, track.total, track.posts) if posts or not author.posts else None
    s, p, p_bh = polar or (None, None, None)
    return Score(
        author=author.account if reveal else author.token,
        axis=watched.axis.name,
        posts=author.posts,
        skipped=author.skipped,
        score=score,
        mean=score * (posts + PRIOR_POSTS) / posts if score is not None and posts else None,
        hit_share=track.hits / track.posts if track.posts else None,
        p_sequential=test.p if test else 1.0,
        firing=firing,
        s=s,
        p_permutation=p,
        p_permutation_bh=p_bh,
        # The permutation test compares two word lists and ignores how much was written: alone, it accuses anyone.
        significant=(firing and polar[0] > 0 and polar[2] <= alpha) if polar else None,
    )
