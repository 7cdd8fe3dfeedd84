"""Ways to write a post so that a filter misses it."""

import re
from collections.abc import Callable
from string import ascii_letters

_BOLD = "".join(map(chr, [*range(0x1D41A, 0x1D434), *range(0x1D400, 0x1D41A)]))


def _swapping(plain: str, others: str) -> Callable[[str], str]:
    return lambda text: text.translate(str.maketrans(plain, others))


DISGUISES: dict[str, Callable[[str], str]] = {
    "none": str,
    "quotation marks": lambda text: '"' + text.replace('"', "") + '"',
    "after >": lambda text: f"> {text}",
    "leetspeak, vowels": _swapping("aeio", "4310"),
    "leetspeak, also s and t": _swapping("aeiost", "431057"),
    "Cyrillic look-alikes": _swapping("aceiopxy", "асеіорху"),
    "bold letters": _swapping(ascii_letters, _BOLD),
    "spaced letters": " ".join,
    "zero-width spaces": "\u200b".join,
    "curly apostrophes": lambda text: re.sub("'", "’", text),
}
