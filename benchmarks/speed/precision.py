"""What int8 and batching cost in quality: the same figures with the models in fp32, and with each post alone."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.alerts import table_of
from benchmarks.bots import Accounts, twenty
from benchmarks.common import print_table
from benchmarks.quality import SETS, labelled
from benchmarks.speed.posts import unseen
from models.data import TIMELINES, Data
from polar_stream import Monitor, Settings
from polar_stream.pipeline.opening import ModelsAndAxes

Profile = Literal["full", "fast"]


def figures(data: Data, loaded: ModelsAndAxes) -> Iterator[tuple[str, float]]:
    axes = {axis.name: axis for axis in loaded.axes}
    for name in SETS:
        sample, truth = labelled(data, name)
        yield f"AUROC: `hate`, {name}", roc_auc_score(truth, data.scores(axes["hate"], sample))
    accounts = Accounts(data, loaded, data.sample("botornot_en"), data.labels("botornot_en"))
    yield "AUROC: `llm_voice`, Bot or Not", roc_auc_score(accounts.bot, accounts.judged(axes["llm_voice"])[0])
    aurocs = [roc_auc_score(accounts.bot[rest], scores[rest]) for rest, scores, _ in twenty(accounts)]
    yield "AUROC: fitted from 10 + 10 accounts", float(np.mean(aurocs))
    alerting = [axis for axis in axes.values() if axis.alerts]
    table = table_of(data.unseen(*TIMELINES), alerting, data, loaded)
    for axis, scores in zip(alerting, table.scores.T, strict=True):
        yield f"Hits on {len(scores):,} ordinary posts: `{axis.name}`", int((scores > axis.threshold).sum())
    alerts = table.replay(alerting, loaded.setup.alpha)
    yield f"Their {table.authors.max() + 1} authors with an alert", len({alert.account for alert in alerts})


def against_fp32(folder: Path, profile: Profile) -> None:
    loaded = ModelsAndAxes(Settings(profile=profile))
    int8, fp32 = (dict(figures(Data(folder, profile, precision), loaded)) for precision in ("int8", "fp32"))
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
