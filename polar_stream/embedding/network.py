"""One exported model: its tokenizer and its ONNX Runtime session."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Encoding, Tokenizer

MAX_TOKENS = 128


class Network:
    """Runs one post at a time on one core; callers spread posts over threads.

    int8 activations are scaled for each run. A post that is run alone therefore gets the same vector whatever
    else is in its batch, and no work is spent on padding.
    """

    def __init__(self, folder: Path) -> None:
        about = json.loads((folder / "about.json").read_text())
        self.folder = folder
        self.fingerprint: str = about["fingerprint"]
        self.mask: int = about["mask"]
        self.unknown: int = about["unknown"]
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._tokenizer.encode_special_tokens = True  # "[MASK]" in a post is text
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(folder / "model.onnx", options, ["CPUExecutionProvider"])

    def tokenize(self, texts: Sequence[str]) -> list[Encoding]:
        return self._tokenizer.encode_batch_fast(texts)

    def run(self, ids: np.ndarray) -> list[np.ndarray]:
        """The model's outputs for one post's token ids, (tokens,)."""
        return self._session.run(None, {"ids": ids[None]})
