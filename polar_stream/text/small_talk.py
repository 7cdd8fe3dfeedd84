"""Short posts that any person may write again and again."""

import re

from polar_stream.text.words import terms

FEWEST_TERMS = 3
SHORT = 6  # terms; a post with fewer is short
# Thanks, greetings, wishes and assent, in the languages that are read and in Japanese.
_COURTESY = re.compile(
    r"\b(?:thank|thx|ty\b|cheers|welcome|no (?:problem|worries)|good|great|nice|well done|congrat|happy|luck|hello"
    r"|h(?:i|ey)\b|bye|see you|sorry|love (?:it|this|you)|agree|me too|same here|lol|lmao|ha ?ha|amen"
    r"|gracias|buen[oa]s|feli[zc]|merci|bon(?:jour|soir|ne)|dank|guten|glück|grazie|buon|auguri|obrigad|bo[ma] "
    r"|parab[eé]ns|bedankt|goede|gefeliciteerd|dzi[eę]k|dzie[nń] dobry|powodzenia)"
    r"|谢|謝|你好|您好|早上好|早安|晚安|哈哈|恭喜|快乐|加油|ありがと|おはよう|おやすみ|شكر|صباح|مبروك|धन्यवाद|शुक्रिया|नमस्ते"
)


def is_small_talk(words: str) -> bool:
    """Whether a post's own words are too few to be a message, or are a short courtesy.

    >>> [is_small_talk(words) for words in ("ok then", "Thanks a lot!", "Vote Smith for real change")]
    [True, True, False]
    """
    count = len(terms(words[:200]))
    return count < FEWEST_TERMS or (count < SHORT and _COURTESY.search(words.casefold()) is not None)
