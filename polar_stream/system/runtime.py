"""Settings of the whole process that bulk work needs, and that are put back once no thread needs them."""

import gc
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from threading import Lock

from threadpoolctl import threadpool_limits

_YOUNG_OBJECTS = 200_000  # more than the authors of a batch are made of


class _Shared:
    """Enters a context for the first of its users, and leaves it after the last."""

    def __init__(self, context: Callable[[], AbstractContextManager[object]]) -> None:
        self._context, self._entered = context, ExitStack()
        self._lock, self._users = Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._entered.enter_context(self._context())
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._entered.close()


@contextmanager
def _rare_collections() -> Iterator[None]:
    young, *older = gc.get_threshold()
    gc.set_threshold(young and max(young, _YOUNG_OBJECTS), *older)
    try:
        yield
    finally:
        gc.set_threshold(young, *older)


# Python's collector would go through the authors in memory again and again, and never find a cycle.
rare_collections = _Shared(_rare_collections)
# For work that is spread over the cores already, or runs beside workers: BLAS threads that wait for a core spin.
one_blas_thread = _Shared(lambda: threadpool_limits(1))
