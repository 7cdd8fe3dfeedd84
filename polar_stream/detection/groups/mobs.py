"""Accounts that harass one person. Only those who wrote a hostile post to that person are named."""

from collections.abc import Sequence

from polar_stream.detection.groups.sighting import SLOT_SIZE, Sighting, each_account_once

SMALLEST = 6
HOSTILE_SHARE = 1 / 3  # whoever gets many replies gets some rude ones


def mob(near: Sequence[Sighting], known: bool) -> list[Sighting]:
    """`near` has the posts to one person within the window. A mob that is `known` needs fewer to go on."""
    hostile = each_account_once(one for one in near if one.hostile)
    if len(hostile) < (2 if known else SMALLEST):
        return []
    # Past a full slot the civil posts are no longer counted, so the share is unknown.
    if not known and sum(not one.hostile for one in near) >= SLOT_SIZE:
        return []
    return hostile if len(hostile) >= HOSTILE_SHARE * len(each_account_once(near)) else []
