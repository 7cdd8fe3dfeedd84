"""A JSON line for each scored post."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from polar_stream.detection.learning import Scored
from polar_stream.errors import PolarError
from polar_stream.feeds.times import format_time
from polar_stream.outputs.provenance import provenance
from polar_stream.settings import Settings
from polar_stream.store.store import Store


@contextmanager
def open_post_scores(settings: Settings, store: Store) -> Iterator[Callable[[Scored], None]]:
    """An `on_scores` for `Monitor.watch`, which appends to `settings.post_scores` if that is given.

    What made the scores is described in a file beside it.
    """
    if (path := settings.post_scores) is None:
        yield lambda scored: None
        return
    if str(path) == "-" or (path.exists() and not path.is_file()):
        raise PolarError(f"--post-scores takes a regular file, which {path} is not")
    with _appending(path) as lines, _appending(Path(f"{path}.settings")) as descriptions:
        yield _Writer(lines, descriptions, store, settings.reveal).write


class _Writer:
    def __init__(self, lines: TextIO, descriptions: TextIO, store: Store, reveal: bool) -> None:
        self._lines, self._descriptions, self._store, self._reveal = lines, descriptions, store, reveal
        self._versions: list[tuple[int, int]] = []
        self._made_by: dict[str, str] = {}

    def write(self, scored: Scored) -> None:
        if scored.posts:
            self._describe(scored)
            self._lines.write("".join(json.dumps(line) + "\n" for line in self._of(scored)))
            self._lines.flush()

    def _describe(self, scored: Scored) -> None:
        """Axes can change while `watch` runs."""
        if (versions := [(watched.id, watched.version) for watched in scored.axes]) != self._versions:
            assert self._store.setup
            with self._store.read() as transaction:
                about = provenance(self._store.setup, transaction.axes.reference, scored.axes)
            print(json.dumps(about), file=self._descriptions, flush=True)
            self._versions, self._made_by = versions, {key: about[key] for key in ("models", "settings")}

    def _of(self, scored: Scored) -> Iterator[dict[str, Any]]:
        for post, token, scores in zip(scored.posts, scored.tokens, scored.scores, strict=True):
            pairs = list(zip(scored.axes, scores, strict=True))
            yield {
                # A post's id or link leads to its author.
                **({"author": post.author, "id": post.id, "url": post.url} if self._reveal else {"author": token}),
                "time": None if post.time is None else format_time(post.time),
                "community": post.community,
                "scores": {watched.axis.name: float(f"{score:.7g}") for watched, score in pairs},
                "hits": [watched.axis.name for watched, score in pairs if watched.is_hit(score)],
                **self._made_by,
            }


@contextmanager
def _appending(path: Path) -> Iterator[TextIO]:
    with open(path, "a", opener=partial(os.open, mode=0o600)) as file:
        if file.tell():
            with path.open("rb") as before:
                before.seek(-1, os.SEEK_END)
                if before.read() != b"\n":  # a killed run's half line must not swallow the next one
                    file.write("\n")
        yield file
