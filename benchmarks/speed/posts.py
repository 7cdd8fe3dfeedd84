"""The posts that speed is measured on: real, with no text twice, and none of them used in tuning."""

from pathlib import Path

from models.data import TEST, Row, read_rows

SETS = {"titles": 30_000, "chat": 10_000, "comments": 12_000}  # the most posts of each
_SOURCES = {"titles": ("reddit2013", range(10)), "chat": ("gitter", TEST), "comments": ("reddit_college", TEST)}


def unseen(folder: Path, name: str, most: int | None = None) -> list[Row]:
    """The latest ones, in time order."""
    source, tenths = _SOURCES[name]
    rows = {row.post.words: row for row in read_rows(folder, source) if row.tenth in tenths}.values()
    return sorted(rows, key=lambda row: row.post.time or 0)[-(most or SETS[name]) :]
