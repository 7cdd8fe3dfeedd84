"""The address of a PostgreSQL database, with its passwords kept apart from what may be shown."""

from dataclasses import dataclass, field
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

SCHEMES = ("postgresql://", "postgres://", "postgresql+psycopg://")


@dataclass(frozen=True)
class Database:
    url: str  # as libpq reads it, without passwords
    passwords: dict[str, str] = field(default_factory=dict, repr=False, compare=False)  # by libpq's parameter

    @classmethod
    def parse(cls, url: str) -> Database:
        try:
            parts = urlsplit(url)
            # An unescaped / ? or # ends the host early, and the rest of a password would pass for something else.
            if "@" in parts.path + parts.query + parts.fragment or parts.fragment:
                raise ValueError
            query = dict(parse_qsl(parts.query.replace("+", "%2B"), strict_parsing=True))
        except ValueError:
            raise ValueError(
                "a database is written postgresql://USER@HOST:PORT/NAME, with any of / ? # @ in a value percent-encoded"
            ) from None
        passwords = {name: query.pop(name) for name in list(query) if "password" in name.lower()}
        if parts.password:
            passwords["password"] = unquote(parts.password)
        user = f"{quote(unquote(parts.username), safe='')}@" if parts.username else ""
        options = f"?{urlencode(query, quote_via=quote, safe='/')}" if query else ""
        return cls(f"postgresql://{user}{parts.netloc.rpartition('@')[2]}{parts.path}{options}", passwords)

    def __str__(self) -> str:
        return self.url
