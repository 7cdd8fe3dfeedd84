"""Tell from a post's text whether it is in a language that the models know. Platforms' tags are often wrong."""

from collections.abc import Sequence
from dataclasses import replace

import pycld2

from polar_stream.errors import PolarError
from polar_stream.post import Post, Record, Skipped

ANY = "any"
_SHORT = 40  # characters; with fewer, the detector needs a hint, or it takes names and slang for other languages


def check_languages(languages: Sequence[str]) -> None:
    codes = {code for _, code in pycld2.LANGUAGES} | {ANY}
    if not languages or not codes.issuperset(languages):
        raise PolarError(f"languages are codes such as en and fr, or {ANY}; not {', '.join(languages) or 'none'}")


def screen(record: Record, languages: Sequence[str]) -> Record:
    """The record, skipped if its post is clearly in none of the `languages`."""
    if isinstance(record.content, Post) and ANY not in languages and _is_foreign(record.content.words, languages):
        return replace(record, content=Skipped("language", record.content))
    return record


def _is_foreign(words: str, languages: Sequence[str]) -> bool:
    text = words if words.isprintable() else "".join(filter(str.isprintable, words))  # the detector refuses the rest
    hint = {"hintLanguage": languages[0]} if len(text) < _SHORT else {}
    reliable, _, guesses = pycld2.detect(text, isPlainText=True, **hint)
    return reliable and guesses[0][1] != "un" and not any(code in languages for _, code, _, _ in guesses[:2])
