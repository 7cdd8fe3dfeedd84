"""The files of a folder that hold records."""

import logging
import re
from pathlib import Path

from polar_stream.errors import PolarError

log = logging.getLogger(__name__)

JSON = (".json", ".jsonl", ".ndjson")
TABLES = (".csv", ".tsv", ".tab")
ARCHIVES = (".gz", ".bz2", ".xz", ".zst", ".zstd")
_ROTATED = re.compile(r"[.-]\d+$")


def ending(name: str) -> str:
    """`.csv` for `Posts.CSV.2.gz`."""
    path = Path(name.lower())
    return Path(_ROTATED.sub("", path.stem if path.suffix in ARCHIVES else path.name)).suffix


def feed_files(folder: Path) -> list[str]:
    """Those of its subfolders too, by name. Hidden files are left out."""
    inside = (path for path in folder.rglob("*") if path.is_file())
    visible = sorted(path for path in inside if not any(part[0] in "._" for part in path.relative_to(folder).parts))
    feeds = [str(path) for path in visible if _is_feed(path)]
    texts = sum(path.suffix == ".txt" for path in visible)
    if not feeds:
        hint = "; for a folder of <file_id>.txt, name the CSV of file_id and user_id" if texts else ""
        raise PolarError(
            f"{folder} holds no file that ends in {', '.join((*JSON, *TABLES, '.parquet', *ARCHIVES))}{hint}"
        )
    indexed = texts if any(ending(name) in TABLES for name in feeds) else 0
    if others := len(visible) - len(feeds) - indexed:
        log.info("%s: left out %d files whose names do not end like a feed's", folder, others)
    return feeds


def text_folders(index: Path) -> list[Path]:
    """Where the text files that a CSV lists may lie: beside it, or in a folder beside it."""
    return [index.parent, *sorted(path for path in index.parent.iterdir() if path.is_dir())]


def _is_feed(path: Path) -> bool:
    return path.suffix.lower() in ARCHIVES or ending(path.name) in (*JSON, *TABLES, ".parquet")
