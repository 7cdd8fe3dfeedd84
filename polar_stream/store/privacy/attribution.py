"""Whose a record is, from bytes that no parser accepts."""

import json
import re
from contextlib import suppress

_VALUE = r'\s*:\s*(?:"((?:[^"\\]|\\.){1,2000}+)|(\d{1,40}))'
_AUTHOR = re.compile(
    r'"(?:(?:author|author_id|user_id|user_id_str|did)|(?:user|account|author)"\s*:\s*\{[^{}]{0,2000}?"id(?:_str)?)"'
    + _VALUE,
    re.IGNORECASE,
)
_ANY_FIELD = re.compile('"' + _VALUE)
_SEPARATOR = re.compile(r"[,;\t|\r\n]")


def named_authors(raw: bytes) -> set[str]:
    """The values of the fields in which the known formats name an author."""
    text = raw.decode(errors="replace")
    return _values(_AUTHOR, text) or _values(_AUTHOR, text.replace('\\"', '"'))  # Mastodon wraps JSON in a string


def whole_values(raw: bytes) -> set[str]:
    """The values of JSON's fields, or else the cells of a row. A field's name is none, nor a word of a text."""
    text = raw.decode(errors="replace")
    if text.lstrip().startswith(("{", "[")) and (values := _values(_ANY_FIELD, text)):
        return values
    return {cell.strip().strip('"').replace('""', '"') for cell in _SEPARATOR.split(text)}


def _values(field: re.Pattern[str], text: str) -> set[str]:
    values = set()
    for string, number in field.findall(text):
        with suppress(ValueError):
            string = json.loads(f'"{string}"', strict=False)
        values.add(string.strip() or number)
    return values - {""}
