"""The file that the package ships for a network: what tuning added to each pretrained weight, rounded coarsely."""

import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from safetensors.numpy import load, save

_STEP = 0.5  # of a matrix's typical difference, which leaves about three bits a weight
_GZIP = 31  # zlib's code for that container


def write(differences: Mapping[str, np.ndarray], path: Path) -> None:
    stored = {}
    for name, difference in differences.items():
        if difference.ndim == 1 or name.startswith("heads."):
            stored[name] = difference
        else:
            step = max(_STEP * difference.std(), np.abs(difference).max() / 127, 1e-12)
            stored[name] = np.round(difference / step).astype(np.int8)
            stored[f"{name}.step"] = np.array([step], np.float32)
    packer = zlib.compressobj(wbits=_GZIP, strategy=zlib.Z_HUFFMAN_ONLY)  # noise has no repeats to search for
    path.write_bytes(packer.compress(save(stored)) + packer.flush())


def read(path: Path) -> dict[str, np.ndarray]:
    stored = load(zlib.decompress(path.read_bytes(), _GZIP))
    return {name: value * stored.get(f"{name}.step", 1) for name, value in stored.items() if not name.endswith(".step")}
