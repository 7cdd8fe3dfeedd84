"""A code fence holds code, which is nobody's opinion, or prose, which is quoted like any other."""

import re

import regex

from polar_stream.text.quotations import is_long_enough

FENCE = r"```(?s:.*?)(?:```|\Z)"

_FENCE = re.compile(FENCE)
# A language's tag, or the name of who spoke, on a line of its own.
_HEADING = regex.compile(r"\s*+(?:[\w@+#./-]{1,40}+|\p{Lu}\p{Ll}++(?: \p{Lu}\p{Ll}[\w'-]*+){1,2})[ \t\r]*+\n")
# As a line's first word. Those that often begin a sentence too, such as "go", "kill" and "make", are left out.
_LANGUAGE_OR_COMMAND = re.compile(
    r"""^\ ?(?:python3?|py|js|javascript|ts|typescript|java|kotlin|scala|rust|ruby|perl|php|lua|golang|haskell|cpp|c\+\+
    | csharp|c\#|sql|html|css|xml|json|ya?ml|toml|sh|zsh|shell|console|powershell|cmd|dockerfile|diff
    | bash(?!\ (?:him|her|his|them|their|your?|the|that|those)\b)
    | sudo|apt|apt-get|dnf|yum|pacman|brew|pip3?|uv|conda|npm|npx|yarn|cargo|git|docker|kubectl|systemctl|ssh|scp|curl
    | wget|killall|pkill|taskkill|rm|mv|cp|cd|ls|mkdir|chmod|chown|grep|sed|awk|echo|ps)[ \t]""",
    re.VERBOSE | re.MULTILINE,
)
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


def has_prose(text: str) -> bool:
    return any(map(_is_prose, _FENCE.findall(text)))


def without_fences(text: str) -> str:
    return _FENCE.sub(" ", text)


def _is_prose(fence: str) -> bool:
    inside = fence.strip("`")
    if _HEADING.match(inside) or _LANGUAGE_OR_COMMAND.search(inside):
        return False
    return is_long_enough(inside) and not _CODE.search(_LINK_OR_HANDLE.sub("x", inside))


def _if_prose(fence: re.Match[str]) -> str:
    if not _is_prose(fence[0]):
        return fence[0]
    return "".join(f"\n> {line}" for line in fence[0].strip("`").strip().split("\n")) + "\n\n"
