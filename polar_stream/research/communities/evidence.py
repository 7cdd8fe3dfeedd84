"""What single posts say about a score: how sure it is, and which of them pull it most.

A score is the sum of its posts' pulls, so both come from one pass over the saved vectors.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from polar_stream.social_axes.ranking import SocialAxis, standardise
from polar_stream.social_axes.space import CommunityPosts, Matrix, Space, membership

Read = Callable[[Sequence[str] | None], Iterable[CommunityPosts]]  # the posts of the named communities, or of all


class Pulls(NamedTuple):
    rows: np.ndarray  # of the communities
    texts: np.ndarray
    sizes: np.ndarray  # what the post adds to its community's score


def examine(axis: SocialAxis, read: Read, draws: int, pulls: int, seed: int) -> tuple[np.ndarray | None, Pulls]:
    """The standard error of each z, and each community's `pulls` strongest posts toward either side.

    The bootstrap is Rubin's: each draw gives every post a random weight. The seeds' posts get them too, so an error
    includes the uncertainty of the axis.
    """
    space, rng = axis.space, np.random.default_rng(abs(seed))
    redrawn = _directions(axis, read, draws, rng)
    directions = [np.column_stack(both) for both in zip(axis.direction, redrawn, strict=True)]
    sums, weight = np.zeros((2, len(space.names), draws), np.float32)
    strongest = Pulls(np.zeros(0, int), np.zeros(0, int), np.zeros(0))
    for batch, rows, shares in _shares(space, read(None)):
        pulled = np.sum([part @ direction for part, direction in zip(shares, directions, strict=True)], axis=0)
        weights, members = rng.standard_exponential((len(rows), draws), np.float32), membership(rows, len(sums))
        sums += members @ (weights * pulled[:, 1:])
        weight += members @ weights
        if pulls:
            strongest = _strongest(strongest, Pulls(rows, batch.texts, pulled[:, 0]), pulls)
    scores = (sums / weight * space.posts[:, None])[: space.ranked]
    return standardise(scores).std(axis=1, ddof=1) if draws else None, strongest


def _directions(axis: SocialAxis, read: Read, draws: int, rng: np.random.Generator) -> list[np.ndarray]:
    """The axis in each draw; by part, (width, draws)."""
    space, signs = axis.space, axis.space.signs(axis.pairs)
    directions = [np.zeros((len(part), draws), np.float32) for part in axis.direction]
    for _, rows, shares in _shares(space, read([space.names[row] for row in np.flatnonzero(signs)])):
        # A draw moves a seed by each post's extra weight times its departure from the seed's mean share.
        weights = (rng.standard_exponential((len(rows), draws), np.float32) - 1) * signs[rows, None]
        totals = membership(rows, len(signs)) @ weights / space.posts[:, None].astype(np.float32)
        for direction, part, own in zip(directions, space.parts, shares, strict=True):
            direction += own.T @ weights - part.vectors[np.unique(rows)].T @ totals[np.unique(rows)]
    for direction, whole in zip(directions, space.direction(axis.pairs), strict=True):
        direction += whole[:, None]
    return directions


def _shares(
    space: Space, batches: Iterable[CommunityPosts]
) -> Iterator[tuple[CommunityPosts, np.ndarray, list[Matrix]]]:
    for batch in batches:
        rows = np.array([space.rows[name] for name in batch.communities])
        yield batch, rows, [part.shares(posts, rows) for part, posts in zip(space.parts, batch.vectors, strict=True)]


def _strongest(kept: Pulls, new: Pulls, count: int) -> Pulls:
    """In the order of the communities, then from left to right."""
    rows, texts, sizes = (np.concatenate(both) for both in zip(kept, new, strict=True))
    order = np.lexsort((sizes, rows))
    rows, texts, sizes = rows[order], texts[order], sizes[order]
    place = np.arange(len(rows))
    from_left, from_right = place - np.searchsorted(rows, rows), np.searchsorted(rows, rows, "right") - 1 - place
    keep = np.where(sizes < 0, from_left, from_right) < count
    return Pulls(rows[keep], texts[keep], sizes[keep])
