"""What a source yields: records, each holding a post or the reason why it holds none."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace

MAX_RECORD_BYTES = 1_000_000
MAX_PAGE_BYTES = 16_000_000  # of a record that holds many posts: an API's page, or an author's timeline
BATCH_RECORDS = 1024
BATCH_CHARACTERS = 100_000  # about a second's work for a core, so that a stop does not take long
FETCH_RECORDS = 256  # taken from a server at a time
FETCH_BYTES = 4_000_000  # or fewer records, once they hold this much
BATCH_SECONDS = 0.1  # how long a live source waits for a batch to fill
IDLE_SECONDS = 3.0  # how often one that has nothing to read says so, with an empty batch


@dataclass(frozen=True, slots=True)
class Post:
    author: str
    text: str
    words: str  # the text without quotations, links, handles and markup
    id: str | None = None
    time: float | None = None  # seconds since 1970, UTC
    url: str | None = None
    community: str | None = None
    votes: float | None = None
    label: str | None = None  # for `axis fit`
    stated_time: float | None = None  # what the record says, where that cannot be true and `time` is None


@dataclass(frozen=True, slots=True)
class Deletion:
    """A post that was deleted, or without an `id` a whole account. Some platforms do not say whose post it was."""

    author: str | None
    id: str | None
    time: float | None = field(default=None, compare=False)

    @property
    def identity(self) -> bytes:
        return ascii(("deleted", self.author, self.id, None if self.id else self.time)).encode()


@dataclass(frozen=True, slots=True)
class Skipped:
    """A record that was read and holds nothing to score."""

    reason: str
    post: Post | None = None
    deletion: Deletion | None = None


@dataclass(frozen=True, slots=True)
class Unreadable:
    """A dead letter. The reason quotes no value, since it is logged."""

    reason: str
    fields: tuple[str, ...] = ()
    author: str | None = None  # if that much could be read


@dataclass(frozen=True, slots=True)
class Record:
    content: Post | Skipped | Unreadable
    raw: bytes  # of a dead letter, or for `publish` the value to send; else empty
    place: str  # for people: a file and line, or a topic, partition and offset
    origin: bytes  # the same whenever this very record is read again

    @property
    def post(self) -> Post | None:
        """The post, whether or not it is to be scored."""
        if isinstance(self.content, Skipped):
            return self.content.post
        return self.content if isinstance(self.content, Post) else None

    @property
    def deletion(self) -> Deletion | None:
        return self.content.deletion if isinstance(self.content, Skipped) else None

    @property
    def author(self) -> str | None:
        about = self.post or self.deletion
        return about.author if about else None

    @property
    def characters(self) -> int:
        return len(self.raw) + (len(post.text) if (post := self.post) else 0)

    @property
    def identity(self) -> bytes:
        """Two records with one identity are one post, delivered twice."""
        post, deletion = self.post, self.deletion
        if deletion and (deletion.id or deletion.time):
            return deletion.identity
        if post is None:
            # A record that was left out or misread is still new to a run with other settings.
            return self.origin + (self.content.reason.encode() if isinstance(self.content, Skipped) else b"?")
        if post.id is not None:
            return ascii(("id", post.author, post.id)).encode()
        if (time := post.stated_time if post.time is None else post.time) is not None:
            return ascii(("time", post.author, time, post.text)).encode()
        return self.origin


@dataclass(frozen=True, slots=True)
class Advance:
    """A move through a partition: the batch holds all that lies from `since` to `offset`."""

    partition: str
    since: int
    offset: int


@dataclass(frozen=True, slots=True)
class Batch:
    records: list[Record]
    advances: tuple[Advance, ...] = ()
    acknowledge: Callable[[], object] = lambda: None
    source: str = ""  # the name of a live one that keeps sending batches, if only empty ones, while it works
    ends: Mapping[str, int] = field(default_factory=dict)  # of partitions' logs, as last heard

    def cut_at_deleted_accounts(self) -> Iterator[Batch]:
        """Pieces in which nobody posts after their account's deletion. The last one moves the positions."""
        start, deleted = 0, set[str | None]()
        for index, record in enumerate(self.records):
            if record.post and record.post.author in deleted:
                yield Batch(self.records[start:index])
                start, deleted = index, set()
            elif record.deletion and record.deletion.id is None:
                deleted.add(record.deletion.author)
        yield replace(self, records=self.records[start:])


def is_full(records: int, characters: int) -> bool:
    return records >= BATCH_RECORDS or characters >= BATCH_CHARACTERS
