"""Accounts that post one thing within minutes. So does any crowd, so each rule asks for a sign that a crowd lacks."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from polar_stream.detection.groups.sighting import Sighting, each_account_once
from polar_stream.detection.subject import Sign
from polar_stream.text.items import Item

SMALLEST_SCAM = 5
SMALLEST = 10
SUSPECT = 0.1  # a scam score that is enough beside a scam's own link
LONG_TEXT = 40  # letters: more than a greeting
ALIKE = 0.4  # the share of two posts' words that both have
MOST = 0.8


class Setting(NamedTuple):
    """What is known beside the sightings."""

    bare: bool  # the latest post has no link or hashtag, as shared headlines, apps' posts and campaigns do
    among_regulars: bool  # most of the feed's recent posts are by accounts that the store knows well
    known: Collection[Sign]  # those of the item's open ring, if it has one

    def smallest(self, sign: Sign) -> int:
        """A ring needs fewer to go on than to begin, but only by the rule that found it."""
        return 2 if sign in self.known else SMALLEST_SCAM if sign == "scam" else SMALLEST


def ring(item: Item, near: Sequence[Sighting], setting: Setting) -> tuple[Sign, list[Sighting]] | None:
    """Whom to name, and why. `near` has the item's sightings within the window, and the latest post last."""
    if len(near) < SMALLEST_SCAM and not setting.known:
        return None
    if scammers := _scam(item, near, setting):
        return "scam", scammers
    if item.kind == "word":
        return None
    accounts = each_account_once(near)
    if item.kind == "name":
        return ("disguise", accounts) if len(accounts) >= setting.smallest("disguise") else None
    if item.kind == "link":
        aimed = [one for one in accounts if one.target is not None]
        if len({one.target for one in aimed}) >= max(setting.smallest("pushed_link"), MOST * len(accounts)):
            return "pushed_link", aimed
    elif setting.bare and len(hostile := [one for one in accounts if one.hostile]) >= setting.smallest("hostile_text"):
        return "hostile_text", hostile
    newcomers = [one for one in accounts if one.newcomer]
    strangers = len(newcomers) >= max(setting.smallest("flood"), MOST * len(accounts))
    return ("flood", newcomers) if strangers and _is_flood(item, near, setting) else None


def _scam(item: Item, near: Sequence[Sighting], setting: Setting) -> list[Sighting]:
    if item.kind == "word":
        words = set(near[-1].words)
        near = [one for one in near if len(words.intersection(one.words)) >= ALIKE * len(words.union(one.words))]
    hits = each_account_once(one for one in near if one.is_scam)
    # Among thousands who share the news, a few posts hit by mistake.
    if len(hits) < max(setting.smallest("scam"), len(each_account_once(near)) / 3):
        return []
    return each_account_once(one for one in near if (one.scam or 0) > SUSPECT)


def _is_flood(item: Item, near: Sequence[Sighting], setting: Setting) -> bool:
    if item.kind == "link":
        return setting.among_regulars or "flood" in setting.known
    if not setting.bare:
        return False
    posts = Counter(one.token for one in near)
    if "flood" in setting.known or 2 * sum(count > 1 for count in posts.values()) >= len(posts):
        return True
    return len(item.value) >= LONG_TEXT and (near[-1].scam is None or setting.among_regulars)
