"""A post, and the record that holds it or the reason why there is none."""

import re
from dataclasses import dataclass, field, replace

MAX_RECORD_BYTES = 1_000_000
MAX_PAGE_BYTES = 16_000_000  # of a record that holds many posts: an API's page, or an author's timeline
_OWN_PAGE = ("u_", "r/u_", "/r/u_", "u/", "/u/")  # how a Reddit account's page begins
_NO_LETTERS = re.compile(r"[\W_]+")


@dataclass(frozen=True, slots=True)
class Post:
    """`mentions`, `reply_to`, `repost_of`, `links` and `quoted` can name other people, so none is stored as it is."""

    author: str
    text: str
    words: str  # the text in plain letters, without others' words, links, handles and markup
    id: str | None = None
    time: float | None = None  # seconds since 1970, UTC
    url: str | None = None
    community: str | None = None
    votes: float | None = None
    label: str | None = None  # for `axis fit`
    stated_time: float | None = None  # what the record says, where that cannot be true and `time` is None
    links: tuple[str, ...] = ()  # each once: those that the record lists, then those in the text
    hashtags: tuple[str, ...] = ()  # in lower case, without the `#`
    mentions: tuple[str, ...] = ()  # authors: ids where the platform gives them, else names without the `@`
    reply_to: str | None = None  # an author
    repost_of: str | None = None  # any id of the original
    repost: bool = False  # if so, all of the text and its links and mentions are someone else's
    quoted: str = ""  # the text's quotations of others, then the post that the platform says it quotes
    language: str | None = None  # of the words, once they are found to be in one that is read
    personal: bool = False  # whether the community is named after a person, as a private chat or someone's page is
    edit: bool = False  # whether the store has counted this post with another text

    @property
    def public_community(self) -> str | None:
        """None for one that is named after a person, as Reddit's `u_NAME`, since its name gives theirs away."""
        name = self.community
        is_private = not name or self.personal or name.startswith(_OWN_PAGE) or is_named_after(name, self.author)
        return None if is_private else name


def is_named_after(community: str, account: str) -> bool:
    """Whether the account's name stands in it as whole words, as in that of their own channel.

    >>> is_named_after("Ada Lind's channel", "@ada_lind"), is_named_after("Canada", "ada")
    (True, False)
    """
    return _spaced(account) in _spaced(community)


def _spaced(name: str) -> str:
    return f" {_NO_LETTERS.sub(' ', name.casefold()).strip()} "


def own_pages(account: str) -> set[str]:
    """The communities that can only be this account's page. One of its bare name may be a forum with the same id."""
    return {prefix + name for prefix in _OWN_PAGE for name in (account, account.lower())}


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
    author: str | None = None  # if that much could be read


@dataclass(frozen=True, slots=True)
class Record:
    content: Post | Skipped | Unreadable
    raw: bytes  # of a dead letter, or for `publish` the value to send; else empty
    place: str  # for people: a file and line, or a topic, partition and offset
    origin: bytes  # the same whenever this very record is read again
    known_by_origin: bool = False  # whether that is its identity even though its post has an id or a time
    copy: int = 0  # how many rows before it in its source have no id, and the same author, date and text
    chat: str | None = None  # within which its id counts
    former: bytes = b""  # its identity in store format 1, where its fields were then read in another way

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
        if (post := self.post) is None:
            return len(self.raw)
        listed = post.links + post.hashtags + post.mentions
        return len(self.raw) + len(post.text) + len(post.quoted) + (sum(map(len, listed)) if listed else 0)

    @property
    def version(self) -> bytes | None:
        """Of a post that can be edited, its identity with its text."""
        post = self.post
        if post is None or post.id is None or post.repost:
            return None
        return self.identity + post.text.encode(errors="replace")

    @property
    def identity(self) -> bytes:
        """Two records with one identity are one post, delivered twice."""
        if self.known_by_origin:
            return self.origin
        post, deletion = self.post, self.deletion
        if deletion and (deletion.id or deletion.time):
            return deletion.identity
        if post is None:
            # A record that was left out or misread is still new to a run with other settings.
            return self.origin + (self.content.reason.encode() if isinstance(self.content, Skipped) else b"?")
        time = post.stated_time if post.time is None else post.time
        if not (identity := post_identity(post.author, post.id, time, post.text)):
            return self.origin
        return identity + (ascii(self.chat).encode() if self.chat else b"%d" % self.copy if self.copy else b"")

    @property
    def former_identity(self) -> bytes | None:
        """Where store format 1 had another."""
        return self.former or (replace(self, copy=0, chat=None).identity if self.copy or self.chat else None)


def post_identity(author: str | None, id: str | None, time: float | None, text: str) -> bytes:
    """Empty for a post that is known only by its place."""
    if id is not None:
        return ascii(("id", author, id)).encode()
    return b"" if time is None else ascii(("time", author, time, text)).encode()
