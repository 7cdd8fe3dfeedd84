"""A mistyped output must not destroy what cannot be made again."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from polar_stream.errors import PolarError
from polar_stream.store.store import DATABASE, SECRET


def check_outputs(outputs: Iterable[Path | None], inputs: Sequence[str | Path | None]) -> None:
    """Refuse to write to one of the inputs, or to a store's own files."""
    for path in (path.resolve() for path in outputs if path and path.is_file()):
        if any(given and os.path.isfile(given) and path.samefile(given) for given in inputs):  # noqa: PTH113
            raise PolarError(f"{path} is an input, so it is not written to: name another file")
        if path.with_name(DATABASE).exists() and path.name.startswith((DATABASE, SECRET)):
            raise PolarError(f"{path} belongs to a store, so it is not written to: name another file")
