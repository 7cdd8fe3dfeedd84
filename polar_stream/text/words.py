"""Reduce a post to the words that its author wrote."""

import html
import re
from functools import cache
from typing import NamedTuple

GAP = "\0"  # stands for a quotation inside a sentence; no cleaned text has this character

_REPOST = re.compile(r"\W{0,3}RT @\w")
# Each pattern stands under a piece of text that all its matches hold. Every repetition is bounded or cannot
# backtrack, so cleaning is linear in the length of the text.
_QUOTED = {
    # Markdown and e-mail. Unmarked lines below belong to the quotation if the reply has a paragraph of its own.
    ">": r"^[ \t]*>.*+(?:(?:\n[ \t]*+[^\s>].*+)++(?=\n[ \t\r]*+\n\s*+[^\s>]))?",
    "<blockquote": r"<blockquote\b(?s:.*?(?:</blockquote>(?!(?:(?!</?blockquote).)*+</blockquote>)|\Z))",  # may nest
    "RT @": r"\bRT @\w+:?.*$",  # a comment, then the post it passes on
}
_MARKUP = {
    "```": r"```(?s:.*?)(?:```|\Z)",  # code
    "](": r"\]\([^()\s]*+\)",  # a Markdown link's target
    "<": r"</?[a-zA-Z][^<>]{0,300}+>",  # a tag
    "://": r"\bhttps?://\S+",
    "www.": r"\bwww\.\S+",
    "@": r"(?<![\w.+-])[\w.+-]*+@[\w.@-]+",  # a handle or an e-mail address
    "u/": r"(?<!\w)/?u/[\w-]+",  # a Reddit handle
    "": r"[*`~\[\]\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff]",
}
_QUOTATION = re.compile(
    r"""(["“«'‘](?:"""  # the opening marks stand first, which lets `re` skip ahead to one
    r'(?<=")[^"]{1,1000}"|(?<=“)[^“”]{1,1000}”|(?<=«)[^«»]{1,1000}»'
    # Single marks are apostrophes too.
    r"|(?<=['‘])(?<!\w.)(?=\w)(?:[^'‘’]|(?<=\w)['’](?=\w)){1,1000}+(?<=\S)['’](?!\w)))"
)
_LETTERS = re.compile(r"[^\W\d_]+")
_SHORTEST_QUOTATION = 3  # words; shorter ones are scare quotes or names, and the author's own choice


class Parts(NamedTuple):
    """A text, by whose words they are."""

    own: str  # with a `GAP` for each of `inline`
    blocks: list[str]  # quoted lines and paragraphs, as they are written
    inline: list[str]  # with their quotation marks

    @property
    def words(self) -> str:
        # The empty marks stay: that someone was quoted is part of what the author says.
        return self.own.replace(GAP, '""') if self.inline else self.own


def is_repost(text: str) -> bool:
    """Whether the whole text is someone else's, passed on as `RT @name`."""
    return _REPOST.match(text) is not None


def own_words(text: str) -> str:
    """The text without quotations, links, handles and markup; empty if no word is left."""
    return split_text(text).words


def split_text(text: str) -> Parts:
    blocks: list[str] = []
    inline: list[str] = []
    text = html.unescape(text)
    if quoting := _possible(_QUOTED, text):
        pieces = quoting.split(text)
        text, blocks = " ".join(pieces[::2]), pieces[1::2]
    text = without_markup(text)
    if len(pieces := _QUOTATION.split(text)) > 1:
        for index in range(1, len(pieces), 2):
            if len(pieces[index].split()) >= _SHORTEST_QUOTATION:
                inline.append(pieces[index])
                pieces[index] = f" {GAP} "
        text = "".join(pieces)
    return Parts(" ".join(text.split()) if _LETTERS.search(text) else "", blocks, inline)


def without_markup(text: str) -> str:
    markup = _possible(_MARKUP, text)
    return markup.sub(" ", text) if markup else text


def wording(text: str) -> str:
    """What stays the same when a text is posted again with other numbers, case or punctuation."""
    return " ".join(_LETTERS.findall(text.casefold()))


def _possible(patterns: dict[str, str], text: str) -> re.Pattern[str] | None:
    """Trying only the patterns that can match is several times faster, and gives the same text."""
    possible: tuple[str, ...] = ()
    for piece in patterns:
        if piece in text:
            possible += (patterns[piece],)
    return _any_of(possible) if possible else None


@cache
def _any_of(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(f"({'|'.join(patterns)})", re.MULTILINE)
