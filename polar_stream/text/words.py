"""Reduce a post to the words that its author wrote."""

import html
import re
from functools import cache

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
    r'"[^"]{1,1000}"|“[^“”]{1,1000}”|«[^«»]{1,1000}»'
    r"|['‘](?<!\w.)(?=\w)(?:[^'‘’]|(?<=\w)['’](?=\w)){1,1000}+(?<=\S)['’](?!\w)"  # single marks are apostrophes too
)
_LETTERS = re.compile(r"[^\W\d_]+")
_SHORTEST_QUOTATION = 3  # words; shorter ones are scare quotes or names, and the author's own choice


def is_repost(text: str) -> bool:
    """Whether the whole text is someone else's, passed on as `RT @name`."""
    return _REPOST.match(text) is not None


def own_words(text: str) -> str:
    """The text without quotations, links, handles and markup; empty if no word is left."""
    text = _without(_MARKUP, _without(_QUOTED, html.unescape(text)))
    text = _QUOTATION.sub(_without_quotation, text)
    return " ".join(text.split()) if _LETTERS.search(text) else ""


def wording(text: str) -> str:
    """What stays the same when a text is posted again with other numbers, case or punctuation."""
    return " ".join(_LETTERS.findall(text.casefold()))


def _without(patterns: dict[str, str], text: str) -> str:
    """Trying only the patterns that can match is several times faster, and gives the same text."""
    possible = tuple([pattern for piece, pattern in patterns.items() if piece in text])
    return _any_of(possible).sub(" ", text) if possible else text


@cache
def _any_of(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.MULTILINE)


def _without_quotation(match: re.Match[str]) -> str:
    # The empty marks stay: that someone was quoted is part of what the author says.
    return ' "" ' if len(match[0].split()) >= _SHORTEST_QUOTATION else match[0]
