"""The plain record: `author` and `text`, and what else is known of a post. Every other format is turned into it."""

import re
from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from numbers import Integral
from typing import Any
from unicodedata import normalize

import msgspec

from polar_stream.post import Deletion, Post, Skipped, Unreadable
from polar_stream.settings.reading import FIELDS
from polar_stream.text.times import DateOrder, is_plausible, parse_time
from polar_stream.text.words import is_repost, own_words

MAX_NAME = 1000  # characters of an author, an id or a link
MAX_TEXT = 20_000  # characters of a text that are looked at
DELETIONS = ("delete", "account_deleted")
ACCOUNT = "account"  # as the value of `deleted`. It is spelled out, since a post that lost its id must not erase one.
# Many people behind one name, or the way in which an export spells that there is none.
_NOBODY = {"[deleted]", "[removed]", "NULL", "null", "\\N", "None", "NaN", "nan", "NA", "N/A", "#N/A", "undefined"}
_FIELDS = frozenset(FIELDS)
_ALIASES = {"post_label": "label"} | dict.fromkeys(
    ("created_at", "created_utc", "timestamp", "datetime", "date"), "time"
)
_NO_VALUE = {"", "nan", "nat", "null", "none", "na", "n/a", "#n/a", "\\n", "undefined"}
_AS_FLOAT = re.compile(r"(\d{3,})\.0|\d(?:[.,]\d+)?[eE]\+\d\d")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(?:[,.'\s]\d{3})+")


class Draft(msgspec.Struct, array_like=True, gc=False):
    """A checked record whose text is not yet cleaned, which is the dear step and waits for the subset."""

    skip: str | None = None  # the reason why it is not to be scored
    author: str | None = None
    text: str = ""
    id: str | None = None
    time: float | None = None
    url: str | None = None
    community: str | None = None
    votes: float | None = None
    label: str | None = None
    stated_time: float | None = None  # what the record says, where that cannot be true and `time` is None

    def __post_init__(self) -> None:
        if self.time is not None and not is_plausible(self.time):
            self.time, self.stated_time = None, self.time

    @property
    def has_post(self) -> bool:
        return self.skip is None or self.skip == "repost"

    def finish(self) -> Post | Skipped:
        if self.skip in DELETIONS:
            return Skipped(self.skip, deletion=Deletion(self.author, self.id, self.time))
        if self.skip and not self.has_post:
            return Skipped(self.skip)
        time, stated = self.time, self.stated_time
        words = own_words(self.text)
        author = self.author or ""
        post = Post(author, self.text, words, self.id, time, self.url, self.community, self.votes, self.label, stated)
        return post if words and not self.skip else Skipped(self.skip or "no_words", post)

    def as_plain(self) -> bytes:
        """The plain record that reads as this draft; empty if there is none."""
        if not self.has_post and self.skip not in DELETIONS:
            return b""
        fields = msgspec.structs.asdict(self)
        if (stated := fields.pop("stated_time")) is not None:
            fields["time"] = stated
        if skip := fields.pop("skip"):
            fields["repost" if skip == "repost" else "deleted"] = ACCOUNT if skip == "account_deleted" else True
        return msgspec.json.encode({name: value for name, value in fields.items() if value is not None})


def to_draft(record: object, dates: DateOrder = None) -> Draft | Unreadable:
    if not isinstance(record, dict | Mapping):
        return Unreadable(f"a record is an object with fields, not a {type(record).__name__}")
    fields, author = plain_names(record), None
    try:
        author = as_name(fields.get("author"), "author")
        return _draft(fields, author, dates)
    except ValueError as error:
        return Unreadable(str(error), tuple(map(str, record)), author)


def plain_names(record: Mapping[Any, Any]) -> Mapping[str, Any]:
    """The record with its fields named as the plain record names them."""
    if _FIELDS.issuperset(record):
        return record
    fields = {str(key).strip().lower(): value for key, value in record.items()}
    for alias, name in _ALIASES.items():
        if alias in fields and name not in fields:
            fields[name] = fields[alias]
    return fields


def as_name(value: object, field: str) -> str | None:
    """An author, an id or a community, the same however a file spells it."""
    if value is None:
        return None
    name = value.strip() if isinstance(value, str) else _digits(value, field)
    if len(name) > MAX_NAME:
        raise ValueError(f'"{field}" is over the limit of {MAX_NAME:,} characters')
    if not name.isascii():
        return normalize("NFC", name.encode(errors="backslashreplace").decode())
    if ("." in name or "+" in name) and (number := _AS_FLOAT.fullmatch(name)):
        if not number[1]:  # taking it would merge accounts, or drop posts as already seen
            raise ValueError(f'"{field}" is a number that a spreadsheet has rounded; export that column as text')
        return number[1]
    return name or None


def _digits(value: object, field: str) -> str:
    if _is_missing(value):
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:  # a larger one has lost digits
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, Integral | Decimal):
        raise ValueError(f'"{field}" is a {type(value).__name__}, not a string or a whole number')
    return str(value)


def _draft(fields: Mapping[str, Any], author: str | None, dates: DateOrder) -> Draft:
    get = fields.get
    id, time = as_name(get("id"), "id"), _time(get("time"), dates)
    if id and id.lower() in _NO_VALUE:  # or all such posts of an author would count as one
        id = None
    if "deleted" in fields and (deletion := _deletion(fields["deleted"], author, id, time)):
        return deletion
    if author is None:
        raise ValueError('"author" is missing or empty')
    if "text" not in fields:
        raise ValueError('"text" is missing')
    if author in _NOBODY:
        return Draft("deleted_author")
    text = _text(fields["text"])
    draft = Draft("repost" if _is_true(get("repost")) or is_repost(text) else None, author, text, id, time)
    if "url" in fields:
        draft.url = as_name(fields["url"], "url")
    if "community" in fields:
        draft.community = as_name(fields["community"], "community")
    if "votes" in fields:
        draft.votes = _votes(fields["votes"])
    if "label" in fields and not _is_missing(label := fields["label"]):
        draft.label = _text(str(label)).strip()[:MAX_NAME] or None
    return draft


def _deletion(deleted: object, author: str | None, id: str | None, time: float | None) -> Draft | None:
    author = None if author in _NOBODY else author
    if _is_true(deleted):
        return Draft("removed") if id is None else Draft("delete", author, id=id, time=time)
    if str(deleted).strip().lower() != ACCOUNT:
        return None
    if author is None:
        raise ValueError('a deleted account needs its "author"')
    return Draft("account_deleted", author, time=time)


def _text(value: object) -> str:
    if not isinstance(value, str):
        if _is_missing(value):
            return ""
        raise ValueError(f'"text" is a {type(value).__name__}, not a string')
    text = str(value[:MAX_TEXT])
    return text if text.isascii() else normalize("NFC", text.encode(errors="replace").decode())


def _time(value: object, dates: DateOrder) -> float | None:
    if value.strip().lower() in _NO_VALUE if isinstance(value, str) else _is_missing(value):
        return None
    try:
        return parse_time(value, dates)
    except ValueError as error:
        raise ValueError(f'"time" {error}') from None


def _votes(value: object) -> float | None:
    """Votes only weigh a post, so one whose count is no number is still scored."""
    if isinstance(value, str) and _THOUSANDS.fullmatch(value := value.strip()):
        value = re.sub(r"[^\d-]", "", value)
    try:
        votes = float(value)  # type: ignore[arg-type]
    except ValueError, TypeError, OverflowError:
        return None
    return votes if abs(votes) < 1e15 else None


def _is_true(value: object) -> bool:
    return value is not None and str(value).strip().lower() in ("true", "1", "1.0", "yes")


def _is_missing(value: object) -> bool:
    """Null, or a data frame's NaN or NaT."""
    return value is None or (isinstance(value, float | date) and value != value)
