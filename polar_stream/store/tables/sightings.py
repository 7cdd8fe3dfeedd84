"""Who posted which item lately. A row is found by a keyed hash of the item and its time, and is sealed."""

from collections.abc import Collection, Iterable, Mapping

from sqlalchemy import Connection, select

from polar_stream.detection.groups.sighting import Sighting
from polar_stream.detection.subject import NamedAuthor
from polar_stream.store import clock
from polar_stream.store.backends.sql import among
from polar_stream.store.privacy.secret import Secret
from polar_stream.store.tables.schema import sightings


def owner(secret: Secret, token: str) -> int:
    """By which an author's rows are erased. Without the secret it cannot be matched with their token."""
    return secret.record_key(b"owner " + token.encode())


class Sightings:
    def __init__(self, connection: Connection, secret: Secret) -> None:
        self._connection = connection
        self._secret = secret
        self._slots: dict[int, list[Sighting]] = {}
        self._new: list[tuple[int, Sighting]] = []

    def load(self, slots: Iterable[int]) -> None:
        if missing := {slot: list[Sighting]() for slot in slots if slot not in self._slots}:
            query = select(sightings.c.slot, sightings.c.sealed).order_by(sightings.c.number)
            for slot, sealed in self._connection.execute(
                query.where(among(self._connection, sightings.c.slot, missing))
            ):
                missing[slot].append(self._secret.unseal_value(sealed, Sighting))
            self._slots |= missing

    def within(self, slot: int) -> list[Sighting]:
        if slot not in self._slots:
            self.load([slot])
        return self._slots[slot]

    def add(self, slot: int, sighting: Sighting) -> None:
        self.within(slot).append(sighting)
        self._new.append((slot, sighting))

    def flush(self) -> list[NamedAuthor]:
        """Returns the new posts whose words are kept."""
        new, day, secret = self._new, clock.today(), self._secret
        self._slots, self._new = {}, []
        if rows := [
            {"slot": slot, "owner": owner(secret, one.token), "day": day, "sealed": secret.seal_value(one)}
            for slot, one in new
        ]:
            self._connection.execute(sightings.insert(), rows)
        return [NamedAuthor(one.token, one.account, [one.evidence("")]) for _, one in new if one.text]

    def drop_words(self, posts: Mapping[str, Collection[int]]) -> None:
        """Of these posts, by token and number. That they were posted still counts."""
        theirs = among(self._connection, sightings.c.owner, [owner(self._secret, token) for token in posts])
        for row in self._connection.execute(sightings.select().where(theirs)).all():
            one = self._secret.unseal_value(row.sealed, Sighting)
            if one.text and one.post in posts.get(one.token, ()):
                one.text, one.words = "", []
                change = sightings.update().where(sightings.c.number == row.number)
                self._connection.execute(change.values(sealed=self._secret.seal_value(one)))
