"""`automation`, and axes taught from 10 + 10 accounts: `python -m benchmarks.behaviour DATA_FOLDER`.

Of each author the first 100 posts are read, reposts too. Only the taught axes need a model, that of `fast`.
"""

import csv
import gzip
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, zip_longest
from pathlib import Path
from random import Random

import click
import numpy as np
from msgspec.structs import replace
from sklearn.metrics import roc_auc_score

from benchmarks.common import print_table
from harness.simulation import stream
from models.data import TEST, Data, Row, tenth
from polar_stream.axes.catalog import AUTOMATION, shipped_reference
from polar_stream.axes.fitting import Labelled, fit_axis
from polar_stream.behaviour.form import form_of
from polar_stream.behaviour.habits import Habits
from polar_stream.detection.authors.author import Author
from polar_stream.detection.authors.detector import ActiveAxis, AxisState, Detector, StartedTests
from polar_stream.embedding.encoder import Models
from polar_stream.embedding.mlm import PRIOR_POSTS
from polar_stream.feeds.records.plain import Draft, to_draft
from polar_stream.post import Post
from polar_stream.stats.fdr import ALPHA

type Timelines = dict[str, list[Post]]

POSTS = 100
LONG = 30  # posts, about the fewest that can raise an alert
DRAWS = 20
PARTS = {"test": TEST, "design": range(TEST.start)}
KINDS = [
    *((name, None) for name in ("reddit_college", "reddit_people", "gitter", "congress")),
    *((name, "human") for name in ("tweepfake", "botornot_en", "botornot_fr")),
    *((name, None) for name in ("twitter_people", "twibot20_sample", "news_accounts", "reddit_bots")),
    *((name, "bot") for name in ("tweepfake", "botornot_en", "botornot_fr")),
    ("ira_timelines", "NewsFeed"),
]


def timelines(folder: Path, name: str, label: str | None, tenths: range) -> Timelines:
    found: Timelines = defaultdict(list)
    labels = {}
    if label:
        with (folder / f"{name}.labels.csv").open() as file:
            labels = {row["author"]: row["label"] for row in csv.DictReader(file)}
    with gzip.open(folder / f"{name}.jsonl.gz") as file:
        for fields in map(json.loads, file):
            author = fields["author"]
            if labels.get(author) != label or tenth(f"{name} {author}") not in tenths:
                continue
            own = found[f"{name}/{author}"]
            if len(own) < POSTS and isinstance(draft := to_draft(fields), Draft) and draft.has_post:
                own.append(post if isinstance(post := draft.finish(), Post) else post.post)
    return found


def alerted(feed: Timelines) -> set[str]:
    """The accounts take turns, each at its own times."""
    active, found = ActiveAxis(0, 1, AUTOMATION, AxisState.new(AUTOMATION)), set()
    names = Random(0).sample(sorted(feed), len(feed))
    authors, memories = {name: Author(name, name, bytearray()) for name in names}, defaultdict(bytearray)
    detector = Detector([active], StartedTests(), ALPHA, authors.get, lambda a, *_: found.add(a.token), print)
    for turn in zip_longest(*map(feed.get, names)):
        for name, post in zip(names, turn, strict=True):
            if post:
                habits = authors[name].habits
                traits = habits.add(form_of(post))
                score = AUTOMATION.scorer.score_in_crowd(traits, habits, memories[name], active.state.crowd)
                detector.observe(authors[name], post, [score], False)
    return found


def automation(folder: Path, tenths: range) -> Iterator[list[object]]:
    kinds = {f"`{name}` {label or ''}": timelines(folder, name, label, tenths) for name, label in KINDS}
    found = alerted({name: posts for kind in kinds.values() for name, posts in kind.items()})
    for title, kind in kinds.items():
        yield [title, len(kind), sum(len(posts) >= LONG for posts in kind.values()), len(found & kind.keys())]


def taught(data: Data, sides: list[Timelines], tenths: range) -> list[str]:
    """The known accounts are drawn from the design part. The others are those of `tenths`, without their times."""
    accounts = {name: posts for side in sides for name, posts in side.items() if any(map(_has_words, posts))}
    habits = [Habits() for _ in accounts]
    for own, posts in zip(habits, accounts.values(), strict=True):
        for post in posts:
            own.add(form_of(post))
    worded = [list(filter(_has_words, posts)) for posts in accounts.values()]
    vectors = data.encode([Row(post, {}, 0) for post in chain.from_iterable(worded)]).vectors
    reference, author = shipped_reference(data.encoder.fingerprint), np.repeat(range(len(worded)), [*map(len, worded)])
    means = np.array([(vectors[author == n] - reference.mean).sum(axis=0) for n in range(len(worded))])
    means /= np.bincount(author)[:, None] + PRIOR_POSTS
    bot, figures = np.array([name in sides[0] for name in accounts]), np.array([own.figures for own in habits])
    parts = np.array([tenth(name.replace("/", " ")) for name in accounts])
    results, design = [], np.isin(parts, PARTS["design"])
    for rng in map(np.random.default_rng, range(DRAWS)):
        known = np.concatenate([rng.permutation(np.flatnonzero(design & side))[:10] for side in (bot, ~bot)])
        rows, others = np.isin(author, known), np.isin(parts, tenths) & ~np.isin(range(len(bot)), known)
        positive = bot[author[rows]]
        labelled = Labelled(vectors[rows], author[rows], positive, True, ~positive, figures=figures)
        axis = fit_axis("bots", labelled, reference).axis
        words = axis.scorer.project(means)
        both = words + [axis.scorer.of_habits(own) for own in habits]
        results.append([roc_auc_score(bot[others], scores[others]) for scores in (words, both)])
        rows = others[author]
        turns = (np.arange(len(author)) - np.searchsorted(author, author))[rows]
        posts = stream(author[rows], turns, axis.scorer.project(vectors[rows] - reference.mean))
        for tested in (replace(axis, ramp=None), axis):
            found = np.isin(range(len(bot)), [int(alert.account) for alert in posts.replay([tested], ALPHA)])
            results[-1] += [found[others & side].mean() for side in (bot, ~bot)]
    counts = Counter(bot[others])
    return [f"{counts[True]} + {counts[False]}", *(f"{of.mean():.3f} ± {of.std():.3f}" for of in np.array(results).T)]


def _has_words(post: Post) -> bool:
    return bool(post.words) and not post.repost


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--part", type=click.Choice(list(PARTS)), default="test")
@click.option("--only", type=click.Choice(["automation", "taught"]))
def main(folder: Path, part: str, only: str | None) -> None:
    if only != "taught":
        print_table(["In one feed", "Accounts", f"With {LONG} posts", "Alerted"], automation(folder, PARTS[part]))
    if only != "automation":
        data = Data(folder, Models("fast"))
        rows = (
            [f"`{name}`", *taught(data, [timelines(folder, name, s, range(10)) for s in ("bot", "human")], PARTS[part])]
            for name in ("botornot_en", "botornot_fr", "tweepfake")
        )
        alerts = [f"{who} alerted {how}" for how in ("by hits", "with weights") for who in ("Bots", "People")]
        print_table(["Taught from 10 + 10", "Bots + people", "AUROC, words", "With behaviour", *alerts], rows)


if __name__ == "__main__":
    main()
