"""The bot axes on the accounts of Bot or Not, and axes fitted from 10 bots and 10 humans."""

from collections.abc import Iterator

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.alerts import table_of
from benchmarks.common import auroc, on_data, print_table, share
from models.data import TEST, Data, Sample
from polar_stream.axes.axis import Axis
from polar_stream.axes.fitting import Labelled, fit_axis
from polar_stream.embedding.mlm import PRIOR_POSTS
from polar_stream.pipeline.opening import ModelsAndAxes
from polar_stream.stats.fdr import ALPHA

BOT_AXES = ("llm_voice", "repetition", "scam", "promo", "newswire")
LENGTHS = {"under 20 posts": (0, 20), "20 to 39": (20, 40), "40 or more": (40, np.inf)}
DRAWS = 30


class Accounts:
    """Numbered as the table numbers them."""

    def __init__(self, data: Data, loaded: ModelsAndAxes, sample: Sample, labels: dict[str, str]) -> None:
        self._data, self._loaded = data, loaded
        self.sample = sample.take(np.argsort(sample.authors, kind="stable"))
        names, first, self.author, self.posts = np.unique(
            self.sample.authors, return_index=True, return_inverse=True, return_counts=True
        )
        self.bot = np.array([labels[name] == "bot" for name in names])
        self.unseen = np.array([self.sample.rows[row].tenth in TEST for row in first])

    def judged(self, axis: Axis) -> tuple[np.ndarray, np.ndarray]:
        """Each account's shrunk mean score, and whether it gets an alert."""
        table = table_of(self.sample, [axis], self._data, self._loaded)
        alerts = [int(alert.account) for alert in table.replay([axis], ALPHA)]
        scores = np.bincount(table.authors, table.scores[:, 0] - axis.centre) / (self.posts + PRIOR_POSTS)
        return scores, np.isin(np.arange(len(self.posts)), alerts)

    def fitted(self, known: np.ndarray) -> Axis:
        rows = np.isin(self.author, known)
        vectors, bot = self.sample.vectors[rows, : self._data.encoder.width], self.bot[self.author[rows]]
        return fit_axis("bots", Labelled(vectors, self.author[rows], bot, True, ~bot), self._loaded.reference).axis


def built_in(accounts: Accounts, axes: list[Axis]) -> Iterator[list[str]]:
    bot, unseen = accounts.bot, accounts.unseen
    sides = bot & unseen, ~bot & unseen
    for axis in axes:
        scores, alerted = accounts.judged(axis)
        alerts = [f"{alerted[side].sum()} of {side.sum()}" if axis.alerts else "off" for side in sides]
        yield [f"`{axis.name}`", auroc(bot[unseen], scores[unseen]), *alerts]


def twenty(accounts: Accounts) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each draw of known accounts: which are the others, and what `judged` gives with the axis fitted on it."""
    bot = accounts.bot
    for seed in range(DRAWS):
        rng = np.random.default_rng(seed)
        known = np.concatenate([rng.choice(np.flatnonzero(side), 10, replace=False) for side in (bot, ~bot)])
        yield ~np.isin(np.arange(len(bot)), known), *accounts.judged(accounts.fitted(known))


def from_twenty(accounts: Accounts) -> None:
    bot, aurocs, alerts, others = accounts.bot, [], [], []
    for rest, scores, alerted in twenty(accounts):
        aurocs.append([roc_auc_score(bot[rows], scores[rows]) for rows in (rest & accounts.unseen, rest)])
        alerts.append(alerted)
        others.append(rest)
    means = (f"{column.mean():.3f} ± {column.std():.3f}" for column in np.array(aurocs).T)
    print_table(["Fitted from 10 + 10", "AUROC, test part", "AUROC, all others"], [[f"{DRAWS} draws", *means]])
    rows = []
    for name, (low, high) in LENGTHS.items():
        within = np.array(others) & (low <= accounts.posts) & (accounts.posts < high)
        rows.append([name, *(share(np.array(alerts)[within & side]) for side in (bot, ~bot))])
    print_table(["History", "Other bots alerted", "Other humans alerted"], rows)


@on_data
def main(data: Data, loaded: ModelsAndAxes) -> None:
    """Account AUROC and alerts on botornot_en. The built-in axes are judged on its test part alone."""
    accounts = Accounts(data, loaded, data.sample("botornot_en"), data.labels("botornot_en"))
    header = ["Axis", "AUROC, test part", "Bots alerted", "Humans alerted"]
    print_table(header, built_in(accounts, [axis for axis in loaded.axes if axis.name in BOT_AXES]))
    from_twenty(accounts)


if __name__ == "__main__":
    main()
