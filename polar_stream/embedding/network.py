"""One exported model: its tokenizer and its ONNX Runtime session."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from itertools import chain, pairwise
from pathlib import Path
from threading import Lock
from typing import NamedTuple, Self

import numpy as np
import onnxruntime
from joblib import cpu_count
from tokenizers import Encoding, Tokenizer

from polar_stream.errors import PolarError

MAX_TOKENS = 128


class Tokens(NamedTuple):
    """Posts' token ids, end to end."""

    ids: np.ndarray  # (tokens,)
    lengths: np.ndarray  # (posts,)

    @classmethod
    def of(cls, encodings: Sequence[Encoding]) -> Self:
        posts = [encoding.ids for encoding in encodings]
        return cls(np.fromiter(chain.from_iterable(posts), np.int64), np.fromiter(map(len, posts), np.int64))

    def split(self, parts: int) -> list[Tokens]:
        """Runs of whole posts with about as many tokens each."""
        bounds = np.concatenate([[0], np.cumsum(self.lengths)])
        cuts = np.unique(np.searchsorted(bounds, np.linspace(0, len(self.ids), parts + 1)))
        return [Tokens(self.ids[bounds[a] : bounds[b]], self.lengths[a:b]) for a, b in pairwise(cuts)]


class Cores(ThreadPoolExecutor):
    """A thread for each core that this process may use. joblib's count respects a container's quota."""

    def __init__(self, threads: int | None = None) -> None:
        self.count = threads or cpu_count()
        super().__init__(self.count)


class Network:
    """Each core runs its share of a batch in one call, within which the graph takes one post at a time.

    int8 activations are scaled for each post. So a post gets the same vector whatever else is in its batch, and no
    work is spent on padding.
    """

    def __init__(self, folder: Path, cores: Cores) -> None:
        about = json.loads((folder / "about.json").read_text())
        self.folder, self._cores, self._loading = folder, cores, Lock()
        self.fingerprint: str = about["fingerprint"]
        self.mask: int = about["mask"]
        self.unknown: int = about["unknown"]

    @cached_property
    def framing(self) -> list[int]:
        """The tokens that are put around every text."""
        return self._tokenizer.encode("").ids

    def tokenize(self, texts: Sequence[str]) -> list[Encoding]:
        return self._tokenizer.encode_batch_fast(texts)

    def run(self, tokens: Tokens) -> list[np.ndarray]:
        """The model's outputs for one post or more, each with a row for every post or for every token."""
        inputs = [part._asdict() for part in tokens.split(self._cores.count)]
        with self._loading:
            session = self._session
        parts = self._cores.map(partial(session.run, None), inputs)
        return [np.concatenate(output) for output in zip(*parts, strict=True)]

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_file(str(self.folder / "tokenizer.json"))
        tokenizer.encode_special_tokens = True  # "[MASK]" in a post is text
        return tokenizer

    @cached_property
    def _session(self) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        # The fused SkipLayerNormalization takes several times as long as its parts: a third of a model's time.
        unwanted = ["SkipLayerNormFusion"]
        try:
            path = self.folder / "model.onnx"
            return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"], disabled_optimizers=unwanted)
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise PolarError(f"cannot load {path}: {error}\nRemove its folder, and it is made again.") from error
