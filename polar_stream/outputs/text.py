"""Users' text stays text, in a terminal and in a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import TextIO

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")  # some spreadsheets trim a cell, and some take the full-width signs too


def printable(text: str) -> str:
    """With control characters, line breaks and changes of writing direction spelled out."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def write_csv(out: TextIO, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)


def unguarded(cell: str) -> str:
    """Undo the quote that keeps a spreadsheet from running a cell of `write_csv`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def _cell(value: object) -> object:
    if isinstance(value, str):
        return ("'" if _FORMULA.match(value) else "") + printable(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    return f"{value:.8g}" if isinstance(value, float) else value
