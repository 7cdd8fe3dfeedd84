"""Signs that a post passes on, sings or plays at its words. They only ever hold an urgent alert back."""

import html
import re

from polar_stream.post import Post
from polar_stream.text.fences import has_prose, without_fences
from polar_stream.text.letters import plain_letters
from polar_stream.text.quotations import INLINE, is_long_enough

_QUOTING = re.compile(r"^[ \t]*(?!(?:>|&gt;){2}\d)(?:>|&gt;)|<blockquote|&quot;|[🎵🎶🎤♪♫♬]", re.MULTILINE)
_REPORTING = r"""
    (?:he|she|they|someone|somebody|who|guy|man|ex|user|stranger|troll|account)\ (?:\w++\ ){0,2}
        (?:said|says|saying|told|tells|telling|wrote|writes|sent|sends|sending|posted|shouted|yelled|screamed|replied)
    | (?:dm'?e?d|messaged|texted|e-?mailed|threatened|threatening|sent\ to|said\ to|wrote\ to)\ (?:me|us|my)
    | (?:got|get|getting|received|found)\ (?:this|these|another|an?\ (?:dm|message|text|note|letter|e-?mail))
    | in\ my\ (?:inbox|dms|mentions|replies) | (?:death\ )?threats | reported | reporting | quote | according\ to
    | dijo|escribió|amenaz\w++ | sagte|schrieb|\w*drohung\w*+ | a\ (?:dit|écrit)|menac\w++ | disse|ameaç\w++
    | scritto|minacc\w++ | zei|schreef|bedreig\w++ | napisał\w*+|groźb\w++
"""
_PLAYING = r"""
    lyrics?|song|verse|chorus|movie|scene|novel|episode|character
    | game|gaming|match|round|lobby|server|raid|quest|level|boss|spawn\w*+|respawn\w*+|1v1|pvp|npc|gg|noob|clan|guild
    | derby|league|playoffs?|kickoff|half-?time|nil|cup\ final
    | minecraft|fortnite|warzone|valorant|roblox|overwatch|dnd | lol|lmf?ao+|haha\w*+|jk|kidding
"""
_FRAMED = re.compile(rf"\b(?:{_REPORTING}|{_PLAYING})\b|[😂🤣]", re.VERBOSE | re.IGNORECASE)


def is_second_hand(post: Post) -> bool:
    """Any quotation counts, even one that is all of the post and so is scored as its author's. Code does not."""
    text = without_fences(plain_letters(post.text))
    quotes = post.quoted or _QUOTING.search(text) or any(map(is_long_enough, INLINE.findall(text)))
    return bool(quotes or has_prose(plain_letters(html.unescape(post.text))) or _FRAMED.search(post.words))
