"""What a source's own labels say about each of ours.

Few sources rate threats or personal attacks. There, patterns settle the plain cases and the rest stays unknown.
"""

import hashlib
import re
from functools import cache
from math import nan
from pathlib import Path

from models.classifier.lessons import Lesson, Truth
from models.classifier.sets import Text

HATEFUL = ("hate", "hatespeech", "hateful")


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE)


RECLAIMED = _words(r"ni(?:g+|cc)(?:a|ah|uh)[sz]?")  # the spellings of in-group use
SLUR = _words(
    r"(?:nigger|nig|coon|kike|spic|wetback|chink|gook|paki|raghead|towelhead|beaner|faggot|fag|dyke|tranny|trannie"
    r"|retard|muzzie|yid)(?:s|ed)?"
)
_YOU = _words(r"you|your|youre|yourself|u|ur")
_INSULT = _words(
    r"(?:idiot|moron|stupid|dumb|loser|fool|pathetic|ignorant|ugly|bitch|cunt|whore|slut|hoe|ass|scum|trash|shit|fuck"
    r"|dick|prick|bastard|retard|fag|clown|liar|troll|pussy|twat|stfu|shut up|disgusting|worthless|suck|jerk)\w*"
)
VIOLENT = _words(
    r"(?:kill|murder|shoot|shot|hang|hung|lynch|gas|burn|bomb|nuk|rap(?:e|ing)|stab|beat|punch|slap|smack|execut"
    r"|extermin|eradic|slaughter|behead|genocid|die|dead|death|rope|bullet|oven|wipe|tortur|castrat|drown|chok"
    r"|strangl|destroy|purg|hurt|kick|throat|blow|gun|attack|eliminat)\w*"
)
_DO = (
    r"kill|shoot|hang|lynch|gas|burn|bomb|nuke|rape|stab|execute|exterminate|eradicate|slaughter|behead|castrate|drown"
)
_DONE = (
    r"killed|shot|hanged|hung|lynched|gassed|burne?[dt]|bombed|nuked|raped|executed|exterminated|eradicated|beaten"
    r"|slaughtered|beheaded|castrated|drowned|tortured|stoned|wiped (?:out|off)|put down|put to death|euthanized"
)
_CALL = _words(
    rf"(?:should|must|needs? to|deserves? to|ought to|hope \w+(?: \w+)?)(?: all| just)*"
    rf" (?:(?:be|gets?) (?:{_DONE})|dies?|hang|burn)"
    rf"|(?:^|(?<=[.!,] )|(?:let'?s|just|time to|i will|i'll|i would|i'd|i want to|we (?:should|must|need to|will)) )"
    rf"(?:{_DO}) (?:all|them|em|the|these|those|every|that|this|her|him|you|yourself)|death to"
)


def rated(text: Text, source: str) -> Lesson:
    """A post of a source that was labelled for hate or abuse."""
    hate = _hate(text, source)
    return Lesson(text.words, Truth(hate, _violence(text, hate), _toxicity(text, source, hate)), text.language)


def harmless(text: Text) -> Lesson:
    """An unlabelled post by a person. It is taken to be harmless, except in what its words give cause to doubt."""
    words = text.words
    truth = Truth(
        hate=nan if SLUR.search(words) else 0,
        violence=nan if _CALL.search(words) else 0,
        toxicity=nan if _rude(words) else 0,
    )
    return Lesson(words, truth, text.language)


def corrected(lesson: Lesson) -> Lesson:
    """With the truths that a language model gave the post on reading it, if it is one of those."""
    if not (truths := _corrections().get(key(lesson.words))):
        return lesson
    return lesson._replace(truth=lesson.truth._replace(**truths), times=max(lesson.times, 3))


def key(words: str) -> str:
    return hashlib.sha256(words.encode()).hexdigest()[:10]


@cache
def _corrections() -> dict[str, dict[str, float]]:
    found: dict[str, dict[str, float]] = {}
    for line in Path(__file__).with_name("corrections.txt").read_text("utf-8").splitlines()[1:]:
        pairs, *keys = line.split()
        truths = {label: float(truth) for label, truth in (pair.split("=") for pair in pairs.split(","))}
        found |= dict.fromkeys(keys, truths)
    return found


def _rude(words: str) -> bool:
    return bool(_YOU.search(words) and _INSULT.search(words))


def _hate(text: Text, source: str) -> float:
    if "hate_share" in text.fields:
        return min(1, 1.4 * text.fields["hate_share"])
    if source == "davidson":  # its labels over-flag African American English, so only its plain cases count
        if SLUR.search(text.words):
            return 0.9 if text.label == "hate" and not RECLAIMED.search(text.words) else nan
        return nan if text.label == "hate" else 0
    if text.label in HATEFUL:
        return 0.6 if text.fields.get("vector", "").startswith("3.1") else 1  # EDOS: a gendered insult in passing
    if text.label == "offensive":
        return {"hatexplain": 0.1 if RECLAIMED.search(text.words) else 0.35}.get(source, 0.12)
    return nan if text.label in ("relation", "idk/skip") else 0


def _violence(text: Text, hate: float) -> float:
    threat = text.fields.get("threat")
    if threat:
        return 1
    if "threat_share" in text.fields:
        return min(1, 1.4 * text.fields["threat_share"])
    if text.language != "en":
        return nan if hate else 0
    if _CALL.search(text.words):
        return 0.9 if hate > 0.5 else nan
    return nan if VIOLENT.search(text.words) and (threat is None or hate > 0.5) else 0


def _toxicity(text: Text, source: str, hate: float) -> float:
    you, rude = bool(_YOU.search(text.words)), _rude(text.words)
    if source == "cad":
        if "PersonDirectedAbuse" in text.fields["categories"]:
            return 1 if you else 0.6
        return nan if you and text.label != "noHate" else 0
    if source == "civil_toxic_spans":  # all of them are toxic, but many about a policy or a party
        return 0.95 if rude else 0.7 if you else 0.25
    if text.language != "en":
        return 0.8 if source == "es_offendes" and text.label == "offensive" else nan if hate else 0
    if rude:
        return 0.9 if hate > 0.5 and source != "davidson" else nan
    return nan if you and hate else 0
