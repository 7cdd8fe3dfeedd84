"""Authors, each sealed whole: a vector can give a short post away as surely as an excerpt does."""

from collections.abc import Iterable, Iterator

import msgspec
from sqlalchemy import Connection, bindparam, func, select

from polar_stream.detection.author import Author
from polar_stream.store.schema import authors
from polar_stream.store.secret import Secret

PAGE = 1000
_decode = msgspec.msgpack.Decoder(Author).decode


class Authors:
    def __init__(self, connection: Connection, secret: Secret) -> None:
        self._connection = connection
        self._secret = secret
        self._stored: dict[str, Author] = {}
        self._new: dict[str, Author] = {}

    def get(self, token: str) -> Author:
        """An author who is known to exist. Changes to them are saved when the transaction ends."""
        self._fetch([token])
        return self._stored.get(token) or self._new[token]

    def token_of(self, author: str) -> str:
        """From an account id, or from what is the token of a stored author already."""
        known = self._connection.scalar(select(authors.c.token).where(authors.c.token == ascii(author)[1:-1]))
        return known or self._secret.token(author)

    def of_accounts(self, accounts: Iterable[str], width: int) -> dict[str, Author]:
        """Like `get`, by account id, making the authors who are new."""
        tokens = {account: self._secret.token(account) for account in dict.fromkeys(accounts)}
        self._fetch(tokens.values())
        for account, token in tokens.items():
            if token not in self._stored and token not in self._new:
                self._new[token] = Author.new(token, account, width)
        return {account: self.get(token) for account, token in tokens.items()}

    def pages(self) -> Iterator[list[Author]]:
        """All authors in the order of their tokens. Changes are not saved unless passed to `save`."""
        page = select(authors.c.sealed).order_by(authors.c.token).limit(PAGE)
        after = ""
        while found := list(map(self._unseal, self._connection.scalars(page.where(authors.c.token > after)))):
            yield found
            after = found[-1].token

    def count(self) -> int:
        return self._connection.execute(select(func.count()).select_from(authors)).scalar_one()

    def save(self, changed: Iterable[Author]) -> None:
        if rows := [{"key": author.token, "sealed": self._seal(author)} for author in changed]:
            self._connection.execute(authors.update().where(authors.c.token == bindparam("key")), rows)

    def flush(self) -> None:
        self.save(self._stored.values())
        if rows := [{"token": author.token, "sealed": self._seal(author)} for author in self._new.values()]:
            self._connection.execute(authors.insert(), rows)

    def _fetch(self, tokens: Iterable[str]) -> None:
        if missing := [token for token in tokens if token not in self._stored and token not in self._new]:
            found = self._connection.scalars(select(authors.c.sealed).where(authors.c.token.in_(missing)))
            self._stored |= {author.token: author for author in map(self._unseal, found)}

    def _seal(self, author: Author) -> bytes:
        return self._secret.seal(msgspec.msgpack.encode(author))

    def _unseal(self, sealed: bytes) -> Author:
        return _decode(self._secret.unseal(sealed))
