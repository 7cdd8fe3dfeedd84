"""How fast each format is read, sorted and cleaned, and how much memory that takes. No model runs.

    python -m benchmarks.reading DATA_FOLDER

The texts come from the folder's gitter, reddit_college and congress sets, as `*.jsonl.gz` of plain records.
"""

import bz2
import csv
import gzip
import io
import json
import lzma
import random
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any

import click

from polar_stream.feeds.files.streams import zstd
from polar_stream.feeds.sources import Sources
from polar_stream.pipeline.summary import Summary
from polar_stream.settings import Settings
from polar_stream.text.times import format_time

POSTS, MEMORY_POSTS = 50_000, (100_000, 1_000_000)
SETS = ("gitter", "reddit_college", "congress")
Fields = dict[str, Any]


def posts(texts: list[str], count: int) -> Iterator[Fields]:
    """In no order, by 5,000 authors."""
    rng = random.Random(0)
    for number in range(count):
        author, seconds = str(rng.randrange(5000)), 1_600_000_000 + rng.randrange(10**8)
        yield {"author": author, "text": texts[number % len(texts)], "id": str(number), "time": format_time(seconds)}


def lines(records: Iterable[Fields]) -> bytes:
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def table(records: list[Fields], separator: str) -> bytes:
    writer = csv.DictWriter(text := io.StringIO(), list(records[0]), delimiter=separator)
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue().encode()


def parquet(records: list[Fields]) -> bytes:
    import pyarrow as pa
    import pyarrow.parquet as pq

    pq.write_table(pa.Table.from_pylist(records), data := io.BytesIO())
    return data.getvalue()


def moment(post: Fields) -> datetime:
    return datetime.fromisoformat(post["time"]).astimezone(UTC)


def padding(count: int) -> Fields:
    """Fields that nobody reads, which are most of a platform's record."""
    return {f"field_number_{index}": [None, False, 1234, "a" * 60][index % 4] for index in range(count)}


def bluesky(post: Fields) -> Fields:
    record = {"text": post["text"], "createdAt": post["time"], **padding(4)}
    commit = {"operation": "create", "collection": "app.bsky.feed.post", "rkey": post["id"], "record": record}
    return {"did": post["author"], "time_us": int(moment(post).timestamp() * 1e6), "kind": "commit", "commit": commit}


def mastodon(post: Fields) -> Fields:
    account = {"id": post["author"], **padding(24)}
    return {
        "id": post["id"],
        "created_at": post["time"],
        "content": f"<p>{post['text']}</p>",
        "account": account,
        **padding(20),
    }


def twitter_1(post: Fields) -> Fields:
    created, user = moment(post).strftime("%a %b %d %H:%M:%S %z %Y"), {"id_str": post["author"], **padding(40)}
    return {"id_str": post["id"], "created_at": created, "text": post["text"], "user": user, **padding(40)}


def twitter_2(post: Fields) -> Fields:
    return {
        "id": post["id"],
        "created_at": post["time"],
        "text": post["text"],
        "author_id": post["author"],
        **padding(16),
    }


def reddit(post: Fields) -> Fields:
    fields = {"id": post["id"], "created_utc": int(moment(post).timestamp()), "author": post["author"]}
    return {**fields, "body": post["text"], "subreddit": "town", "link_id": "t3_a", "score": 1, **padding(44)}


def hundreds(records: list[Fields]) -> Iterator[list[Fields]]:
    return (records[start : start + 100] for start in range(0, len(records), 100))


def timeline(records: list[Fields]) -> Fields:
    tweets = [{"text": post["text"], "created_at": post["time"]} for post in records]
    return {"user_id": records[0]["author"], "tweets": tweets}


FORMATS: dict[str, Callable[[list[Fields]], bytes]] = {
    "plain.jsonl": lines,
    "plain.jsonl.gz": lambda records: gzip.compress(lines(records), 6),
    "plain.jsonl.zst": lambda records: zstd.compress(lines(records)),
    "plain.jsonl.xz": lambda records: lzma.compress(lines(records), preset=1),
    "plain.jsonl.bz2": lambda records: bz2.compress(lines(records)),
    "plain.json": lambda records: json.dumps(records, indent=2).encode(),
    "plain.csv": lambda records: table(records, ","),
    "plain.tsv": lambda records: table(records, "\t"),
    "plain.parquet": parquet,
    "bluesky.jsonl": lambda records: lines(map(bluesky, records)),
    "mastodon.jsonl": lambda records: lines(map(mastodon, records)),
    "twitter_v1.jsonl": lambda records: lines(map(twitter_1, records)),
    "twitter_v2_pages.jsonl": lambda records: lines({"data": list(map(twitter_2, page))} for page in hundreds(records)),
    "reddit.jsonl": lambda records: lines(map(reddit, records)),
    "polar.jsonl": lambda records: lines(map(timeline, hundreds(records))),
}


def measure(path: Path) -> str:
    """Run in a process of its own, whose peak of memory is then the reader's."""
    summary, start = Summary(), time.process_time()
    for batch in Sources([path], Settings()).ending(Event()):
        summary.add(batch.records)
    seconds = time.process_time() - start
    assert not summary.dead_letters
    peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])  # getrusage would give the parent's
    size = path.stat().st_size / summary.records
    return f"{path.name} | {summary.records:,} | {size:,.0f} | {summary.records / seconds:,.0f} | {peak / 1024:.0f}"


def report(path: Path) -> None:
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        print(fresh.submit(measure, path).result(), flush=True)
    path.unlink()


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    texts = []
    for name in SETS:
        with gzip.open(data / f"{name}.jsonl.gz") as file:
            texts += [json.loads(line)["text"] for line in islice(file, 20_000)]
    random.Random(0).shuffle(texts)
    print(f"mean text: {sum(map(len, texts)) / len(texts):.0f} characters")
    print("file | posts | bytes a post | posts per CPU-second | peak MiB", flush=True)
    with TemporaryDirectory() as folder:
        records = list(posts(texts, POSTS))
        for name, write in FORMATS.items():
            (path := Path(folder, name)).write_bytes(write(records))
            report(path)
        for count in MEMORY_POSTS:
            with (path := Path(folder, "plain.jsonl")).open("wb") as file:
                file.writelines(lines([post]) for post in posts(texts, count))
            report(path)


if __name__ == "__main__":
    main()
