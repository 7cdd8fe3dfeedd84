"""Settings of the process that scoring needs, which are put back afterwards."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits

_YOUNG_OBJECTS = 200_000  # more than the authors of a batch are made of


@contextmanager
def tuned() -> Iterator[None]:
    """NumPy gets one thread, since a batch is already spread over the cores.

    Python's collector would go through each batch's authors again and again, and never find a cycle.
    """
    young, *older = gc.get_threshold()
    gc.set_threshold(young and max(young, _YOUNG_OBJECTS), *older)
    try:
        with threadpool_limits(1):
            yield
    finally:
        gc.set_threshold(young, *older)
