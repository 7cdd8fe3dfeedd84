"""A code fence holds code, which is nobody's opinion, or prose, which is quoted like any other."""

import re

from polar_stream.text.quotations import is_long_enough

FENCE = r"```(?s:.*?)(?:```|\Z)"

_FENCE = re.compile(FENCE)
_LANGUAGE = re.compile(r"\A[\w+#-]{1,20}+[ \t\r]*+\n")
_LINK_OR_HANDLE = re.compile(r"https?://\S++|(?<!\S)(?:@|/?u/)\S++")
# One sign is enough: the classifier takes some code for a scam, and some for a model's writing.
_CODE = re.compile(
    r"""[{}\[\]=<>_\\|] | \w[(/]\S | \w[.:]\w | [a-z][A-Z][a-z] | (?<!\S)(?:--?\w|\$\s)
    | ;[ \t\r]*+$ | ^(?:\t|\ \ |\#\ )
    | ^(?i:select|insert|update|delete)\ .{0,300}\b(?i:from|into|set)\b
    | ^\ ?(?:\S{1,40}+\ ){0,2}\S{1,40}:\s  # a log, or a chat that says who spoke
    """,
    re.VERBOSE | re.MULTILINE,
)


def as_quotations(text: str) -> str:
    """With each fence of prose turned into `>` lines."""
    return _FENCE.sub(_if_prose, text) if "```" in text else text


def _if_prose(fence: re.Match[str]) -> str:
    inside = _LANGUAGE.sub("", fence[0].strip("`"))
    if _CODE.search(_LINK_OR_HANDLE.sub("x", inside)) or not is_long_enough(inside):
        return fence[0]
    return "".join(f"\n> {line}" for line in inside.strip().split("\n")) + "\n\n"
