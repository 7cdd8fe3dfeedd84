"""Reduce a post to the words that its author wrote."""

import html
import re
from functools import cache
from typing import NamedTuple

import regex

from polar_stream.text import fences, quotations
from polar_stream.text.letters import plain_letters

GAP = "\0"  # stands for a quotation inside a sentence; no cleaned text has this character

_REPOST = re.compile(r"\W{0,3}RT @\w")
# Each pattern stands under a piece of text that all its matches hold. Every repetition is bounded or cannot
# backtrack, so cleaning is linear in the length of the text.
_MARKUP = {
    "```": fences.FENCE,  # code
    "](": r"\]\([^()\s]*+\)",  # a Markdown link's target
    "<": r"</?[a-zA-Z][^<>]{0,300}+>",  # a tag
    "://": r"\bhttps?://\S+",
    "www.": r"\bwww\.\S+",
    # An e-mail address or a handle. An @ inside a word is a letter in disguise.
    "@": r"(?<![\w.+-])(?:[\w.+-]*+@[\w-]++\.\w|[.+-]++@\w)[\w.@-]*+"
    r"|@(?<![A-Za-z0-9]@)[\w.@-]++|@(?:user\b|(?<=\bRT@)\w++)",
    ">>": r">>(?:>/\w++/)?\d++|>>>/\w++/",  # an imageboard's link to a post or a board
    "u/": r"(?<!\w)/?u/[\w-]+",  # a Reddit handle
    "": r"[*`~\[\]\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff]",
}
_LETTERS = re.compile(r"[^\W\d_]+")
UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"  # Thai to Khmer, Japanese, Chinese
_TERM = re.compile(rf"(?:[^\W\d_{UNSPACED}]++[\u0900-\u0963]*+)++|[{UNSPACED}]{{1,2}}")  # with Hindi's vowels
_EMOJI = regex.compile(r"[\p{Extended_Pictographic}\p{Regional_Indicator}](?<![©®™])")
_MOST_LAYERS = 4  # of quotation, one inside another


class Parts(NamedTuple):
    """A text, by whose words they are."""

    own: str  # with a `GAP` for each of `inline`
    blocks: list[str]  # quoted lines and paragraphs
    inline: list[str]  # with their quotation marks

    @property
    def words(self) -> str:
        # The empty marks stay: that someone was quoted is part of what the author says.
        return self.own.replace(GAP, '""') if self.inline else self.own


def is_repost(text: str) -> bool:
    """Whether the whole text is someone else's, passed on as `RT @name`."""
    return _REPOST.match(text) is not None


def own_words(text: str) -> str:
    """The text in plain letters, without others' words, links, handles and markup. Empty without a word or emoji."""
    return split_text(text).words


def split_text(text: str, attributed: bool = False) -> Parts:
    """A text that is all quotation is its author's, unless it names a source or the platform has: `attributed`."""
    text = fences.as_quotations(plain_letters(html.unescape(text)))
    for _ in range(_MOST_LAYERS):
        parts = _split(text)
        if not (parts.blocks or parts.inline) or attributed or not quotations.says_nothing(parts.own):
            return _if_any_words(parts)
        if quotations.names_a_source(text) or any(map(is_repost, parts.blocks)):
            return _if_any_words(parts)
        if parts.inline and parts.blocks:  # a quoted line, and in quotation marks the answer to it
            return _if_any_words(Parts(_in_place(parts), parts.blocks, []))
        text = _in_place(parts) if parts.inline else quotations.without_block_marks(text)
    return _if_any_words(Parts(" ".join(without_markup(text).split()), [], []))


def unsigned(text: str, author: str) -> str:
    """Without the signature, if it is all a quotation that the author ascribes to themselves."""
    if not (rest := quotations.before_signature(text, author)):
        return text
    parts = split_text(rest, attributed=True)
    return rest if (parts.blocks or parts.inline) and quotations.says_nothing(parts.own) else text


def without_markup(text: str) -> str:
    markup = _possible(_MARKUP, text)
    return markup.sub(" ", text) if markup else text


def wording(text: str) -> str:
    """What stays the same when a text is posted again with other numbers, case, punctuation or emoji.

    Of a text without letters, it is the emoji.
    """
    return " ".join(_LETTERS.findall(text.casefold())) or "".join(_EMOJI.findall(text))


def terms(text: str) -> list[str]:
    """The words in lower case. In a script without spaces, two characters count as one.

    >>> terms("Vote 4 Ann! 今天天气好")
    ['vote', 'ann', '今天', '天气', '好']
    """
    return _TERM.findall(text.casefold())


def _split(text: str) -> Parts:
    blocks: list[str] = []
    inline: list[str] = []
    if quoting := _possible(quotations.BLOCKS, text):
        pieces = quoting.split(text)
        text, blocks = " ".join(pieces[::2]), pieces[1::2]
    text = without_markup(text)
    if len(pieces := quotations.INLINE.split(text)) > 1:
        for index in range(1, len(pieces), 2):
            if quotations.is_long_enough(pieces[index]):
                inline.append(pieces[index])
                pieces[index] = f" {GAP} "
        text = "".join(pieces)
    return Parts(" ".join(text.split()), blocks, inline)


def _in_place(parts: Parts) -> str:
    """The author's words with the inline quotations back among them, and without their marks."""
    between = parts.own.split(GAP)
    text = "".join(before + quotation[1:-1] for before, quotation in zip(between, [*parts.inline, ""], strict=True))
    return " ".join(text.split())


def _if_any_words(parts: Parts) -> Parts:
    return parts if _LETTERS.search(parts.own) or _EMOJI.search(parts.own) else parts._replace(own="")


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
