"""What the benchmarks share: their arguments, intervals and tables."""

import math
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

import click
import numpy as np
from scipy import stats
from sklearn.metrics import roc_auc_score

from models.data import Data
from polar_stream.embedding.encoder import Models
from polar_stream.pipeline.opening import ModelsAndAxes
from polar_stream.settings import Settings


def on_data(job: Callable[[Data, ModelsAndAxes], None]) -> click.Command:
    """A command that runs `job` on a data folder, with the shipped reference and axes."""

    @click.command(help=job.__doc__)
    @click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
    @click.option("--profile", type=click.Choice(["full", "fast"]), default="full")
    def command(folder: Path, profile: Literal["full", "fast"]) -> None:
        job(Data(folder, Models(profile)), ModelsAndAxes(Settings(profile=profile)))

    return command


def auroc(truth: np.ndarray, scores: np.ndarray) -> str:
    """With a 95% bootstrap interval."""
    draws = np.random.default_rng(0).integers(len(truth), size=(300, len(truth)))
    low, high = np.percentile([roc_auc_score(truth[rows], scores[rows]) for rows in draws], [2.5, 97.5])
    return f"{roc_auc_score(truth, scores):.3f} ({low:.2f}-{high:.2f})"


def share(events: Sequence[bool] | np.ndarray) -> str:
    """With Wilson's 95% interval. A rare event gets the decimals that keep the interval's upper end from being zero.

    >>> share([True] + [False] * 310), share([True] + [False] * 199_999)
    ('0.3% (0.1-1.8)', '0.0005% (0.0001-0.0028)')
    """
    count = int(np.sum(events))
    low, high = stats.binomtest(count, len(events)).proportion_ci(method="wilson")
    digits = max(1, 1 - math.floor(math.log10(100 * high)))
    return f"{count / len(events):.{digits}%} ({100 * low:.{digits}f}-{100 * high:.{digits}f})"


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """In Markdown, each row as soon as it is known."""
    print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
