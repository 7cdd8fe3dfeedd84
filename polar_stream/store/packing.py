"""An author as few bytes as hold them exactly."""

import sys

import msgspec
import numpy as np

from polar_stream.detection.author import Author

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_FLOAT = np.dtype([("low", "V3"), ("high", "u1")])
_compressor = zstd.ZstdCompressor(1)  # making one takes longer than using it, and it has a lock of its own
_decode = msgspec.msgpack.Decoder(Author).decode
_decode_parts = msgspec.msgpack.Decoder(tuple[bytes, bytes]).decode


def pack(author: Author) -> bytes:
    """The three low bytes of each float of the vector are noise, which would spoil the compression of the rest."""
    floats = np.frombuffer(author.raw_vector, _FLOAT)
    rest = msgspec.msgpack.encode(msgspec.structs.replace(author, raw_vector=floats["high"].tobytes()))
    return msgspec.msgpack.encode((floats["low"].tobytes(), _compressor.compress(rest, _compressor.FLUSH_FRAME)))


def unpack(packed: bytes) -> Author:
    noise, rest = _decode_parts(packed)
    author = _decode(zstd.decompress(rest))
    high, author.raw_vector = author.raw_vector, bytearray(4 * len(author.raw_vector))
    floats = np.frombuffer(author.raw_vector, _FLOAT)
    floats["low"], floats["high"] = np.frombuffer(noise, "V3"), np.frombuffer(high, "u1")
    return author
