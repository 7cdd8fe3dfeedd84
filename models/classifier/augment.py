"""Changes to a post that must not change its scores. Every class gets them, so none of them tells a label."""

import random
import re
from collections.abc import Callable

_LEET = {"a": "4", "e": "3", "i": "1", "o": "0", "s": "5$", "t": "7", "l": "1"}
_TRIMMINGS = (
    *["😂", "🔥", "🚀", "🙏", "💀", "😭", "✅", "🎉", "❤️", "👇", "🤔", "💯", "😡", "👀", "🙄", "😊", "🇺🇸", "✨"],
    *["#news", "#truth", "#life", "#monday", "#crypto", "#politics", "#love", "#usa"],
    *("lol", "smh", "tbh", "...", "!!!", '""'),
)
_WORD = re.compile(r"[^\W\d_]{4,}")


def augmented(words: str, rng: random.Random) -> str:
    for chance, change in _CHANGES:
        if rng.random() < chance:
            words = change(words, rng)
    return words


def _misspelt(words: str, rng: random.Random) -> str:
    def slip(match: re.Match[str]) -> str:
        word, at = match[0], rng.randrange(1, len(match[0]) - 1)
        head, letter, tail = word[:at], word[at], word[at + 1 :]
        slips = head + tail, head + tail[0] + letter + tail[1:], f"{head} {tail}", f"{head} {letter}{tail}"
        return rng.choice([*slips, head + 2 * letter + tail]) if rng.random() < 0.3 else word

    return _WORD.sub(slip, words)


def _run_together(words: str, rng: random.Random) -> str:
    return re.sub(" ", lambda _: "" if rng.random() < 0.25 else " ", words)


def _leet(words: str, rng: random.Random) -> str:
    share = rng.choice([0.1, 0.3, 1])
    return "".join(rng.choice(_LEET[c]) if c in _LEET and rng.random() < share else c for c in words.lower())


def _spaced(words: str, rng: random.Random) -> str:
    share, gap = rng.choice([0.2, 1]), rng.choice(" .")
    return re.sub(r"[^\W\d_]+", lambda match: gap.join(match[0]) if rng.random() < share else match[0], words)


def _unpunctuated(words: str, _: random.Random) -> str:
    return re.sub(r"[.,!?:;']", "", words) or words


def _trimmed(words: str, rng: random.Random) -> str:
    return " ".join([words, *rng.sample(_TRIMMINGS, rng.randint(1, 2))])


_CHANGES: list[tuple[float, Callable[[str, random.Random], str]]] = [
    (0.07, _misspelt),
    (0.015, _run_together),
    (0.03, _leet),
    (0.01, _spaced),
    (0.08, _unpunctuated),
    (0.06, lambda words, rng: rng.choice([words.lower(), words.lower(), words.upper()])),
    (0.05, _trimmed),
]
