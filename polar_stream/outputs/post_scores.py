"""A JSON line for each scored post."""

import io
import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from polar_stream.detection.learning import Scored
from polar_stream.errors import PolarError
from polar_stream.feeds.post import Post
from polar_stream.feeds.times import format_time
from polar_stream.outputs.local_sinks import File
from polar_stream.outputs.provenance import provenance
from polar_stream.settings import Settings
from polar_stream.store.store import Store


def post_scores(settings: Settings, store: Store) -> Callable[[Scored], None]:
    """An `on_scores` for `Monitor.watch`, which appends to `settings.post_scores` if that is given.

    What made the scores is described in a file beside it.
    """
    if (path := settings.post_scores) is None:
        return lambda scored: None
    if str(path) == "-" or (path.exists() and not path.is_file()):
        raise PolarError(f"--post-scores takes a regular file, which {path} is not")
    return _Writer(_Lines(path), _Lines(Path(f"{path}.settings")), store, settings.reveal).write


def _is_own_page(post: Post) -> bool:
    """Such a community, as Reddit's `u_NAME`, would tell whose the token is."""
    return post.author.casefold() in (name := (post.community or "").casefold(), name.removeprefix("u_"))


class _Lines(File):
    """A file sink that takes a batch at once, and does not wait for the disk."""

    def append(self, lines: Iterable[dict[str, Any]]) -> None:
        with io.TextIOWrapper(io.BufferedWriter(self._open()), "ascii") as file:
            file.write("\n" * self._is_torn() + "".join(json.dumps(line) + "\n" for line in lines))


class _Writer:
    def __init__(self, lines: _Lines, descriptions: _Lines, store: Store, reveal: bool) -> None:
        self._lines, self._descriptions, self._store, self._reveal = lines, descriptions, store, reveal
        self._versions: list[tuple[int, int]] = []
        self._made_by: dict[str, str] = {}

    def write(self, scored: Scored) -> None:
        if scored.posts:
            self._describe(scored)
            self._lines.append(self._of(scored))

    def _describe(self, scored: Scored) -> None:
        """Axes can change while `watch` runs."""
        if (versions := [(watched.id, watched.version) for watched in scored.axes]) != self._versions:
            assert self._store.setup
            with self._store.read() as transaction:
                about = provenance(self._store.setup, transaction.axes.reference, scored.axes)
            self._descriptions.append([about])
            self._versions, self._made_by = versions, {key: about[key] for key in ("models", "settings")}

    def _of(self, scored: Scored) -> Iterator[dict[str, Any]]:
        for post, token, scores in zip(scored.posts, scored.tokens, scored.scores, strict=True):
            pairs = list(zip(scored.axes, scores, strict=True))
            yield {
                # A post's id or link leads to its author.
                **({"author": post.author, "id": post.id, "url": post.url} if self._reveal else {"author": token}),
                "time": format_time(post.time),
                "community": None if _is_own_page(post) and not self._reveal else post.community,
                "scores": {watched.axis.name: float(f"{score:.7g}") for watched, score in pairs},
                "hits": [watched.axis.name for watched, score in pairs if watched.is_hit(score)],
                **self._made_by,
            }
