"""Past posts, encoded once and read as often as a job needs."""

import pickle
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from tempfile import TemporaryFile

from polar_stream.embedding.posts import EncodedPosts
from polar_stream.feeds.sources import Source
from polar_stream.history.posts import read_records
from polar_stream.pipeline.opening import ModelsAndAxes
from polar_stream.post import Post
from polar_stream.system.runtime import one_blas_thread


def encoded_posts(
    sources: Sequence[Source],
    loaded: ModelsAndAxes,
    wanted: Callable[[Post], bool] = lambda post: True,
    note: Callable[[Post], object] = lambda post: None,
) -> Iterator[EncodedPosts]:
    """The posts as the scorers get them. `wanted` is asked about those whose words are read; `note` gets all."""
    settings = loaded.settings.model_copy(update={"languages": loaded.setup.languages})
    begun: deque[Future[EncodedPosts]] = deque()
    with ThreadPoolExecutor(2) as beside, one_blas_thread:  # the models go on while the caller takes a batch
        for records in read_records(sources, settings, wanted, note):
            begun.append(beside.submit(EncodedPosts.of, records, loaded.setup.embedded, loaded.encoder))
            if len(begun) > 1:
                yield begun.popleft().result()
        yield from map(Future.result, begun)


class EncodedFile:
    """Keeps batches in a file that has no name, so that a second pass costs neither the models nor memory."""

    def __init__(self) -> None:
        self._file = TemporaryFile()  # noqa: SIM115
        self._batches = 0

    def add(self, batch: EncodedPosts) -> None:
        pickle.dump(replace(batch, encoded=replace(batch.encoded, masked=[]), shared={}), self._file)
        self._batches += 1

    def __iter__(self) -> Iterator[EncodedPosts]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._batches))

    def close(self) -> None:
        self._file.close()
