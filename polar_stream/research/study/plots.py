"""A study's charts. None names an author."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from polar_stream.research.charts import COLOURS, GREY, caption, chart
from polar_stream.research.study.scoring import AxisScores

_PANELS = 12
_LINES = 30  # authors of each label whose own path is drawn
_STEPS = 200


def plot_pca(path: Path, points: np.ndarray, explained: np.ndarray, labels: Sequence[str | None]) -> None:
    """`points` are the authors and then the blank token, (authors + 1, 2)."""
    with chart(path, 7, 5.5) as figure:
        panel, (x, y) = figure.subplots(), points.T
        for name, colour, members in _groups(labels):
            panel.scatter(x[members], y[members], s=14, color=colour, alpha=0.65, linewidths=0, label=name)
        panel.scatter(x[-1], y[-1], s=130, marker="*", color="black", label="blank token")
        panel.set_title("The authors' tokens")
        panel.set_xlabel(f"first component ({explained[0]:.0%} of the variance)")
        panel.set_ylabel(f"second component ({explained[1]:.0%})")
        _legend(figure, panel)


def plot_scores(path: Path, axes: Sequence[AxisScores], labels: Sequence[str | None]) -> None:
    with chart(path, *_size(axes)) as figure:
        for panel, scores in zip(_panels(figure, axes, "s", "authors"), axes, strict=False):
            edges = np.histogram_bin_edges(np.append(scores.s, scores.summary.s_blank).round(6), 30).tolist()
            for name, colour, members in _groups(labels):
                panel.hist(scores.s[members].round(6), edges, color=colour, alpha=0.6, label=name)
            panel.axvline(scores.summary.s_blank, color="black", linestyle="--", label="blank token")
            panel.locator_params(axis="x", nbins=5)
        _legend(figure, figure.axes[0])


def plot_trajectories(
    path: Path, axes: Sequence[AxisScores], paths: Sequence[np.ndarray], labels: Sequence[str | None]
) -> None:
    """Some authors' paths, and each label's mean for as long as 5 of its authors have posts."""
    with chart(path, *_size(axes)) as figure:
        for index, panel in enumerate(_panels(figure, axes, "posts so far", "s")):
            for name, colour, members in _groups(labels):
                own = [paths[member][:_STEPS, index] for member in members]
                for line in own[:: -(-len(own) // _LINES)]:
                    panel.plot(np.arange(len(line)) + 1, line, color=colour, alpha=0.15, linewidth=0.7)
                steps = np.concatenate([np.arange(len(line)) for line in own])
                authors = np.bincount(steps)
                mean = (np.bincount(steps, np.concatenate(own)) / authors)[authors >= min(5, len(own))]
                panel.plot(np.arange(len(mean)) + 1, mean, color=colour, linewidth=2, label=name, zorder=3)
            panel.locator_params(axis="x", integer=True)
        _legend(figure, figure.axes[0])


def _groups(labels: Sequence[str | None]) -> Iterator[tuple[str, str, list[int]]]:
    """The name, colour and members of the commonest labels, and of the rest."""
    common = [label for label, _ in Counter(filter(None, labels)).most_common(len(COLOURS))]
    if rest := [index for index, label in enumerate(labels) if label not in common]:
        yield f"{'others' if common else 'authors'} ({len(rest)})", GREY, rest
    for name, colour in zip(common, COLOURS, strict=False):
        members = [index for index, label in enumerate(labels) if label == name]
        yield f"{caption(name)} ({len(members)})", colour, members


def _grid(axes: Sequence[AxisScores]) -> tuple[int, int]:
    count = min(len(axes), _PANELS)
    columns = count if count < 4 else 2 if count == 4 else 3
    return -(-count // columns), columns


def _size(axes: Sequence[AxisScores]) -> tuple[float, float]:
    rows, columns = _grid(axes)
    return max(6, 3.6 * columns), 2.6 * rows + 0.5


def _panels(figure: Figure, axes: Sequence[AxisScores], x: str, y: str) -> list[Axes]:
    return [
        figure.add_subplot(*_grid(axes), number, title=caption(scores.pair.name), xlabel=x, ylabel=y)
        for number, scores in enumerate(axes[:_PANELS], 1)
    ]


def _legend(figure: Figure, panel: Axes) -> None:
    figure.legend(*panel.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
