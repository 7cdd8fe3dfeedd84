"""The program that decodes Parquet for `parquet.py`, over the socket that is its standard input.

It imports nothing of ours, so that it starts quickly.
"""

import os
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from threading import Event, Thread
from typing import IO, Any, NoReturn

import pyarrow as pa
import pyarrow.parquet as pq

Answer = tuple[Any, ...]


def serve() -> None:
    channel, connection = socket.socket(fileno=os.dup(0)), Connection(0)
    channel.setblocking(True)
    while files := socket.recv_fds(channel, 1, 1)[1]:
        request, finished = connection.recv(), Event()
        Thread(target=_guard, args=(request.pop("memory"), finished), daemon=True).start()
        with os.fdopen(files[0], "rb", buffering=0) as source:
            for answer in _answers(source, **request):
                connection.send(answer)
        finished.set()
        pa.default_memory_pool().release_unused()
        connection.send(None)


def _guard(memory: int, finished: Event) -> None:
    """macOS enforces no limit on a process's memory. Arrow counts a buffer before it fills it."""
    while not finished.is_set():
        if pa.total_allocated_bytes() > memory:
            _give_up()
        time.sleep(0.005)


def _give_up() -> NoReturn:
    os._exit(int(sys.argv[1]))


def _answers(source: IO[bytes], at_once: int, skip: int, most_values: int, most_bytes: int) -> Iterator[Answer]:
    try:
        with pq.ParquetFile(source, buffer_size=1 << 20, pre_buffer=False) as file:
            groups = [file.metadata.row_group(number) for number in range(file.num_row_groups)]
            yield "stated", sum(group.num_rows for group in groups), sum(group.total_byte_size for group in groups)
            for number in range(len(groups)):  # one at a time, so that a broken one costs only what follows it
                for batch in file.iter_batches(at_once, [number], use_threads=False):
                    if skip < len(batch):
                        yield from _pieces(_in_microseconds(batch.slice(skip)), most_values, most_bytes)
                    skip = max(0, skip - len(batch))
    except MemoryError:
        _give_up()
    except UnicodeDecodeError:
        yield "broken", "a text is not UTF-8"
    except (pa.ArrowException, OSError, OverflowError, ValueError, RecursionError) as error:
        yield "broken", str(error)


def _in_microseconds(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Python's datetime holds no nanoseconds. Without its zone, a timestamp is UTC."""
    for number, field in enumerate(batch.schema):  # a cast of the whole batch would break lists of nulls
        if pa.types.is_timestamp(field.type):
            batch = batch.set_column(number, field.name, batch.column(number).cast(pa.timestamp("us"), safe=False))
    return batch


def _pieces(batch: pa.RecordBatch, most_values: int, most_bytes: int) -> Iterator[Answer]:
    """Few enough rows at a time to be held as Python objects. None stands for a row that is too large alone."""
    values, length = _weight(batch.to_struct_array())
    if values <= most_values and length <= most_bytes:
        yield "rows", values, length, batch.to_pylist()
    elif len(batch) == 1:
        yield "rows", values, length, [None]
    else:
        yield from _pieces(batch.slice(0, len(batch) // 2), most_values, most_bytes)
        yield from _pieces(batch.slice(len(batch) // 2), most_values, most_bytes)


def _weight(array: pa.Array) -> tuple[int, int]:
    """Values and bytes, with all written out that Arrow holds once or not at all: nulls, names and shared texts."""
    kind, names = array.type, 0
    if isinstance(array, pa.ExtensionArray):
        return _weight(array.storage)
    if pa.types.is_dictionary(kind):
        return _weight(array.dictionary_decode())
    if pa.types.is_string_view(kind) or pa.types.is_binary_view(kind):
        return _weight(array.cast(pa.large_binary()))
    if pa.types.is_struct(kind):
        inner = [array.field(number) for number in range(kind.num_fields)]
        names = len(array) * sum(len(field.name) for field in kind)
    elif pa.types.is_map(kind):
        start, end = array.offsets[0].as_py(), array.offsets[-1].as_py()
        inner = [array.values[start:end]]
    elif pa.types.is_nested(kind):
        inner = [array.flatten()]
    else:
        return len(array), array.nbytes
    weights = [_weight(part) for part in inner if len(part)]
    return len(array) + sum(values for values, _ in weights), names + sum(length for _, length in weights)


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):  # the reader has gone
        serve()
