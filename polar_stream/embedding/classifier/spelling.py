"""Spell a post so that the classifier's tokenizer can read it: leetspeak, spaced-out letters and emoji."""

import re
from functools import lru_cache

import emoji
import regex

_LEET = str.maketrans("0134578@$!", "oieastbasi")
_LEET_INSIDE = re.compile(r"(?<=[^\W\d_])(?:[0134578@$]{1,4}|!(?=[a-z]))(?=[^\W\d_])")
_LEET_WORD = re.compile(r"(?:[\w@$]|(?<=\w)!(?=[a-z]))++")
_NOT_LEET = re.compile(r"[269]|^\$?\d{3,}$|^\$\d+[km]?$")  # other digits, a long number or a price
_DOUBLE_L = re.compile(r"(?<=[a-z0-9])11(?!1)", re.IGNORECASE)
_LONGEST_WORD = 20  # a longer run of letters and digits is a key or an address
_DISGUISED = 0.15  # with this share of plainly leet words, and two or more, the doubtful ones are leet too
_SPACED = re.compile(r"(?<![\w'])[^\W\d_]([ ._-])(?:[^\W\d_]\1)+[^\W\d_](?![\w'])")
_SHORTEST_PHRASE = 6  # letters
_EMOJI = regex.compile(r"(?=[\p{Extended_Pictographic}\p{Regional_Indicator}])(\X)(?: ?\1)*")


def readable(text: str, english: bool) -> str:
    text = _SPACED.sub(lambda match: _joined(match[0][::2], english), text.replace("’", "'"))
    if _LEET_INSIDE.search(text):
        text = _without_leet(text)
    if not text.isascii():
        text = _EMOJI.sub(lambda match: _emoji_name(match[1]), text)
    return " ".join(text.split())


def _joined(letters: str, english: bool) -> str:
    """The gaps between spaced-out words look like those between their letters, so a word list finds them again."""
    if not (english and letters.isascii() and len(letters) >= _SHORTEST_PHRASE):
        return letters
    import wordninja  # it reads its list on import, and few posts need it

    return " ".join(wordninja.split(letters))


def _without_leet(text: str) -> str:
    words = _LEET_WORD.findall(text)
    plainly = sum(bool(_LEET_INSIDE.search(word)) for word in words)
    disguised = plainly >= max(2, _DISGUISED * len(words))

    def spelt(match: re.Match[str]) -> str:
        word = match[0]
        if len(word) > _LONGEST_WORD or _NOT_LEET.search(word) or not (disguised or _LEET_INSIDE.search(word)):
            return word
        return _DOUBLE_L.sub("ll", word).translate(_LEET)

    return _LEET_WORD.sub(spelt, text)


@lru_cache(4096)
def _emoji_name(symbol: str) -> str:
    return f" {emoji.demojize(symbol).replace('_', ' ')} "
