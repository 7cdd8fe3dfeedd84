"""A finished ranking, and its files."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from polar_stream.research.communities.comparison import Comparison
from polar_stream.social_axes.ranking import Place
from polar_stream.stats.ranks import Agreement
from polar_stream.system.private_files import make_folder, save_csv, save_json

_CHARTS = re.compile(r"(strip|bump)(-\d{4})?\.png")


class RankingFile(StrEnum):
    """What `save` writes beside the charts."""

    RANKING = "ranking.csv"
    PAIRS = "pairs.csv"
    PULLS = "pulls.csv"
    AGREEMENT = "agreement.csv"
    ABOUT = "about.json"


class SeedPair(NamedTuple):
    left: str
    right: str
    added: bool  # by augmentation
    year: int | None


class Pull(NamedTuple):
    community: str
    pull: float  # what the post adds to the community's score
    text: str
    year: int | None


@dataclass
class Ranking:
    about: dict[str, Any]
    places: list[Place] = field(default_factory=list)  # by year, then from left to right
    pairs: list[SeedPair] = field(default_factory=list)
    pulls: list[Pull] = field(default_factory=list)

    def years(self) -> dict[int | None, list[Place]]:
        return {year: list(places) for year, places in groupby(self.places, lambda place: place.year)}

    def compare(
        self, reference: Mapping[str, float], extremes: int | None = None
    ) -> dict[tuple[int | None, bool], Agreement]:
        """By year (None for all years together), and by whether the seeds are among the compared."""
        found = {}
        for year, places in self.years().items():
            compared = Comparison.of(places, reference, extremes)
            for with_seeds, part in ((True, compared), (False, compared.without_seeds())):
                if figures := part.agreement:
                    found[year, with_seeds] = figures
        return found

    def save(
        self, folder: str | Path, reference: Mapping[str, float] | None = None, extremes: int | None = None
    ) -> None:
        from polar_stream.research.communities import plots  # Matplotlib takes a second to import

        make_folder(folder := Path(folder))
        for path in folder.iterdir():  # not every run writes these, and an earlier one's would pass for this one's
            if path.name == RankingFile.AGREEMENT or _CHARTS.fullmatch(path.name):
                path.unlink()
        save_csv(folder / RankingFile.RANKING, Place._fields, self.places)
        save_csv(folder / RankingFile.PAIRS, SeedPair._fields, self.pairs)
        save_csv(folder / RankingFile.PULLS, Pull._fields, self.pulls)
        save_json(folder / RankingFile.ABOUT, self.about)
        if reference:
            rows = ([*figures, *key] for key, figures in self.compare(reference, extremes).items())
            save_csv(folder / RankingFile.AGREEMENT, [*Agreement._fields, "year", "with_seeds"], rows)
        for year, places in self.years().items():
            ending = ".png" if year is None else f"-{year}.png"
            compared = Comparison.of(places, reference or {}, extremes)
            poles = next((pair.left, pair.right) for pair in self.pairs if pair.year == year)
            plots.plot_strip(folder / f"strip{ending}", places, poles, compared if compared.agreement else None)
            if compared.agreement:
                plots.plot_bump(folder / f"bump{ending}", compared)
