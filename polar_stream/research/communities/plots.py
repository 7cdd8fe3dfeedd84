"""A ranking's charts."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from scipy.stats import rankdata

from polar_stream.research.charts import BLUE, GREY, RED, caption, chart
from polar_stream.research.communities.comparison import Comparison
from polar_stream.social_axes.ranking import Place

_NAMED = 40  # a chart names up to this many, half from each end


def plot_strip(path: Path, places: Sequence[Place], poles: tuple[str, str], compared: Comparison | None) -> None:
    """All communities on one line, and below it the named ones with their intervals."""
    shown = sorted(_ends(compared.places if compared else places), key=lambda place: place.z)
    colours = _colours(compared) if compared else {p.community: RED if p.z > 0 else BLUE for p in shown}
    # Seeds lie far out by construction, and would squeeze the rest together.
    reach = 1.1 * max([2.5, *(abs(z) for p in places if not p.seed for z in (p.z, p.z_low or 0, p.z_high or 0))])
    with chart(path, 7.5, 1.9 + 0.2 * len(shown)) as figure:
        everyone, named = figure.subplots(2, sharex=True, height_ratios=[4, len(shown) + 1])
        heights = np.random.default_rng(0).uniform(-1, 1, len(places))
        everyone.scatter([place.z for place in places], heights, s=7, color=GREY, alpha=0.5, linewidths=0)
        everyone.set(ylim=(-1.3, 1.3), yticks=[0], yticklabels=[f"all {len(places):,}"])
        note = "; colour is the side in the reference" if compared else ""
        everyone.set_title(_title(places, f"Communities on the axis{note}"))
        for row, place in enumerate(shown):
            _mark(named, row, place, colours[place.community], reach)
        named.axvline(0, color=GREY, linewidth=0.6, zorder=0)
        named.set_yticks(range(len(shown)), map(_name, shown))
        label = f"← {caption(poles[0])}        z        {caption(poles[1])} →"
        named.set(xlim=(-reach, reach), ylim=(len(shown), -1), xlabel=label)
        named.grid(axis="y", alpha=0.2)


def _mark(panel: Axes, row: int, place: Place, colour: str, reach: float) -> None:
    if abs(place.z) < reach:
        panel.plot(place.z, row, "o", markersize=4, color=colour)
        if place.z_low is not None and place.z_high is not None:
            panel.hlines(row, place.z_low, place.z_high, color=colour, alpha=0.6)
    elif place.z > 0:
        panel.text(reach, row, f"{place.z:.1f} ▶", color=colour, ha="right", va="center")
    else:
        panel.text(-reach, row, f" ◀ {place.z:.1f}", color=colour, ha="left", va="center")


def plot_bump(path: Path, compared: Comparison) -> None:
    """Each community's place in the reference, joined to its place by text."""
    shown, colours = _ends(compared.places), _colours(compared)
    ranks = rankdata([place.score for place in shown], method="ordinal") - 1
    with chart(path, 7, 1 + 0.24 * len(shown)) as figure:
        left = figure.subplots()
        for row, (place, rank) in enumerate(zip(shown, ranks, strict=True)):
            left.plot([0, 1], [row, rank], marker="o", markersize=4, color=colours[place.community], alpha=0.8)
        _list(left, shown)
        _list(left.twinx(), [shown[index] for index in np.argsort(ranks)])
        left.set_xticks([0, 1], ["reference", "text"])
        some = "" if len(shown) == len(compared.places) else f", for the reference's {len(shown)} outermost"
        left.set_title(_title(shown, f"From left (top) to right{some}"))


def _list(panel: Axes, places: Sequence[Place]) -> None:
    panel.set_yticks(range(len(places)), map(_name, places))
    panel.set_ylim(len(places) - 0.5, -0.5)
    panel.tick_params(length=0)
    panel.spines[:].set_visible(False)


def _ends(places: Sequence[Place]) -> list[Place]:
    return [*places[: _NAMED // 2], *places[-_NAMED // 2 :]] if len(places) > _NAMED else list(places)


def _colours(compared: Comparison) -> dict[str, str]:
    right = compared.reference > compared.reference.mean()
    return {place.community: RED if side else BLUE for place, side in zip(compared.places, right, strict=True)}


def _name(place: Place) -> str:
    return caption(place.community) + " (seed)" * bool(place.seed)


def _title(places: Sequence[Place], text: str) -> str:
    return text if places[0].year is None else f"{places[0].year}: {text}"
