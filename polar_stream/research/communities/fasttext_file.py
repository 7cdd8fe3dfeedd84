"""Check a FastText .bin file. The library trusts one: if it is cut short or damaged, it may read for ever or crash."""

import mmap
import struct
from pathlib import Path

from polar_stream.errors import PolarError

_MAGIC = struct.pack("<i", 793712314)
_HEADER = struct.Struct("<8x i 20x 5i 12x 3i 8x q")  # of the fields that sizes and lookups depend on
_MATRIX = struct.Struct("<?qq")  # whether it is quantized, its rows and its columns
_AFTER_WORD = 10  # bytes: its closing zero, its count and its kind
_LOSSES, _WORD_MODELS = (1, 2, 3, 4), (1, 2)  # the latter are cbow and skip-gram


def check_model(path: Path) -> None:
    try:
        with path.open("rb") as file:
            if file.read(len(_MAGIC)) != _MAGIC:
                raise ValueError("it does not begin as one")
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                _check_layout(content)
    except OSError as error:
        raise PolarError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise not_a_model(path, error) from None
    except struct.error:
        raise not_a_model(path, "it is cut short") from None


def not_a_model(path: Path, reason: object) -> PolarError:
    return PolarError(f"{path} is not a FastText model in the .bin format: {reason}")


def _check_layout(content: mmap.mmap) -> None:
    width, loss, model, slots, shortest, longest, entries, words, labels, pruned = _HEADER.unpack_from(content)
    if model not in _WORD_MODELS or labels or pruned != -1:
        raise ValueError("it holds a classifier or is damaged; word vectors are needed")
    fewest_slots = 1 if longest else 0  # a part of a word is hashed modulo the slots
    if loss not in _LOSSES or entries != words or min(width, words) < 1 or min(shortest, longest) < 0:
        raise ValueError("its header is damaged")
    if slots < fewest_slots:
        raise ValueError("it has no room for parts of words")
    place = _HEADER.size
    for _ in range(words):
        if (end := content.find(b"\0", place)) < 0:
            raise ValueError("it is cut short")
        if content[end + _AFTER_WORD - 1 : end + _AFTER_WORD] != b"\0":
            raise ValueError("its list of words is damaged or cut short")
        place = end + _AFTER_WORD
    for rows in (words + slots, words):
        if _MATRIX.unpack_from(content, place) != (False, rows, width):
            raise ValueError("its vectors do not match its header")
        place += _MATRIX.size + 4 * rows * width
        if place > len(content):
            raise ValueError("it is cut short")
