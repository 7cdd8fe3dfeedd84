"""Compressed Kafka batches, unpacked within a limit. aiokafka would unpack any batch whole, whatever it takes."""

import mmap
import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

import cramjam
from aiokafka.codec import snappy_decode
from aiokafka.record.default_records import DefaultRecordBase
from aiokafka.record.memory_records import MemoryRecords
from aiokafka.record.util import decode_varint_py as varint

from polar_stream.feeds.files.allowance import Limit, OverLimit
from polar_stream.post import Unreadable

BATCH_BYTES = Limit("bytes", 32_000_000, 50)  # by default, producers put at most 1 MB in a batch

_FRAME = struct.Struct(">8xi4xb")  # the length of what follows it, and the format's version
_CODECS = {
    DefaultRecordBase.CODEC_GZIP: cramjam.gzip,
    DefaultRecordBase.CODEC_LZ4: cramjam.lz4,
    DefaultRecordBase.CODEC_ZSTD: cramjam.zstd,
}


class _Message(NamedTuple):
    """As aiokafka's record. Keys and headers are left out: nothing uses them, and a 2-byte header would take 70."""

    offset: int
    timestamp: int | None
    timestamp_type: int
    value: bytes | None
    headers: tuple[tuple[str, Unreadable], ...] = ()
    key: None = None
    checksum: None = None


def refusal(message: Any) -> Unreadable | None:
    """Why a batch was not read, if this message stands in for it."""
    return next((value for _, value in message.headers if isinstance(value, Unreadable)), None)


class FetchedBatches:
    """What one fetch brought from one partition. Takes the place of aiokafka's MemoryRecords."""

    def __init__(self, data: bytes) -> None:
        self._batches, self._rest = MemoryRecords(data), memoryview(data)
        self.has_next, self.size_in_bytes = self._batches.has_next, self._batches.size_in_bytes

    def next_batch(self) -> Any:
        batch: Any = self._batches.next_batch()
        length, version = _FRAME.unpack_from(self._rest)
        end = DefaultRecordBase.AFTER_LEN_OFFSET + length
        data, self._rest = self._rest[:end], self._rest[end:]
        return _Packed(batch, data) if version >= 2 and batch.compression_type and not batch.is_control_batch else batch


class _Packed:
    def __init__(self, batch: Any, data: memoryview) -> None:
        self._batch = batch
        self._count = DefaultRecordBase.HEADER_STRUCT.unpack_from(data)[-1]
        self._packed = data[DefaultRecordBase.HEADER_STRUCT.size :]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._batch, name)

    def __iter__(self) -> Iterator[_Message]:
        try:
            yield from self._messages(_unpack(self.compression_type, self._packed))
        except (OverLimit, cramjam.DecompressionError) as error:
            # An error would stop every worker here for good. The bytes are not kept: `forget` could not search them.
            last = self.next_offset - 1
            reason = f"the compressed batch of offsets {self.base_offset} to {last} was not read: {error}"
            if isinstance(error, OverLimit):
                reason += ". If it does hold posts, send them again in smaller batches"
            yield _Message(last, self.max_timestamp, self.timestamp_type, None, (("refusal", Unreadable(reason)),))

    def _messages(self, data: Any) -> Iterator[_Message]:
        base, first, kind = self.base_offset, self.first_timestamp, self.timestamp_type
        end = 0
        for _ in range(self._count):
            length, at = varint(data, end)
            end = at + length
            delay, at = varint(data, at + 1)  # past an unused byte
            number, at = varint(data, at)
            key_length, at = varint(data, at)
            value_length, at = varint(data, at + max(0, key_length))
            time = self.max_timestamp if kind == DefaultRecordBase.LOG_APPEND_TIME else first + delay
            value = None if value_length < 0 else bytes(data[at : at + value_length])
            yield _Message(base + number, None if time == -1 else time, kind, value)


def _unpack(codec: int, packed: memoryview) -> memoryview:
    if codec not in _CODECS:
        return memoryview(snappy_decode(packed))  # which packs 22 to 1 at best
    room = mmap.mmap(-1, BATCH_BYTES.free + int(BATCH_BYTES.per_byte * len(packed)))  # takes memory only as it fills
    try:
        return memoryview(room)[: _CODECS[codec].decompress_into(packed, room)]
    except cramjam.DecompressionError as error:
        if "failed to write whole buffer" in str(error):
            raise OverLimit(BATCH_BYTES) from None
        raise
