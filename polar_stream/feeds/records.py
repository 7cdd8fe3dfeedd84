"""The plain record: a JSON object with `author` and `text`."""

import json
from collections.abc import Mapping
from datetime import date
from numbers import Integral
from typing import Any

from polar_stream.feeds.post import MAX_RECORD_BYTES, Post, Skipped, Unreadable
from polar_stream.feeds.text import is_repost, own_words
from polar_stream.feeds.times import parse_time

MAX_NAME = 1000  # characters of an author, an id or a link
MAX_TEXT = 20_000  # characters of a text that are looked at
_NOBODY = {"[deleted]", "[removed]"}  # many people behind one name


def parse(raw: bytes) -> Post | Skipped | Unreadable:
    if len(raw) > MAX_RECORD_BYTES:
        return Unreadable(f"the record is over the limit of {MAX_RECORD_BYTES:,} bytes")
    try:
        fields = json.loads(raw.decode("utf-8-sig"), strict=False)
    except UnicodeDecodeError as error:
        return Unreadable(f"byte {error.start + 1} is not UTF-8; save the file as UTF-8")
    except json.JSONDecodeError as error:
        return Unreadable(f"not JSON: {error.msg.removesuffix(' at')} at character {error.pos + 1}")
    except (RecursionError, ValueError):
        return Unreadable("the JSON is nested too deeply, or holds a number of thousands of digits")
    return from_fields(fields)


def from_fields(record: object) -> Post | Skipped | Unreadable:
    if not isinstance(record, Mapping):
        return Unreadable(f"a record is an object with fields, not a {type(record).__name__}")
    fields = {str(key).strip().lower(): value for key, value in record.items() if not _is_missing(value)}
    try:
        post = _post(fields, {str(key).strip().lower() for key in record})
    except ValueError as error:
        return Unreadable(str(error), tuple(map(str, record)))
    if post.author in _NOBODY:
        return Skipped("deleted_author")
    if is_repost(post.text):
        return Skipped("repost", post)
    return post if post.words else Skipped("no_words", post)


def _post(fields: dict[str, Any], names: set[str]) -> Post:
    author = _name(fields, "author")
    if author is None:
        raise ValueError('"author" is missing or empty')
    if "text" not in names:
        raise ValueError('"text" is missing')
    text = fields.get("text", "")
    if not isinstance(text, str):
        raise ValueError(f'"text" is a {type(text).__name__}, not a string')
    time = fields.get("time", "")
    try:
        seconds = None if time == "" else parse_time(time.isoformat() if isinstance(time, date) else time)
    except ValueError as error:
        raise ValueError(f'"time" {error}') from None
    text = text[:MAX_TEXT].encode(errors="replace").decode()
    label = fields.get("label", fields.get("post_label"))
    label = None if label is None else str(label).strip() or None
    url, community = _name(fields, "url"), _name(fields, "community")
    return Post(author, text, own_words(text), _name(fields, "id"), seconds, url, community, label=label)


def _name(fields: dict[str, Any], key: str) -> str | None:
    value = fields.get(key, "")
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:  # a larger one has lost digits
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, str | Integral):
        raise ValueError(f'"{key}" is a {type(value).__name__}, not a string or a whole number')
    name = str(value).strip().encode(errors="backslashreplace").decode()
    if len(name) > MAX_NAME:
        raise ValueError(f'"{key}" is over the limit of {MAX_NAME:,} characters')
    return name or None


def _is_missing(value: object) -> bool:
    """Null, or a data frame's NaN or NaT."""
    return value is None or (isinstance(value, float | date) and value != value)
