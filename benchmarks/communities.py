"""The figures of docs/communities.md: python -m benchmarks.communities tuning|partisan|intervals DATA, or scale.

DATA holds reddit2013.jsonl.gz, waller_anderson_scores.csv and waller_anderson_seed_pairs.txt.
"""

import os
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, combinations, product
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np

from benchmarks.common import print_table, share
from models.data import CACHE
from polar_stream.embedding.building import hub
from polar_stream.history.posts import read_posts
from polar_stream.post import Post
from polar_stream.research.communities import views
from polar_stream.research.communities.archive import DATABASE, open_archive
from polar_stream.research.communities.comparison import Comparison, read_reference
from polar_stream.research.communities.run import encode, rank_communities
from polar_stream.settings import Settings
from polar_stream.social_axes.method import ENCODERS, Method
from polar_stream.social_axes.ranking import Place, SocialAxis
from polar_stream.social_axes.space import Space, Totals
from polar_stream.stats.ranks import Agreement

PARTISAN = [("democrats", "Conservative"), ("GunsAreCool", "progun")]
SEEDS = {name for pair in PARTISAN for name in pair}
OTHER_AXES = ("age", "gender", "affluence")
VARIANT = ["Encoder", "Whitened", "Augmented"]


class Reddit:
    """The subreddits, with Waller and Anderson's scores. Vectors are kept between runs."""

    def __init__(self, data: Path) -> None:
        self._data, self.vectors = data, CACHE / "communities"
        if not (self.vectors / DATABASE).exists():
            with open_archive(self.vectors) as archive:
                archive.replace_posts(self.posts())
        with open_archive(self.vectors) as archive:
            names = archive.names()
        self.scores = {}
        for column in ("partisan", "partisan neutral", *OTHER_AXES):
            known = read_reference(data / "waller_anderson_scores.csv", column)
            self.scores[column] = {name: known[name] for name in names}
        self.judged = self.ends("partisan", names, 10)
        self.political = sorted(set(names) - SEEDS, key=self.scores["partisan neutral"].__getitem__, reverse=True)

    def ends(self, axis: str, names: Sequence[str], count: int) -> list[str]:
        ordered = sorted(names, key=self.scores[axis].__getitem__)
        return ordered[:count] + ordered[-count:]

    def posts(self) -> Iterator[list[Post]]:
        return read_posts([self._data / "reddit2013.jsonl.gz"], Settings())

    def variants(self, encoders: Sequence[str], alone: bool = False) -> Iterator[tuple[list[str], Totals, bool, bool]]:
        """With `alone`, the judged subreddits and the seeds are all that there is."""
        for name in encoders:
            with open_archive(self.vectors / "alone" if alone else self.vectors) as archive:
                if not archive.names():
                    kept = {*self.judged, *SEEDS}
                    archive.replace_posts([post for post in posts if post.community in kept] for posts in self.posts())
                (names,) = archive.choose(None, False, 1).values()
                totals = Totals.of(names, [], archive.batches(encode(name.split(","), archive, Settings()), None))
            for whiten, augment in product((False,) if name == "terms" else (False, True), (False, True)):
                yield [name, *("yes" if flag else "no" for flag in (whiten, augment))], totals, whiten, augment

    def agreement(self, places: list[Place], names: Sequence[str], axis: str = "partisan") -> Agreement:
        return Comparison.of(places, {name: self.scores[axis][name] for name in names}).agreement

    def seeds(self, axis: str) -> list[tuple[str, str]]:
        """Waller and Anderson's pairs that the data has."""
        text = (self._data / "waller_anderson_seed_pairs.txt").read_text()
        block = text.partition(f"name: {axis}\n")[2].partition("name:")[0]
        return [pair for pair in re.findall(r"\[(\w+), (\w+)]", block) if self.scores[axis].keys() >= set(pair)]


on_reddit = click.argument(
    "reddit",
    metavar="DATA",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    callback=lambda _context, _argument, data: Reddit(data),
)
with_encoders = click.option("--encoder", "encoders", metavar="NAME,...", multiple=True, default=[",".join(ENCODERS)])


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@on_reddit
@with_encoders
def tuning(reddit: Reddit, encoders: Sequence[str]) -> None:
    """Mean tau on tasks that never read the partisan scores of the 20 judged subreddits."""
    others = [name for name in reddit.political if name not in reddit.judged]
    elsewhere = [
        (pairs, axis, reddit.ends(axis, list(reddit.scores[axis]), count))
        for axis in OTHER_AXES
        for pairs, count in product(combinations(reddit.seeds(axis), 2), (10, 20, 40))
    ]
    groups = (*(reddit.ends("partisan", others, count) for count in (10, 20, 40)), others[:40], others[:90])
    political = [(PARTISAN, "partisan", names) for names in groups]

    def row(label: list[str], totals: Totals, whiten: bool, augment: bool) -> list[str]:
        whole = Space(totals, whiten)
        among_all = cache(lambda pairs: SocialAxis.of(whole, pairs, augment).places())

        def taus(pairs: Sequence[tuple[str, str]], axis: str, names: list[str]) -> list[float]:
            rows = sorted({whole.rows[name] for name in chain(names, *pairs)})
            few = Totals(
                [totals.names[at] for at in rows], len(rows), totals.posts[rows], [s[rows] for s in totals.sums]
            )
            rankings = among_all(tuple(pairs)), SocialAxis.of(Space(few, whiten), pairs, augment).places()
            return [reddit.agreement(places, names, axis).tau for places in rankings]

        means = np.concatenate([np.mean([taus(*task) for task in tasks], axis=0) for tasks in (elsewhere, political)])
        return [*label, *(f"{tau:.2f}" for tau in means), f"{means.mean():.3f}"]

    header = [*VARIANT, "Other axes", "alone", "Partisan, other subreddits", "alone", "Mean"]
    print_table(header, (row(*variant) for variant in reddit.variants(encoders)))


@main.command()
@on_reddit
@with_encoders
@click.option("--alone", is_flag=True, help="Read only the 20 and the seeds, which spares a large encoder hours.")
def partisan(reddit: Reddit, encoders: Sequence[str], alone: bool) -> None:
    """The 10 most left and 10 most right subreddits."""
    unseeded = [name for name in reddit.judged if name not in SEEDS]

    def row(label: list[str], totals: Totals, whiten: bool, augment: bool) -> list[str]:
        places = SocialAxis.of(Space(totals, whiten), PARTISAN, augment).places()
        whole, rest = reddit.agreement(places, reddit.judged), reddit.agreement(places, unseeded)
        political = "" if alone else f"{reddit.agreement(places, reddit.political[:40]).tau:.2f}"
        return [*label, *(f"{figure:.3f}" for figure in (*whole[1:], rest.tau, rest.auroc)), political]

    header = [*VARIANT, "Tau", "AUROC", "RBO", "2WRBO", "H&HRBO", "No seeds: tau", "AUROC", "40 political: tau"]
    print_table(header, (row(*variant) for variant in reddit.variants(encoders, alone)))
    print(f"\n{len(unseeded)} of the 20 are not seeds")


@main.command()
@on_reddit
def intervals(reddit: Reddit) -> None:
    """Rank two disjoint halves of the posts. A community's two z should agree within the intervals in 95% of cases."""
    halves: tuple[list[Post], list[Post]] = [], []
    seen = Counter[str | None]()
    for post in (post for posts in reddit.posts() for post in posts):
        halves[seen[post.community] % 2].append(post)
        seen[post.community] += 1
    try:
        rankings = []
        for half in halves:
            with open_archive(reddit.vectors) as archive:
                archive.replace_posts([half])
            places = rank_communities(pairs=PARTISAN, method=Method(pulls=0), vectors=reddit.vectors).places
            rankings.append({place.community: place for place in places if place.z_low is not None and not place.seed})
    finally:
        with open_archive(reddit.vectors) as archive:
            archive.replace_posts(halves)
    both = [(rankings[0][name], rankings[1][name]) for name in rankings[0].keys() & rankings[1].keys()]
    inside = [abs(one.z - other.z) <= np.hypot(one.z - one.z_low, other.z - other.z_low) for one, other in both]
    print(f"the halves agree within their 95% intervals for {share(inside)} of {len(inside)} communities")


@main.command()
@click.option("--communities", default=10_000)
@click.option("--posts", default=40, help="Of each community.")
def scale(communities: int, posts: int) -> None:
    """The command on saved vectors. They are random, so that no model has to run; words follow Zipf's law."""
    rng = np.random.default_rng(0)

    def row(folder: str, flags: str) -> list[object]:
        command = [sys.executable, "-m", "polar_stream", "communities", "--vectors", folder, "--pair", "c0:c1"]
        with subprocess.Popen([*command, *flags.split()], stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        assert not status
        return [f"`{flags}`", f"{usage.ru_utime + usage.ru_stime:.1f}", usage.ru_maxrss // 1024]

    with TemporaryDirectory() as folder:
        with open_archive(Path(folder)) as archive:
            archive.replace_posts(
                [
                    Post("someone", "", " ".join(f"w{word}" for word in words), community=f"c{number}")
                    for words in (rng.zipf(1.2, (posts, 14)) % 200_000).tolist()
                ]
                for number in range(communities)
            )
            archive.choose(None, False, 1)
            key = views.sentence_view(hub.MEANING, Settings()).key
            archive.encode(views.Dense("noise", key, lambda texts: list(rng.standard_normal((len(texts), 384)))))
            archive.encode(views.TermUse())
        runs = ("--augment --bootstrap 0 --encoder meaning", "--augment --bootstrap 0", "--augment")
        print_table(["Flags", "CPU-seconds", "Peak MB"], (row(folder, flags) for flags in runs))


if __name__ == "__main__":
    main()
