"""An author as few bytes as hold them exactly."""

import sys

import msgspec
import numpy as np

from polar_stream.detection.author import Author

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_decode = msgspec.msgpack.Decoder(Author).decode
_decode_parts = msgspec.msgpack.Decoder(tuple[bytes, bytes]).decode


def pack(author: Author) -> bytes:
    """The three low bytes of each float of the vector are noise, which would spoil the compression of the rest."""
    floats = np.frombuffer(author.raw_vector, np.uint8).reshape(-1, 4)
    rest = msgspec.msgpack.encode(msgspec.structs.replace(author, raw_vector=floats[:, 3].tobytes()))
    return msgspec.msgpack.encode((floats[:, :3].tobytes(), zstd.compress(rest, 1)))


def unpack(packed: bytes) -> Author:
    noise, rest = _decode_parts(packed)
    author = _decode(zstd.decompress(rest))
    high = np.frombuffer(author.raw_vector, np.uint8)[:, None]
    author.raw_vector = bytearray(np.hstack([np.frombuffer(noise, np.uint8).reshape(-1, 3), high]).tobytes())
    return author
