"""Times as people and platforms spell them."""

import math
import re
import time
import warnings
from datetime import UTC, date, datetime
from numbers import Number
from typing import Literal

from dateutil import parser

DateOrder = Literal["dmy", "mdy"] | None

_EARLIEST = 315_532_800  # 1980; earlier times are placeholders, such as 0
_CLOCK_SLACK = 86_400  # seconds; covers a local time that was written without its zone
_LAST_SECOND = 100_000_000_000  # the year 5138; a larger number counts in smaller units
_LONGEST = 64
_TWITTER = re.compile(r"\w{3} (\w{3}) (\d\d) (\d\d:\d\d:\d\d) ([+-]\d{4}) (\d{4})")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_ZONE_AND_OFFSET = re.compile(r"(?:GMT|UTC) ?(?=[+-]\d)")  # dateutil would turn the sign round, as POSIX does


def parse_time(value: object, order: DateOrder = None) -> float:
    """Seconds since 1970. A time without a zone is UTC. Raises ValueError with a reason that quotes no value."""
    if isinstance(value, bool) or not isinstance(value, str | int | float | date | Number):
        raise ValueError("is neither a date nor a number")
    text = str(value).strip()
    if len(text) > _LONGEST:
        raise ValueError("is too long for a date")
    if ":" not in text:
        try:
            number = float(text)
        except ValueError:
            pass
        else:
            return _in_seconds(number)
    moment = _parse_date(text, order)
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def is_plausible(seconds: float) -> bool:
    """Whether a post can have been written then."""
    return _EARLIEST <= seconds <= time.time() + _CLOCK_SLACK


def is_date(seconds: float | None) -> bool:
    """Whether a time is a date alone, which is read as midnight in UTC."""
    return seconds is not None and not seconds % 86_400


def format_time(seconds: float | None) -> str | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _in_seconds(number: float) -> float:
    if not math.isfinite(number):
        raise ValueError("is not a finite number")
    for unit in (1.0, 1e3, 1e6, 1e9):
        if abs(number / unit) < _LAST_SECOND:
            return number / unit
    return math.copysign(_LAST_SECOND - 1, number)


def _parse_date(text: str, order: DateOrder) -> datetime:
    iso = text
    if (match := _TWITTER.fullmatch(text)) and match[1] in _MONTHS:  # dateutil would take longer than the whole tweet
        iso = f"{match[5]}-{_MONTHS.index(match[1]) + 1:02}-{match[2]}T{match[3]}{match[4]}"
    try:
        return datetime.fromisoformat(iso.removesuffix(" UTC"))
    except ValueError:
        return _parse_spelled(_ZONE_AND_OFFSET.sub("", text), order)


def _parse_spelled(text: str, order: DateOrder) -> datetime:
    # Read twice, with every guess made the other way: a date that needs no guess reads the same.
    day_first = (False, False) if text[:4].isdigit() else (order == "dmy", order != "mdy")
    try:
        with warnings.catch_warnings(action="error"):  # dateutil only warns of a zone that it does not know
            one = parser.parse(text, default=datetime(2000, 1, 1), dayfirst=day_first[0])
            other = parser.parse(text, default=datetime(2004, 3, 2), dayfirst=day_first[1])
            same = one == other and one.isoformat() == other.isoformat()  # the latter refuses an impossible offset
    except ValueError, ArithmeticError, Warning:
        raise ValueError("is not a date; write it like 2024-01-31T09:30:00Z") from None
    if not same:
        raise ValueError(
            "is incomplete, or could be day or month first; write it like 2024-01-31T09:30:00Z, "
            "or give --dates dmy or --dates mdy"
        )
    return one
