"""Users' text stays text, in a terminal and in a spreadsheet."""

import csv
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from itertools import chain
from typing import Any, TextIO

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")  # some spreadsheets trim a cell, and some take the full-width signs too
_WORDS = {True: "true", False: "false", None: ""}


def printable(text: str) -> str:
    """With control characters, line breaks and changes of writing direction spelled out."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def write_csv(out: TextIO, header: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    writer = csv.writer(out, lineterminator="\n")
    writer.writerows([_spelling(cell.__class__)(cell) for cell in row] for row in chain([header], rows))


def unguarded(cell: str) -> str:
    """Undo the quote that keeps a spreadsheet from running a cell of `write_csv`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


@cache
def _spelling(kind: type) -> Callable[[Any], str]:
    """Chosen once for each type, since a large table has millions of cells."""
    if issubclass(kind, str):
        return _guarded
    if issubclass(kind, float):
        return "%.8g".__mod__
    return _WORDS.__getitem__ if kind in (bool, type(None)) else str


@lru_cache(256)
def _guarded(text: str) -> str:
    return ("'" if _FORMULA.match(text) else "") + printable(text)
