"""The part of a post that is kept as evidence."""

import html
import re

from polar_stream.post import Post
from polar_stream.text.quotations import LABEL, MARKS
from polar_stream.text.words import GAP, Parts, own_words, split_text, unsigned, without_markup

EXCERPT = 600  # characters, about what the models read

_LONGEST_QUOTATION = 120  # characters
_LONGEST_WORD = 40  # Chinese has no spaces to cut at
_INLINE_ROOM = GAP * len(f"“{LABEL} …”")
_BLOCK_ROOM = 50  # characters that a quoted paragraph gets however long the reply is
_QUOTE_MARKS = re.compile(f"[{MARKS}>]")


def excerpt(post: Post) -> str:
    """The words that were scored, with what the text quotes shortened and marked. Its `own_words` are the post's.

    A quoted post that the platform sends along is left out: its own author could not have it deleted from here.
    """
    text = unsigned(post.text, post.author)
    parts, short = split_text(text), len(text) <= EXCERPT
    if parts.words != post.words:  # the platform has said whose the quotation is
        parts = split_text(text, attributed=True)
    if short and not parts.blocks and not parts.inline:
        return text
    marked = _marked(parts)
    # Stray quotation marks can pair up differently once the text has changed.
    return text if short and own_words(marked) != post.words == own_words(text) else marked


def _marked(parts: Parts) -> str:
    room = EXCERPT - _BLOCK_ROOM * bool(parts.blocks)
    own = _cut(_escaped(parts.own).replace(GAP, _INLINE_ROOM), room)
    inline = parts.inline[: own.count(_INLINE_ROOM)]
    each = min(_LONGEST_QUOTATION, (room - len(own)) // max(1, len(inline) + bool(parts.blocks)))
    for quotation in inline:
        own = own.replace(_INLINE_ROOM, f"“{LABEL} {_shortened(quotation[1:-1], each)}”", 1)
    if not parts.blocks:
        return own
    each = min(_LONGEST_QUOTATION, EXCERPT - len(own) - len(f"> {LABEL} …\n\n"))
    return f"> {LABEL} {_shortened(without_markup(' … '.join(parts.blocks)), each)}\n\n{own}"


def _escaped(words: str) -> str:
    """So that nothing in them is taken for an entity or a quoted line when they are cleaned a second time."""
    if html.unescape(words) != words:
        words = words.replace("&", "&amp;")
    return "~" + words if words.startswith(">") else words


def _shortened(quotation: str, length: int) -> str:
    text = " ".join(_QUOTE_MARKS.sub(" ", quotation).split())
    return text if 0 < len(text) <= length else _cut(text, length) + "…"


def _cut(text: str, length: int) -> str:
    if len(text) <= length:
        return text
    space = text.rfind(" ", max(0, length - _LONGEST_WORD), length + 1)
    return text[: length if space < 0 else space]
