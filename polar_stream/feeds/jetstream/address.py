"""The address of a Jetstream server."""

from dataclasses import dataclass
from urllib.parse import SplitResult, parse_qsl, urlencode, urlsplit

from polar_stream.errors import PolarError
from polar_stream.feeds.records.platforms.bluesky import POSTS

SCHEMES = ("wss://", "ws://")


@dataclass(frozen=True)
class Address:
    parts: SplitResult

    @classmethod
    def parse(cls, url: str) -> Address:
        try:
            parts = urlsplit(url)
            valid = parts.hostname and parts.hostname.encode("idna") and parts.port != 0 and not parts.fragment
        except ValueError:
            valid = False
        if not valid:  # the address is not repeated, since it may hold a password
            raise PolarError("a Jetstream address is written wss://HOST/subscribe, or for v2 wss://HOST/xrpc/...")
        query = dict(parse_qsl(parts.query))
        if query.get("compress", "").lower() == "true" or "zstdDictionary" in query:
            raise PolarError(
                "compressed Jetstream frames are not read; take compress and zstdDictionary off the address"
            )
        address = cls(parts._replace(path=parts.path.rstrip("/") or "/subscribe"))
        if (wrong := "wantedCollections" if address.is_v2 else "collections") in query:
            raise PolarError(f"this version of Jetstream ignores {wrong}; its filter is {address._filter}")
        return address

    @property
    def is_v2(self) -> bool:
        return "/xrpc/" in self.parts.path

    def url(self, cursor: int | None) -> str:
        """Asks for posts alone, unless the user gave a filter. The user's own cursor serves until one is stored."""
        query = parse_qsl(self.parts.query)
        if self._filter not in dict(query):
            query.append((self._filter, POSTS))
        if cursor is not None:
            query = [*(pair for pair in query if pair[0] != "cursor"), ("cursor", str(cursor))]
        return self.parts._replace(query=urlencode(query)).geturl()

    @property
    def _filter(self) -> str:
        return "collections" if self.is_v2 else "wantedCollections"

    def __str__(self) -> str:
        """Without a password, or a filter that names accounts. A cursor belongs to this name."""
        return f"{self.parts.scheme}://{self.parts.netloc.rpartition('@')[2]}{self.parts.path}"
