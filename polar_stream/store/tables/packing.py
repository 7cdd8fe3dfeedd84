"""An author as few bytes as hold them exactly."""

from compression import zstd
from threading import local

import msgspec
import numpy as np

from polar_stream.detection.authors.author import Author, VectorOwner


class _Compressor(local):
    """Making one takes several times as long as using it."""

    def __init__(self) -> None:
        self.compress = zstd.ZstdCompressor(1).compress


_compressor = _Compressor()
_decode = msgspec.msgpack.Decoder(Author).decode
_decode_start = msgspec.msgpack.Decoder(VectorOwner).decode  # skips the fields that follow
_decode_parts = msgspec.msgpack.Decoder(tuple[bytes, bytes]).decode


def pack(author: Author) -> bytes:
    """The three low bytes of each float of the vector are noise, which would spoil the compression of the rest."""
    low = author.raw_vector.copy()
    del low[3::4]
    rest = msgspec.msgpack.encode(msgspec.structs.replace(author, raw_vector=author.raw_vector[3::4]))
    return msgspec.msgpack.encode((low, _compressor.compress(rest, zstd.ZstdCompressor.FLUSH_FRAME)))


def unpack(packed: bytes) -> Author:
    noise, rest = _decode_parts(packed)
    author = _decode(zstd.decompress(rest))
    author.raw_vector = _joined(noise, author.raw_vector)
    return author


def unpack_vector(packed: bytes) -> np.ndarray:
    noise, rest = _decode_parts(packed)
    return np.frombuffer(_joined(noise, _decode_start(zstd.decompress(rest)).raw_vector), "<f4")


def _joined(low: bytes, high: bytearray) -> bytearray:
    whole = bytearray(4 * len(high))
    whole[0::4], whole[1::4], whole[2::4], whole[3::4] = low[0::3], low[1::3], low[2::3], high
    return whole
