"""Format 1 kept the sketches of `repetition` beside an author's wordings. Format 2 has them in that axis's memory."""

import json
from compression import zstd

import msgspec
from sqlalchemy import Connection, bindparam, select

from polar_stream.store.privacy.secret import Secret
from polar_stream.store.tables.schema import authors, axes

_RECENT = 6  # among an author's fields
_PAGE = 1000


def move_sketches(connection: Connection, secret: Secret) -> None:
    repetition = [
        row.id for row in connection.execute(axes.select()) if json.loads(row.definition)["kind"] == "repetition"
    ]

    def moved(sealed: bytes) -> bytes:
        noise, rest = msgspec.msgpack.decode(secret.unseal(sealed))
        fields = msgspec.msgpack.decode(zstd.decompress(rest))
        fields[_RECENT], sketches = fields[_RECENT]
        fields.append(dict.fromkeys(repetition if sketches else (), b"".join(sketches)))
        return secret.seal(msgspec.msgpack.encode((noise, zstd.compress(msgspec.msgpack.encode(fields), 1))))

    page, after = select(authors.c.token, authors.c.sealed).order_by(authors.c.token).limit(_PAGE), ""
    while rows := connection.execute(page.where(authors.c.token > after)).all():
        changed = [{"key": token, "sealed": moved(sealed)} for token, sealed in rows]
        connection.execute(authors.update().where(authors.c.token == bindparam("key")), changed)
        after = rows[-1].token
