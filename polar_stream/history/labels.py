"""Lists of accounts that an operator has labelled."""

import csv
import io
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from polar_stream.errors import PolarError

MAX_BYTES = 100_000_000
_SEPARATORS = ",;\t|"
_HEADER_LINES = 20  # a title and notes may stand above the header


def read_text(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise PolarError(f"{path} is over the limit of {MAX_BYTES:,} bytes")
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise PolarError(f"{path}: byte {error.start + 1} is not UTF-8; save the file as UTF-8") from None


def read_lines(path: Path) -> list[str]:
    """One item a line. Empty lines and those that start with `# ` are left out."""
    lines = (line.strip() for line in read_text(path).split("\n"))
    return list(dict.fromkeys(line for line in lines if line and not line.startswith("# ")))


def read_labels(path: Path) -> dict[str, str]:
    """From a CSV with the columns `author` and `label`. Labels come in lower case; an empty one is no label."""
    rows, author_at, label_at, above = _after_header(path)
    labels: dict[str, str] = {}
    try:
        for row in rows:
            cells = [cell.strip() for cell in row] + [""] * max(author_at, label_at, 1)
            author, label = _unguarded(cells[author_at]), cells[label_at].casefold()
            if author and label and labels.setdefault(author, label) != label:
                raise PolarError(f"{path}:{above + rows.line_num}: this author has another label further up")
    except csv.Error as error:
        raise PolarError(f"{path}:{above + rows.line_num}: {error}") from None
    return labels


def by_account(labels: dict[str, str], token: Callable[[str], str] | None) -> Callable[[str], str | None]:
    """Look an account's label up by its id, or by its token in a store."""
    return lambda account: labels.get(account) or (labels.get(token(account)) if token else None)


def check_label(label: str, found: Counter[str]) -> None:
    if label.casefold() not in found:
        counts = ", ".join(f"{name[:40]} ({count})" for name, count in found.most_common(10)) or "none"
        raise PolarError(f"nothing is labelled {label!r}; the labels are: {counts}")


def _after_header(path: Path) -> tuple[Any, int, int, int]:
    text = io.StringIO(read_text(path))
    for number in range(1, _HEADER_LINES + 1):
        line = text.readline(10_000)
        for separator in _SEPARATORS:
            names = [
                name.strip().lower() for name in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            ]
            if names.count("author") == names.count("label") == 1:
                rows = csv.reader(text, delimiter=separator, skipinitialspace=True)
                return rows, names.index("author"), names.index("label"), number
    raise PolarError(f"{path} has no header with the columns author and label")


def _unguarded(cell: str) -> str:
    """Undo the quote that keeps a spreadsheet from running a cell of our own exports."""
    return cell[1:] if cell.startswith(("'=", "'+", "'-", "'@")) else cell
