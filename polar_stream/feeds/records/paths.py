"""Values at dotted paths, such as `user.id`, in records of any shape."""

from collections.abc import Mapping
from typing import Any

from polar_stream.feeds.records.plain import plain_names

Fields = Mapping[str, Any]


def dig(value: Any, path: str) -> Any:
    """The value at the path, or None. A number picks from a list, and a table's column may have dots in its name."""
    if isinstance(value, dict) and (path in value or "." not in path):
        return value.get(path)
    for step in path.split("."):
        if isinstance(value, dict):
            if (value := value.get(step)) is None:
                return None
        elif isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            return None
    return value


def first(record: Any, *paths: str) -> Any:
    """The value at the first of the paths that has one."""
    for path in paths:
        if (value := dig(record, path)) is not None and value != "":
            return value
    return None


def required(record: Any, *paths: str) -> Any:
    value = first(record, *paths)
    if value is None or (isinstance(value, str) and value.isspace()) or value != value:
        raise ValueError(f'"{paths[0]}" is missing or empty')
    return value


def joined(*parts: object) -> str:
    """A text from its parts, such as a title and a body."""
    if not all(part is None or isinstance(part, str) for part in parts):
        raise ValueError("the text is not a string")
    return "\n\n".join([str(part) for part in parts if part])


class FieldMapping:
    """The user's own format. A field that it does not name keeps its plain name."""

    def __init__(self, paths: Mapping[str, str]) -> None:
        self._paths = paths
        self.unused = dict(paths)  # a path that no record has is likely a slip

    def recognises(self, record: Fields) -> bool:
        fields = self._mapped(record)
        return "author" in fields and "text" in fields

    def to_plain(self, record: Fields) -> Fields:
        fields = self._mapped(record)
        for name in [name for name in self.unused if name in fields]:
            self.unused.pop(name, None)
        return fields

    def _mapped(self, record: Fields) -> Fields:
        names = dict(plain_names(record))
        fields = {name: value for name, value in names.items() if name not in self._paths}
        for name, path in self._paths.items():
            steps = [step.strip() for step in path.split("+")] if name == "text" else [path]
            values = [_either_case(record, names, step) for step in steps]
            if any(value is not None for value in values) or path.lower() in names:
                fields[name] = values[0] if len(values) == 1 else joined(*values)
        return fields


def _either_case(record: Fields, names: Fields, path: str) -> Any:
    value = dig(record, path)
    return dig(names, path.lower()) if value is None else value
