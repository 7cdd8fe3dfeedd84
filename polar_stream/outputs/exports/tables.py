"""A store's vectors, scores and monthly means as Parquet or CSV tables."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args, get_type_hints

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from polar_stream.errors import PolarError
from polar_stream.outputs.exports.provenance import provenance
from polar_stream.review.scores import Score, scores
from polar_stream.settings import Settings
from polar_stream.store.store import Store
from polar_stream.system.private_files import make_folder, replacing, save_csv, save_json

_ROWS = 10_000  # held at once
_TYPES = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_(), np.ndarray: pa.list_(pa.float32())}


class AuthorVector(NamedTuple):
    author: str
    posts: int
    vector: np.ndarray


class CommunityVector(NamedTuple):
    community: str
    posts: int
    vector: np.ndarray


class MonthMean(NamedTuple):
    author: str
    month: str
    axis: str
    posts: int
    mean: float  # of the posts' scores, not shrunk


def _vectors(store: Store, reveal: bool) -> Iterator[AuthorVector]:
    with store.read() as transaction:
        for page in transaction.authors.pages():
            for author in page:
                yield AuthorVector(author.account if reveal else author.token, author.posts_in("words"), author.vector)


def _communities(store: Store, _reveal: bool) -> Iterator[CommunityVector]:
    with store.read() as transaction:
        for community in transaction.communities.find():
            yield CommunityVector(community.name, community.posts, community.vector)


def _months(store: Store, reveal: bool) -> Iterator[MonthMean]:
    with store.read() as transaction:
        for author in transaction.authors:
            name = author.account if reveal else author.token
            for number, month in sorted(author.months.items()):
                for active in transaction.axes.active:
                    if posts := month.posts.get(active.id):
                        date = f"{number // 100:04}-{number % 100:02}"
                        yield MonthMean(name, date, active.axis.name, posts, month.totals[active.id] / posts)


TABLES: dict[str, tuple[Any, Callable[[Store, bool], Iterator[tuple]]]] = {
    "vectors": (AuthorVector, _vectors),
    "scores": (Score, scores),
    "months": (MonthMean, _months),
    "communities": (CommunityVector, _communities),
}


def export(
    settings: Settings, folder: str | Path, format: Literal["parquet", "csv"] = "parquet", tables: Sequence[str] = ()
) -> dict[Path, int]:
    """Write the `tables`, or all, of the store in `settings.state`. Returns the number of rows in each file.

    Tables that an earlier export left in the folder are written again, by token, so that none is out of date.
    """
    if format not in ("parquet", "csv") or not TABLES.keys() >= set(tables):
        raise PolarError(f"the formats are parquet and csv, and the tables are {', '.join(TABLES)}")
    if (folder := Path(folder)).suffix in (".parquet", ".csv") and not folder.is_dir():
        raise PolarError(f"an export is a folder with a file for each table, so it cannot be named {folder}")
    with closing(Store.existing(settings)) as store:
        assert store.setup
        make_folder(folder)
        with store.read() as transaction:
            reference = transaction.axes.reference
            about = provenance(store.setup, reference, transaction.axes.active)
        written, asked = {}, [folder / f"{name}.{format}" for name in tables or TABLES]
        for path in dict.fromkeys([*asked, *filter(_is_exported, sorted(folder.iterdir()))]):
            kind, read = TABLES[path.stem]
            rows = read(store, settings.reveal and path in asked)
            if path.suffix == ".csv":
                written[path] = _write_csv(path, kind._fields, rows, about, len(reference.mean))
            else:
                written[path] = _write_parquet(path, get_type_hints(kind), rows, about)
    save_json(folder / "provenance.json", about)
    return written


def _is_exported(path: Path) -> bool:
    """Whether the file is one of ours, and not the user's under the same name."""
    with suppress(OSError, pa.ArrowException):
        if path.stem in TABLES and path.suffix == ".parquet":
            return b"polar_stream" in (pq.read_schema(path).metadata or {})
        if path.stem in TABLES and path.suffix == ".csv":
            with path.open("rb") as file:
                return file.readline().endswith(b",models,settings\n")
    return False


def _write_csv(path: Path, fields: Sequence[str], rows: Iterator[tuple], about: dict[str, Any], width: int) -> int:
    """A vector, which ends its row, takes a column for each number."""
    spread, count = fields[-1] == "vector", 0

    def cells() -> Iterator[list[object]]:
        nonlocal count
        for row in rows:
            count += 1
            yield [*row[:-1], *(row[-1].tolist() if spread else row[-1:]), about["models"], about["settings"]]

    last = [f"v{index}" for index in range(width)] if spread else fields[-1:]
    save_csv(path, [*fields[:-1], *last, "models", "settings"], cells())
    return count


def _write_parquet(path: Path, fields: dict[str, Any], rows: Iterator[tuple], about: dict[str, Any]) -> int:
    types = [(name, _TYPES.get(hint) or _TYPES[get_args(hint)[0]]) for name, hint in fields.items()]
    schema = pa.schema(
        [*types, ("models", pa.string()), ("settings", pa.string())], {"polar_stream": json.dumps(about)}
    )
    count = 0
    with replacing(path) as partial, pq.ParquetWriter(partial, schema) as writer:
        while page := [(*row, about["models"], about["settings"]) for row in islice(rows, _ROWS)]:
            writer.write_batch(pa.record_batch(list(zip(*page, strict=True)), schema=schema))
            count += len(page)
    return count
