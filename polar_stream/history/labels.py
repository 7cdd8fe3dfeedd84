"""Lists of accounts that an operator has labelled."""

import io
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from unicodedata import normalize

from polar_stream.errors import PolarError
from polar_stream.feeds.files.tables import CsvTable, NoHeader
from polar_stream.feeds.records.plain import as_name
from polar_stream.text.escaping import unguarded

MAX_BYTES = 100_000_000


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
    try:
        table = CsvTable(
            io.BytesIO(read_text(path).encode()), lambda names: names.count("author") == names.count("label") == 1
        )
    except NoHeader:
        raise PolarError(f"{path} has no header with the columns author and label") from None
    labels: dict[str, str] = {}
    for row in table:
        try:
            if row.fault:
                raise ValueError(row.fault)
            author = as_name(unguarded(row.cells.get("author", "").strip()), "author")
            label = normalize("NFKC", row.cells.get("label", "")).strip().rstrip(".,;").casefold()
            if author and label and not row.is_total and labels.setdefault(author, label) != label:
                raise ValueError("this author has another label further up")
        except ValueError as error:
            raise PolarError(f"{path}:{row.line}: {error}") from None
    return labels


def by_account(labels: dict[str, str], token: Callable[[str], str] | None) -> Callable[[str], str | None]:
    """Look an account's label up by its id, or by its token in a store."""
    return lambda account: labels.get(account) or (labels.get(token(account)) if token else None)


def check_label(label: str, found: Counter[str]) -> None:
    if label.casefold() not in found:
        raise PolarError(f"nothing is labelled {label!r}; the labels are: {list_labels(found)}")


def list_labels(found: Counter[str]) -> str:
    return ", ".join(f"{name[:40]} ({count})" for name, count in found.most_common(10)) or "none"
