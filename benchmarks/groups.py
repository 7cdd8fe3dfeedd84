"""Groups on real feeds, beside coordination-network-toolkit: python -m benchmarks.groups DATA

The rules run on the store's own tables, without the authors' models. The toolkit needs an environment of its own.
"""

import csv
import gzip
import json
import os
import random
import subprocess
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import batched
from pathlib import Path
from threading import Event
from typing import NamedTuple

import click

from benchmarks.common import print_table, share
from polar_stream.axes.scorers.coordination import Coordination, Shared, has_a_moment
from polar_stream.detection.groups.membership import group_of
from polar_stream.embedding.classifier import LANGUAGES
from polar_stream.embedding.posts import EncodedPosts
from polar_stream.feeds.sources import Sources
from polar_stream.history.groups import GroupReplay
from polar_stream.pipeline.opening import ModelsAndAxes
from polar_stream.post import Post, Record
from polar_stream.settings import Settings
from polar_stream.text.items import items_of
from polar_stream.text.language import screen

ACTIVE_POSTS = 10
TRIALS, MEMBERS = 20, 25
_START = 1_767_268_800
_BATCH = 256
_LINK = {"links": ("https://ring.example/a",)}
# Its co-tweet, co-link and co-retweet networks, with the window and count of each argument pair.
_PEER = """
import contextlib, json, multiprocessing, os, sqlite3, sys, tempfile
import coordination_network_toolkit as toolkit
multiprocessing.set_start_method("fork")  # or the time of its workers is not counted
cpu_seconds = lambda: sum(os.times()[:4])
rows, found = json.load(sys.stdin), {}
with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(sys.stderr):
    path, start = folder + "/posts.db", cpu_seconds()
    toolkit.preprocess.preprocess_data(path, rows)
    loading = cpu_seconds() - start
    for window, count in ((60, 2), (600, 5)):
        start = cpu_seconds()
        for compute in (toolkit.compute_networks.compute_co_tweet_network,
                        toolkit.compute_networks.compute_co_link_network,
                        toolkit.compute_networks.compute_co_retweet_parallel):
            compute(path, window, min_edge_weight=count, n_threads=1)
        query = "select user_1, user_2 from co_{}_network where user_1 != user_2"
        edges = [e for kind in ("tweet", "link", "retweet") for e in sqlite3.connect(path).execute(query.format(kind))]
        found[f"{window} {count}"] = sorted({a for e in edges for a in e}), loading + cpu_seconds() - start
print(json.dumps(found))
"""


class Feed(NamedTuple):
    name: str
    posts: list[Post]
    accounts: set[str]  # those that are counted


class Reader:
    def __init__(self, folder: Path, languages: bool) -> None:
        self._folder = folder
        self._languages = languages  # only the classifier needs to know them

    def posts(self, name: str) -> list[Post]:
        path = str(self._folder / f"{name}.jsonl.gz")
        records = (r for batch in Sources.files([path], Settings()).ending(Event()) for r in batch.records)
        screened = (screen(record, LANGUAGES) for record in records) if self._languages else records
        return [record.post for record in screened if record.post]

    def with_label(self, name: str, label: str) -> list[Post]:
        with gzip.open(self._folder / f"{name}.jsonl.gz") as file:
            ids = {record["id"] for record in map(json.loads, file) if record.get("post_label") == label}
        return [post for post in self.posts(name) if post.language and post.id in ids]

    def labelled(self, name: str, label: str) -> set[str]:
        with (self._folder / f"{name}.labels.csv").open() as file:
            return {row["author"] for row in csv.DictReader(file) if row["label"] == label}

    def feeds(self, name: str) -> Iterator[Feed]:
        """One for each kind of account that the set holds."""
        posts = self.posts(name)
        counts = Counter(post.author for post in posts)
        if name == "ira_days_2017":
            yield Feed(f"{name}, active", posts, {account for account, n in counts.items() if n >= ACTIVE_POSTS})
        elif name == "youtube_gambling_untimed":  # in the file's order, one a second
            posts = [replace(post, time=_START + n) for n, post in enumerate(posts)]
            yield from (Feed(f"{name}, {label}", posts, self.labelled(name, label)) for label in ("spam", "ham"))
        else:
            yield Feed(name, posts, set(counts))


def prepare(posts: Sequence[Post], loaded: ModelsAndAxes | None) -> list[Shared]:
    if loaded is None:
        return [Shared(items_of(post) if has_a_moment(post) else []) for post in posts]
    batches = (EncodedPosts.of([Record(p, b"", "", b"") for p in part], [], loaded.encoder) for part in _parts(posts))
    return [one for batch in batches for one in Coordination().prepare(batch, loaded.encoder, loaded.reference)]


def named(posts: Sequence[Post], prepared: Sequence[Shared]) -> tuple[set[str], Counter[str]]:
    """The accounts in a group, and how many open alerts have each sign."""
    with closing(GroupReplay("coordination")) as replay:
        for part, shared in zip(_parts(posts), _parts(prepared), strict=True):
            replay.add(part, shared)
        alerts = [alert for alert in replay.alerts() if alert.status == "firing"]
    signs: Counter[str] = Counter(sign for alert in alerts for sign in group_of(alert).signs)
    return {one.account for alert in alerts for one in alert.authors}, signs


def peer(posts: Sequence[Post], python: Path) -> list[tuple[set[str], float]]:
    rows = [
        (n, p.author, "", p.repost_of or "", "", p.text.encode(errors="replace").decode(), p.time, p.links)
        for n, p in enumerate(posts)
        if p.time is not None
    ]
    done = subprocess.run([python, "-c", _PEER], input=json.dumps(rows), capture_output=True, text=True, check=True)
    return [(set(accounts), seconds) for accounts, seconds in json.loads(done.stdout.splitlines()[-1]).values()]


def real_rows(reader: Reader, sets: Sequence[str], loaded: ModelsAndAxes | None, python: Path | None) -> Iterator[list]:
    for name in sets:
        feeds = list(reader.feeds(name))
        posts, start = feeds[0].posts, cpu_seconds()
        found, signs = named(posts, prepare(posts, loaded))
        results = [(found, cpu_seconds() - start), *(peer(posts, python) if python else [])]
        for feed in feeds:
            cells = [
                f"{len(feed.accounts & some)}: {share([a in some for a in feed.accounts])}, {seconds:.1f} s"
                for some, seconds in results
            ]
            yield [feed.name, len(posts), len(feed.accounts), dict(signs), *cells]


def planted_rows(reader: Reader, loaded: ModelsAndAxes) -> Iterator[list]:
    """Real posts by different people, given to new accounts that post within minutes."""
    rng, mob = random.Random(0), {"reply_to": "target"}
    blunt = [post for post in reader.posts("civil_toxic_spans") if post.language and "you" in post.words.split()]
    for title, texts, seconds, fields in (
        ("a mob, with insults from civil_toxic_spans", blunt, 60, mob),
        ("a mob, with abuse from cad", reader.with_label("cad", "abuse"), 60, mob),
        ("a ring, with x_crypto_scams and one link", reader.with_label("x_crypto_scams", "scam"), 20, _LINK),
    ):
        found, caught = [], 0
        for _ in range(TRIALS):
            posts = [
                replace(post, author=f"member{n}", time=_START + seconds * n, **fields)  # type: ignore[arg-type]
                for n, post in enumerate(rng.sample(texts, MEMBERS))
            ]
            members, _ = named(posts, prepare(posts, loaded))
            found += [post.author in members for post in posts]
            caught += bool(members)
        yield [title, f"{caught} of {TRIALS}", share(found)]


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def _parts[T](values: Sequence[T]) -> Iterator[tuple[T, ...]]:
    return batched(values, _BATCH, strict=False)


_SETS = (
    "ira_days_2017 youtube_gambling_untimed rumour_threads twitter_stream german_elections twitter_people "
    "reddit_people reddit_college gitter news_accounts congress"
)


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--sets", default=_SETS, help="Their names, with spaces between.")
@click.option("--classify", is_flag=True, help="Run the classifier too, for scams and mobs, and plant some.")
@click.option("--toolkit", type=click.Path(exists=True, path_type=Path), help="A Python that has the toolkit.")
def main(folder: Path, sets: str, classify: bool, toolkit: Path | None) -> None:
    reader, loaded = Reader(folder, classify), ModelsAndAxes(Settings(profile="fast")) if classify else None
    peers = ["Toolkit: 60 s, twice", "Toolkit: 10 min, 5 times"] if toolkit else []
    header = ["Feed", "Posts", "Accounts", "Alerts", "Named", *peers]
    print_table(header, real_rows(reader, sets.split(), loaded, toolkit))
    if loaded:
        print_table(["Planted, of 25", "Found", "Members named"], planted_rows(reader, loaded))


if __name__ == "__main__":
    main()
