"""Posts a second of the whole pipeline, beside two peers, in one run on the same posts and cores."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from sentence_transformers import SentenceTransformer

from benchmarks.baselines import toxic_bert
from benchmarks.common import on_data, print_table
from models.data import TEST, Data, Row, read_rows
from polar_stream import Monitor, Settings
from polar_stream.embedding.encoder import Models
from polar_stream.embedding.network import MAX_TOKENS
from polar_stream.opening import Scoring

POSTS = {"gitter": 10_000, "reddit_college": 6000}  # short chat lines, and longer forum comments
PEER_EVERY = 10  # toxic-bert is timed on every tenth post


def seconds(job: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    job(*arguments)
    return time.perf_counter() - start


def command(path: Path, profile: str) -> tuple[float, float]:
    """Seconds from the start of the process to its end, and its peak memory in MB."""
    watch = [sys.executable, "-m", "polar_stream", "watch", path, "--profile", profile, "--metrics", "off"]
    start, peak = time.perf_counter(), 0
    with subprocess.Popen([*watch, "--state", path.with_name(profile)], stdout=subprocess.DEVNULL) as process:
        # The kernel's figure for a finished child would include this process's memory at the fork.
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text().splitlines()
            peak = next((int(line.split()[1]) for line in status if line.startswith("VmHWM")), peak)
            time.sleep(0.05)
    if process.returncode:
        raise SystemExit("watch failed")
    return time.perf_counter() - start, peak * 1024 / 1e6


def compare(rows: list[Row]) -> Iterator[list[str]]:
    """The peers get cleaned text, sorted by length and cut at the same number of tokens, and are loaded untimed."""
    texts = sorted((row.post.words for row in rows), key=len)
    encoder = SentenceTransformer(Models().meaning_model, device="cpu")
    encoder.max_seq_length = MAX_TOKENS
    encoder.encode(texts[:64])
    encode, toxic = seconds(encoder.encode, texts), PEER_EVERY * seconds(toxic_bert(), texts[::PEER_EVERY])

    def line(name: str, taken: float, memory: float | None = None) -> list[str]:
        ratios = (f"{peer / taken:.1f}x" for peer in (encode, toxic))
        return [name, f"{len(rows) / taken:.0f}", *ratios, f"{memory:.0f}" if memory else ""]

    yield line("sentence-transformers' `encode`", encode)
    yield line("toxic-bert", toxic)
    with TemporaryDirectory() as folder:
        path = Path(folder, "posts.jsonl")
        path.write_text("".join(json.dumps(row.fields) + "\n" for row in rows))
        yield line("`watch`, with start-up", *command(path, "full"))
        yield line("`watch --profile fast`, with start-up", *command(path, "fast"))
    with Monitor(Settings()) as monitor:
        yield line("`Monitor.watch`", seconds(monitor.watch, [row.fields for row in rows]))


@on_data
def main(data: Data, _: Scoring) -> None:
    """Run it on a quiet Linux machine. The posts are by unseen authors, with no text twice."""
    print(f"{len(os.sched_getaffinity(0))} cores")
    for name, count in POSTS.items():
        rows = [*{row.post.words: row for row in read_rows(data.folder, name) if row.tenth in TEST}.values()][:count]
        words = sum(len(row.post.words.split()) for row in rows) / len(rows)
        title = f"{len(rows):,} posts of {name}, {words:.0f} words on average"
        print_table([title, "Posts a second", "Against `encode`", "Against toxic-bert", "Peak MB"], compare(rows))


if __name__ == "__main__":
    main()
