"""The share of CPU time that each stage of `watch` takes, and how near the encoder is to the CPU's int8 peak."""

import os
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np
import onnx
import onnxruntime
import torch
from joblib import cpu_count

from benchmarks.common import print_table
from benchmarks.speed.posts import unseen
from harness.commands import write_posts
from models.data import Row
from polar_stream import Monitor
from polar_stream.embedding.classifier import Classifier
from polar_stream.embedding.classifier.windows import windows
from polar_stream.embedding.mlm import Head
from polar_stream.embedding.network import Network
from polar_stream.pipeline import committing
from polar_stream.pipeline import preparing as prepared
from polar_stream.pipeline.preparing import PreparedBatch
from polar_stream.store.store import Store

MODELS = {"words": "Words model", "classifier": "Classifier"}
STAGES = {
    "Language": (prepared, "screen"),
    "Tokenising": (Network, "tokenize"),
    "MLM softmax": (Head, "gradients"),
    "Axes": (PreparedBatch, "for_axes"),
    "Steps and tests": (committing, "learn"),
    "Store": (Store, "with_retries"),
}
REST = "Reading, cleaning and the rest"


class Clock:
    """CPU-seconds by stage, over all threads. A stage does not count the stages that it calls."""

    def __init__(self) -> None:
        self._spans: list[tuple[str, float]] = []
        self._counted = threading.local()

    def around(self, function: Callable[..., Any], stage: Callable[..., str]) -> Callable[..., Any]:
        def timed(*arguments: Any, **options: Any) -> Any:
            start = self._uncounted()
            result = function(*arguments, **options)
            self._spans.append((stage(*arguments), spent := self._uncounted() - start))
            self._counted.seconds += spent
            return result

        return timed

    def totals(self) -> Counter[str]:
        totals: Counter[str] = Counter()
        for stage, seconds in self._spans:
            totals[stage] += seconds
        return totals

    def _uncounted(self) -> float:
        return time.thread_time() - vars(self._counted).setdefault("seconds", 0.0)


def spent(rows: list[Row]) -> Counter[str]:
    def model(session: onnxruntime.InferenceSession, *_: object) -> str:
        return MODELS[Path(session._model_path).parent.name.partition("-")[0]]

    clock, session = Clock(), onnxruntime.InferenceSession
    with ExitStack() as stack:
        path = write_posts(Path(stack.enter_context(TemporaryDirectory()), "posts.jsonl"), (row.fields for row in rows))
        watching = stack.enter_context(Monitor())
        stack.enter_context(patch.dict(os.environ, TOKENIZERS_PARALLELISM="false"))  # its threads have no clock of ours
        stack.enter_context(patch.object(session, "run", clock.around(session.run, model)))
        for stage, (owner, name) in STAGES.items():
            stack.enter_context(patch.object(owner, name, clock.around(getattr(owner, name), lambda *_, s=stage: s)))
        start = time.process_time()
        watching.watch(path)
        whole, totals = time.process_time() - start, clock.totals()
    totals[REST] = whole - totals.total()
    return totals


def peak() -> float:
    """Multiply-adds a CPU-second of oneDNN's int8 matrix product at its best shape, with every core at work."""

    def rate(shape: tuple[int, int, int]) -> float:
        torch.set_num_threads(1)
        left, right = (torch.randint(-64, 64, size, dtype=torch.int8) for size in (shape[:2], shape[1:]))
        start, products = time.thread_time(), 0
        while time.thread_time() - start < 0.5:
            torch._int_mm(left, right)
            products += 1
        return products * np.prod(shape) / (time.thread_time() - start)

    shapes = (512, 384, 1536), (1024, 1024, 1024), (2048, 2048, 2048), (4096, 1024, 512)
    with ThreadPoolExecutor(cpu_count()) as pool:
        best = max(np.mean(list(pool.map(rate, [shape] * cpu_count()))) for shape in shapes * 2)
    torch.set_num_threads(cpu_count())
    return float(best)


def multiply_adds(rows: list[Row]) -> int:
    """Of the classifier's int8 weights. Attention and everything else count as time, but not as work."""
    network, tokenizer = Classifier()._english.loaded
    weights = onnx.load(network.folder / "model.onnx").graph.initializer
    each = sum(int(np.prod(w.dims)) for w in weights if w.data_type == onnx.TensorProto.INT8 and len(w.dims) == 2)
    posts = tokenizer.encode_batch_fast([row.post.words for row in rows])
    return each * sum(len(window) for post in posts for window in windows(post.ids))


def run(folder: Path) -> None:
    sets = {name: unseen(folder, name) for name in ("titles", "comments")}
    runs = {name: spent(rows) for name, rows in sets.items()}
    table = [
        [stage, *(f"{totals[stage] / totals.total():.1%}" if totals[stage] else "" for totals in runs.values())]
        for stage in (*MODELS.values(), *STAGES, REST)
    ]
    each = (f"{1e6 * totals.total() / len(sets[name]):,.0f}" for name, totals in runs.items())
    header = ["Share of CPU time", *runs]
    print_table(header, [*table, ["CPU-microseconds a post", *each]])
    best = peak()
    rates = {name: multiply_adds(rows) / runs[name][MODELS["classifier"]] for name, rows in sets.items()}
    rates = {"The peak": best} | {f"Classifier, {name}": rate for name, rate in rates.items()}
    rows = ([name, f"{rate / 1e9:.0f}", f"{rate / best:.0%}"] for name, rate in rates.items())
    print_table(["int8", "Billion multiply-adds a CPU-second", "Of the peak"], rows)
