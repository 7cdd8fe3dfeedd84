"""What int8 and batching cost in quality: a taught axis with the views' models in fp32, and with each post alone."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.bots import Accounts, twenty
from benchmarks.common import print_table
from benchmarks.speed.posts import unseen
from models.data import Data
from polar_stream import Monitor, Settings
from polar_stream.embedding.building import hub
from polar_stream.embedding.encoder import Models
from polar_stream.pipeline.opening import ModelsAndAxes

Profile = Literal["full", "fast"]


def figures(data: Data, loaded: ModelsAndAxes) -> Iterator[tuple[str, float]]:
    accounts = Accounts(data, loaded, data.sample("botornot_en"), data.labels("botornot_en"))
    aurocs = [roc_auc_score(accounts.bot[rest], scores[rest]) for rest, scores, _ in twenty(accounts)]
    yield "AUROC: fitted from 10 + 10 accounts", float(np.mean(aurocs))


def against_fp32(folder: Path, profile: Profile) -> None:
    loaded = ModelsAndAxes(Settings(profile=profile))
    int8, fp32 = (
        dict(figures(Data(folder, Models(profile, meaning_model=hub.MEANING), precision), loaded))
        for precision in ("int8", "fp32")
    )
    rows = []
    for name, ours in int8.items():
        digits = 4 if isinstance(ours, float) else 0
        rows.append([name, f"{ours:.{digits}f}", f"{fp32[name]:.{digits}f}", f"{ours - fp32[name]:+.{digits}f}"])
    print_table([f"`{profile}`", "int8", "fp32", "Difference"], rows)


def batch_differences(posts: list[dict[str, str]], profile: Profile) -> list[str]:
    """Through the whole pipeline: all posts in one call, and each in a call of its own."""
    found = []
    for calls in ([posts], [[post] for post in posts]):
        with Monitor(Settings(profile=profile, reveal=True)) as monitor:
            of_posts: list[list[float]] = []
            for call in calls:
                monitor.watch(call, on_scores=lambda scored, kept=of_posts: kept.extend(scored.scores))
            found.append((of_posts, [score.score for score in sorted(monitor.scores(), key=lambda row: row[:2])]))
    return [f"{np.abs(np.subtract(together, alone)).max():.0e}" for together, alone in zip(*found, strict=True)]


def run(folder: Path) -> None:
    profiles: tuple[Profile, ...] = ("full", "fast")
    posts = [row.fields for row in unseen(folder, "comments")[:1000]]
    header = [f"{len(posts):,} posts in batches, and alone", "Largest difference: a post's score", "An author's"]
    print_table(header, ([f"`{profile}`", *batch_differences(posts, profile)] for profile in profiles))
    for profile in profiles:
        against_fp32(folder, profile)
