"""The things in a post that other accounts can post too."""

import unicodedata
import zlib
from typing import Literal, NamedTuple
from urllib.parse import unquote

import regex

from polar_stream.post import Post
from polar_stream.text.letters import plain_letters

ItemKind = Literal["text", "link", "repost", "name", "word", "target"]

FEWEST_LETTERS = 20  # shorter texts are the same by chance
MOST_LINKS = 3
_READ = 1000  # characters of a text
_MOST_WORDS = 64

_LETTERS = regex.compile(r"[\p{L}\p{M}]+")
_ACCENTS = regex.compile(r"[\u0300-\u036f\u20e3\ufe0e\ufe0f]+")  # and the marks that are parts of emoji
_HASHTAG = regex.compile(r"(?<!\w)#\w+")
_ADDRESS = regex.compile(r"(?:https?://)?(?:www\.|m\.)?([^/?#]*)([^?#]*)\??([^#]*)", regex.IGNORECASE)
_TRACKING = regex.compile(r"(?:utm_\w*|fbclid|gclid|igshid|si|ref|ref_src)=")
_STYLED = (
    r"(?:[\uff10-\uff19\uff21-\uff3a\uff41-\uff5a\u24b6-\u24e9\U0001d400-\U0001d7ff\U0001f130-\U0001f189]\ufe0f?"
    r"|[A-Za-z0-9][\u0332-\u0362]++|[【〖][A-Za-z0-9][】〗])"
)
_HAS_STYLE = regex.compile(_STYLED)
_STYLED_RUN = regex.compile(
    rf"(?<![^\W_])(?:[^\W_]{{0,12}}?{_STYLED}(?:{_STYLED}|[^\W_]){{0,20}}+ ?(?:[^\W_] )*+(?:\d++ ?)?)++"
)
_SPACED = regex.compile(r" [A-Z] (?:[A-Z] ){2,12}+\d(?: ?\d){0,3}+(?!\w)")
_OVERLAID = regex.compile(r"[\u0332-\u0362]")
_WIDE_SCRIPT = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")
_NOT_NAME = regex.compile(r"[\p{M}【】〖〗]")
_CASE = regex.compile(r" (?:CAPITAL|SMALL) ")
_NAME = regex.compile(r"[a-z0-9]{4,16}")
_LETTERS_AND_DIGITS = regex.compile(r"[a-z]{3}\d|[a-z]\d[a-z]")
_YEAR = regex.compile(r"20\d\d$")


class Item(NamedTuple):
    kind: ItemKind
    value: str


def items_of(post: Post) -> list[Item]:
    """A repost is one item, since its text, links and mentions are someone else's."""
    if post.repost:
        original = post.repost_of or letters(post.text)
        return [Item("repost", original)] if post.repost_of or len(original) >= FEWEST_LETTERS else []
    items = [Item("text", text)] if len(text := letters(post.words)) >= FEWEST_LETTERS else []
    items += [Item("link", link) for link in dict.fromkeys(map(plain_link, post.links[:MOST_LINKS]))]
    if name := disguised_name(post):
        items.append(Item("name", name))
    # A reply mentions everyone above it in the thread, and is aimed at one of them.
    target = post.reply_to or next(iter(post.mentions), None)
    if target and post.words and target.casefold() != post.author.casefold():
        items.append(Item("target", target.casefold()))
    return items


def letters(text: str) -> str:
    """What stays when case, numbers, spacing, accents, hashtags and emoji are varied.

    >>> letters("Wín 50 F R E E coins!! 🔥 #win")
    'winfreecoins'
    """
    return "".join(_words(text))


def word_set(text: str) -> list[int]:
    """Checksums of the longer words, in rising order. Texts that share many words share their lowest (Broder 1997)."""
    return sorted({zlib.crc32(word.encode()) for word in _words(text) if len(word) > 3})[:_MOST_WORDS]


def plain_link(link: str) -> str:
    """Without what differs between two copies of one address.

    >>> plain_link("https://WWW.Example.com/Win/?utm_source=x&id=7#top")
    'example.com/Win?id=7'
    """
    match = _ADDRESS.match(link)
    assert match
    query = "&".join(part for part in match[3].split("&") if not _TRACKING.match(part))
    return match[1].lower() + unquote(match[2]).rstrip("/") + (query and f"?{query}")


def disguised_name(post: Post) -> str | None:
    """One word in styled or spaced letters, as spam writes a brand to pass a filter.

    People style words for show too, so it must also mix letters and digits, mix typefaces, or be overlaid with marks.
    Wide letters are ordinary in Chinese, Japanese and Korean.
    """
    text = post.text[:_READ]
    runs = _SPACED.findall(f" {text}")
    if not text.isascii() and _HAS_STYLE.search(text) and not _WIDE_SCRIPT.search(text):
        runs += _STYLED_RUN.findall(text)
    for run in runs:
        pieces = _NOT_NAME.sub("", plain_letters(run)).lower().split()
        name = "".join(pieces)
        if sum(len(piece) > 2 and not piece.isdigit() for piece in pieces) > 1 or not _NAME.fullmatch(name):
            continue
        with_digits = _LETTERS_AND_DIGITS.search(name) and not _YEAR.search(name)
        own = letters(name) in letters(post.words.replace("#", ""))  # and not in a quotation
        if own and (with_digits or _OVERLAID.search(run) or len(_typefaces(run)) > 2):
            return name
    return None


def _typefaces(word: str) -> set[str]:
    """Unicode names a letter by its typeface or script, then its case."""
    return {_CASE.split(unicodedata.name(letter, ""))[0] for letter in word if letter.isalpha()}


def _words(text: str) -> list[str]:
    text = _HASHTAG.sub(" ", text[:_READ]).casefold()
    return _LETTERS.findall(text if text.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
