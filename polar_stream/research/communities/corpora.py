"""Posts with the name of the corpus that each belongs to: a community, an outlet, a book."""

import logging
import os
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from polar_stream.errors import PolarError
from polar_stream.feeds.sources import Source
from polar_stream.history.labels import read_text
from polar_stream.history.posts import read_posts
from polar_stream.post import Post
from polar_stream.settings import Settings
from polar_stream.settings.reading import ReadSettings

log = logging.getLogger(__name__)

_PROSE = (".txt", ".md")
_BLANK_LINE = re.compile(r"\n\s*\n")
_PARAGRAPH = 2000  # characters; a longer one counts as several


def corpus_files(sources: Sequence[Source], settings: Settings, by_file: bool) -> dict[str, str]:
    """A text file is one corpus, named after the file. With `by_file` every file is. Gives the names by path."""
    whole = [os.fspath(s) for s in sources if isinstance(s, str | os.PathLike) and (by_file or _is_prose(s, settings))]
    names = [Path(re.sub(r"\.(gz|bz2|xz|zst)$", "", path)).stem for path in whole]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise PolarError(f"two files would both be the corpus {twice}; rename one")
    return dict(zip(whole, names, strict=True))


def named_posts(sources: Sequence[Source], settings: Settings, by_file: bool) -> Iterator[list[Post]]:
    whole = corpus_files(sources, settings, by_file)
    for path, name in whole.items():
        yield from _of_file(path, name, settings)
    if rest := [s for s in sources if not isinstance(s, str | os.PathLike) or os.fspath(s) not in whole]:
        yield from _with_community(read_posts(rest, settings))


def outside_posts(path: str, settings: Settings) -> Iterator[list[Post]]:
    """The whole file, whatever subset of the posts was asked for."""
    return _of_file(path, path, settings.model_copy(update=ReadSettings().model_dump()))


def _of_file(path: str, name: str, settings: Settings) -> Iterator[list[Post]]:
    empty = True
    for posts in [_prose(Path(path))] if _is_prose(path, settings) else read_posts([path], settings):
        empty &= not posts
        yield [replace(post, community=name) for post in posts]
    if empty:
        raise PolarError(f"{path} holds no text to score")


def _with_community(batches: Iterator[list[Post]]) -> Iterator[list[Post]]:
    read = named = 0
    for posts in batches:
        kept = [post for post in posts if post.community]
        read, named = read + len(posts), named + len(kept)
        yield kept
    if read and not named:
        raise PolarError(
            'no post has a "community". Name the field that holds it (--field community=outlet), '
            "or give --by-file to rank the files."
        )
    if named < read:
        log.warning("left out %d posts that have no community", read - named)


def _is_prose(path: str | os.PathLike[str], settings: Settings) -> bool:
    return Path(path).suffix.lower() in _PROSE and settings.format == "auto"


def _prose(path: Path) -> list[Post]:
    """A post for each paragraph, or in a file without blank lines for each line. Quoted speech stays in."""
    text = read_text(path).strip()
    parts = _BLANK_LINE.split(text) if _BLANK_LINE.search(text) else text.splitlines()
    lines = (line for part in parts for line in textwrap.wrap(" ".join(part.split()), _PARAGRAPH))
    return [Post(path.name, line, line) for line in lines if any(map(str.isalpha, line))]
