"""Accounts that keep posting the same things at the same moments (after Pacheco et al. 2021).

Each pair of them has a tie, which gains weight on each occasion: more for a rare item, and for a short delay.
"""

import math
import zlib
from collections.abc import Sequence

import msgspec

from polar_stream.detection.groups.sighting import KEPT_DAYS, SLOT_SIZE, Sighting
from polar_stream.text.items import ItemKind

KINDS = ("text", "link", "repost")
SMALLEST = 3  # two accounts in step are most often one person's, or one newsroom's
FIRM = 4.0  # the weight that ties two accounts
AT_ONCE_SECONDS = 60
APART_SECONDS = 10 * 60  # what happens within this time is one occasion
RARE = 16  # accounts
HUBS = 4
KEPT_OCCASIONS = 24


class Occasion(msgspec.Struct, array_like=True, gc=False):
    item: int  # its key
    kind: ItemKind
    time: float
    delay: float  # seconds between the two posts
    crowd: int  # accounts that posted the item then, as far as is known

    @property
    def weight(self) -> float:
        """People pass on links and reposts all the time, so those count for less, and in a crowd for nothing."""
        if self.kind != "text" and self.crowd >= SLOT_SIZE:
            return 0.0
        rarity = min(1.0, math.sqrt(RARE / self.crowd))
        at_once = self.delay <= AT_ONCE_SECONDS
        return rarity * {"text": (1, 0.75), "link": (1, 0.25), "repost": (0.7, 0.15)}[self.kind][not at_once]


class Tie(msgspec.Struct, array_like=True, gc=False):
    tokens: tuple[str, str]
    occasions: list[Occasion] = []
    firm: bool = False

    @property
    def weight(self) -> float:
        return sum(occasion.weight for occasion in self.occasions)

    def note(self, new: Occasion) -> bool:
        """Returns whether it counts. An item counts once, so friends who greet each other daily have no tie."""
        kept = [old for old in self.occasions if abs(old.time - new.time) <= KEPT_DAYS * 86400]
        same = [old for old in kept if old.item == new.item or abs(old.time - new.time) < APART_SECONDS]
        if new.weight <= sum(old.weight for old in same):
            return False
        self.occasions = [*(old for old in kept if old not in same), new][-KEPT_OCCASIONS:]
        return True


def partners(own: Sighting, others: Sequence[Sighting]) -> list[Sighting]:
    """Those to whom a post ties its author. `others` has each account once.

    All pairs of a crowd would be quadratic. So only its hubs are paired with everyone: the accounts with the lowest
    checksums, who are the same ones whenever that crowd meets.
    """
    if len(others) <= HUBS:
        return list(others)
    hubs = sorted(others, key=lambda one: _rank(one.account))[:HUBS]
    return list(others) if _rank(own.account) < _rank(hubs[-1].account) else hubs


def _rank(account: str) -> int:
    return zlib.crc32(account.encode(errors="backslashreplace"))
