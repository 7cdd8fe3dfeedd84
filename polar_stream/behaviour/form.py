"""What can be told of one post's form without its author's past."""

import math
import re
from typing import NamedTuple
from zlib import crc32

from polar_stream.post import Post
from polar_stream.text.small_talk import SHORT, is_small_talk
from polar_stream.text.words import terms

SKETCH_BITS = 4096
WORDS, LINK, MENTION, HASHTAG = 1, 2, 3, 4  # the parts of a shape
NO_SHAPE = "\0"  # of a repost, an answer to a quotation, and small talk

_MOST_PARTS = 6  # so that a shape is one character, in base 5
_MOST_TRIPLES = 24
_READ = 1000  # characters
# One group for each part, in the order of their numbers. Words run on to the next part of another kind.
_PART = re.compile(
    r"((?!https?://|www\.)\w(?:[^@#hw]++|(?!https?://|www\.)[hw])*+)|((?:https?://|www\.)\S+)|(@\w+)|(#\w+)"
)
_FIRST_PERSON = frozenset(["i", "im", "me", "my"])
_SECOND_PERSON = frozenset(["you", "your", "u"])


class Marks(NamedTuple):
    link: bool = False
    repost: bool = False
    reply: bool = False
    mention: bool = False
    hashtag: bool = False
    question: bool = False
    exclamation: bool = False
    lower_case: bool = False  # at the start
    first_person: bool = False  # in English
    second_person: bool = False


class Form(NamedTuple):
    """A shape and a word are each held as one character, so that a string of them is a short and quick memory."""

    time: float | None
    marks: Marks
    shape: str = NO_SHAPE  # the order of its words, links, mentions and hashtags
    first: str = ""  # a checksum of the first word
    last: str = ""
    triples: int = 0  # a bit for each run of three words
    length: float = 0.0  # the logarithm of the number of characters in its words


def form_of(post: Post) -> Form:
    if post.repost:
        return Form(post.time, Marks(repost=True))
    parts, own = _parts(post), post.words
    words = terms(own[:_READ])
    marks = Marks(
        link=bool(post.links) or LINK in parts,
        reply=post.reply_to is not None or parts[:1] == [MENTION],
        mention=bool(post.mentions) or MENTION in parts,
        hashtag=bool(post.hashtags),
        question="?" in own,
        exclamation="!" in own,
        lower_case=own[:1].islower(),
        first_person=not _FIRST_PERSON.isdisjoint(words),
        second_person=not _SECOND_PERSON.isdisjoint(words),
    )
    shape = chr(sum(part * 5**place for place, part in enumerate(parts)))
    if post.quoted and not marks.link:  # those who answer abuse use stock phrases, around other words each time
        return Form(post.time, marks)
    if len(words) < SHORT and is_small_talk(own) and not (words and marks.link):
        return Form(post.time, marks, shape if marks.link else NO_SHAPE)
    return Form(post.time, marks, shape, _short(words[0]), _short(words[-1]), _triples(words), math.log(len(own)))


def parts_of(shape: str) -> list[int]:
    return [part for place in range(_MOST_PARTS) if (part := ord(shape) // 5**place % 5)]


def _parts(post: Post) -> list[int]:
    parts: list[int] = []
    for found in _PART.finditer(post.text, 0, _READ):
        if (part := found.lastindex or WORDS) not in parts[-1:]:
            parts.append(part)
    if post.links and LINK not in parts:  # the platform lists it beside the text
        parts.append(LINK)
    return parts if len(parts) <= _MOST_PARTS else parts[: _MOST_PARTS // 2] + parts[-_MOST_PARTS // 2 :]


def _short(word: str) -> str:
    return chr(crc32(word.encode()) % 0x800)


def _triples(words: list[str]) -> int:
    """Of a long post, those at its two ends, where a template has its fixed words."""
    if len(words) > _MOST_TRIPLES + 2:
        words = words[: _MOST_TRIPLES // 2 + 1] + words[-_MOST_TRIPLES // 2 - 1 :]
    bits = 0
    for triple in zip(words, words[1:], words[2:], strict=False):
        bits |= 1 << crc32(" ".join(triple).encode()) % SKETCH_BITS
    return bits
