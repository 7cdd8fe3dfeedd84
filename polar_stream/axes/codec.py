"""JSON for structs that hold arrays: each array is a NumPy file in base64."""

import base64
import io
from types import UnionType
from typing import Any

import msgspec
import numpy as np


def encode(value: object) -> bytes:
    return msgspec.json.encode(value, enc_hook=_to_bytes)


def decode[T](data: bytes | str, kind: type[T] | UnionType) -> T:
    return msgspec.json.decode(data, type=kind, dec_hook=_to_array)


def convert[T](value: object, kind: type[T]) -> T:
    """Like `decode`, from parsed JSON."""
    return msgspec.convert(value, kind, dec_hook=_to_array)


def _to_bytes(array: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()


def _to_array(_: type, text: Any) -> np.ndarray:
    try:
        array = np.load(io.BytesIO(base64.b64decode(text)), allow_pickle=False).astype(np.float32)
    except (EOFError, MemoryError) as error:
        raise ValueError("not an array") from error
    if not np.isfinite(array).all():
        raise ValueError("the array holds a value that is not finite")
    return array
