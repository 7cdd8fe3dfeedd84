"""Times as people and platforms spell them."""

import warnings
from contextlib import suppress
from datetime import UTC, datetime

from dateutil import parser

_LAST_SECOND = 100_000_000_000  # the year 5138; a larger number counts in smaller units
_FIRST_SECOND = -30_000_000_000
_LONGEST = 64


def parse_time(value: object) -> float:
    """Seconds since 1970. A time without a zone is UTC. Raises ValueError with a reason that quotes no value."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError("is neither a date nor a number")
    text = str(value).strip()
    if len(text) > _LONGEST:
        raise ValueError("is too long for a date")
    try:
        number = float(text)
    except ValueError:
        moment = _parse_date(text)
        number = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        units = [1.0]
    else:
        units = [1.0, 1e3, 1e6, 1e9]
    for unit in units:
        if _FIRST_SECOND < number / unit < _LAST_SECOND:
            return number / unit
    raise ValueError("is out of range")


def format_time(seconds: float | None) -> str | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _parse_date(text: str) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    # Read twice, with every guess made the other way: a date that needs no guess reads the same.
    year_first = text[:4].isdigit()
    try:
        with warnings.catch_warnings(action="error"):  # dateutil only warns of a zone that it does not know
            one = parser.parse(text, default=datetime(2000, 1, 1))
            other = parser.parse(text, default=datetime(2004, 3, 2), dayfirst=not year_first)
            same = one == other
    except (ValueError, ArithmeticError, Warning):
        raise ValueError("is not a date; write it like 2024-01-31T09:30:00Z") from None
    if not same:
        raise ValueError("is incomplete, or could be day or month first; write it like 2024-01-31T09:30:00Z")
    return one
