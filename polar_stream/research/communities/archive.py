"""A folder of posts and their vectors, in SQLite.

A vector is filed under a digest of its text. So a run that was stopped goes on where it was, and whatever is asked
next (other pairs, years, more posts) encodes only the texts that are new.
"""

import hashlib
import logging
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from json import dumps
from pathlib import Path
from time import gmtime

import numpy as np
from filelock import FileLock, Timeout
from tqdm import tqdm

from polar_stream.errors import PolarError
from polar_stream.post import Post
from polar_stream.research.communities.views import View
from polar_stream.social_axes.space import CommunityPosts
from polar_stream.system.private_files import make_folder
from polar_stream.system.scratch import scratch_folder

log = logging.getLogger(__name__)

DATABASE = "posts.db"
MAX_COMMUNITIES = 100_000
COMMIT_TEXTS = 1024  # the most work that a stopped run loses
_BATCH_POSTS = 8192
_SCHEMA = """
    PRAGMA cache_size = -65536;
    CREATE TABLE IF NOT EXISTS texts (id INTEGER PRIMARY KEY, text TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS posts (text INTEGER NOT NULL, community TEXT NOT NULL, year INTEGER, votes REAL);
    CREATE TEMP TABLE outside AS SELECT * FROM posts LIMIT 0;
    CREATE TEMP TABLE chosen (text INTEGER, community TEXT, year INTEGER, outside INTEGER);
"""


@contextmanager
def open_archive(folder: Path | None) -> Iterator[Archive]:
    """Without a folder it is temporary."""
    with ExitStack() as stack:
        folder = folder or stack.enter_context(scratch_folder())
        make_folder(folder)
        try:
            stack.enter_context(FileLock(folder / "lock", timeout=0, mode=0o600))
            (folder / DATABASE).touch(0o600)
            database = stack.enter_context(closing(sqlite3.connect(folder / DATABASE)))
            database.executescript(_SCHEMA)
            yield Archive(folder, database)
        except Timeout:
            raise PolarError(f"another run is using the vectors in {folder}") from None
        except sqlite3.DatabaseError as error:
            raise PolarError(f"cannot use the vectors in {folder}: {error}") from error


class Archive:
    def __init__(self, folder: Path, database: sqlite3.Connection) -> None:
        self.folder = folder
        self._database = database
        self._run = database.execute

    def replace_posts(
        self, batches: Iterable[list[Post]], check: Callable[[set[str]], object] = lambda names: None
    ) -> None:
        """All, or nothing if `check` refuses the names of their communities. Each post has a community."""
        names: set[str] = set()
        with self._database:
            self._run("DELETE FROM posts")
            for posts in batches:
                self._add("posts", posts)
                names.update(post.community for post in posts if post.community)
                if len(names) > MAX_COMMUNITIES:
                    raise PolarError(f"the posts are over the limit of {MAX_COMMUNITIES:,} communities")
            check(names)

    def add_outside(self, batches: Iterable[list[Post]]) -> None:
        """Texts that seed an axis, for this run alone. They are not ranked, and belong to every year."""
        with self._database:
            for posts in batches:
                self._add("outside", posts)

    def names(self) -> list[str]:
        return [name for (name,) in self._run("SELECT DISTINCT community FROM posts")]

    def choose(self, top: int | None, by_year: bool, at_least: int) -> dict[int | None, dict[str, int]]:
        """Settle which posts count. Gives the number of each community's posts, by year or under None."""
        total, voted, dated = self._run("SELECT count(*), count(votes), count(year) FROM posts").fetchone()
        for wanted, field, having, fate in (
            (top, "votes", voted, "come last"),
            (by_year, "time", dated, "are left out"),
        ):
            if wanted and not having:
                raise PolarError(f'no post has "{field}"; if the records call it otherwise, give --field {field}=PATH')
            if wanted and having < total:
                log.warning('%d posts without "%s" %s', total - having, field, fate)
        year = "year" if by_year else "NULL"
        posts = f"SELECT text, community, {year} AS year, votes FROM posts WHERE year NOTNULL OR {not by_year}"
        if top:  # a tie goes by the digest, so that the order of the file does not matter
            place = "row_number() OVER (PARTITION BY community, year ORDER BY votes DESC, text)"
            posts = f"SELECT * FROM (SELECT *, {place} AS place FROM ({posts})) WHERE place <= {int(top)}"
        with self._database:
            self._run("DELETE FROM chosen")
            self._run(
                f"INSERT INTO chosen SELECT text, community, year, 0 FROM ({posts}) "
                "UNION ALL SELECT text, community, NULL, 1 FROM outside ORDER BY 1"
            )
        found: dict[int | None, dict[str, int]] = {}
        small = []
        for when, name, count in self._run(
            "SELECT year, community, count(*) FROM chosen WHERE NOT outside GROUP BY 1, 2 ORDER BY 1, 2"
        ):
            if count >= at_least:
                found.setdefault(when, {})[name] = count
            else:
                small.append((name, when))
        if small:
            log.info("left out %d communities%s with under %d posts", len(small), " in a year" * by_year, at_least)
            with self._database:
                self._run(
                    "DELETE FROM chosen WHERE NOT outside AND (community, coalesce(year, 0)) IN "
                    "(SELECT community, coalesce(year, 0) FROM chosen GROUP BY 1, 2 HAVING count(*) < ?)",
                    [at_least],
                )
        return found

    def encode(self, view: View) -> None:
        """Give every chosen post a vector."""
        self._run(f"CREATE TABLE IF NOT EXISTS {view.key} (text INTEGER PRIMARY KEY, vector BLOB NOT NULL)")
        query = f"SELECT DISTINCT text FROM chosen WHERE text NOT IN (SELECT text FROM {view.key})"
        missing = np.fromiter((id for (id,) in self._run(query)), np.int64)
        if len(missing):
            log.info("encoding %d texts with %s", len(missing), view.name)
        with tqdm(total=len(missing), unit=" texts", disable=None, leave=False) as bar:
            for start in range(0, len(missing), COMMIT_TEXTS):
                ids = missing[start : start + COMMIT_TEXTS].tolist()
                vectors = view.encode(list(map(self.text, ids)))
                with self._database:
                    self._database.executemany(f"INSERT INTO {view.key} VALUES (?, ?)", zip(ids, vectors, strict=True))
                bar.update(len(ids))

    def batches(
        self, views: Sequence[View], year: int | None, names: Sequence[str] | None = None
    ) -> Iterator[CommunityPosts]:
        """The chosen posts of a year, with the outside ones; with `names`, of those communities alone."""
        vectors = ", ".join(f"(SELECT vector FROM {view.key} WHERE text = chosen.text)" for view in views)
        named = "1" if names is None else "community IN (SELECT value FROM json_each(:names))"
        cursor = self._run(
            f"SELECT community, text, {vectors} FROM chosen WHERE (year IS :year OR outside) AND {named}",
            {"year": year, "names": dumps(names)},
        )
        while rows := cursor.fetchmany(_BATCH_POSTS):
            communities, texts, *saved = zip(*rows, strict=True)
            yield CommunityPosts(
                communities, np.array(texts), [view.decode(own) for view, own in zip(views, saved, strict=True)]
            )

    def text(self, id: int) -> str:
        return self._run("SELECT text FROM texts WHERE id = ?", [id]).fetchone()[0]

    def all_texts(self) -> Iterator[str]:
        """Each once. The order of their digests is as good as a shuffle."""
        return (text for (text,) in self._run("SELECT text FROM texts WHERE id IN (SELECT text FROM posts)"))

    def digest(self) -> str:
        """Of the set of the posts' texts."""
        ids = np.fromiter((id for (id,) in self._run("SELECT DISTINCT text FROM posts ORDER BY 1")), "<i8")
        return hashlib.sha256(ids.tobytes()).hexdigest()[:16]

    def _add(self, table: str, posts: list[Post]) -> None:
        digests = (hashlib.blake2b(post.words.encode(), digest_size=8).digest() for post in posts)
        rows = [(int.from_bytes(digest, signed=True), post) for digest, post in zip(digests, posts, strict=True)]
        self._database.executemany("INSERT OR IGNORE INTO texts VALUES (?, ?)", [(id, post.words) for id, post in rows])
        self._database.executemany(
            f"INSERT INTO {table} VALUES (?, ?, ?, ?)",
            [(id, p.community, None if p.time is None else gmtime(p.time).tm_year, p.votes) for id, p in rows],
        )
