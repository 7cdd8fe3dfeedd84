"""Alerts on real timelines of unseen authors, as they are and with other people's posts planted in them."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from benchmarks.common import on_data, print_table, share
from models.data import TEST, Data, Sample
from polar_stream.axes.axis import Axis
from polar_stream.history.backtest import posts_to_alert
from polar_stream.history.table import ScoreTable
from polar_stream.pipeline.opening import ModelsAndAxes
from polar_stream.stats.fdr import ALPHA

CROWD = 200_000


class Change(NamedTuple):
    axis: str
    kind: str
    fewest: int  # posts that an author needs
    chances: Callable[[int], np.ndarray]  # from an author's number of posts, the chance that each last one is replaced


CHANGES = {
    "30% hateful in the last 80 posts": Change("hate", "drift", 110, lambda _: np.full(80, 0.3)),
    "60% hateful in the last 80 posts": Change("hate", "drift", 110, lambda _: np.full(80, 0.6)),
    "A ramp from 0 to 30% over 300 posts": Change("hate", "drift", 330, lambda _: np.linspace(0, 0.3, 300)),
    "A takeover of the last 80 by agents": Change("llm_voice", "drift", 110, lambda _: np.ones(80)),
    "10% hateful from the start": Change("hate", "level", 110, lambda posts: np.full(posts, 0.1)),
    "30% hateful from the start": Change("hate", "level", 110, lambda posts: np.full(posts, 0.3)),
}


def table_of(sample: Sample, axes: list[Axis], data: Data, loaded: ModelsAndAxes) -> ScoreTable:
    """In time order, or as given where there are no times. Authors are numbered as they first appear."""
    sample = sample.take(np.argsort([row.post.time or 0 for row in sample.rows], kind="stable"))
    return ScoreTable.of([sample.batch], axes, loaded.reference, data.encoder)


def planted(
    table: ScoreTable, pool: ScoreTable, change: Change, chosen: np.ndarray, seed: int
) -> tuple[ScoreTable, dict[int, int]]:
    """Also returns how many posts each chosen author wrote before the change."""
    rng, scores, repeated, onsets = np.random.default_rng(seed), table.scores.copy(), table.repeated.copy(), {}
    for author in chosen.tolist():
        own = np.flatnonzero(table.authors == author)
        chances = change.chances(len(own))
        onsets[author] = len(own) - len(chances)
        rows = own[onsets[author] :][rng.random(len(chances)) < chances]
        scores[rows], repeated[rows] = rng.choice(pool.scores, len(rows), replace=False), False
    return replace(table, scores=scores, repeated=repeated), onsets


def in_a_crowd(table: ScoreTable) -> ScoreTable:
    """Among simulated quiet authors, each a run of a real author's posts, three long on average."""
    rng, real = np.random.default_rng(0), table.authors.max() + 1
    lengths = rng.geometric(1 / 3, CROWD - real)
    authors = np.repeat(np.arange(len(lengths)), lengths)
    steps = np.arange(len(authors)) - (np.cumsum(lengths) - lengths)[authors]
    starts = rng.integers(len(table.authors) - lengths.max(), size=len(lengths))
    copied = np.argsort(table.authors, kind="stable")[starts[authors] + steps]
    rows = np.concatenate([np.arange(len(table.authors)), copied])
    places = np.concatenate([np.linspace(0, 1, len(table.authors)), rng.random(len(lengths))[authors]])
    order = np.argsort(places, kind="stable")
    everyone = np.concatenate([table.authors, real + authors])[order]
    return ScoreTable(everyone, *(column[rows[order]] for column in (table.times, table.repeated, table.scores)))


def trials(
    table: ScoreTable, real: int, pools: dict[str, ScoreTable], axes: list[Axis], draws: int
) -> Iterator[list[object]]:
    """Each draw plants the change in a tenth of the first `real` authors."""
    posts = np.bincount(table.authors)[:real]
    for name, change in CHANGES.items():
        delays, right, tried = [], [], 0
        for seed in range(draws):
            chosen = np.random.default_rng(seed).permutation(np.flatnonzero(posts >= change.fewest))[: real // 10]
            changed, onsets = planted(table, pools[change.axis], change, chosen, seed)
            alerts = [alert for alert in changed.replay(axes, ALPHA) if alert.axis == change.axis]
            first = {int(alert.account): alert for alert in reversed(alerts)}
            right += [first[author].kind == change.kind for author in onsets if author in first]
            delays += posts_to_alert(alerts, onsets)
            tried += len(chosen)
        yield [name, tried, f"{len(delays) / tried:.1%}", f"{np.median(delays):.0f}", f"{np.mean(right):.0%}"]


def alerted(name: str, table: ScoreTable, axes: list[Axis]) -> list[object]:
    alerts, authors = table.replay(axes, ALPHA), np.arange(table.authors.max() + 1)
    by_axis = [len({alert.account for alert in alerts if alert.axis == axis.name}) for axis in axes]
    return [name, len(authors), *by_axis, share(np.isin(authors, [int(alert.account) for alert in alerts]))]


@on_data
def main(data: Data, loaded: ModelsAndAxes) -> None:
    """False alerts, recall, delay and kind, with every alerting axis on."""
    axes = [axis for axis in loaded.axes if axis.alerts and not axis.scorer.about_groups]
    hatecheck = data.sample("hatecheck")
    identity = hatecheck.where(row.fields["functionality"].startswith("ident_") for row in hatecheck.rows)
    hateful = data.unseen("gab_hate").labelled("hate")
    table, statements, hate, agents = (
        table_of(sample, axes, data, loaded)
        for sample in (data.timelines(TEST), identity, hateful, data.unseen("moltbook"))
    )
    crowd, one = in_a_crowd(table), replace(statements, authors=statements.authors * 0)
    sets = {"Unseen ordinary authors": table, "The same in a crowd": crowd, "HateCheck's identity statements": one}
    header = ["Authors with an alert", "Authors", *(f"`{axis.name}`" for axis in axes), "Any"]
    print_table(header, (alerted(name, found, axes) for name, found in sets.items()))
    for name, found, draws in (("Planted", table, 10), ("Planted, in the crowd", crowd, 3)):
        rows = trials(found, table.authors.max() + 1, {"hate": hate, "llm_voice": agents}, axes, draws)
        print_table([name, "Trials", "Found", "Median posts to alert", "`kind` right"], rows)


if __name__ == "__main__":
    main()
