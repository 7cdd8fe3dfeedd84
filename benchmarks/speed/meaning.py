"""What the classifier's estimate of the meaning view costs in quality, against MiniLM itself."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.bots import Accounts, twenty
from benchmarks.common import print_table
from models.classifier.sets import draw
from models.data import TEST, TIMELINES, Data, Sample, read_rows
from polar_stream import Settings
from polar_stream.embedding.building import hub
from polar_stream.embedding.encoder import Models
from polar_stream.pipeline.opening import ModelsAndAxes
from polar_stream.stats.vectors import unit

POSTS = 400  # of each set
AXES = ("promo", "newswire")  # fitted on MiniLM's own vectors, as an axis file of an older store is


def ordinary(data: Data, name: str) -> Sample:
    return data.encode(draw([row for row in read_rows(data.folder, name) if row.tenth in TEST], POSTS))


def agreement(both: list[Data], loaded: ModelsAndAxes) -> Iterator[list[str]]:
    axes = [axis for axis in loaded.axes if axis.name in AXES]
    for name in ("reddit2013", *TIMELINES):
        samples = [ordinary(data, name) for data in both]
        estimate, own = (sample.vectors[:, loaded.reference.views["meaning"]] for sample in samples)
        row = [name, f"{(unit(estimate) * unit(own)).sum(axis=1).mean():.3f}"]
        for axis in axes:
            scores = np.array([data.scores(axis, sample) for data, sample in zip(both, samples, strict=True)])
            hits = (scores > axis.threshold).mean(axis=1)
            row += [f"{np.corrcoef(scores)[0, 1]:.2f}", "{:.1%}, {:.1%}".format(*hits)]
        yield row


def taught(data: Data, loaded: ModelsAndAxes) -> str:
    accounts = Accounts(data, loaded, data.sample("botornot_en"), data.labels("botornot_en"))
    unseen = ((rest & accounts.unseen, scores) for rest, scores, _ in twenty(accounts))
    aurocs = [roc_auc_score(accounts.bot[rows], scores[rows]) for rows, scores in unseen]
    return f"{np.mean(aurocs):.3f} ± {np.std(aurocs):.3f}"


def run(folder: Path) -> None:
    both, loaded = [Data(folder), Data(folder, Models(meaning_model=hub.MEANING))], ModelsAndAxes(Settings())
    header = [f"`{axis.name}`: {what}" for axis in loaded.axes if axis.name in AXES for what in ("correlation", "hits")]
    print_table(["The estimate, then MiniLM", "Cosine", *header], agreement(both, loaded))
    print_table(["Bot or Not", "Estimate", "MiniLM"], [["AUROC from 10 + 10", *(taught(one, loaded) for one in both)]])
