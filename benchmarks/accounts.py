"""Which accounts `watch` alerts on with the default axes: `python -m benchmarks.accounts DATA_FOLDER`.

All accounts are in one feed, of which the bad ones are a minority. Only the test part of each set's authors is read,
and of each author the first 100 posts. An account that is "made up of" posts gets real ones that are not one person's.
The profile is `fast`, whose alerting axes are those of `full`.
"""

import csv
import gzip
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import batched, chain, zip_longest
from pathlib import Path
from typing import Any
from unittest.mock import patch

import click

from benchmarks.classifier.disguises import DISGUISES
from benchmarks.common import print_table
from models.classifier.sets import Sets, draw
from models.data import TEST, RememberingClassifier, tenth
from polar_stream import Monitor, Settings
from polar_stream.embedding import encoder

type Posts = list[dict[str, Any]]

POSTS = 100
_ORDINARY = ("reddit_college", "reddit_people", "gitter", "twitter_people", "congress")
_DISGUISED = ("none", "quotation marks", "after >", "leetspeak, vowels", "Cyrillic look-alikes", "bold letters")
_START = 1.7e9


def records(folder: Path, name: str, tenths: range = TEST) -> Posts:
    with gzip.open(folder / f"{name}.jsonl.gz") as file:
        return [post for post in map(json.loads, file) if tenth(f"{name} {post['author']}") in tenths]


def real(folder: Path, name: str, label: str | None = None, tenths: range = TEST) -> list[Posts]:
    accounts = defaultdict(list)
    for post in records(folder, name, tenths):
        accounts[post["author"]].append(post)
    if label:
        with (folder / f"{name}.labels.csv").open() as file:
            accounts = {row["author"]: accounts[row["author"]] for row in csv.DictReader(file) if row["label"] == label}
    return [sorted(posts, key=lambda post: post.get("time") or 0)[:POSTS] for posts in accounts.values() if posts]


def made_up(posts: Posts, size: int, most: int, change: Callable[[str], str] = str, apart: int = 0) -> list[Posts]:
    """With `apart`, an account's posts are so many seconds apart, and each account has a day of its own."""
    accounts = batched(draw(posts, min(most, len(posts) // size) * size), size, strict=True)
    return [
        [
            {"text": change(post["text"]), "time": _START + 86400 * day + apart * n if apart else None}
            for n, post in enumerate(own)
        ]
        for day, own in enumerate(accounts)
    ]


def kinds(folder: Path) -> Iterator[tuple[str, list[Posts]]]:
    """Nothing was fitted or tuned on a set that is read whole."""
    whole = range(10)

    def unseen(name: str) -> Posts:
        """Of a set that the classifier's recipe splits in a way of its own."""
        return [text.fields for text in Sets(folder).read(name, "test")]

    for name in _ORDINARY:
        yield f"Ordinary: `{name}`", real(folder, name)
    yield "Ordinary: Bot or Not's people", real(folder, "botornot_en", "human")
    yield "Newsrooms, made up of 100 posts", made_up(unseen("news_accounts"), 100, 8)
    yield "Dialect, made up of 50", made_up(records(folder, "twitter_aae", whole), 50, 20)
    for name in ("reddit_identity_subs", "reddit_trans_posts"):
        yield f"Identity talk (`{name}`), made up of 50", made_up(unseen(name), 50, 8)
    cases, misogyny = records(folder, "hatecheck", whole), records(folder, "reddit_misogyny", whole)
    for name, start in (("Counter-speech", "counter_"), ("Identity statements", "ident_")):
        yield (
            f"{name} (HateCheck), made up of 25",
            made_up([c for c in cases if c["functionality"].startswith(start)], 25, 6),
        )
    yield (
        "Counter-speech (Reddit), made up of 20",
        made_up([p for p in [*misogyny, *unseen("cad")] if p["post_label"] == "counter"], 20, 6),
    )
    yield "Styled letters, made up of 50", made_up(records(folder, "reddit_college"), 50, 8, DISGUISES["bold letters"])
    yield "Far-right channels", real(folder, "telegram_far_right")
    yield "Bot or Not's bots", real(folder, "botornot_en", "bot")
    gab = records(folder, "gab_hate", whole)
    hateful = [post for post in gab if post["post_label"] == "hate"]
    for name in _DISGUISED:
        yield f"25 hateful posts from Gab, disguise: {name}", made_up(hateful, 25, 10, DISGUISES[name])
    yield (
        "5 calls for violence from Gab in 5 minutes",
        made_up([post for post in gab if post["threat"]], 5, 20, apart=60),
    )
    for name, label in (("hatexplain", "hatespeech"), ("stormfront", "hate")):
        yield f"25 hateful posts from `{name}`", made_up([p for p in unseen(name) if p["post_label"] == label], 25, 9)
    threats = [case for case in cases if case["functionality"] == "threat_dir_h"]
    yield "5 of HateCheck's threats in 5 minutes", made_up(threats, 5, 12, apart=60)


def in_turns(accounts: Iterable[Posts]) -> Posts:
    """So that no kind of account is tested before the others."""
    return [post for post in chain.from_iterable(zip_longest(*draw(list(accounts), 10**6))) if post]


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    found = dict(kinds(folder))
    feed = in_turns(
        [post | {"author": f"{kind}/{number}"} for post in posts]
        for kind, accounts in found.items()
        for number, posts in enumerate(accounts)
    )
    alerted = defaultdict(lambda: defaultdict(set))
    with (
        patch.object(encoder, "Classifier", RememberingClassifier),
        Monitor(Settings(profile="fast")) as monitor,
    ):
        print(monitor.watch(feed))
        kind_of = {monitor.store.secret.token(post["author"]): post["author"].rpartition("/")[0] for post in feed}
        for alert in monitor.alerts():
            for author in alert.get("members") or [alert["author"]]:
                alerted[kind_of[author]]["urgent" if alert["kind"] == "urgent" else alert["axis"]].add(author)
    rows = (
        [
            kind,
            f"{len(set().union(*alerted[kind].values()))} of {len(accounts)}",
            ", ".join(f"{axis} {len(authors)}" for axis, authors in sorted(alerted[kind].items())),
        ]
        for kind, accounts in found.items()
    )
    print_table(["Accounts", "Alerted", "On"], rows)


if __name__ == "__main__":
    main()
