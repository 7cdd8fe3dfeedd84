"""Say how to get torch, which a plain install lacks."""

from collections.abc import Iterator
from contextlib import contextmanager

from polar_stream.errors import PolarError

_PACKAGES = ("torch", "transformers", "sentence_transformers")


@contextmanager
def needs_torch(what: str) -> Iterator[None]:
    """Goes around the imports that only the `torch` extra satisfies."""
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name not in _PACKAGES:
            raise
        raise PolarError(
            f"{what} needs {error.name}, which is not installed. "
            "In polar-stream's checkout, run: pip install '.[torch]'"
        ) from error
