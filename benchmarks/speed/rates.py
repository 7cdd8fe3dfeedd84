"""Posts a second through each interface, beside two peers on the same posts and cores."""

import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from transformers import AutoTokenizer

from benchmarks.common import print_table
from benchmarks.processes import timed
from benchmarks.speed.baselines import int8_encoder, toxic_bert
from benchmarks.speed.posts import SETS, unseen
from harness.commands import COMMAND, write_posts
from harness.kafka.brokers import Kafka
from models.data import Row
from polar_stream import Monitor, Settings
from polar_stream.embedding.building import hub
from polar_stream.embedding.building.loading import load
from polar_stream.store.store import Store

ROUNDS = 3
ENCODE, TOXIC, WATCH = "MiniLM alone, in int8", "toxic-bert", "`watch`"
PEER_WORDS = {ENCODE: 80_000, TOXIC: 4_000}  # a peer is timed on an even sample of about this many

Timing = tuple[float, float]  # seconds for all posts: once running, and with start-up


def peer(score: Callable[[list[str]], object], words: int, rows: list[Row]) -> Timing:
    """It gets cleaned text, sorted by length and cut at the same number of tokens. Its loading is not timed."""
    tokenize = load(AutoTokenizer.from_pretrained, hub.MEANING).tokenize  # both peers have this vocabulary
    texts = sorted((row.post.words for row in rows), key=lambda text: len(tokenize(text, verbose=False)))
    every = max(1, round(sum(len(text.split()) for text in texts) / words))
    # Whole batches, which need as little padding as they would among all posts.
    sample = [text for start in range(every // 2 * 32, len(texts), every * 32) for text in texts[start : start + 32]]
    score(sample[:32])
    start = time.perf_counter()
    score(sample)
    return (time.perf_counter() - start) * len(texts) / len(sample), 0


def scored(store: Store) -> int:
    with store.read() as transaction:
        return transaction.counts.all()["posts"]


def from_file(options: list[str], rows: list[Row]) -> Timing:
    """Start-up is the time of a run with one post."""
    with TemporaryDirectory() as folder:
        paths = (write_posts(Path(folder, f"{len(part)}.jsonl"), (r.fields for r in part)) for part in (rows[:1], rows))
        one, whole = (timed("watch", path, *options, "--state", path.with_suffix("")) for path in paths)
        with closing(Store.existing(Settings(state=Path(folder, str(len(rows)))))) as store:
            assert scored(store) == len(rows)
    return whole.seconds - one.seconds, whole.seconds


def from_python(rows: list[Row]) -> Timing:
    with Monitor() as monitor:
        start = time.perf_counter()
        summary = monitor.watch([row.fields for row in rows])
        assert summary.scored == len(rows), summary
        return time.perf_counter() - start, 0


def from_kafka(rows: list[Row]) -> Timing:
    """A backlog, from the worker's joining its group until the store has every post. The broker shares the cores."""
    with closing(Kafka()) as kafka, TemporaryDirectory() as folder:
        topic, state = kafka.new_topic(), Path(folder, "state")
        timed("publish", write_posts(Path(folder, "posts.jsonl"), (row.fields for row in rows)), topic)
        command = [*COMMAND, "watch", topic, "--state", state]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as worker:
            assert worker.stderr and any("from offset" in line for line in worker.stderr)
            start = time.perf_counter()
            with closing(Store.existing(Settings(state=state))) as store:
                while scored(store) < len(rows):
                    assert worker.poll() is None
                    time.sleep(0.05)
            seconds = time.perf_counter() - start
            worker.terminate()
    return seconds, 0


def compare(rows: list[Row], jobs: dict[str, Callable[[list[Row]], Timing]]) -> Iterator[list[str]]:
    """The jobs take turns. Each figure is a median over the rounds, and each ratio is taken within a round."""
    rounds = [{name: job(rows) for name, job in jobs.items()} for _ in range(ROUNDS)]

    def against(other: str, name: str, part: int = 0) -> list[float]:
        return [timings[other][0] / timings[name][part] for timings in rounds]

    for name in jobs:
        encode = against(ENCODE, name)
        yield [
            name,
            f"{len(rows) / median(timings[name][0] for timings in rounds):,.0f}",
            f"{median(encode):.2f}x" + (f" ({min(encode):.2f}-{max(encode):.2f})" if name != ENCODE else ""),
            f"{median(against(ENCODE, name, 1)):.2f}x" if rounds[0][name][1] else "",
            f"{median(against(TOXIC, name)):.0f}x",
            f"{median(against(WATCH, name)):.0%}" if name not in PEER_WORDS else "",
        ]


def run(folder: Path) -> None:
    jobs = {
        TOXIC: partial(peer, toxic_bert(), PEER_WORDS[TOXIC]),
        ENCODE: partial(peer, int8_encoder(), PEER_WORDS[ENCODE]),
        "`watch --meaning-model` MiniLM": partial(from_file, ["--meaning-model", hub.MEANING]),
        WATCH: partial(from_file, []),
        "`watch` from Kafka": from_kafka,
        "`Monitor.watch`": from_python,
    }
    header = ["Posts a second", "Against MiniLM", "With start-up", "Against toxic-bert", "Of `watch`"]
    for name in SETS:
        rows = unseen(folder, name)
        words = sum(len(row.post.words.split()) for row in rows) / len(rows)
        title = f"{name}: {len(rows):,} posts of {words:.0f} words, {len({r.post.author for r in rows}):,} authors"
        print_table([title, *header], compare(rows, jobs))
