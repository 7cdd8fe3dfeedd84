"""The public data sets, and their split by author."""

import csv
import gzip
import hashlib
import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import batched, chain
from pathlib import Path

import numpy as np
from joblib import Memory

from polar_stream.axes.axis import Axis
from polar_stream.axes.catalog import shipped_reference
from polar_stream.embedding.building.cache import EXPORT_VERSION
from polar_stream.embedding.classifier import Classifier
from polar_stream.embedding.classifier.scoring import digest
from polar_stream.embedding.classifier.shape import ENGLISH, MULTILINGUAL
from polar_stream.embedding.encoder import Encoded, Encoder, Models
from polar_stream.embedding.posts import EncodedPosts
from polar_stream.feeds.records.plain import Draft, to_draft
from polar_stream.post import Post, Record
from polar_stream.settings import Settings
from polar_stream.text.language import screen
from polar_stream.text.words import wording

TIMELINES = ("gitter", "reddit_college", "congress")
FIT, TUNE, TEST = range(5), range(5, 7), range(7, 10)  # tenths of each set's authors
EXAMPLES = Path(__file__).with_name("examples")
CACHE = Path(__file__).parents[1] / ".cache"

remembered = Memory(CACHE, verbose=0).cache


@dataclass(frozen=True)
class Row:
    post: Post
    fields: dict[str, str]  # the whole record
    tenth: int

    @property
    def label(self) -> str:
        return self.fields["post_label"]


@dataclass(frozen=True)
class Sample:
    """Posts with their vectors, (posts, width)."""

    rows: list[Row]
    vectors: np.ndarray

    def where(self, kept: Iterable[bool]) -> Sample:
        return self.take(np.flatnonzero(list(kept)))

    def take(self, indices: np.ndarray) -> Sample:
        return Sample([self.rows[index] for index in indices], self.vectors[indices])

    def part(self, tenths: range) -> Sample:
        return self.where(row.tenth in tenths for row in self.rows)

    def labelled(self, *labels: str) -> Sample:
        return self.where(row.label in labels for row in self.rows)

    def draw(self, count: int, seed: int = 0) -> Sample:
        return self.take(np.random.default_rng(seed).permutation(len(self.rows))[:count])

    def __add__(self, other: Sample) -> Sample:
        return Sample(self.rows + other.rows, np.concatenate([self.vectors, other.vectors]))

    @property
    def texts(self) -> list[str]:
        return [row.post.words for row in self.rows]

    @property
    def authors(self) -> list[str]:
        return [row.post.author for row in self.rows]

    @property
    def batch(self) -> EncodedPosts:
        posts, encoded = [row.post for row in self.rows], Encoded(self.texts, self.vectors, [])
        return EncodedPosts(posts, [*map(wording, self.texts)], [True] * len(posts), encoded)


class RememberingClassifier(Classifier):
    """Keeps its work on disk, since recipes and benchmarks meet the same posts many times."""

    def chances(self, texts: Sequence[str], languages: Sequence[str]) -> np.ndarray:
        networks = (digest(ENGLISH if language == "en" else MULTILINGUAL) for language in languages)
        posts = list(zip(texts, languages, networks, strict=True))
        with closing(sqlite3.connect(CACHE / "chances.db", timeout=600)) as db:
            db.execute("CREATE TABLE IF NOT EXISTS known (text, network, chances, PRIMARY KEY (text, network))")

            def find(post: tuple[str, str, str]) -> tuple[bytes] | None:
                return db.execute("SELECT chances FROM known WHERE text = ? AND network = ?", post[::2]).fetchone()

            for new in batched((post for post in dict.fromkeys(posts) if not find(post)), 2048, strict=False):
                found = super().chances([post[0] for post in new], [post[1] for post in new])
                with db:
                    rows = ((*post[::2], row.tobytes()) for post, row in zip(new, found, strict=True))
                    db.executemany("REPLACE INTO known VALUES (?, ?, ?)", rows)
            return np.array([np.frombuffer(find(post)[0], np.float32) for post in posts])


class Data:
    """A folder of `NAME.jsonl.gz` and `NAME.labels.csv` files."""

    def __init__(self, folder: Path, models: Models | None = None, precision: str = "int8") -> None:
        self.folder = folder.resolve()
        self.encoder = Encoder(models or Models(), Settings().cache, precision=precision)
        self.encoder.classifier = RememberingClassifier(Settings().cache, self.encoder.cores.count)
        self._samples: dict[str, Sample] = {}

    def sample(self, name: str) -> Sample:
        if name not in self._samples:
            self._samples[name] = self.encode(read_rows(self.folder, name))
        return self._samples[name]

    def unseen(self, *names: str) -> Sample:
        """The test part of these sets, without encoding the others."""
        first, *others = (self.encode([r for r in read_rows(self.folder, name) if r.tenth in TEST]) for name in names)
        return sum(others, first)

    def timelines(self, tenths: range, most: int | None = None) -> Sample:
        """Of ordinary authors; with `most`, only each one's first so many posts."""
        rows, posts = [], Counter[str]()
        for row in chain.from_iterable(read_rows(self.folder, name) for name in TIMELINES):
            posts[row.post.author] += 1
            if row.tenth in tenths and (most is None or posts[row.post.author] <= most):
                rows.append(row)
        return self.encode(rows)

    def labels(self, name: str) -> dict[str, str]:
        with (self.folder / f"{name}.labels.csv").open() as file:
            return {f"{name}/{row['author']}": row["label"] for row in csv.DictReader(file)}

    def scores(self, axis: Axis, sample: Sample) -> np.ndarray:
        """Of an axis that needs no author's past."""
        reference = shipped_reference(self.encoder.fingerprint)
        return np.array(axis.scorer.prepare(sample.batch, self.encoder, reference))

    def encode(self, rows: list[Row]) -> Sample:
        texts = "\n".join(row.post.words for row in rows)
        made_by = self.encoder.models, self.encoder.fingerprint, self.encoder.precision, EXPORT_VERSION, digest(ENGLISH)
        return Sample(rows, _vectors(str(made_by), texts, self.encoder))


@remembered
def read_rows(folder: Path, name: str) -> list[Row]:
    """The posts that `watch` would score. Authors are named `SET/AUTHOR`, so that sets can be pooled."""
    rows = []
    with gzip.open(folder / f"{name}.jsonl.gz") as file:
        for fields in map(json.loads, file):
            rows += as_row(fields | {"author": f"{name}/{fields['author']}"}, tenth(f"{name} {fields['author']}"))
    return rows


def as_row(fields: dict[str, str], tenth: int) -> list[Row]:
    """Nothing, if `watch` would skip the post."""
    if not isinstance(draft := to_draft(fields), Draft):
        return []
    post = screen(Record(draft.finish(), b"", "", b""), ["en"]).content
    return [Row(post, fields, tenth)] if isinstance(post, Post) else []


def tenth(key: str) -> int:
    return int(hashlib.sha256(key.encode()).hexdigest(), 16) % 10


def example_lines(name: str) -> list[str]:
    lines = (EXAMPLES / name).read_text("utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("# ")]


def example_rows(name: str, label: str) -> list[Row]:
    lines: Sequence[str] = example_lines(name)
    return [row for line in lines for row in as_row({"author": line, "text": line, "post_label": label}, tenth(line))]


@remembered(ignore=["encoder"])
def _vectors(models: str, texts: str, encoder: Encoder) -> np.ndarray:
    lines = texts.split("\n")
    return np.concatenate([encoder.encode(lines[at : at + 2048]).vectors for at in range(0, len(lines), 2048)])
