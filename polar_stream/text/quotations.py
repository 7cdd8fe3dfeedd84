"""Where a text quotes, and whether anything in it says that the quotation is someone else's."""

import re

import regex

LABEL = "[quoted]"  # how evidence marks a quotation

# Each pattern stands under a piece of text that all its matches hold. Every repetition is bounded or cannot
# backtrack, so matching is linear in the length of the text.
BLOCKS = {
    # Markdown and e-mail, but not an imageboard's `>>123`.
    # Unmarked lines below belong to the quotation if the reply has a paragraph of its own.
    ">": r"^[ \t]*>(?!>\d|>>/).*+(?:(?:\n[ \t]*+[^\s>].*+)++(?=\n[ \t\r]*+\n\s*+[^\s>]))?",
    "<blockquote": r"<blockquote\b(?s:.*?(?:</blockquote>(?!(?:(?!</?blockquote).)*+</blockquote>)|\Z))",  # may nest
    "RT @": r"\bRT @\w+:?.*$",  # a comment, then the post it passes on
}
# Each opening mark, with those that close it. Curly single marks are straight ones by the time a text comes here.
_PAIRS = {"“": "”", "„": '“”"', "”": "”", "«": "»", "»": "«", "‹": "›", "「": "」", "『": "』", "〝": "〞〟", "❝": "❞"}
_PAIRS |= {"＂": "＂"}
MARKS = '"' + "".join(_PAIRS) + "".join(_PAIRS.values())
_QUOTED_UP_TO_CLOSING = [
    r'(?<=")[^"]{1,1000}+(?:(?<!\s)"|"(?!\w))',  # a mark between a space and a word opens another quotation
    # Single marks are apostrophes too, even after a space: get 'em.
    r"(?<=['‚])(?<!\w.)(?!(?:s|d|m|ll|re|ve|em)\b)(?=\w)(?:[^']|(?<=\w)'(?=\w)){1,1000}+(?<=\S)'(?!\w)",
    *(f"(?<={opening})[^{opening}{closing}]{{1,1000}}+[{closing}]" for opening, closing in _PAIRS.items()),
]
# The opening marks stand first, which lets `re` skip ahead to one.
INLINE = re.compile(f"""(["'‚{"".join(_PAIRS)}](?:{"|".join(_QUOTED_UP_TO_CLOSING)}))""")

_SHORTEST = 3  # words; shorter ones are scare quotes or names, and the author's own choice
_UNSPACED_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]{2}")
_BLOCK_MARKS = re.compile(r"^[ \t]*+>[ \t>]*+|</?blockquote\b[^<>]{0,300}+>?", re.MULTILINE)
_HANDLE = r"(?:@|u/)[\w.@-]{1,100}+"
_NAMES_A_SOURCE = re.compile(
    rf"""\A\W{{0,5}}(?:{_HANDLE}\ ?:|(?:[\w.-]{{1,30}}+\ ){{1,3}}(?:wrote|writes):)  # "@bo: ...", > Bo wrote:
    | [\w.!?…][{MARKS}'][^\w{MARKS}']{{0,20}}{_HANDLE}(?=[^{MARKS}]{{0,300}}+\Z)  # "..." - @bo
    | ^[\ >]{{0,5}}(?:[—–~]|--?)\ ?(?:{_HANDLE}|(?:[A-Z][\w.]{{0,30}}+\ ?){{1,4}})\s*+\Z  # a last line that signs it
    | {re.escape(LABEL)}""",
    re.VERBOSE | re.MULTILINE,
)
_SIGNATURE = re.compile(r"(?<!\w)(?:[—–~]|--?) ?(?:@|/?u/)?(\w[\w .@-]{0,60}+)\s*+\Z")
_ONESELF = ("me", "myself", "yours truly")
# Laughing along or agreeing. Any other word may be an answer or a report, and then the quotation is not the author's.
_FILLER = re.compile(
    r"l+o+l[olz]*|lul|lmf?ao+|rofl|kek|xd+|(?:[hj]+[ae]+){2,}h*|ha|heh|k{3,}|mdr|哈+|jk|tbh|imo|imho|ngl|fr|btw|[dp]"
    r"|yes|yeah|yep|yup|this|so|true|truth|facts?|exactly|indeed|amen|based|period|just|saying|sayin"
)
_MOST_FILLERS = 4
_HASHTAG_OR_WORD = regex.compile(r"#\w++|(\p{L}++|[?？¿])")


def is_long_enough(quotation: str) -> bool:
    return len(quotation.split()) >= _SHORTEST or len(_UNSPACED_WORD.findall(quotation)) >= _SHORTEST


def without_block_marks(block: str) -> str:
    return _BLOCK_MARKS.sub(" ", block)


def names_a_source(text: str) -> bool:
    """In one of the ways that leave no word beside the quotation once the text is cleaned."""
    return _NAMES_A_SOURCE.search(text) is not None


def before_signature(text: str, author: str) -> str:
    """Empty unless it ends as in `- me`, or with a dash and the author's own name."""
    signed = _SIGNATURE.search(text, max(0, len(text) - 70))
    return (
        text[: signed.start()] if signed and signed[1].casefold().rstrip(". ") in (author.casefold(), *_ONESELF) else ""
    )


def says_nothing(beside: str) -> bool:
    """Whether what stands beside a quotation is no more than emoji, hashtags and a few fillers such as "lol"."""
    fillers = 0
    for match in _HASHTAG_OR_WORD.finditer(beside):
        if word := match[1]:
            fillers += 1
            if fillers > _MOST_FILLERS or not _FILLER.fullmatch(word[:40].lower()):
                return False
    return True
