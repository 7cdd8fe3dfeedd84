"""The plain record: `author` and `text`, and what else is known of a post. Every other format is turned into it."""

import re
from collections.abc import Callable, Mapping
from typing import Any
from unicodedata import normalize

import msgspec

from polar_stream.feeds.records import columns, references
from polar_stream.feeds.records.markup import from_parts
from polar_stream.feeds.records.names import MAX_NAME, NO_VALUE, SHEET_ERRORS, as_name, is_missing, is_nobody
from polar_stream.feeds.records.post_time import time_of
from polar_stream.post import Deletion, Post, Skipped, Unreadable, post_identity
from polar_stream.settings.expressions import dig, flattened
from polar_stream.settings.formats import FIELDS, REFERENCE_FIELDS
from polar_stream.text.entities import hashtags_in, links_in, mentions_in, without_leading_handles
from polar_stream.text.times import UNSAID, Calendar, is_plausible
from polar_stream.text.words import is_repost, split_text, unsigned

MAX_TEXT = 20_000  # characters of a text that are looked at
DELETIONS = ("delete", "account_deleted")
ACCOUNT = "account"  # as the value of `deleted`. It is spelled out, since a post that lost its id must not erase one.
ORIGIN = b"origin"  # as `former`
_FIELDS = frozenset(FIELDS)
_REFERENCE_FIELDS = frozenset(REFERENCE_FIELDS)
_GONE = {"[deleted]", "[removed]", "[deleted by user]", "[removed by reddit]", "[removed by moderator]"}
_COUNTER = re.compile(r"(?:([A-Za-z]{1,7})[_-]?|-*)\d{1,9}")  # a longer id is unique on its platform
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(?:[,.'\s]\d{3})+")


class Draft(msgspec.Struct, array_like=True, gc=False):
    """A checked record whose text is not yet cleaned, which is the dear step and waits for the subset."""

    skip: str | None = None  # the reason why it is not to be scored
    author: str | None = None
    text: str = ""
    id: str | None = None
    time: float | None = None
    url: str | None = None
    community: str | None = None
    votes: float | None = None
    label: str | None = None
    stated_time: float | None = None  # what the record says, where that cannot be true and `time` is None
    links: tuple[str, ...] = ()  # as the record lists them; those in the text wait with its cleaning
    hashtags: tuple[str, ...] = ()
    mentions: tuple[str, ...] = ()
    # The text has the listed items in another spelling, a short link or a handle for an id, and they count once.
    lists_complete: bool = False
    reply_to: str | None = None
    repost_of: str | None = None
    quote_of: str | None = None
    quoted_text: str = ""
    reply_to_id: str | None = None
    known_as: str | None = None  # what replies call the post, if not its id
    chat: str | None = None  # within which its id counts
    personal: bool = False
    known_by_origin: bool = False  # as in `Record`
    former: bytes = b""

    def __post_init__(self) -> None:
        if self.time is not None and not is_plausible(self.time):
            self.time, self.stated_time = None, self.time

    @property
    def has_post(self) -> bool:
        return self.skip is None or self.skip == "repost"

    def finish(self) -> Post | Skipped:
        if self.skip in DELETIONS:
            return Skipped(self.skip, deletion=Deletion(self.author, self.id, self.time))
        if self.skip and not self.has_post:
            return Skipped(self.skip)
        text = unsigned(self.text, self.author or "")
        parts = split_text(text, attributed=bool(self.skip or self.quote_of or self.quoted_text))
        quoted = parts.blocks + parts.inline
        post = Post(
            self.author or "",
            self.text,
            parts.words,
            self.id,
            self.time,
            self.url,
            self.community,
            self.votes,
            self.label,
            self.stated_time,
            self._with_written(self.links, links_in),
            self._with_written(self.hashtags, hashtags_in),
            self._with_written(self.mentions, mentions_in),
            self.reply_to,
            self.repost_of,
            self.skip == "repost",
            "\n".join([*quoted, self.quoted_text] if self.quoted_text else quoted),
            personal=self.personal,
        )
        return post if post.words and not self.skip else Skipped(self.skip or "no_words", post)

    def _with_written(self, listed: tuple[str, ...], find: Callable[[str], list[str]]) -> tuple[str, ...]:
        if (listed and self.lists_complete) or not (written := find(self.text)):
            return listed
        return references.limited([*listed, *written])

    def as_plain(self) -> bytes:
        """The plain record that reads as this draft; empty if there is none."""
        if not self.has_post and self.skip not in DELETIONS:
            return b""
        fields = msgspec.structs.asdict(self)
        del fields["known_by_origin"], fields["former"]
        if (stated := fields.pop("stated_time")) is not None:
            fields["time"] = stated
        if skip := fields.pop("skip"):
            fields["repost" if skip == "repost" else "deleted"] = ACCOUNT if skip == "account_deleted" else True
        given = (name for name, value in fields.items() if (value if name in _REFERENCE_FIELDS else value is not None))
        return msgspec.json.encode({name: fields[name] for name in given})


def to_draft(record: object, calendar: Calendar = UNSAID) -> Draft | Unreadable:
    if not isinstance(record, dict | Mapping):
        return Unreadable(f"a record is an object with fields, not a {type(record).__name__}")
    fields, author = record if _FIELDS.issuperset(record) else columns.plain_names(record), None
    try:
        author = as_name(fields.get("author"), "author")
        return _draft(fields, author, calendar, is_plain=fields is record)
    except ValueError as error:
        return Unreadable(str(error), author)


def _draft(fields: Mapping[str, Any], author: str | None, calendar: Calendar, is_plain: bool) -> Draft:
    """A record that `is_plain` has no other columns that could say more."""
    get = fields.get
    id, time = as_name(get("id"), "id"), time_of(fields, calendar, is_plain)
    if id and id.lower() in NO_VALUE:  # or all such posts of an author would count as one
        id = None
    if "deleted" in fields and (deletion := _deletion(fields["deleted"], author, id, time.seconds)):
        return deletion
    if author is None:
        raise ValueError('"author" is missing or empty')
    if "text" not in fields:
        raise ValueError('"text" is missing')
    if is_nobody(author):
        return Draft("deleted_author")
    text = given = _text(fields["text"])
    if author in SHEET_ERRORS or text in SHEET_ERRORS:
        raise ValueError("a spreadsheet has taken its author or text for a formula; read the file as it was exported")
    if not is_plain and isinstance(whole := columns.whole_text(fields), str) and _is_cut(text, whole):
        text = _text(whole)
    if text[:1] == "[" and len(text) < 30 and text.strip().lower().replace("[ ", "[").replace(" ]", "]") in _GONE:
        return Draft("removed")
    repost = _is_true(get("repost")) or is_repost(text) or (not is_plain and columns.is_forward(fields))
    draft = Draft("repost" if repost else None, author, text, id, time.seconds)
    if id is None and (time.former != time.seconds or text is not given):
        draft.former = post_identity(author, None, time.former, given) or ORIGIN
    if "url" in fields:
        draft.url = as_name(fields["url"], "url")
    if "community" in fields:
        draft.community = as_name(fields["community"], "community")
    if "votes" in fields:
        draft.votes = _votes(fields["votes"])
    if "label" in fields and not is_missing(label := fields["label"]):
        draft.label = _text(str(label)).strip()[:MAX_NAME] or None
    if not _REFERENCE_FIELDS.isdisjoint(fields):
        _add_references(draft, fields)
    if isinstance(parts := fields["text"], list) and (links := flattened([dig(parts, "*.href")])):
        draft.links = references.limited([*draft.links, *references.links(links)])
    if id and (counter := _COUNTER.fullmatch(id)):
        chat = get("chat") if is_plain else columns.chat(fields)
        draft.chat = references.short_id(chat) or (None if counter[1] else draft.community)
    return draft


def _is_cut(text: str, whole: str) -> bool:
    """And not a translation or a cleaned copy, which is then the one to score."""
    start = without_leading_handles(text)[:20]
    return "…" in text or text.endswith("...") or start.partition("&")[0] in whole[:1000]


def _add_references(draft: Draft, fields: Mapping[str, Any]) -> None:
    get = fields.get
    if (value := get("links")) is not None:
        draft.links = references.links(value)
    if (value := get("hashtags")) is not None:
        draft.hashtags = references.hashtags(value)
    if (value := get("mentions")) is not None:
        draft.mentions = references.mentions(value)
    if (value := get("lists_complete")) is not None:
        draft.lists_complete = _is_true(value)
    if (value := get("reply_to")) is not None:
        draft.reply_to = references.person(value)
    if (value := get("reply_to_id")) is not None:
        draft.reply_to_id = references.short_id(value)
    if (value := get("known_as")) is not None:
        draft.known_as = references.short_id(value)
    if (value := get("personal")) is not None:
        draft.personal = _is_true(value)
    if (value := get("repost_of")) is not None and references.is_given(value):
        draft.skip, draft.repost_of = "repost", references.post_id(value)
    if (value := get("quote_of")) is not None:
        draft.quote_of = references.post_id(value)
    if isinstance(value := get("quoted_text"), str) and (value := _text(value).strip()).lower() not in NO_VALUE:
        draft.quoted_text = value


def _deletion(deleted: object, author: str | None, id: str | None, time: float | None) -> Draft | None:
    author = None if is_nobody(author) else author
    if _is_true(deleted):
        return Draft("removed") if id is None else Draft("delete", author, id=id, time=time)
    if str(deleted).strip().lower() != ACCOUNT:
        return None
    if author is None:
        raise ValueError('a deleted account needs its "author"')
    return Draft("account_deleted", author, time=time)


def _text(value: object) -> str:
    if isinstance(value, list):
        value = from_parts(value)
    if not isinstance(value, str):
        if is_missing(value):
            return ""
        raise ValueError(f'"text" is a {type(value).__name__}, not a string')
    text = str(value[:MAX_TEXT])
    return text if text.isascii() else normalize("NFC", text.encode(errors="replace").decode())


def _votes(value: object) -> float | None:
    """Votes only weigh a post, so one whose count is no number is still scored."""
    if isinstance(value, str) and _THOUSANDS.fullmatch(value := value.strip()):
        value = re.sub(r"[^\d-]", "", value)
    try:
        votes = float(value)  # type: ignore[arg-type]
    except ValueError, TypeError, OverflowError:
        return None
    return votes if abs(votes) < 1e15 else None


def _is_true(value: object) -> bool:
    if value is None or isinstance(value, bool):
        return value is True
    return str(value).strip().lower() in ("true", "1", "1.0", "yes")
