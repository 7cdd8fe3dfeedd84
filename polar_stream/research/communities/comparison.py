"""A ranking against a reference ranking."""

import io
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from polar_stream.errors import PolarError
from polar_stream.feeds.files.tables import CsvTable, NoHeader
from polar_stream.history.labels import read_text
from polar_stream.social_axes.ranking import Place
from polar_stream.social_axes.seeds import finder
from polar_stream.stats.ranks import Agreement, agreement
from polar_stream.text.escaping import unguarded

FEWEST = 3


@dataclass(frozen=True)
class Comparison:
    places: list[Place]
    reference: np.ndarray  # its score for each of them

    @classmethod
    def of(cls, places: Sequence[Place], reference: Mapping[str, float], extremes: int | None = None) -> Comparison:
        """Of the communities that both have; with `extremes`, only so many from each end of the reference."""
        by_name = {place.community: place for place in places}
        find = finder(by_name)
        known = {found: score for name, score in reference.items() if (found := find(name))}
        names = sorted(known, key=lambda name: (known[name], name))
        if extremes and len(names) > 2 * extremes:
            names = names[:extremes] + names[-extremes:]
        return cls([by_name[name] for name in names], np.array([known[name] for name in names]))

    def without_seeds(self) -> Comparison:
        """A seed's place is given, not found."""
        kept = [index for index, place in enumerate(self.places) if not place.seed]
        return Comparison([self.places[index] for index in kept], self.reference[kept])

    @property
    def agreement(self) -> Agreement | None:
        """None if there is too little to compare."""
        if len(self.places) < FEWEST or not np.ptp(self.reference):
            return None
        return agreement(np.array([place.score for place in self.places]), self.reference)


def read_reference(path: str | Path, column: str | None = None) -> dict[str, float]:
    """From a CSV with the column `community` and one of numbers, which are higher nearer RIGHT."""
    try:
        table = CsvTable(
            io.BytesIO(read_text(Path(path)).encode()), lambda names: "community" in names and len(names) > 1
        )
    except NoHeader:
        raise PolarError(f"{path} has no header with the column community and one of scores") from None
    others = [name for name in table.columns if name and name != "community"]
    column = (column or (others[0] if len(others) == 1 else "score")).lower()
    if others.count(column) != 1:
        raise PolarError(f"{path} needs one column {column}; give --reference-column with one of {', '.join(others)}")
    scores: dict[str, float] = {}
    for row in table:
        name, cell = (unguarded(row.cells.get(key, "").strip()) for key in ("community", column))
        try:
            if row.fault:
                raise ValueError(row.fault)
            if name and cell and not row.is_total and scores.setdefault(name, score := _number(cell)) != score:
                raise ValueError(f"{name} has another score further up")
        except ValueError as error:
            raise PolarError(f"{path}:{row.line}: {error}") from None
    if len(scores) < FEWEST:
        raise PolarError(f"{path} scores {len(scores)} communities, and a comparison needs {FEWEST}")
    return scores


def _number(cell: str) -> float:
    with suppress(ValueError):
        if math.isfinite(number := float(cell)):
            return number
    raise ValueError(f"{cell[:40]!r} is not a score; write a plain number such as -0.25")
