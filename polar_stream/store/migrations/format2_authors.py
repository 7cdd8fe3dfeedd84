"""Authors, from format 1 to format 2."""

import json
from compression import zstd
from itertools import chain

import msgspec
from sqlalchemy import Connection, bindparam, select

from polar_stream.store.privacy.secret import Secret
from polar_stream.store.tables.schema import authors, axes

_RECENT, _TRACKS, _MONTHS = 6, 7, 8  # among an author's fields
_TOTALS, _PATH = slice(3), 10  # among a track's
_PAGE = 1000


def rewrite_authors(connection: Connection, secret: Secret, rescaled: list[int]) -> None:
    """The sketches of `repetition` move to that axis's memory. The sums of the `rescaled` axes start from nothing."""
    repetition = [
        row.id for row in connection.execute(axes.select()) if json.loads(row.definition)["kind"] == "repetition"
    ]

    def moved(sealed: bytes) -> bytes:
        noise, rest = msgspec.msgpack.decode(secret.unseal(sealed))
        fields = msgspec.msgpack.decode(zstd.decompress(rest))
        fields[_RECENT], sketches = fields[_RECENT]
        fields.append(dict.fromkeys(repetition if sketches else (), b"".join(sketches)))
        for axis in rescaled:
            if track := fields[_TRACKS].get(axis):
                track[_TOTALS], track[_PATH] = (0, 0.0, 0), []
            for sums in chain.from_iterable(fields[_MONTHS].values()):
                sums.pop(axis, None)
        return secret.seal(msgspec.msgpack.encode((noise, zstd.compress(msgspec.msgpack.encode(fields), 1))))

    page, after = select(authors.c.token, authors.c.sealed).order_by(authors.c.token).limit(_PAGE), ""
    while rows := connection.execute(page.where(authors.c.token > after)).all():
        changed = [{"key": token, "sealed": moved(sealed)} for token, sealed in rows]
        connection.execute(authors.update().where(authors.c.token == bindparam("key")), changed)
        after = rows[-1].token
