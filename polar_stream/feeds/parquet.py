"""Rows of a Parquet file."""

import os
from collections.abc import Iterator
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from polar_stream.feeds.post import BATCH_RECORDS
from polar_stream.feeds.streams import check_expansion


def rows(source: IO[bytes]) -> Iterator[dict[str, Any]]:
    """Raises EOFError for a broken file, as the archives do."""
    size = os.fstat(source.fileno()).st_size
    try:
        with pq.ParquetFile(source, buffer_size=1 << 20, pre_buffer=False) as file:
            groups = range(file.num_row_groups)
            check_expansion(size, sum(file.metadata.row_group(group).total_byte_size for group in groups))
            schema = pa.schema([field.with_type(_in_microseconds(field.type)) for field in file.schema_arrow])
            for group in groups:  # one at a time, so that a broken one costs only what follows it
                for batch in file.iter_batches(BATCH_RECORDS, [group], use_threads=False):
                    yield from batch.cast(schema, safe=False).to_pylist()
    except UnicodeDecodeError:
        raise EOFError("a text is not UTF-8") from None
    except (pa.ArrowException, OverflowError, ValueError) as error:
        raise EOFError(str(error)) from error


def _in_microseconds(kind: pa.DataType) -> pa.DataType:
    """Python's datetime holds no nanoseconds. Without its zone, a timestamp is UTC."""
    return pa.timestamp("us") if pa.types.is_timestamp(kind) else kind
