"""What a study found, and its files."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.decomposition import PCA

from polar_stream.research.study import plots
from polar_stream.research.study.scoring import AxisScores, AxisSummary
from polar_stream.stats.vectors import unit
from polar_stream.system.private_files import make_folder, replacing, save_csv, save_json
from polar_stream.text.times import format_time

PAPER_COLUMNS = ("user_id", "pair", "s", "p_perm", "n_posts", "n_pos_attr", "n_neg_attr", "signif_bh_fdr_0.05")


class StudyFile(StrEnum):
    """What `save` writes beside the charts."""

    SCORES = "per_user_scores.csv"
    SUMMARY = "summary.csv"
    TRAJECTORIES = "trajectories.csv"
    USERS = "users.csv"
    VECTORS = "vectors.npy"
    ABOUT = "about.json"


@dataclass(frozen=True)
class Study:
    authors: list[str]  # tokens, or with `reveal` account ids
    labels: list[str | None]
    times: list[list[float | None]]  # of each author's posts
    vectors: np.ndarray  # of the authors and then the blank token, (authors + 1, width)
    axes: list[AxisScores]
    trajectories: list[np.ndarray]  # for each author, (posts, axes)
    about: dict[str, Any]

    @property
    def summary(self) -> list[AxisSummary]:
        return [scores.summary for scores in self.axes]

    def save(self, folder: str | Path) -> None:
        make_folder(folder := Path(folder))
        save_csv(folder / StudyFile.SCORES, [*PAPER_COLUMNS, "s_blank", "s_minus_blank"], self._scores())
        save_csv(folder / StudyFile.SUMMARY, AxisSummary._fields, self.summary)
        save_csv(folder / StudyFile.TRAJECTORIES, ["user_id", "pair", "posts", "time", "s"], self._steps())
        with replacing(folder / StudyFile.VECTORS) as partial:
            np.save(partial, self.vectors)
        save_json(folder / StudyFile.ABOUT, self.about)
        directions = unit(self.vectors.astype(np.float64))
        with np.errstate(invalid="ignore"):  # before any training the tokens do not vary
            pca = PCA(2, random_state=0).fit(directions[:-1])
        points, distances = pca.transform(directions), 1 - directions[:-1] @ directions[-1]
        columns = self.authors, map(len, self.times), self.labels, distances.tolist(), *points[:-1].T.tolist()
        header = "user_id", "n_posts", "label", "cosine_distance_from_blank", "pc1", "pc2"
        save_csv(folder / StudyFile.USERS, header, zip(*columns, strict=True))
        plots.plot_pca(folder / "pca.png", points, np.nan_to_num(pca.explained_variance_ratio_), self.labels)
        plots.plot_scores(folder / "scores.png", self.axes, self.labels)
        plots.plot_trajectories(folder / "trajectories.png", self.axes, self.trajectories, self.labels)

    def _scores(self) -> Iterator[tuple[object, ...]]:
        for scores in self.axes:
            (name, pos, neg), blank = scores.pair, scores.summary.s_blank
            columns = self.authors, self.times, scores.s.tolist(), scores.p.tolist(), scores.significant.tolist()
            for author, times, s, p, significant in zip(*columns, strict=True):
                # True and False are spelled as in the paper's file.
                yield author, name, s, p, len(times), len(pos), len(neg), str(significant), blank, s - blank

    def _steps(self) -> Iterator[tuple[object, ...]]:
        for author, times, path in zip(self.authors, self.times, self.trajectories, strict=True):
            dates = list(map(format_time, times))
            for scores, values in zip(self.axes, path.T.tolist(), strict=True):
                for posts, (date, s) in enumerate(zip(dates, values, strict=True), 1):
                    yield author, scores.pair.name, posts, date, s
