"""The file that the package ships for a network: what tuning added to each pretrained weight, rounded coarsely."""

import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from safetensors.numpy import load, save

_STEP, _WORD_STEP = 0.62, 1.0  # of a matrix's typical difference, which leaves two or three bits a weight

_GZIP = 31  # zlib's code for that container


def rounded(name: str, matrix: np.ndarray) -> tuple[np.ndarray, float]:
    """Whole numbers, and the step that they count."""
    step = float(
        max((_WORD_STEP if name.startswith("embeddings.") else _STEP) * matrix.std(), np.abs(matrix).max() / 127, 1e-12)
    )
    return np.round(matrix / step).astype(np.int8), step


def write(differences: Mapping[str, np.ndarray], path: Path) -> None:
    stored = {}
    for name, difference in differences.items():
        if difference.ndim == 1 or name.startswith("heads."):
            stored[name] = difference.astype(np.float16)
        else:
            stored[name], step = rounded(name, difference)
            stored[f"{name}.step"] = np.array([step], np.float32)
    packer = zlib.compressobj(wbits=_GZIP, strategy=zlib.Z_HUFFMAN_ONLY)  # noise has no repeats to search for
    path.write_bytes(packer.compress(save(stored)) + packer.flush())


def read(path: Path) -> dict[str, np.ndarray]:
    stored = load(zlib.decompress(path.read_bytes(), _GZIP))
    names = (name for name in stored if not name.endswith(".step"))
    return {name: stored[name].astype(np.float32) * stored.get(f"{name}.step", 1) for name in names}
