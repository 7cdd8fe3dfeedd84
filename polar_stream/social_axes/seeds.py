"""The seed pairs of an axis: those that were named, and those that augmentation adds."""

import difflib
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy.sparse import issparse

from polar_stream.errors import PolarError
from polar_stream.feeds.records.subset import community_key
from polar_stream.social_axes.space import Space

PAIRS = 10  # after augmentation
NEIGHBOURS = 10
MAX_PAIRS = 100
_CELLS = 10_000_000  # of the table of similarities that is held at once
_ROWS = 2048

Pair = str | tuple[str, str]


def check(pairs: Sequence[Pair]) -> None:
    if not 0 < len(pairs) <= MAX_PAIRS:
        raise PolarError(f"give between 1 and {MAX_PAIRS} pairs of the form LEFT:RIGHT, not {len(pairs)}")
    for pair in pairs:
        _readings(pair)


def resolve(pairs: Sequence[Pair], names: Collection[str], files: bool = True) -> list[tuple[str, str]]:
    """Each side as one of the `names`, or as the path of a file of outside texts."""
    community = finder(names)

    def find(side: str) -> str | None:
        return community(side) or (side if files and _is_file(side) else None)

    found = []
    for pair in pairs:
        readings = _readings(pair)
        left, right = max(readings, key=lambda reading: sum(find(side) is not None for side in reading))
        for side in (left, right):
            if find(side) is None:
                near = difflib.get_close_matches(side, names) or sorted(names)[:5]
                hint = f"; communities include {', '.join(near)}" if near else ""
                raise PolarError(f"the seed {side!r} is not a community{' or a file' * files}{hint}")
        if find(left) == find(right):
            raise PolarError(f"a pair needs two different sides, not {left} twice")
        found.append((str(find(left)), str(find(right))))
    return list(dict.fromkeys(found))


def renamed(pair: Pair, corpora: Mapping[str, str]) -> Pair:
    """A side that is the path of a ranked file stands for that corpus, not for outside texts."""
    names = {Path(path): name for path, name in corpora.items()}
    for left, right in _readings(pair):
        if Path(left) in names or Path(right) in names:
            return names.get(Path(left), left), names.get(Path(right), right)
    return pair


def finder(names: Collection[str]) -> Callable[[str], str | None]:
    """Finds a community by its name as people write it: in any case, with or without `r/`."""
    loose = {community_key(name): name for name in sorted(names, reverse=True)}
    return lambda name: name if name in names else loose.get(community_key(name))


def _readings(pair: Pair) -> list[tuple[str, str]]:
    """A name may have a colon of its own."""
    if not isinstance(pair, str):
        return [pair]
    if readings := [(pair[:at], pair[at + 1 :]) for at in range(1, len(pair) - 1) if pair[at] == ":"]:
        return readings
    raise PolarError(f"write a pair as LEFT:RIGHT, not {pair!r}")


def augment(space: Space, pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Add the pairs of neighbours whose differences align best with the seeds', no community twice."""
    first, second = _neighbours(space)
    scores = space.project(space.direction(pairs))
    distances = _distances(space, first, second)
    alignment = np.divide(scores[second] - scores[first], distances, np.zeros(len(first)), where=distances > 1e-3)
    pairs, used = list(pairs), {row for pair in pairs for row in pair}
    for best in np.argsort(-np.abs(alignment), kind="stable").tolist():
        if len(pairs) >= PAIRS or not alignment[best]:
            break
        left, right = int(first[best]), int(second[best])
        if used.isdisjoint((left, right)):
            pairs.append((left, right) if alignment[best] > 0 else (right, left))
            used |= {left, right}
    return pairs


def _neighbours(space: Space) -> tuple[np.ndarray, np.ndarray]:
    """By embeddings if there are any: comparing the word counts of all communities takes ten times as long."""
    parts = [part.vectors[: space.ranked] for part in space.parts]
    parts = [vectors for vectors in parts if not issparse(vectors)] or parts
    count, step, nearest = min(NEIGHBOURS, space.ranked - 1), max(1, _CELLS // space.ranked), []
    for start in range(0, space.ranked, step):
        products = (vectors[start : start + step] @ vectors.T for vectors in parts)
        apart = -np.sum([near if isinstance(near, np.ndarray) else near.toarray() for near in products], axis=0)
        np.fill_diagonal(apart[:, start:], np.inf)
        nearest.append(np.argpartition(apart, count - 1, axis=1)[:, :count].flatten())
    return np.repeat(np.arange(space.ranked), count), np.concatenate(nearest)


def _distances(space: Space, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    squares = np.zeros(len(first))
    for part in space.parts:
        for start in range(0, len(first), _ROWS):
            rows = slice(start, start + _ROWS)
            squares[rows] += ((part.vectors[first[rows]] - part.vectors[second[rows]]) ** 2).sum(axis=1)
    return np.sqrt(squares)


def _is_file(name: str) -> bool:
    try:
        return Path(name).is_file()
    except OSError:  # too long for a path
        return False
