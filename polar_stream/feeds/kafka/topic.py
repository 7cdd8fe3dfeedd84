"""The address of a Kafka topic."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from polar_stream.errors import PolarError

SCHEME = "kafka://"
_URL = re.compile(r"kafka://((?:(?:[\w.-]+|\[[\da-fA-F:]+\]):\d{1,5},?)+)/([a-zA-Z0-9._-]{1,249})/?")


@dataclass(frozen=True)
class Topic:
    brokers: tuple[str, ...]
    name: str

    @classmethod
    def parse(cls, url: str) -> Topic:
        match = _URL.fullmatch(url)
        if not match:  # the address is not repeated, since it may hold a password
            raise PolarError("a Kafka address is written kafka://HOST:PORT/TOPIC, with commas between several brokers")
        return cls(tuple(sorted(filter(None, match[1].split(",")))), match[2])

    def __str__(self) -> str:
        return f"{SCHEME}{','.join(self.brokers)}/{self.name}"


def names(topics: Iterable[Topic]) -> str:
    return " ".join(sorted(map(str, topics)))
