"""Files that hold account ids, posts or vectors: for their owner alone, and whole or not there."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile

from polar_stream.errors import PolarError
from polar_stream.text.escaping import write_csv


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        NamedTemporaryFile(dir=folder).close()  # noqa: SIM115
    except OSError as error:
        raise PolarError(f"cannot write to the folder {folder}: {error.strerror}") from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a private file to write, which takes the place of `path` if all goes well."""
    with NamedTemporaryFile(dir=path.parent, prefix=".", suffix=path.suffix, delete=False) as file:
        partial = Path(file.name)
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def save_json(path: Path, content: object) -> None:
    with replacing(path) as partial:
        partial.write_text(json.dumps(content, indent=2))


def save_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as out:
        write_csv(out, header, rows)
