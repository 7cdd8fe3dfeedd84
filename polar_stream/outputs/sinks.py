"""Where `watch` writes alerts: standard output, or the end of a file."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from polar_stream.errors import PolarError
from polar_stream.outputs.alerts import AlertLine


@contextmanager
def open_sink(name: str) -> Iterator[Callable[[AlertLine], None]]:
    """One JSON line an alert, in ASCII, and out of the process before the call returns."""
    if name in ("-", "stdout"):
        yield lambda alert: print(json.dumps(alert), file=sys.stdout, flush=True)
        return
    if "://" in name:
        raise PolarError("alerts go to standard output (-) or to a file, not to an address")
    with open(name, "a", opener=partial(os.open, mode=0o600)) as file:

        def append(alert: AlertLine) -> None:
            print(json.dumps(alert), file=file, flush=True)
            os.fsync(file.fileno())

        yield append
